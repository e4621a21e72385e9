// Makes mip maps of any size, and passes their gradient back. Each texel is the mean over the area
// that it covers in the level before, so every level has the texture's mean.
#pragma once

#include "cuda_kernels/textures/pyramid.h"

namespace glr::textures::kernels {

using namespace glr::kernels;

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

// Calls visit(row, column) for the texels of a team's part of a level.
template <class Visit>
GLR_INLINE void for_each_texel(const Team& team, int part, ImageSize size, const Visit& visit) {
  const int64_t first = int64_t{part} * kPointsPerTeam, rest = size.offset(size.height, 0) - first;
  const auto top = static_cast<int>(first / size.width),
             left = static_cast<int>(first % size.width);
  team.for_each(rest < kPointsPerTeam ? static_cast<int>(rest) : kPointsPerTeam,
                [&](int item) GLR_INLINED {
                  visit(top + (left + item) / size.width, (left + item) % size.width);
                });
  team.sync();
}

// The jobs below take several levels if each has just one part, which saves a launch for each.

// Computes levels from the one before each.
struct Shrink {
  static constexpr int kDirection = 1;

  Pyramid pyramid;
  Batch<float> coarser;  // The pyramid's own.
  int first_level, levels;

  GLR_INLINE void operator()(const Team& team, int part, int image) const {
    const PyramidShape& shape = pyramid.shape;
    for (int index = first_level; index < first_level + levels; ++index) {
      const int64_t second = shape.start_of(1);
      const Level fine = pyramid.level(image, index - 1, shape.start_of(index - 1) - second);
      float* const result = coarser[image] + (shape.start_of(index) - second) * shape.channels;
      const ImageSize size = shape.size_of(index);
      for_each_texel(team, part, size, [&](int row, int column) GLR_INLINED {
        for (int plane = 0; plane < shape.planes; ++plane) {
          for (int first = 0; first < shape.channels; first += kChannelGroup) {
            write_channels(result + size.offset(plane * size.height + row, column) * shape.channels,
                           shape.channels, first,
                           mean(fine, index > first_level, size, plane, row, column, first));
          }
        }
      });
    }
  }

  // A level that `is_fresh` comes from this same kernel, so it is not read-only.
  static GLR_INLINE Vector4 mean(const Level& fine, bool is_fresh, ImageSize size, int plane,
                                 int row, int column, int first) {
    float across[3];
    for (int j = 0; j < 3; ++j)
      across[j] = share_of(2 * column + j, fine.size.width, column, size.width);
    Vector4 sum = {};
    GLR_ROLLED for (int i = 0; i < 3; ++i) {
      const float down = share_of(2 * row + i, fine.size.height, row, size.height);
      if (down == 0) continue;
      const int64_t start = fine.size.offset(plane * fine.size.height + 2 * row + i, 2 * column);
      int64_t texel[3];
      Vector4 values[3] = {};
      for (int j = 0; j < 3; ++j) texel[j] = across[j] == 0 ? -1 : start + j;
      if (!is_fresh) fine.read(texel, first, values);
      for (int j = 0; j < 3; ++j) {
        if (is_fresh && texel[j] >= 0) {
          values[j] =
              read_gradient(static_cast<const float*>(fine.values) + texel[j] * fine.channels,
                            fine.channels, first);
        }
        sum += down * across[j] * values[j];
      }
    }
    return sum;
  }
};
GLR_JOBS(Shrink)

// Adds to the gradient of levels that of the one after each. The first level's goes to `result`.
struct Spread {
  static constexpr int kDirection = -1;

  Pyramid pyramid;
  float* pool;
  Batch<float> result;
  int first_level, levels;

  GLR_INLINE void operator()(const Team& team, int part, int image) const {
    const PyramidShape& shape = pyramid.shape;
    for (int index = first_level; index > first_level - levels; --index) {
      float* const fine = pool + pyramid.sums.at(image, shape.start_of(index));
      const float* const coarse = pool + pyramid.sums.at(image, shape.start_of(index + 1));
      const ImageSize size = shape.size_of(index);
      for_each_texel(team, part, size, [&](int row, int column) GLR_INLINED {
        for (int plane = 0; plane < shape.planes; ++plane) {
          const int64_t texel = size.offset(plane * size.height + row, column);
          for (int first = 0; first < shape.channels; first += kChannelGroup) {
            Vector4 sum = read_sums(fine, texel, first);
            if (index + 1 < shape.levels)
              sum += inherited(coarse, index, plane, row, column, first);
            if (index == 0) {
              deliver(image, texel, first, sum);
            } else {
              write_channels(fine + texel * pyramid.sums.per_row, shape.channels, first, sum);
            }
          }
        }
      });
    }
  }

  GLR_INLINE Vector4 read_sums(const float* level, int64_t texel, int first) const {
    return read_gradient(level + texel * pyramid.sums.per_row, pyramid.shape.channels, first);
  }

  GLR_INLINE Vector4 inherited(const float* coarse, int index, int plane, int row, int column,
                               int first) const {
    const ImageSize own = pyramid.shape.size_of(index), size = pyramid.shape.size_of(index + 1);
    Vector4 sum = {};
    for (int above = row / 2 - 1; above <= row / 2; ++above) {
      const float down = share_of(row, own.height, above, size.height);
      for (int beside = column / 2 - 1; down != 0 && beside <= column / 2; ++beside) {
        const float across = share_of(column, own.width, beside, size.width);
        if (across == 0) continue;
        sum += down * across *
               read_sums(coarse, size.offset(plane * size.height + above, beside), first);
      }
    }
    return sum;
  }

  GLR_INLINE void deliver(int image, int64_t texel, int first, Vector4 sum) const {
    const Level base = pyramid.level(image, 0, 0);
    if (base.encoding.is_srgb) {
      const float* values = static_cast<const float*>(base.values) + texel * base.channels;
      sum = weighted(sum, base.of_colors(read_channels(values, base.channels, first), all_four(1),
                                         slope_from_srgb));
    }
    write_channels(result[image] + texel * base.channels, base.channels, first, sum);
  }
};
GLR_JOBS(Spread)

}  // namespace glr::textures::kernels
