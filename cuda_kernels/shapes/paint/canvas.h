// What the kernels that paint tiles have in common.
#pragma once

#include "cuda_kernels/core/team.h"
#include "cuda_kernels/shapes/paint/ramp.h"
#include "cuda_kernels/shapes/scene.h"

namespace glr::shapes::kernels {

using namespace glr::kernels;

// A lane for each pixel, and 16 for each slot.
struct GpuTiling {
  static constexpr int kSide = 16, kSlots = 16, kSlotLanes = 16;
  static constexpr int kNeighbourhoods = kGpuTeamSize / 32;
  static constexpr int kBytes = kGpuTeamBytes;
  using Mask = uint32_t;
};

// One thread reads each edge as few times as it can, and stays within its core's cache.
struct HostTiling {
  static constexpr int kSide = 64, kSlots = 1, kSlotLanes = 1;
  static constexpr int kNeighbourhoods = 1;
  static constexpr int kBytes = 1 << 20;
  using Mask = uint64_t;
};

// What the shapes paint. Sheets and unions need more than their colours.
enum class Plane : int {
  kColor,
  kAlpha,     // 1, but 0 for those that add, and so hide nothing.
  kCoverage,  // 1, and with an opacity of 1.
};

struct Canvas {
  ImageSize size;
  int channels;
  bool antialias;
  Strided<const float> background;
  ShapeRange shapes;
  Plane plane;
  bool is_in_place;  // The background is the picture, so a tile without shapes needs no work.
};

// How one shape paints a tile. Channels count from the tile's first, and end within the tile.
struct Paint {
  int begin, end;
  const float* color;  // Indexed like them.
  float opacity;
  Blend blend;
  int order;
  const Ramp* ramp;  // Or null.
  int first_field;   // Of the ramp's stops, for the tile's first channel.
  bool has_own_colors;
};

// A Paint at one pixel.
template <bool kMayBeRamp>
struct Ink {
  const Paint& paint;
  RampSample sample;
  float ramp_opacity = 1;

  GLR_INLINE Ink(const Paint& paint, Vector2 pixel) : paint(paint) {
    if (!kMayBeRamp || !paint.ramp) return;
    sample = RampSample(*paint.ramp, pixel);
    ramp_opacity = sample.read(*paint.ramp, Ramp::kOpacity);
  }

  GLR_INLINE float opacity() const {
    return kMayBeRamp ? paint.opacity * ramp_opacity : paint.opacity;
  }

  GLR_INLINE float value(int channel) const {
    return kMayBeRamp && paint.ramp && paint.has_own_colors
               ? sample.read(*paint.ramp, paint.first_field + channel)
               : paint.color[channel];
  }
};

// `amount` is opacity times coverage, and is not 0.
GLR_INLINE float blend(Blend how, float below, float value, float amount) {
  if (how == Blend::kMax) return amount > 0 && amount * value > below ? amount * value : below;
  return (how == Blend::kOver ? 1 - amount : 1) * below + amount * value;
}

// Where the edges lie that matter to a tile.
template <int kSide>
GLR_INLINE Rectangle edges_area(Vector2 origin, bool from_the_left) {
  return {from_the_left ? -3e38f : origin.x, origin.y, origin.x + kSide, origin.y + kSide};
}

}  // namespace glr::shapes::kernels
