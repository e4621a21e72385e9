// A scene's images, and the way between their pixels and the finer samples that are shaded.
#pragma once

#include "cuda_kernels/core/channels.h"

namespace glr::mesh::kernels {

using namespace glr::kernels;

// The float outputs.
enum ImageKind : int { kColor, kAlbedo, kMask, kNormal, kDepth, kPosition, kUv, kImageKinds };

// A mean of two surfaces' values would belong to neither, so these come from one sample.
GLR_INLINE bool is_of_one_sample(int kind) { return kind >= kNormal; }

// An image, which may lie side by side with others.
template <class Value>
struct Plane {
  Batch<Value> values;  // Null if there is none.
  int stride;           // From one pixel to the next.

  GLR_INLINE bool exists() const { return values.data != nullptr; }
  GLR_INLINE Value* at(int image, int64_t pixel) const { return values[image] + pixel * stride; }
};

// The rows and columns of samples in a pixel.
struct SampleGrid {
  int rows, columns;
  int width;  // In pixels.

  GLR_INLINE int count() const { return rows * columns; }

  GLR_INLINE int64_t pixel_of(int row, int column) const {
    return count() == 1 ? int64_t{row} * width + column
                        : int64_t{row / rows} * width + column / columns;
  }

  GLR_INLINE bool is_middle(int row, int column) const {
    return count() == 1 || (row % rows == rows / 2 && column % columns == columns / 2);
  }
};

// The gradient of an image's samples, from that of its pixels.
struct Upstream {
  Plane<const float> plane;
  SampleGrid grid;
  bool is_picked;  // Whether a pixel is its middle sample, and not the mean of all.

  GLR_INLINE Vector4 read(int image, int row, int column, int channels, int first = 0) const {
    if (!plane.exists() || (is_picked && !grid.is_middle(row, column))) return {};
    const Vector4 own = read_gradient(plane.at(image, grid.pixel_of(row, column)), channels, first);
    return is_picked || grid.count() == 1 ? own : 1.0f / static_cast<float>(grid.count()) * own;
  }
};

// Grid: (columns, rows, images) of pixels.
struct ResolveSamples {
  Plane<const float> samples;
  SampleGrid grid;
  bool is_picked;
  Plane<float> result;

  GLR_INLINE void operator()(int column, int row, int image) const {
    const auto sample = [&](int i, int j) GLR_INLINED {
      return samples.at(image, (int64_t{row} * grid.rows + i) * grid.width * grid.columns +
                                   column * grid.columns + j);
    };
    for (int c = 0; c < result.stride; ++c) {
      float sum = 0;
      for (int i = 0; !is_picked && i < grid.rows; ++i) {
        for (int j = 0; j < grid.columns; ++j) sum += sample(i, j)[c];
      }
      result.at(image, int64_t{row} * grid.width + column)[c] =
          is_picked ? sample(grid.rows / 2, grid.columns / 2)[c]
                    : sum / static_cast<float>(grid.count());
    }
  }
};
GLR_KERNEL(ResolveSamples)

// Grid: (columns, rows, images) of samples.
struct SpreadOverSamples {
  Upstream upstream;
  int channels;
  ImageSize size;
  Plane<float> result;

  GLR_INLINE void operator()(int column, int row, int image) const {
    for (int first = 0; first < channels; first += kChannelGroup) {
      write_channels(result.at(image, size.offset(row, column)), channels, first,
                     upstream.read(image, row, column, channels, first));
    }
  }
};
GLR_KERNEL(SpreadOverSamples)

}  // namespace glr::mesh::kernels
