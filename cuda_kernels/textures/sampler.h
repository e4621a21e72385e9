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

// The texels around a point of one level. Where only three meet, the missing one counts as their
// mean.
template <class Chart>
struct Cell : Quad {
  float right, below;
  uint32_t key;  // It tells apart the cells that start with the same texel.

  GLR_INLINE Cell(const Sampling<Chart>& sampling, ImageSize size, int plane, float u, float v) {
    const bool is_linear = sampling.filter != Filter::kNearest;
    const float x = u * static_cast<float>(size.width) - (is_linear ? 0.5f : 0);
    const float y = v * static_cast<float>(size.height) - (is_linear ? 0.5f : 0);
    const auto row = static_cast<int>(floorf(y)), column = static_cast<int>(floorf(x));
    static_cast<Quad&>(*this) = sampling.chart.quad(plane, row, column, size);
    right = is_linear ? x - floorf(x) : 0;
    below = is_linear ? y - floorf(y) : 0;
    missing |= is_linear ? 0 : 14;
    key = plane << 2 | (row < 0) << 1 | (column < 0);
  }

  GLR_INLINE float weight(int i) const {
    return (i % 2 ? right : 1 - right) * (i / 2 ? below : 1 - below);
  }

  GLR_INLINE void read(const Level& level, int first, Vector4 (&values)[4]) const {
    level.read(texel, first, values);
    if (!missing) return;
    for (int i = 0; i < 4; ++i) values[i] = missing >> i & 1 ? Vector4{} : values[i];
    if constexpr (Chart::kSharesCorners) {
      const Vector4 mean = 1.0f / 3 * (values[0] + values[1] + values[2] + values[3]);
      for (int i = 0; i < 4; ++i) values[i] = missing >> i & 1 ? mean : values[i];
    }
  }

  // The gradient of each texel, from that of their blend.
  GLR_INLINE void spread(const Vector4& g, Vector4 (&terms)[4]) const {
    for (int i = 0; i < 4; ++i) terms[i] = weight(i) * g;
    if (!missing) return;
    Vector4 shared = {};
    for (int i = 0; Chart::kSharesCorners && i < 4; ++i)
      shared += missing >> i & 1 ? 1.0f / 3 * terms[i] : Vector4{};
    for (int i = 0; i < 4; ++i) terms[i] = missing >> i & 1 ? Vector4{} : terms[i] + shared;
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
      cell.read(level_of(tap), first, values);
      sum += tap.weight * cell.blend(values);
    });
    return sum;
  }

  // If `reads`, it passes `upstream` on to `g`, and returns what `read` does. It passes
  // `for_texels` on to the pyramid's sums.
  GLR_INLINE Vector4 pull_back(int first, bool reads, const Vector4& upstream, LookupGradient& g,
                               const Vector4& for_texels, const Tally& tally) const {
    const bool adds = pyramid_.sums.is_wanted() && !is_zero(for_texels);
    if (!reads && !adds) return {};
    Vector4 sum = {};
    for_each_cell([&](const Tap& tap, const Cell<Chart>& cell) GLR_INLINED {
      Vector4 values[4];
      if (reads) {
        const Level level = level_of(tap);
        cell.read(level, first, values);
        sum += tap.weight * cell.blend(values);
        float loss[4];  // If the lookup read one texel alone.
        weigh(upstream, values, loss);
        add_to_place(tap, cell, level.size, loss, g);
      }
      if (!adds) return;
      RowSums sums = pyramid_.sums;
      sums.start += tap.start * sums.per_row;
      cell.spread(tap.weight * for_texels, values);
      tally.add(sums, image_, cell.key, cell.texel, values, first);
    });
    return sum;
  }

  GLR_INLINE Place place_gradient(const LookupGradient& g) const {
    Place result = {g.u, g.v, {}, {}};
    if (exists() && sampling_.has_mip_maps) steps().pull_back(footprint_, g.footprint, result);
    return result;
  }

 private:
  struct Tap {
    int index, level;
    int64_t start;  // Of its level.
    float weight;
    Folded u, v;
  };

  GLR_INLINE Level level_of(const Tap& tap) const {
    return pyramid_.level(image_, tap.level, tap.start);
  }

  GLR_INLINE void add_to_place(const Tap& tap, const Cell<Chart>& cell, ImageSize size,
                               const float (&loss)[4], LookupGradient& g) const {
    const int second = tap.level - footprint_.first_level;
    const float value = cell.blend(loss),
                weight = sampling_.filter == Filter::kNearest ? 0 : tap.weight;
    const float of_u = weight * tap.u.slope * static_cast<float>(size.width) *
                       ((1 - cell.below) * (loss[1] - loss[0]) + cell.below * (loss[3] - loss[2]));
    const float of_v = weight * tap.v.slope * static_cast<float>(size.height) *
                       ((1 - cell.right) * (loss[2] - loss[0]) + cell.right * (loss[3] - loss[1]));
    g.u += of_u;
    g.v += of_v;
    if (footprint_.length == 1) {
      g.footprint.blend += second ? value : -value;
      return;
    }
    g.footprint.blend += footprint_.weight(tap.index) * (second ? value : -value);
    g.footprint.length +=
        footprint_.weight_per_length(tap.index) * footprint_.share(second) * value;
    g.footprint.du += static_cast<float>(tap.index) * of_u;
    g.footprint.dv += static_cast<float>(tap.index) * of_v;
  }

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
        visit(Tap{index, level, pyramid_.starts[level], weight * footprint_.share(i), u, v},
              Cell<Chart>(sampling_, pyramid_.shape.size_of(level), plane_, u.value, v.value));
      }
    }
  }

  Sampling<Chart> sampling_;
  const IndexedPyramid& pyramid_;
  int image_, plane_;
  Place place_;
  Footprint footprint_;
};

}  // namespace glr::textures::kernels
