// Makes an Environment's levels from its image, and takes their gradient back.
//
// Both kernels are linear maps between two sheets, and run in either direction. They gather, so
// they need no atomic operations.
//
// GGX's lobe has long tails. But a quarter of the lobe that is twice as wide has the same tails, so
// a narrow level is a share of the one before it, and a blur that reaches only a few texels.
#pragma once

#include "cuda_kernels/mesh/lighting/environment.h"

namespace glr::mesh::kernels {

using namespace glr::kernels;

// Values over the sphere, or their gradient: an image, or a grid like that of a level.
struct Sheet {
  Batch<float> values;
  int rows, columns;
  int channels, stride;  // The floats that a texel has, and takes. With 1, it stands for all.
  bool has_poles;

  GLR_INLINE float steps() const { return static_cast<float>(rows - has_poles); }

  // From 0 at the top to 1 at the bottom.
  GLR_INLINE float latitude(int row) const {
    return (static_cast<float>(row) + (has_poles ? 0 : 0.5f)) / steps();
  }

  // In proportion to the area under a tent around a row.
  GLR_INLINE float area(int row) const {
    const bool is_pole = has_poles && (row == 0 || row == rows - 1);
    return is_pole ? kPi / (6 * steps()) : sinf(kPi * latitude(row));
  }

  GLR_INLINE float* at(int image, int row, int column) const {
    return values[image] + (int64_t{row} * columns + column) * stride;
  }

  // Of a sheet that is not an image.
  GLR_INLINE Vector4* groups(int image, int row) const {
    return reinterpret_cast<Vector4*>(at(image, row, 0));
  }
};

// Adds `share` of `from` to `to`: by bilinear interpolation, or as means under a tent if `to` is
// the coarser. Transposed, it adds the gradient in `to` to that in `from`.
// Grid: (columns, rows, images) of the sheet that is written.
struct Resample {
  Sheet from, to;
  int groups;
  float share;
  float* totals;  // Of each row's weights in `to`. The forward direction writes them.
  bool is_transposed;

  // Along one axis, which runs from 0 to 1.
  struct Axis {
    float from_steps, to_steps;

    GLR_INLINE float reach() const {
      return to_steps < from_steps ? 1 / to_steps + 0.5f / from_steps : 1 / from_steps;
    }

    // The weights of all of `from` add up to 1.
    GLR_INLINE float weight(float distance) const {
      if (to_steps >= from_steps) return larger(1 - fabsf(distance) * from_steps, 0);
      const auto below = [&](float x) GLR_INLINED {
        x = clamp(x * to_steps, -1, 1);
        return x - 0.5f * x * fabsf(x);
      };
      return below(distance + 0.5f / from_steps) - below(distance - 0.5f / from_steps);
    }
  };

  GLR_INLINE void operator()(int column, int row, int image) const {
    const Sheet &own = is_transposed ? from : to, &other = is_transposed ? to : from;
    const Axis down = {from.steps(), to.steps()},
               across = {static_cast<float>(from.columns), static_cast<float>(to.columns)};
    const auto width = static_cast<float>(other.columns);
    const float x = (static_cast<float>(column) + 0.5f) / static_cast<float>(own.columns),
                y = own.latitude(row);
    const int left = static_cast<int>(ceilf((x - across.reach()) * width - 0.5f)),
              right = static_cast<int>(floorf((x + across.reach()) * width - 0.5f));
    const int top = most(static_cast<int>(floorf((y - down.reach()) * other.steps())), 0),
              bottom = least(static_cast<int>((y + down.reach()) * other.steps()), other.rows - 1);
    GLR_ROLLED for (int first = 0; first < groups * kChannelGroup; first += kChannelGroup) {
      Vector4 sum = {};
      float total = 0;
      GLR_ROLLED for (int i = top; i <= bottom; ++i) {
        float weight = down.weight(other.latitude(i) - y);
        if (down.to_steps < down.from_steps) weight *= from.area(is_transposed ? row : i);
        total += weight;
        if (is_transposed) weight /= totals[i];
        for (int j = left; j <= right; ++j) {
          const int inside = (j % other.columns + other.columns) % other.columns;
          sum += weight * across.weight((static_cast<float>(j) + 0.5f) / width - x) *
                 read_channels(other.at(image, i, inside), other.channels, first);
        }
      }
      if (!is_transposed && column == 0 && image == 0) totals[row] = total;
      add(own, own.at(image, row, column), first, (is_transposed ? share : share / total) * sum);
    }
  }

  static GLR_INLINE void add(const Sheet& sheet, float* texel, int first, const Vector4& value) {
    if (sheet.channels == 1) {
      *texel += total_of(value);
    } else {
      write_channels(texel, sheet.channels, first,
                     read_gradient(texel, sheet.channels, first) + value);
    }
  }
};
GLR_KERNEL(Resample)

// The weight of a direction in a level, by the squared sine of half its angle from the centre.
class Lobe {
 public:
  // The part of a narrow level that comes from the one before it. It is over a quarter, since the
  // blur also leaves out the end of its own tail.
  static constexpr float kTail = 0.3f;

  // Shrinking the image and reading the level blur it too, so the lobe leaves that much to them.
  GLR_INLINE explicit Lobe(int level) : level_(level) {
    const float half_step = 0.5f * kPi / static_cast<float>(Environment::steps_of(level));
    a2_ = float_of((129 - 2 * most(level, 1)) << 23) - half_step * half_step;
    if (is_narrow()) edge_ = (*this)(reach());
  }

  GLR_INLINE bool is_narrow() const { return level_ >= Environment::kWideLevels; }
  GLR_INLINE float reach() const { return is_narrow() ? 9 * a2_ : 0.5f; }

  GLR_INLINE float operator()(float haversine) const {
    const float cosine = larger(1 - 2 * haversine, 0);
    if (level_ == 0) return cosine;
    const auto facets = [&](float a2) GLR_INLINED {
      const float spread = haversine * (1 - a2) + a2;
      return quotient(a2_ * a2_, spread * spread);
    };
    const float masking = quotient(cosine, cosine + sqrtf(a2_ + (1 - a2_) * cosine * cosine));
    return larger(masking * (facets(a2_) - (is_narrow() ? facets(4 * a2_) : 0)) - edge_, 0);
  }

 private:
  int level_;
  float a2_, edge_ = 0;
};

// Writes levels of one size, from a sheet of that size. Transposed, it adds their gradient to the
// sheet's. All columns of a row have the same weights, so a team works them out once.
// Grid: (the rows of all sizes, groups, images).
struct Blur {
  static constexpr int kMostSizes = Environment::kMostLevels - Environment::kWideLevels + 1;
  static constexpr int kMostColumns = Environment::kFewestSteps << kMostSizes;

  struct Memory {
    Vector4 sums[kMostColumns], line[kMostColumns];
    float weights[kMostColumns / 2 + 1];
  };

  Sheet sources[kMostSizes], levels[Environment::kMostLevels];
  float* totals[Environment::kMostLevels];  // Of each row's weights, as in Resample.
  int largest;                              // Its rows come first, as they take longest.
  bool is_transposed;

  GLR_INLINE void operator()(const Team& team, int row, int group, int image) const {
    constexpr int kWide = Environment::kWideLevels;
    int size = largest;
    for (; row >= sources[size].rows; --size) row -= sources[size].rows;
    GLR_ROLLED for (int level = size ? size + kWide - 1 : 0; level < size + kWide; ++level) {
      blur(team, sources[size], level, row, group, image);
    }
  }

  GLR_INLINE void blur(const Team& team, const Sheet& source, int level, int row, int group,
                       int image) const {
    Memory& memory = *static_cast<Memory*>(team.memory);
    const Sheet &own = is_transposed ? source : levels[level],
                &other = is_transposed ? levels[level] : source;
    const Lobe lobe(level);
    const int columns = own.columns, groups = own.stride / kChannelGroup;
    const float step = kPi / own.steps();
    const auto haversine = [&](int steps) GLR_INLINED {
      const float sine = sinf(0.5f * step * static_cast<float>(steps));
      return sine * sine;
    };
    const auto radius = [&](int i) GLR_INLINED { return sqrtf(haversine(2 * i)); };
    const auto angle_of = [&](float haversine) GLR_INLINED {
      return static_cast<int>(2 * asinf(sqrtf(clamp(haversine, 0, 1))) / step + 1e-3f);
    };
    const int rows_around = angle_of(lobe.reach());
    float total = 0;
    team.for_each(columns, [&](int j) GLR_INLINED { memory.sums[j] = {}; });
    GLR_ROLLED for (int i = most(row - rows_around, 0); i <= row + rows_around && i < own.rows;
                    ++i) {
      const float nearest = haversine(i - row), radii = larger(radius(i) * radius(row), 1e-12f);
      const int reach = least(angle_of((lobe.reach() - nearest) / radii), columns / 2);
      const float scale = is_transposed ? own.area(row) / totals[level][i] : own.area(i);
      team.for_each(reach + 1, [&](int j) GLR_INLINED {
        const bool is_met_twice = j == 0 || j == columns / 2;
        memory.weights[j] =
            (is_met_twice ? 0.5f : 1) * scale * lobe(nearest + radii * haversine(j));
      });
      team.for_each(columns, [&](int j) GLR_INLINED {
        memory.line[j] = other.groups(image, i)[j * groups + group];
      });
      team.sync();
      for (int j = 0; j <= reach; ++j) total += 2 * memory.weights[j];
      team.for_each(columns, [&](int column) GLR_INLINED {
        Vector4 sum = memory.sums[column];
        for (int j = 0; j <= reach; ++j) {
          sum += memory.weights[j] * (memory.line[(column + j) & (columns - 1)] +
                                      memory.line[(column - j) & (columns - 1)]);
        }
        memory.sums[column] = sum;
      });
      team.sync();
    }
    if (lobe.is_narrow()) total /= 1 - Lobe::kTail;
    if (!is_transposed && team.lane() == 0 && group == 0 && image == 0) totals[level][row] = total;
    team.for_each(columns, [&](int j) GLR_INLINED {
      Vector4& result = own.groups(image, row)[j * groups + group];
      result = is_transposed ? result + memory.sums[j] : 1 / total * memory.sums[j];
    });
  }
};
GLR_TEAM_KERNEL(Blur)

}  // namespace glr::mesh::kernels
