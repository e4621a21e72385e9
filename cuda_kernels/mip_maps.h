// Mip maps of any size. Each level halves the sides, rounding down, and each of its texels is the
// mean over the area that it covers in the level before. So every level has the texture's mean.
#pragma once

#include "cuda_kernels/kernel.h"

namespace glr::kernels {

// One level of one image, as [plane][row][column][channel].
template <class Value>
struct Level {
  Value* values;
  ImageSize size;
  int64_t channels;

  GLR_INLINE int64_t texel(int plane, int row, int column) const {
    return plane * size.offset(size.height, 0) + size.offset(row, column);
  }
  GLR_INLINE Value* operator[](int64_t texel) const { return values + texel * channels; }
};

struct PyramidShape {
  int planes;
  ImageSize size;
  int64_t channels;
  int levels;

  static GLR_INLINE int count_levels(ImageSize size) {
    int count = 1;
    for (int side = most(size.height, size.width); side > 1; side /= 2) ++count;
    return count;
  }

  GLR_INLINE ImageSize size_of(int level) const {
    return {most(size.height >> level, 1), most(size.width >> level, 1)};
  }

  // The values of the levels from 1 up to this one.
  GLR_INLINE int64_t values_before(int level) const {
    int64_t texels = 0;
    for (int i = 1; i < level; ++i) texels += int64_t{size_of(i).height} * size_of(i).width;
    return texels * planes * channels;
  }
};

template <class Value>
struct Pyramid {
  PyramidShape shape;
  Batch<Value> base;
  Batch<Value> coarser;  // All other levels, end to end.

  GLR_INLINE Level<Value> level(int image, int index) const {
    Value* values = index == 0 ? base[image] : coarser[image] + shape.values_before(index);
    return {values, shape.size_of(index), shape.channels};
  }
};

// Along one axis, the share of a coarse texel that a fine one fills. It is 0 unless `fine` is
// 2 * coarse, or one of the next two.
GLR_INLINE float share_of(int64_t fine, int64_t fine_count, int64_t coarse, int64_t coarse_count) {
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

// Grid: (the columns and rows of level `index`, images).
struct ShrinkLevel {
  Pyramid<const float> source;
  Pyramid<float> target;  // The same arrays.
  int index;

  GLR_INLINE void operator()(int column, int row, int image) const {
    const Level<const float> fine = source.level(image, index - 1);
    const Level<float> coarse = target.level(image, index);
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
GLR_KERNEL(ShrinkLevel)

// Adds the gradient of the next coarser level to that of level `index`. Grid: as ShrinkLevel's.
struct SpreadLevelGradient {
  Pyramid<float> gradient;
  int index;

  GLR_INLINE void operator()(int column, int row, int image) const {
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
GLR_KERNEL(SpreadLevelGradient)

}  // namespace glr::kernels
