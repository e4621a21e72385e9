// A texture and its mip maps. Each level halves the sides, rounding down, and is laid out as
// [plane][row][column][channel]. The first may hold bytes, and sRGB; the others are linear floats.
#pragma once

#include "cuda_kernels/core/tally.h"

namespace glr::textures::kernels {

using namespace glr::kernels;

struct Encoding {
  bool is_bytes, is_srgb;
};

GLR_INLINE float from_srgb(float value) {
  return value > 0.04045f ? power((value + 0.055f) * (1 / 1.055f), 2.4f) : value * (1 / 12.92f);
}

GLR_INLINE float slope_from_srgb(float value) {
  return value > 0.04045f ? 2.4f / 1.055f * power((value + 0.055f) * (1 / 1.055f), 1.4f)
                          : 1 / 12.92f;
}

// One level of one image.
struct Level {
  const void* values;
  ImageSize size;
  int channels;
  Encoding encoding;

  // Reads a group of channels of several texels, in linear values.
  template <int kCount>
  GLR_INLINE void read(const int64_t (&texel)[kCount], int first, Vector4 (&result)[kCount]) const {
    const auto read_all = [&](const auto* all) GLR_INLINED {
      with_channel_reader(channels, first, [&](const auto& read) GLR_INLINED {
        for (int i = 0; i < kCount; ++i)
          result[i] = read(all + static_cast<uint64_t>(texel[i]) * static_cast<uint32_t>(channels));
      });
    };
    if (encoding.is_bytes) {
      read_all(static_cast<const uint8_t*>(values));
      for (Vector4& each : result) each = 1.0f / 255 * each;
    } else {
      read_all(static_cast<const float*>(values));
    }
    if (!encoding.is_srgb) return;
    for (Vector4& each : result) each = of_colors(each, each, from_srgb);
  }

  // Applies a function to the channels that are not alpha, which is the last of two or of four.
  template <class Function>
  GLR_INLINE Vector4 of_colors(const Vector4& v, const Vector4& alpha,
                               const Function& function) const {
    const float x = function(v.x);
    if (channels == 1) return all_four(x);
    return {x, channels == 2 ? alpha.y : function(v.y), function(v.z),
            channels <= 4 ? alpha.w : function(v.w)};
  }
};

struct PyramidShape {
  // float32 cannot tell the texels of a longer side apart.
  static constexpr int kMostLevels = 25, kLongestSide = 1 << (kMostLevels - 1);

  int planes;
  ImageSize size;
  int channels;
  int levels = 1;

  GLR_INLINE void add_mip_maps() {
    while (most(size.height, size.width) >> levels > 0) ++levels;
  }

  GLR_INLINE ImageSize size_of(int level) const {
    return {most(size.height >> level, 1), most(size.width >> level, 1)};
  }

  GLR_INLINE int64_t texels_of(int level) const {
    return size_of(level).offset(planes * size_of(level).height, 0);
  }

  // How many texels the levels before this one have.
  GLR_INLINE int64_t start_of(int level) const {
    int64_t texels = 0;
    for (int i = 0; i < level; ++i) texels += texels_of(i);
    return texels;
  }

  GLR_INLINE int64_t coarser_texels() const { return start_of(levels) - start_of(1); }
};

struct Pyramid {
  PyramidShape shape;
  Encoding encoding;
  Batch<const uint8_t> base;
  Batch<const float> coarser;  // All other levels, end to end.
  RowSums sums;                // The gradient of all levels, with a row for each texel.

  // `start` is the level's.
  GLR_INLINE Level level(int image, int index, int64_t start) const {
    if (index == 0) return {base[image], shape.size, shape.channels, encoding};
    return {coarser[image] + (start - shape.texels_of(0)) * shape.channels,
            shape.size_of(index),
            shape.channels,
            {}};
  }
};

// With its levels' starts worked out, for lookups.
struct IndexedPyramid : Pyramid {
  int64_t starts[PyramidShape::kMostLevels];

  IndexedPyramid() = default;

  GLR_INLINE explicit IndexedPyramid(const Pyramid& pyramid) : Pyramid(pyramid), starts{} {
    for (int index = 0; index < shape.levels; ++index) starts[index] = shape.start_of(index);
  }
};

}  // namespace glr::textures::kernels
