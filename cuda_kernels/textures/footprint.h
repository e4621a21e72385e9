// Which mip maps suit a pixel, and where along its footprint to read them.
//
// Let J hold the pixel's column step and row step, in texels. A round footprint is as wide as the
// longer step, as in OpenGL. An anisotropic one is the ellipse that J makes of the unit circle. Its
// width is the minor axis, and taps lie one width apart along the major axis. The outermost two
// count in part, so the result is continuous. The level is log2 of the width.
#pragma once

#include "cuda_kernels/core/vectors.h"
#include "cuda_kernels/textures/charts.h"

namespace glr::textures::kernels {

using namespace glr::kernels;

// The same type holds the gradient of its floats.
struct Footprint {
  int first_level = 0, levels = 1;
  float blend = 0;       // The weight of the second level.
  float length = 1;      // In widths.
  float du = 0, dv = 0;  // From one tap to the next.

  GLR_INLINE float share(int level) const { return level ? blend : 1 - blend; }

  // Taps run from -reach to reach.
  GLR_INLINE int reach() const { return static_cast<int>(ceilf(0.5f * (length - 1))); }

  GLR_INLINE float weight(int tap) const {
    return quotient(smaller(0.5f * (length + 1) - fabsf(static_cast<float>(tap)), 1), length);
  }

  GLR_INLINE float weight_per_length(int tap) const {
    const bool is_outermost = tap == reach() || tap == -reach();
    return quotient((is_outermost ? 0.5f : 0) - weight(tap), length);
  }
};

class PixelSteps {
 public:
  static constexpr float kLongest = 16;  // In widths. A longer footprint widens.

  GLR_INLINE PixelSteps(const Place& place, ImageSize size, bool is_anisotropic)
      : texels_{static_cast<float>(size.width), static_cast<float>(size.height)},
        step_{{place.du[0] * texels_.x, place.dv[0] * texels_.y},
              {place.du[1] * texels_.x, place.dv[1] * texels_.y}} {
    is_row_step_ = dot(step_[1], step_[1]) > dot(step_[0], step_[0]);
    squared_width_ = dot(longer(), longer());
    is_ellipse_ = is_anisotropic && squared_width_ > 0.5f && squared_width_ < 1e16f &&
                  is_finite(dot(step_[0], step_[1]));
    if (is_ellipse_) find_axes();
  }

  GLR_INLINE Footprint footprint(int levels) const {
    Footprint found;
    if (is_ellipse_ && major_ > width_) {
      found.length = smaller(quotient(major_, width_), kLongest);
      found.du = quotient(width_ * along_.x, texels_.x);
      found.dv = quotient(width_ * along_.y, texels_.y);
    }
    if (!(squared_width_ > 1)) return found;
    const auto last = static_cast<float>(levels - 1);
    const float level = smaller(0.5f * binary_log(squared_width_), last);
    found.first_level = static_cast<int>(level);
    found.levels = level == last ? 1 : 2;
    found.blend = level - floorf(level);
    return found;
  }

  // Fills in the gradient of the place's steps, from `g`, that of `found`.
  GLR_INLINE void pull_back(const Footprint& found, const Footprint& g, Place& result) const {
    constexpr float kLog2OfE = 1.442695041f;
    const float of_log_width = found.levels == 2 ? kLog2OfE * g.blend : 0;
    Vector2 of_step[2] = {};
    if (is_ellipse_) {
      pull_back_axes(found.length > 1 ? g : Footprint{0, 0, 0, 0}, of_log_width, of_step);
    } else if (found.levels == 2) {
      const Vector2 of_longer = quotient(of_log_width, squared_width_) * longer();
      of_step[0] = is_row_step_ ? Vector2{} : of_longer;
      of_step[1] = is_row_step_ ? of_longer : Vector2{};
    }
    for (int k = 0; k < 2; ++k) {
      result.du[k] = of_step[k].x * texels_.x;
      result.dv[k] = of_step[k].y * texels_.y;
    }
  }

 private:
  GLR_INLINE Vector2 longer() const { return is_row_step_ ? step_[1] : step_[0]; }

  // The eigenvectors and the roots of the eigenvalues of J J^T.
  GLR_INLINE void find_axes() {
    const Vector2 x = {step_[0].x, step_[1].x}, y = {step_[0].y, step_[1].y};
    const Vector2 skew = {0.5f * (dot(x, x) - dot(y, y)), dot(x, y)};
    spread_ = length(skew);
    major_ = sqrtf(0.5f * (dot(x, x) + dot(y, y)) + spread_);
    minor_ = quotient(cross(step_[0], step_[1]), major_);
    const Vector2 axis =
        skew.x >= 0 ? Vector2{skew.x + spread_, skew.y} : Vector2{skew.y, spread_ - skew.x};
    along_ = spread_ > 1e-12f ? inverse_root(dot(axis, axis)) * axis : Vector2{1, 0};
    width_ = larger(larger(fabsf(minor_), major_ * (1 / kLongest)), 1);
    squared_width_ = width_ * width_;
  }

  // With J e = a d and J e' = b d', where ' is a quarter turn: da = d.dJ e, db = d'.dJ e', and d
  // turns by (a d'.dJ e + b d.dJ e') / (a^2 - b^2).
  GLR_INLINE void pull_back_axes(const Footprint& g, float of_log_width,
                                 Vector2 (&of_step)[2]) const {
    const Vector2 d = along_, of_tap = {quotient(g.du, texels_.x), quotient(g.dv, texels_.y)};
    const Vector2 e = quotient(1, major_) * Vector2{dot(step_[0], d), dot(step_[1], d)};
    float of_major = quotient(g.length, width_), of_minor = 0;
    const float of_width = quotient(of_log_width - of_major * major_, width_) + dot(of_tap, d);
    if (width_ == fabsf(minor_)) {
      of_minor = minor_ < 0 ? -of_width : of_width;
    } else if (width_ > 1) {
      of_major += of_width * (1 / kLongest);
    }
    const float of_turn = spread_ > 1e-12f ? quotient(width_ * cross(d, of_tap), 2 * spread_) : 0;
    const Vector2 with_e = of_major * d + of_turn * major_ * quarter_turn(d);
    const Vector2 with_turned = of_minor * quarter_turn(d) + of_turn * minor_ * d;
    of_step[0] = e.x * with_e - e.y * with_turned;
    of_step[1] = e.y * with_e + e.x * with_turned;
  }

  Vector2 texels_, step_[2];
  bool is_row_step_, is_ellipse_;
  float squared_width_;
  // Of an ellipse. The minor axis is negative if J mirrors, and `spread_` is (a^2 - b^2) / 2.
  float major_ = 0, minor_ = 0, width_ = 0, spread_ = 0;
  Vector2 along_ = {};
};

}  // namespace glr::textures::kernels
