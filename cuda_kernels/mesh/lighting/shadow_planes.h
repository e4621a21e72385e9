// How much of each light reaches each sample. cuda_kernels/mesh/rays/ fills it in.
//
// A ray from the sample says so exactly. Where the outline of a shadow passes between two samples,
// at a distance d < 1/2 from one, that one takes the share 1/2 - d of the other's light. So the
// picture changes continuously as the outline moves. Either axis alone would give the shadow its
// true area, so each counts by the squared sine of its angle to the outline.
#pragma once

#include "cuda_kernels/core/kernel.h"

namespace glr::mesh::kernels {

using namespace glr::kernels;

struct SampleSite {
  int image;  // In the slice.
  int layer, row, column;

  GLR_INLINE SampleSite moved(int steps, bool is_vertical) const {
    return {image, layer, row + steps * is_vertical, column + steps * !is_vertical};
  }
};

// What one ray found. Its last bits count what it met, so two that differ have an outline between.
struct Passage {
  static constexpr uint32_t kTurnedAway = 0, kClear = 1, kBlocked = 15;

  uint32_t bits;

  static GLR_INLINE Passage of(float share, uint32_t state) {
    return {(bits_of(share) & ~kBlocked) | state};
  }

  GLR_INLINE float share() const { return float_of(bits & ~kBlocked); }
  GLR_INLINE uint32_t state() const { return bits & kBlocked; }

  GLR_INLINE bool has_outline_to(Passage other) const {
    return state() != other.state() && state() != kTurnedAway && other.state() != kTurnedAway;
  }
};

// A sample's light, after the outlines around it.
struct SoftShadow {
  float value, own, total;  // `total` is the sum of the shares, and at least 1.
};

struct ShadowPlanes {
  int count;
  int layers;
  ImageSize size;
  // For each shadow and layer, a plane of Passages. Then one of outlines: for the sample to the
  // right and the one below, the share that it takes, or less that which it gives.
  Batch<uint32_t> planes;
  Batch<float> gradients;  // Of the soft values, for each shadow and layer. Or null.

  static constexpr float kSteps = 65534;

  GLR_INLINE int64_t index(const SampleSite& site, int shadow, int each, int plane) const {
    return ((shadow * layers + site.layer) * int64_t{each} + plane) * size.offset(size.height, 0) +
           size.offset(site.row, site.column);
  }

  GLR_INLINE uint32_t& passage_word(const SampleSite& site, int shadow) const {
    return planes[site.image][index(site, shadow, 2, 0)];
  }

  GLR_INLINE uint32_t& outline_word(const SampleSite& site, int shadow) const {
    return planes[site.image][index(site, shadow, 2, 1)];
  }

  GLR_INLINE Passage passage(const SampleSite& site, int shadow) const {
    return {read_only(passage_word(site, shadow))};
  }

  GLR_INLINE float outline(const SampleSite& site, int shadow, bool is_vertical) const {
    // The planes reach the gradient's op as a tensor, so they may claim an outline at the border.
    const bool is_last = is_vertical ? site.row + 1 == size.height : site.column + 1 == size.width;
    if (site.row < 0 || site.column < 0 || is_last) return 0;
    const uint32_t both = read_only(outline_word(site, shadow));
    return static_cast<float>(static_cast<int>(is_vertical ? both : both << 16) >> 16) *
           (1 / kSteps);
  }

  // It is never 0, which stands for no outline.
  static GLR_INLINE uint32_t encode_outline(float share, bool is_vertical) {
    const int steps = round_to_int(share * kSteps);
    return (static_cast<uint32_t>(steps == 0 ? 1 : steps) & 0xFFFFu) << 16 * is_vertical;
  }

  // The sides are left, above, right and below.
  static GLR_INLINE SampleSite beside(const SampleSite& site, int side) {
    return site.moved(side < 2 ? -1 : 1, side % 2);
  }

  // What a sample takes of its neighbour's light. It is negative if the neighbour takes of its own.
  GLR_INLINE float share(const SampleSite& site, int shadow, int side) const {
    return side < 2 ? outline(beside(site, side), shadow, side % 2)
                    : -outline(site, shadow, side % 2);
  }

  GLR_INLINE SoftShadow soft(const SampleSite& site, int shadow) const {
    SoftShadow found = {};
    found.own = passage(site, shadow).share();
    float change = 0;
    for (int side = 0; side < 4; ++side) {
      const float taken = share(site, shadow, side);
      if (!(taken > 0)) continue;
      found.total += taken;
      change += taken * (passage(beside(site, side), shadow).share() - found.own);
    }
    found.total = larger(found.total, 1);
    found.value = found.own + quotient(change, found.total);
    return found;
  }

  GLR_INLINE float& gradient(const SampleSite& site, int shadow) const {
    return gradients[site.image][index(site, shadow, 1, 0)];
  }

  // Only the sample's own thread may call it.
  GLR_INLINE void add_gradient(const SampleSite& site, int shadow, float g) const {
    if (gradients.data) gradient(site, shadow) += g;
  }
};

}  // namespace glr::mesh::kernels
