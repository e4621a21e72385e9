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
    return quotient(static_cast<float>(row) + (has_poles ? 0 : 0.5f), steps());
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
      return below(distance + quotient(0.5f, from_steps)) -
             below(distance - quotient(0.5f, from_steps));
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
    const float shift = other.has_poles ? 0 : 0.5f;
    const int top = most(static_cast<int>(ceilf((y - down.reach()) * other.steps() - shift)), 0),
              bottom = least(static_cast<int>(floorf((y + down.reach()) * other.steps() - shift)),
                             other.rows - 1);
    GLR_ROLLED for (int first = 0; first < groups * kChannelGroup; first += kChannelGroup) {
      Vector4 sum = {};
      float total = 0;
      GLR_ROLLED for (int i = top; i <= bottom; ++i) {
        float weight = down.weight(other.latitude(i) - y);
        if (down.to_steps < down.from_steps) weight *= from.area(is_transposed ? row : i);
        total += weight;
        if (is_transposed) weight = quotient(weight, totals[i]);
        constexpr int kAtOnce = 6;  // So that the reads do not wait for each other.
        with_channel_reader(other.channels, first, [&](const auto& read) GLR_INLINED {
          GLR_ROLLED for (int start = left; start <= right; start += kAtOnce) {
            for (int step = 0; step < kAtOnce; ++step) {
              const int j = least(start + step, right);
              const int inside = j < 0               ? j + other.columns
                                 : j < other.columns ? j
                                                     : j - other.columns;
              const float own = across.weight(quotient(static_cast<float>(j) + 0.5f, width) - x);
              sum += (j == start + step ? weight * own : 0) * read(other.at(image, i, inside));
            }
          }
        });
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

// Writes the levels, each from a sheet of its size. Transposed, it adds their gradient to the
// sheets'. All columns of a row have the same weights, so a team works them out once.
// Grid: (the stretches of all sizes' rows, groups, images).
struct Blur {
  static constexpr int kMostSizes = Environment::kMostLevels - Environment::kWideLevels + 1;
  static constexpr int kMostColumns = Environment::kFewestSteps << kMostSizes;
  static constexpr int kMostRows = Environment::kFewestSteps + 1;  // That one lobe reaches.

  // A row that is read. The haversine to its texels is `nearest`, and `radii` times that of the
  // angle between the columns.
  struct Line {
    float nearest, radii, scale;
    int reach;  // In columns.
    float weights[kMostColumns / 2 + 1];
  };

  struct Memory {
    Line lines[kMostRows];
    Vector4 sums[kMostColumns];
    float totals[kMostColumns];
  };

  Sheet sources[kMostSizes], levels[Environment::kMostLevels];
  float* totals[Environment::kMostLevels];  // Of each row's weights, as in Resample.
  int largest;                              // Its rows come first, as they take longest.
  int stretch;  // The most columns of a team. Its other lanes take other rows to read.
  bool is_transposed;

  GLR_INLINE int stretches_of(int size) const { return most(sources[size].columns / stretch, 1); }
  GLR_INLINE int teams_of(int size) const { return sources[size].rows * stretches_of(size); }

  GLR_INLINE void operator()(const Team& team, int x, int group, int image) const {
    constexpr int kWide = Environment::kWideLevels;
    int size = largest;
    for (; x >= teams_of(size); --size) x -= teams_of(size);
    const int row = x / stretches_of(size), left = x % stretches_of(size) * stretch;
    GLR_ROLLED for (int level = size ? size + kWide - 1 : 0; level < size + kWide; ++level) {
      int top;
      const int count = weigh_lines(team, level, row, top);
      gather(team, sources[size], level, {image, group, row, left, top, count});
    }
  }

  // Returns how many there are, from `top` on.
  GLR_INLINE int weigh_lines(const Team& team, int level, int row, int& top) const {
    Line* const lines = static_cast<Memory*>(team.memory)->lines;
    const Sheet& sheet = levels[level];
    const Lobe lobe(level);
    const float step = kPi / sheet.steps();
    const auto haversine = [&](int steps) GLR_INLINED {
      const float sine = sinf(0.5f * step * static_cast<float>(steps));
      return sine * sine;
    };
    const auto steps_to = [&](float haversine) GLR_INLINED {
      return static_cast<int>(2 * asinf(sqrtf(clamp(haversine, 0, 1))) / step + 1e-3f);
    };
    const int around = least(steps_to(lobe.reach()), kMostRows / 2), half = sheet.columns / 2;
    top = most(row - around, 0);
    const int count = least(row + around + 1, sheet.rows) - top;
    team.for_each(count, [&](int i) GLR_INLINED {
      Line& line = lines[i];
      line.nearest = haversine(top + i - row);
      line.radii = larger(sqrtf(haversine(2 * (top + i)) * haversine(2 * row)), 1e-12f);
      line.scale = is_transposed ? sheet.area(row) / totals[level][top + i] : sheet.area(top + i);
      line.reach = least(steps_to((lobe.reach() - line.nearest) / line.radii), half);
    });
    team.sync();
    team.for_each(count * (half + 1), [&](int item) GLR_INLINED {
      Line& line = lines[item % count];
      const int j = item / count;
      if (j > line.reach) return;
      const bool is_met_twice = j == 0 || j == half;
      line.weights[j] =
          (is_met_twice ? 0.5f : 1) * line.scale * lobe(line.nearest + line.radii * haversine(j));
    });
    team.sync();
    return count;
  }

  struct Task {
    int image, group, row, left;
    int top, lines;
  };

  GLR_INLINE void gather(const Team& team, const Sheet& source, int level, const Task& task) const {
    Memory& memory = *static_cast<Memory*>(team.memory);
    const Sheet &own = is_transposed ? source : levels[level],
                &other = is_transposed ? levels[level] : source;
    const int columns = least(stretch, own.columns), shifts = kMostColumns / stretch;
    const int groups = own.stride / kChannelGroup, last = own.columns - 1;
    team.for_each(shifts * columns, [&](int item) GLR_INLINED {
      const int column = task.left + item % columns;
      Vector4 sum = {};
      float total = 0;
      GLR_ROLLED for (int i = item / columns; i < task.lines; i += shifts) {
        const Line& line = memory.lines[i];
        const Vector4* const values = other.groups(task.image, task.top + i) + task.group;
        for (int j = 0, reach = line.reach; j <= reach; ++j) {
          sum += line.weights[j] * (read_only(values[((column + j) & last) * groups]) +
                                    read_only(values[((column - j) & last) * groups]));
          total += line.weights[j];
        }
      }
      memory.sums[item] = sum;
      memory.totals[item] = 2 * total;
    });
    team.sync();
    team.for_each(columns, [&](int j) GLR_INLINED {
      Vector4 sum = {};
      float total = 0;
      for (int i = j; i < shifts * columns; i += columns)
        sum += memory.sums[i], total += memory.totals[i];
      if (level >= Environment::kWideLevels) total /= 1 - Lobe::kTail;
      if (!is_transposed && task.left + j + task.group + task.image == 0)
        totals[level][task.row] = total;
      Vector4& result = own.groups(task.image, task.row)[(task.left + j) * groups + task.group];
      result = is_transposed ? result + sum : 1 / total * sum;
    });
    team.sync();
  }
};
GLR_TEAM_KERNEL(Blur)

}  // namespace glr::mesh::kernels
