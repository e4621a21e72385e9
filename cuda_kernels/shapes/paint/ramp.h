// Paint that changes from stop to stop along a line, or from one circle to another.
#pragma once

#include "cuda_kernels/shapes/groups.h"

namespace glr::shapes::kernels {

using namespace glr::kernels;

// Among a Scene's paints, where its stops follow it: each an offset, an opacity and a colour.
struct Ramp {
  enum class Form : int { kNothing, kFirstStop, kLastStop, kLinear, kRadial };

  // Its gradient has the same layout, in which these come first.
  static constexpr int kGeometryFloats = 10;
  static constexpr int kOffset = 0, kOpacity = 1, kColor = 2;

  float from_pixels[6];  // To its own plane, with the origin at its start.
  float step_x, step_y;  // From its start to its end,
  float radius, growth;  // and the same for the circle.
  Form form;
  Spread spread;
  int stop_count, stop_floats;

  static GLR_INLINE int64_t count_floats(int stops, int colors) {
    return sizeof(Ramp) / sizeof(float) + int64_t{stops} * (kColor + colors);
  }

  GLR_INLINE int place_of(int stop) const {
    return sizeof(Ramp) / sizeof(float) + stop * stop_floats;
  }
  GLR_INLINE const float* stop(int index) const {
    return reinterpret_cast<const float*>(this) + place_of(index);
  }
};

// A ramp at one point: `mix` of the way from one stop to the next.
struct RampSample {
  Vector2 point = {0, 0};  // In the ramp's plane.
  float time = 0;          // 0 at its start, and 1 at its end.
  float slope = 0;         // Of `mix`, by the offset.
  float sense = 1;         // Of the offset, by `time`.
  float mix = 0;
  int lower = 0, upper = 0;
  bool is_painted = true;

  RampSample() = default;

  GLR_INLINE RampSample(const Ramp& ramp, Vector2 pixel) {
    is_painted = ramp.form != Ramp::Form::kNothing;
    if (ramp.form == Ramp::Form::kLastStop) lower = upper = ramp.stop_count - 1;
    if (ramp.form < Ramp::Form::kLinear) return;
    const float* m = ramp.from_pixels;
    point = {m[0] * pixel.x + m[1] * pixel.y + m[2], m[3] * pixel.x + m[4] * pixel.y + m[5]};
    const Vector2 step = {ramp.step_x, ramp.step_y};
    time =
        ramp.form == Ramp::Form::kLinear ? dot(point, step) / dot(step, step) : solve(ramp, step);
    is_painted = is_finite(time);
    if (!is_painted) return;

    float offset = time;
    if (ramp.spread == Spread::kRepeat) offset -= floorf(time);
    if (ramp.spread == Spread::kReflect) {
      offset -= 2 * rintf(0.5f * time);
      sense = offset < 0 ? -1 : 1;
      offset = fabsf(offset);
    }
    int passed = 0;
    for (int end = ramp.stop_count; passed < end;) {
      const int middle = (passed + end) / 2;
      ramp.stop(middle)[Ramp::kOffset] <= offset ? passed = middle + 1 : end = middle;
    }
    lower = most(passed - 1, 0);
    upper = least(passed, ramp.stop_count - 1);
    if (lower == upper) return;
    const float from = ramp.stop(lower)[Ramp::kOffset];
    slope = 1 / larger(ramp.stop(upper)[Ramp::kOffset] - from, 1e-30f);
    mix = (offset - from) * slope;
  }

  GLR_INLINE float read(const Ramp& ramp, int field) const {
    return is_painted ? ramp.stop(lower)[field] + mix * rise(ramp, field) : 0;
  }

  GLR_INLINE float rise(const Ramp& ramp, int field) const {
    return ramp.stop(upper)[field] - ramp.stop(lower)[field];
  }

 private:
  // The latest t at which |point - t step| = radius + t growth, or NaN.
  GLR_INLINE float solve(const Ramp& ramp, Vector2 step) const {
    const float a = dot(step, step) - ramp.growth * ramp.growth;
    const float b = dot(point, step) + ramp.radius * ramp.growth;
    const float c = dot(point, point) - ramp.radius * ramp.radius;
    const float root = sqrtf(b * b - a * c), sum = b < 0 ? b - root : b + root;
    const auto checked = [&](float t) {
      return is_finite(t) && ramp.radius + t * ramp.growth >= 0 ? t : nanf("");
    };
    return fmaxf(checked(sum / a), checked(c / sum));
  }
};

// The maps between a shape's ramp and pixels.
struct RampFrame {
  Affine own, view, from_pixels;
  bool is_singular;

  GLR_INLINE RampFrame(const ShapeGroup& group, int image, int index)
      : view(Affine::of(group.transform, image)) {
    for (int i = 0; i < 6; ++i) own.at[i] = group.ramps.frame(image, index, i / 3, i % 3);
    double both[6];
    for (int i = 0; i < 6; ++i) {
      const double* row = view.at + i / 3 * 3;
      both[i] = row[0] * own.at[i % 3] + row[1] * own.at[3 + i % 3] + (i % 3 == 2 ? row[2] : 0);
    }
    const double scale = 1 / (unfused(both[0], both[4]) - unfused(both[1], both[3]));
    is_singular = !(fabs(scale) < 1e300);
    from_pixels = {{scale * both[4], -scale * both[1],
                    scale * (both[1] * both[5] - both[4] * both[2]), -scale * both[3],
                    scale * both[0], scale * (both[3] * both[2] - both[0] * both[5])}};
  }
};

GLR_INLINE Ramp::Form form_of(const Ramps& ramps, const RampFrame& frame, int image, int index) {
  const auto kind = static_cast<RampKind>(ramps.style(image, index, 0));
  if (kind == RampKind::kSolid) return Ramp::Form::kFirstStop;
  if (frame.is_singular) return Ramp::Form::kNothing;
  if (kind != RampKind::kLinear) {
    return ramps.end_radius(image, index) > 0 ? Ramp::Form::kRadial : Ramp::Form::kLastStop;
  }
  const bool has_length = ramps.start(image, index, 0) != ramps.end(image, index, 0) ||
                          ramps.start(image, index, 1) != ramps.end(image, index, 1);
  return has_length ? Ramp::Form::kLinear : Ramp::Form::kLastStop;
}

GLR_INLINE void write_ramp(const ShapeGroup& group, int image, int index, float* floats) {
  const Ramps& ramps = group.ramps;
  const RampFrame frame(group, image, index);
  const Point start = {ramps.start(image, index, 0), ramps.start(image, index, 1)};
  const Vector2 step =
      step_between(start, {ramps.end(image, index, 0), ramps.end(image, index, 1)});
  Ramp& ramp = *reinterpret_cast<Ramp*>(floats);
  for (int i = 0; i < 6; ++i) {
    const double origin = i == 2 ? start.x : i == 5 ? start.y : 0;
    ramp.from_pixels[i] = static_cast<float>(frame.from_pixels.at[i] - origin);
  }
  ramp.step_x = step.x;
  ramp.step_y = step.y;
  ramp.radius = ramps.start_radius(image, index);
  ramp.growth = ramps.end_radius(image, index) - ramp.radius;
  ramp.form = form_of(ramps, frame, image, index);
  ramp.spread = static_cast<Spread>(ramps.style(image, index, 1));
  ramp.stop_count = ramps.stop_count;
  ramp.stop_floats = Ramp::kColor + group.color_count;
  float offset = 0;
  for (int i = 0; i < ramps.stop_count; ++i) {
    float* stop = floats + ramp.place_of(i);
    const float given = ramps.offsets.data ? ramps.offsets(image, index, i)
                                           : static_cast<float>(i) /
                                                 static_cast<float>(most(ramps.stop_count - 1, 1));
    stop[Ramp::kOffset] = offset = clamp(given, offset, 1);
    stop[Ramp::kOpacity] = ramps.opacities(image, index, i);
    for (int k = 0; k < group.color_count; ++k) {
      stop[Ramp::kColor + k] = ramps.colors(image, index, i, k);
    }
  }
}

}  // namespace glr::shapes::kernels
