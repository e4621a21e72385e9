// One lookup in a texture, and its gradients, for either chart.
#pragma once

#include "cuda_kernels/textures/footprint.h"
#include "cuda_kernels/textures/pyramid.h"

namespace glr::textures::kernels {

using namespace glr::kernels;

enum class Filter : int { kLinear, kNearest, kAnisotropic };

template <class Chart>
struct Sampling {
  Chart chart;
  Filter filter;
  bool has_mip_maps;
};

// The 2 x 2 texels around a point of one level. Where only three meet, the missing one counts as
// their mean.
template <class Chart>
struct Cell {
  int64_t texel[4];
  float right, below;

  GLR_INLINE Cell(const Sampling<Chart>& sampling, ImageSize size, int plane, float u, float v) {
    const bool is_linear = sampling.filter != Filter::kNearest;
    const float x = u * static_cast<float>(size.width) - (is_linear ? 0.5f : 0);
    const float y = v * static_cast<float>(size.height) - (is_linear ? 0.5f : 0);
    const auto row = static_cast<int>(floorf(y)), column = static_cast<int>(floorf(x));
    right = is_linear ? x - floorf(x) : 0;
    below = is_linear ? y - floorf(y) : 0;
    for (int i = 0; i < 4; ++i) {
      texel[i] = is_linear || i == 0
                     ? sampling.chart.texel(plane, row + i / 2, column + i % 2, size)
                     : kNoTexel;
    }
  }

  GLR_INLINE float weight(int i) const {
    return (i % 2 ? right : 1 - right) * (i / 2 ? below : 1 - below);
  }

  // Of a texel that exists, with its part in a missing one.
  GLR_INLINE float whole_weight(int i) const {
    float missing = 0;
    for (int j = 0; Chart::kSharesCorners && j < 4; ++j)
      missing += texel[j] == kNoTexel ? weight(j) : 0;
    return weight(i) + missing * (1.0f / 3);
  }

  GLR_INLINE void read(const Level& level, int first, Vector4 (&values)[4]) const {
    level.read(texel, first, values);
    if constexpr (Chart::kSharesCorners) {
      const Vector4 mean = 1.0f / 3 * (values[0] + values[1] + values[2] + values[3]);
      for (int i = 0; i < 4; ++i) values[i] = texel[i] == kNoTexel ? mean : values[i];
    }
  }

  template <class Value>
  GLR_INLINE Value blend(const Value (&values)[4]) const {
    return weight(0) * values[0] + weight(1) * values[1] + weight(2) * values[2] +
           weight(3) * values[3];
  }
};

// What the groups of channels add up, on the way to the gradient of a place.
struct LookupGradient {
  float u = 0, v = 0;
  Footprint footprint = {0, 0, 0, 0};
};

// One pixel's lookup. Coordinates that name no place read nothing. `first` is the start of a group
// of channels, and `upstream` their gradient.
template <class Chart>
class Lookup {
 public:
  static constexpr int kAxes = Chart::kAxes;

  GLR_INLINE Lookup(const Sampling<Chart>& sampling, const IndexedPyramid& pyramid, int image,
                    const float (&at)[kAxes], const float (&step)[kAxes][2])
      : sampling_(sampling), pyramid_(pyramid), image_(image) {
    if (!sampling.chart.locate(at, step, plane_, place_)) {
      footprint_.levels = 0;
    } else if (sampling.has_mip_maps) {
      footprint_ = steps().footprint(pyramid.shape.levels);
    }
  }

  GLR_INLINE bool exists() const { return footprint_.levels > 0; }

  GLR_INLINE Vector4 read(int first) const {
    Vector4 sum = {};
    for_each_cell([&](const Tap& tap, const Cell<Chart>& cell) GLR_INLINED {
      Vector4 values[4];
      cell.read(pyramid_.level(image_, tap.level), first, values);
      sum += tap.weight * cell.blend(values);
    });
    return sum;
  }

  GLR_INLINE void add_to_texels(int first, const Vector4& upstream, const Tally& tally) const {
    const RowSums sums = pyramid_.sums;
    if (!sums.is_wanted()) return;
    for_each_cell([&](const Tap& tap, const Cell<Chart>& cell) GLR_INLINED {
      const int64_t start = pyramid_.starts[tap.level];
      for (int i = 0; i < 4; ++i) {
        if (cell.texel[i] == kNoTexel) continue;
        tally.add(sums, image_, start + cell.texel[i], tap.weight * cell.whole_weight(i) * upstream,
                  first);
      }
    });
  }

  GLR_INLINE void add_to_place(int first, const Vector4& upstream, LookupGradient& g) const {
    for_each_cell([&](const Tap& tap, const Cell<Chart>& cell) GLR_INLINED {
      const Level level = pyramid_.level(image_, tap.level);
      Vector4 values[4];
      cell.read(level, first, values);
      float loss[4];  // If the lookup read one texel alone.
      for (int i = 0; i < 4; ++i) loss[i] = total_of(weighted(upstream, values[i]));
      const int second = tap.level - footprint_.first_level;
      const float value = cell.blend(loss);
      g.footprint.blend += footprint_.weight(tap.index) * (second ? value : -value);
      g.footprint.length +=
          footprint_.weight_per_length(tap.index) * footprint_.share(second) * value;
      if (sampling_.filter == Filter::kNearest) return;
      const float of_u =
          tap.weight * tap.u.slope * static_cast<float>(level.size.width) *
          ((1 - cell.below) * (loss[1] - loss[0]) + cell.below * (loss[3] - loss[2]));
      const float of_v =
          tap.weight * tap.v.slope * static_cast<float>(level.size.height) *
          ((1 - cell.right) * (loss[2] - loss[0]) + cell.right * (loss[3] - loss[1]));
      g.u += of_u;
      g.v += of_v;
      g.footprint.du += static_cast<float>(tap.index) * of_u;
      g.footprint.dv += static_cast<float>(tap.index) * of_v;
    });
  }

  GLR_INLINE Place place_gradient(const LookupGradient& g) const {
    Place result = {g.u, g.v, {}, {}};
    if (exists() && sampling_.has_mip_maps) steps().pull_back(footprint_, g.footprint, result);
    return result;
  }

 private:
  struct Tap {
    int index, level;
    float weight;
    Folded u, v;
  };

  GLR_INLINE PixelSteps steps() const {
    return {place_, pyramid_.shape.size, sampling_.filter == Filter::kAnisotropic};
  }

  template <class Visit>
  GLR_INLINE void for_each_cell(const Visit& visit) const {
    const int reach = footprint_.reach();
    GLR_ROLLED for (int index = -reach; index <= reach; ++index) {
      const auto steps = static_cast<float>(index);
      const Folded u = sampling_.chart.fold_u(place_.u + steps * footprint_.du);
      const Folded v = sampling_.chart.fold_v(place_.v + steps * footprint_.dv);
      const float weight = reach ? footprint_.weight(index) : 1;
      GLR_ROLLED for (int i = 0; i < footprint_.levels; ++i) {
        const int level = footprint_.first_level + i;
        visit(Tap{index, level, weight * footprint_.share(i), u, v},
              Cell<Chart>(sampling_, pyramid_.shape.size_of(level), plane_, u.value, v.value));
      }
    }
  }

  const Sampling<Chart>& sampling_;
  const IndexedPyramid& pyramid_;
  int image_, plane_;
  Place place_;
  Footprint footprint_;
};

}  // namespace glr::textures::kernels
