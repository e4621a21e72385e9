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

// Whether each coarse texel is the mean of just 2 x 2.
GLR_INLINE bool is_halved(ImageSize fine, ImageSize coarse) {
  return fine.height == 2 * coarse.height && fine.width == 2 * coarse.width;
}

// Whether each fine texel lies within one coarse texel.
GLR_INLINE bool is_nested(ImageSize fine) {
  return (fine.height % 2 == 0 || fine.height == 1) && (fine.width % 2 == 0 || fine.width == 1);
}

// A job whose parts are squares of one level of a pyramid.
struct LevelJob {
  static constexpr int kMostAtOnce = 4, kSide = 1 << kMostAtOnce;

  Pyramid pyramid;
  int level;
  int64_t start;  // Of that level.
  int more;       // How many of the next levels it takes too, which saves a launch for each.

  // Calls visit(plane, row, column, first channel) for a part, as it lies so many levels further.
  template <class Visit>
  GLR_INLINE void for_each_group(const Team& team, int part, int further,
                                 const Visit& visit) const {
    const int across = (pyramid.shape.size_of(level).width - 1) / kSide + 1,
              side = kSide >> further;
    const ImageSize size = pyramid.shape.size_of(level + further);
    team.for_each(side * kSide, [&](int item) GLR_INLINED {
      const int row = part / across * side + item / kSide,
                column = part % across * side + item % kSide;
      if (item % kSide >= side || row >= size.height || column >= size.width) return;
      GLR_ROLLED for (int plane = 0; plane < pyramid.shape.planes; ++plane) {
        GLR_ROLLED for (int first = 0; first < pyramid.shape.channels; first += kChannelGroup)
            visit(plane, row, column, first);
      }
    });
  }
};

// Computes a level from the one before. It may go on to the next while its levels are nested, or if
// it has just one part.
struct Shrink : LevelJob {
  Batch<float> coarser;  // The pyramid's own.

  GLR_INLINE void operator()(const Team& team, int part, int image) const {
    const PyramidShape& shape = pyramid.shape;
    int64_t own = start;
    for (int index = level; index <= level + more; own += shape.texels_of(index++)) {
      const Level fine = pyramid.level(image, index - 1, own - shape.texels_of(index - 1));
      float* const result = coarser[image] + (own - shape.texels_of(0)) * shape.channels;
      const ImageSize size = shape.size_of(index);
      for_each_group(
          team, part, index - level, [&](int plane, int row, int column, int first) GLR_INLINED {
            write_channels(result + size.offset(plane * size.height + row, column) * shape.channels,
                           shape.channels, first,
                           mean(fine, index > level, size, plane, row, column, first));
          });
      team.sync();
    }
  }

  // A level that `is_fresh` comes from this same kernel, so it is not read-only.
  static GLR_INLINE Vector4 mean(const Level& fine, bool is_fresh, ImageSize size, int plane,
                                 int row, int column, int first) {
    const auto read = [&](const auto& texel, auto& values) GLR_INLINED {
      if (!is_fresh) return fine.read(texel, first, values);
      const int64_t* index = texel;
      for (Vector4& value : values) {
        value = read_gradient(static_cast<const float*>(fine.values) + *index++ * fine.channels,
                              fine.channels, first);
      }
    };
    const int64_t corner = fine.size.offset(plane * fine.size.height + 2 * row, 2 * column);
    if (is_halved(fine.size, size)) {
      const int64_t below = corner + fine.size.width;
      const int64_t texel[] = {corner, corner + 1, below, below + 1};
      Vector4 values[4];
      read(texel, values);
      return 0.25f * values[0] + 0.25f * values[1] + 0.25f * values[2] + 0.25f * values[3];
    }
    float across[3];
    for (int j = 0; j < 3; ++j)
      across[j] = share_of(2 * column + j, fine.size.width, column, size.width);
    Vector4 sum = {};
    GLR_ROLLED for (int i = 0; i < 3; ++i) {
      const float down = share_of(2 * row + i, fine.size.height, row, size.height);
      if (down == 0) continue;
      int64_t texel[3];
      Vector4 values[3];
      for (int j = 0; j < 3; ++j) texel[j] = corner + fine.size.offset(i, across[j] == 0 ? 0 : j);
      read(texel, values);
      for (int j = 0; j < 3; ++j) {
        if (across[j] != 0) sum += down * across[j] * values[j];
      }
    }
    return sum;
  }
};
GLR_JOBS(Shrink)

// Adds to the gradient of a level that of the next, or of several that are nested. The first
// level's goes to `result`.
struct Spread : LevelJob {
  float* pool;
  Batch<float> result;

  GLR_INLINE void operator()(const Team& team, int part, int image) const {
    const PyramidShape& shape = pyramid.shape;
    const ImageSize size = shape.size_of(level);
    const int stride = pyramid.sums.per_row;
    float* const own = pool + pyramid.sums.at(image, start);
    for_each_group(team, part, 0, [&](int plane, int row, int column, int first) GLR_INLINED {
      const auto read = [&](const float* sums, ImageSize its, int above, int beside) GLR_INLINED {
        const float* const at = sums + its.offset(plane * its.height + above, beside) * stride;
        return stride == 1 ? Vector4{*at, 0, 0, 0}
                           : reinterpret_cast<const Rows<1>*>(at + first)->row[0];
      };
      Vector4 sum = read(own, size, row, column);
      const float* next = own;
      for (int i = 1; i <= kMostAtOnce && i <= more; ++i) {
        const ImageSize coarse = shape.size_of(level + i);
        next += shape.texels_of(level + i - 1) * stride;
        if (is_nested(size)) {
          const float share = quotient(static_cast<float>(coarse.height), size.height) *
                              quotient(static_cast<float>(coarse.width), size.width);
          sum += share * read(next, coarse, row >> i, column >> i);
        } else if (i == 1) {
          for_each_parent(size, coarse, row, column,
                          [&](int above, int beside, float share)
                              GLR_INLINED { sum += share * read(next, coarse, above, beside); });
        }
      }
      const int64_t texel = size.offset(plane * size.height + row, column);
      if (level == 0) return deliver(image, texel, first, sum);
      write_channels(own + texel * stride, shape.channels, first, sum);
    });
  }

  template <class Visit>
  static GLR_INLINE void for_each_parent(ImageSize own, ImageSize coarse, int row, int column,
                                         const Visit& visit) {
    GLR_ROLLED for (int above = row / 2 - 1; above <= row / 2; ++above) {
      const float down = share_of(row, own.height, above, coarse.height);
      GLR_ROLLED for (int beside = column / 2 - 1; down != 0 && beside <= column / 2; ++beside) {
        const float across = share_of(column, own.width, beside, coarse.width);
        if (across != 0) visit(above, beside, down * across);
      }
    }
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
