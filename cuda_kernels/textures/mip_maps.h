// Mip maps of any size. Each level halves the sides, rounding down, and each of its texels is the
// mean over the area that it covers in the level before. So every level has the texture's mean.
#pragma once

#include "cuda_kernels/core/team.h"

namespace glr::textures::kernels {

using namespace glr::kernels;

// One level of one image, as [plane][row][column][channel].
template <class Value>
struct Level {
  Value* values;
  ImageSize size;
  int channels;

  GLR_INLINE int64_t texel(int plane, int row, int column) const {
    return plane * size.offset(size.height, 0) + size.offset(row, column);
  }
  GLR_INLINE Value* operator[](int64_t texel) const { return values + texel * channels; }
};

struct PyramidShape {
  // float32 cannot tell the texels of a longer side apart.
  static constexpr int kMostLevels = 25, kLongestSide = 1 << (kMostLevels - 1);

  int planes;
  ImageSize size;
  int channels;
  int levels = 1;
  int64_t ends[kMostLevels] = {};  // Of each level, in the array of those after the first.

  GLR_INLINE void add_mip_maps() {
    for (; most(size.height, size.width) >> levels > 0; ++levels) {
      ends[levels] = ends[levels - 1] +
                     int64_t{planes} * channels * size_of(levels).offset(size_of(levels).height, 0);
    }
  }

  GLR_INLINE int64_t start_of(int level) const { return ends[most(level - 1, 0)]; }
  GLR_INLINE int64_t coarser_values() const { return ends[levels - 1]; }

  GLR_INLINE ImageSize size_of(int level) const {
    return {most(size.height >> level, 1), most(size.width >> level, 1)};
  }
};

template <class Value>
struct Pyramid {
  PyramidShape shape;
  Batch<Value> base;
  Batch<Value> coarser;  // All other levels, end to end.

  GLR_INLINE Level<Value> level(int image, int index) const {
    return {(index == 0 ? base : coarser)[image] + shape.start_of(index), shape.size_of(index),
            shape.channels};
  }
};

// Along one axis, the share of a coarse texel that a fine one fills. It is 0 unless `fine` is
// 2 * coarse, or one of the next two.
GLR_INLINE float share_of(int64_t fine, int64_t fine_count, int64_t coarse, int64_t coarse_count) {
  if (fine_count == 2 * coarse_count) return fine >> 1 == coarse ? 0.5f : 0;
  const int64_t fine_begin = fine * coarse_count, coarse_begin = coarse * fine_count;
  const int64_t fine_end = fine_begin + coarse_count, coarse_end = coarse_begin + fine_count;
  const int64_t overlap = (fine_end < coarse_end ? fine_end : coarse_end) -
                          (fine_begin > coarse_begin ? fine_begin : coarse_begin);
  return overlap > 0 ? static_cast<float>(overlap) / static_cast<float>(fine_count) : 0;
}

// A texel of one level, as a weighted sum of up to 3 x 3 of another.
struct Stencil {
  int top, left;
  float down[3], across[3];

  template <class Value>
  GLR_INLINE float apply(const Level<Value>& level, int plane, int64_t channel) const {
    float sum = 0;
    for (int i = 0; i < 3; ++i) {
      for (int j = 0; j < 3; ++j) {
        const float weight = down[i] * across[j];
        if (weight != 0) sum += weight * level[level.texel(plane, top + i, left + j)][channel];
      }
    }
    return sum;
  }
};

// Computes a texel of level `index`.
struct Shrink {
  static constexpr int kDirection = 1;

  Pyramid<const float> source;
  Batch<float> coarser;  // The source's own.

  GLR_INLINE const PyramidShape& shape() const { return source.shape; }

  GLR_INLINE void operator()(int index, int column, int row, int image) const {
    const Level<const float> fine = source.level(image, index - 1);
    const Level<float> coarse = {coarser[image] + source.shape.start_of(index),
                                 source.shape.size_of(index), source.shape.channels};
    Stencil stencil{2 * row, 2 * column, {}, {}};
    for (int i = 0; i < 3; ++i) {
      stencil.down[i] = share_of(stencil.top + i, fine.size.height, row, coarse.size.height);
      stencil.across[i] = share_of(stencil.left + i, fine.size.width, column, coarse.size.width);
    }
    for (int plane = 0; plane < source.shape.planes; ++plane) {
      float* values = coarse[coarse.texel(plane, row, column)];
      for (int64_t c = 0; c < coarse.channels; ++c) values[c] = stencil.apply(fine, plane, c);
    }
  }
};

// Adds the gradient of the next coarser level to that of a texel of level `index`.
struct Spread {
  static constexpr int kDirection = -1;

  Pyramid<float> gradient;

  GLR_INLINE const PyramidShape& shape() const { return gradient.shape; }

  GLR_INLINE void operator()(int index, int column, int row, int image) const {
    const Level<float> fine = gradient.level(image, index),
                       coarse = gradient.level(image, index + 1);
    Stencil stencil{row / 2 - 1, column / 2 - 1, {}, {}};
    for (int i = 0; i < 2; ++i) {
      stencil.down[i] = share_of(row, fine.size.height, stencil.top + i, coarse.size.height);
      stencil.across[i] = share_of(column, fine.size.width, stencil.left + i, coarse.size.width);
    }
    for (int plane = 0; plane < gradient.shape.planes; ++plane) {
      float* values = fine[fine.texel(plane, row, column)];
      for (int64_t c = 0; c < fine.channels; ++c) values[c] += stencil.apply(coarse, plane, c);
    }
  }
};

// Takes a step for every texel of some levels. Several levels need to have one team, which saves a
// launch for each of the small ones. Grid: (teams, 1, images).
template <class Step>
struct OverLevels {
  static constexpr int kTexelsPerTeam = 256;

  struct Memory {};

  Step step;
  int first_level, levels;

  GLR_INLINE void operator()(const Team& team, int x, int, int image) const {
    for (int i = 0; i < levels; ++i) {
      const int level = first_level + i * Step::kDirection;
      const ImageSize size = step.shape().size_of(level);
      const int64_t first = int64_t{x} * kTexelsPerTeam, rest = size.offset(size.height, 0) - first;
      const auto first_row = static_cast<int>(first / size.width),
                 first_column = static_cast<int>(first % size.width);
      team.for_each(rest < kTexelsPerTeam ? static_cast<int>(rest) : kTexelsPerTeam, [&](int item) {
        step(level, (first_column + item) % size.width,
             first_row + (first_column + item) / size.width, image);
      });
      team.sync();
    }
  }
};

using ShrinkLevels = OverLevels<Shrink>;
using SpreadLevels = OverLevels<Spread>;
GLR_TEAM_KERNEL(ShrinkLevels)
GLR_TEAM_KERNEL(SpreadLevels)

}  // namespace glr::textures::kernels
