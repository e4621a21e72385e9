// Smooths boundaries. One that passes a pixel's centre at a distance d < 1/2 gives the share
// 1/2 - d of the pixel to the neighbour beyond it. Each boundary counts on one axis only, the one
// that it is steeper to. Shares that add up to more than 1 are scaled down to that.
#pragma once

#include "cuda_kernels/mesh/edges/crossing_map.h"

namespace glr::mesh::kernels {

using namespace glr::kernels;

// A pixel's four sides: left, above, right and below.
struct Neighbourhood {
  struct Side {
    bool is_used;
    bool is_certain;
    float share;
    Profile profile;
  };

  Side sides[4];
  bool is_plain = true;

  static GLR_INLINE Pair pair_of(int row, int column, int side) {
    return {row - (side == 1), column - (side == 0), side % 2 == 1};
  }

  template <class Mesh>
  GLR_INLINE Neighbourhood(const CrossingMap<Mesh>& map, int image, int row, int column) {
    for (int side = 0; side < 4; ++side) {
      const Pair pair = pair_of(row, column, side);
      Crossing crossing;
      const int layer = map.find(image, pair, crossing);
      // A boundary half-way between goes to the second pixel.
      sides[side].is_used =
          layer >= 0 && crossing.is_steep() && (crossing.from_first() < 0.5f) == (side >= 2);
      if (!sides[side].is_used) continue;
      sides[side] = {true, crossing.is_certain(), fabsf(crossing.from_first() - 0.5f),
                     map.profile(image, layer, pair)};
      is_plain = false;
    }
  }

  // Calls visit(side, share, address of the neighbour's value) for the sides that count.
  template <class Visit>
  GLR_INLINE void for_each(int64_t c, const Visit& visit) const {
    for (int side = 0; side < 4; ++side) {
      const Side& s = sides[side];
      if (!s.is_used || !s.profile.jumps(c, s.is_certain)) continue;
      visit(side, s.share, (side < 2 ? s.profile.first : s.profile.second) + c);
    }
  }

  struct Mix {
    float value;
    float shares;  // Their sum, before it is scaled.
  };

  GLR_INLINE Mix mix(int64_t c, float own) const {
    float change = 0, shares = 0, low = own, high = own;
    for_each(c, [&](int, float share, const float* other) {
      change += share * (*other - own);
      shares += share;
      low = smaller(*other, low);
      high = larger(*other, high);
    });
    // Rounding must not lead out of the range. A NaN passes.
    return {smaller(high, larger(low, own + change / larger(shares, 1))), shares};
  }
};

// Grid: (columns, rows, images).
template <class Mesh>
struct BlendAcrossBoundaries {
  CrossingMap<Mesh> map;
  Batch<float> result;

  GLR_INLINE void operator()(int column, int row, int image) const {
    const int64_t first = map.size.offset(row, column) * map.channels;
    const Neighbourhood around(map, image, row, column);
    for (int64_t c = 0; c < map.channels; ++c) {
      const float own = map.values[image][first + c];
      result[image][first + c] = around.is_plain ? own : around.mix(c, own).value;
    }
  }
};
GLR_FOR_BOTH_MESHES(GLR_KERNEL_FOR, BlendAcrossBoundaries, 2, 2)

// Grid: (columns, rows, images).
template <class Mesh>
struct ScatterBlendGradient {
  CrossingMap<Mesh> map;
  Batch<const float> result_gradient;
  bool is_copied;  // Whether `image_gradient` starts as the result's gradient, and not as zeros.
  Batch<float> image_gradient;
  Adder<float> add;
  typename Mesh::Sums positions_gradient;

  GLR_INLINE void operator()(int column, int row, int image) const {
    const int64_t first = map.size.offset(row, column) * map.channels;
    const Neighbourhood around(map, image, row, column);
    if (around.is_plain && (is_copied || !add.is_wanted())) return;
    float of_share[4] = {};
    for (int64_t c = 0; c < map.channels; ++c) {
      const float own = map.values[image][first + c], upstream = result_gradient[image][first + c];
      if (upstream == 0) continue;
      const Neighbourhood::Mix mix = around.mix(c, own);
      const float scaled = upstream / larger(mix.shares, 1);
      add(image_gradient[image][first + c], (is_copied ? 0 : upstream) - scaled * mix.shares);
      around.for_each(c, [&](int side, float share, const float* other) {
        add(image_gradient[image][other - map.values[image]], scaled * share);
        of_share[side] += scaled * (*other - (mix.shares > 1 ? mix.value : own));
      });
    }
    if (!positions_gradient.is_wanted) return;
    for (int side = 0; side < 4; ++side) {
      Crossing crossing;
      if (of_share[side] == 0 || map.find(image, around.pair_of(row, column, side), crossing) < 0)
        continue;
      crossing.pull_back_position(side < 2 ? of_share[side] : -of_share[side], image,
                                  positions_gradient);
    }
  }
};
GLR_FOR_BOTH_MESHES(GLR_KERNEL_FOR, ScatterBlendGradient, 2, 1)

}  // namespace glr::mesh::kernels
