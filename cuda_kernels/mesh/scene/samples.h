// A scene's images, and the way between their pixels and the finer samples that are shaded.
#pragma once

#include "cuda_kernels/core/channels.h"
#include "cuda_kernels/core/sums.h"
#include "cuda_kernels/core/team.h"

namespace glr::mesh::kernels {

using namespace glr::kernels;

// The float outputs.
enum ImageKind : int { kColor, kAlbedo, kMask, kNormal, kDepth, kPosition, kUv, kImageKinds };

// A mean of two surfaces' values would belong to neither, so these come from one sample.
GLR_INLINE bool is_of_one_sample(int kind) { return kind >= kNormal; }

// The images of a slice, which may lie side by side with others. Pixels count through them all.
template <class Value>
struct Plane {
  Value* values;  // Null if there is none.
  int stride;     // From one pixel to the next.

  GLR_INLINE bool exists() const { return values != nullptr; }
  GLR_INLINE Value* at(int64_t pixel) const { return values + pixel * stride; }
};

// Where a sample lies.
struct SamplePlace {
  int64_t sample, pixel;
  bool is_middle;
};

// The rows and columns of samples in a pixel.
struct SampleGrid {
  int rows, columns;
  ImageSize size;  // In pixels.

  GLR_INLINE int count() const { return rows * columns; }
  GLR_INLINE bool is_usual_with(int channels) const { return count() == 1 && channels <= 3; }

  GLR_INLINE int64_t sample_at(int image, int row, int column) const {
    return (int64_t{image} * (size.height * rows) + row) * (size.width * columns) + column;
  }

  GLR_INLINE int64_t pixel_at(int image, int row, int column) const {
    return (int64_t{image} * size.height + row) * size.width + column;
  }

  GLR_INLINE SamplePlace place(int image, int row, int column) const {
    const int64_t sample = sample_at(image, row, column);
    if (count() == 1) return {sample, sample, true};
    return {sample, pixel_at(image, row / rows, column / columns),
            row % rows == rows / 2 && column % columns == columns / 2};
  }
};

// The gradient of an image's samples.
struct Upstream {
  enum Source : int { kSamples, kMeans, kMiddles };  // What the plane is the gradient of.

  Plane<const float> plane;
  Source source;
  float share;  // Of a sample in a mean.

  GLR_INLINE Vector4 read(const SamplePlace& place, int channels, int first = 0) const {
    if (!plane.exists() || (source == kMiddles && !place.is_middle)) return {};
    const float* const values = plane.at(source == kSamples ? place.sample : place.pixel);
    return (source == kMeans ? share : 1) * read_gradient(values, channels, first);
  }
};

// Usually there are at most three channels, one sample in a pixel and one layer, and sums may come
// in any order. For that a GPU has kernels of their own, which need fewer registers.
template <bool kIsUsual>
struct Sampled {
  SampleGrid grid;
  int all_channels;

  GLR_INLINE int channels() const { return kIsUsual ? least(all_channels, 3) : all_channels; }

  // Also without colours, there is one group.
  GLR_INLINE int channels_to_shade() const { return kIsUsual ? 1 : most(all_channels, 1); }

  GLR_INLINE Adder<float> adder_for(const Adder<float>& adder) const {
    return {adder.totals, kIsUsual ? Pass::kAnyOrder : adder.pass, adder.peaks, adder.sums};
  }

  GLR_INLINE SamplePlace place(int image, int row, int column) const {
    const int64_t pixel = grid.pixel_at(image, 0, 0) + (row * grid.size.width + column);
    return kIsUsual ? SamplePlace{pixel, pixel, true} : grid.place(image, row, column);
  }

  template <class Visit>
  GLR_INLINE void for_each_group(const Visit& visit) const {
    if constexpr (kIsUsual) {
      if (all_channels > 0) visit(0);
    } else {
      GLR_ROLLED for (int first = 0; first < all_channels; first += kChannelGroup) visit(first);
    }
  }
};

// A team's samples, and its memory. Those that show a triangle are listed first, so that a GPU's
// threads all have one to work on.
struct SampleTile {
  static constexpr int kWidth = 32, kHeight = 16;

  uint32_t count;
  uint32_t ids[kWidth * kHeight];
  uint16_t items[kWidth * kHeight];

  static GLR_INLINE Grid grid_for(Grid samples) {
    return {tiles_of(samples, kWidth).x, tiles_of(samples, kHeight).y, samples.z};
  }

  // Calls covered(row, column, id), or else empty(row, column), for each.
  template <class Covered, class Empty>
  GLR_INLINE void visit(const Team& team, int x, int y, ImageSize size, const uint32_t* seen,
                        const Covered& covered, const Empty& empty) {
    constexpr int kEach = kWidth * kHeight / Team::kSize;
    const int top = y * kHeight, left = x * kWidth;
    const auto is_inside = [&](uint32_t item) GLR_INLINED {
      return static_cast<int>(top + item / kWidth) < size.height &&
             static_cast<int>(left + item % kWidth) < size.width;
    };
    uint32_t own[kEach];
    for (int i = 0; i < kEach; ++i) {
      const uint32_t item = i * Team::kSize + team.lane();
      own[i] = is_inside(item)
                   ? read_only(seen[(top + item / kWidth) * size.width + left + item % kWidth])
                   : ~0u;
    }
    if (team.lane() == 0) count = 0;
    team.sync();
    for (int i = 0; i < kEach; ++i) {
      const uint32_t item = i * Team::kSize + team.lane(),
                     place = team.count_if(own[i] != ~0u, count);
      if (own[i] != ~0u) {
        ids[place] = own[i];
        items[place] = static_cast<uint16_t>(item);
      } else if (is_inside(item)) {
        empty(top + item / kWidth, left + item % kWidth);
      }
    }
    team.sync();
    GLR_ROLLED for (uint32_t place = team.lane(); place - team.lane() < count;
                    place += Team::kSize) {
      if (place < count)
        covered(top + items[place] / kWidth, left + items[place] % kWidth, ids[place]);
      team.sync_neighbours();
    }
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
      return samples.at(grid.sample_at(image, row * grid.rows + i, column * grid.columns + j));
    };
    for (int c = 0; c < result.stride; ++c) {
      float sum = 0;
      for (int i = 0; !is_picked && i < grid.rows; ++i) {
        for (int j = 0; j < grid.columns; ++j) sum += sample(i, j)[c];
      }
      result.at(grid.pixel_at(image, row, column))[c] =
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
  SampleGrid grid;
  Plane<float> result;

  GLR_INLINE void operator()(int column, int row, int image) const {
    const SamplePlace place = grid.place(image, row, column);
    for (int first = 0; first < channels; first += kChannelGroup)
      write_channels(result.at(place.sample), channels, first,
                     upstream.read(place, channels, first));
  }
};
GLR_KERNEL(SpreadOverSamples)

}  // namespace glr::mesh::kernels
