// From the gradients of a ramp's samples to that of the ramp, and on to the user's tensors.
#pragma once

#include "cuda_kernels/shapes/paint/ramp.h"

namespace glr::shapes::kernels {

using namespace glr::kernels;

// Adds up what some pixels owe one ramp. It holds the sums while they are for the same two stops.
class RampSums {
 public:
  GLR_INLINE RampSums(const Ramp* ramp, float* totals, const Adder<float>& add)
      : ramp_(ramp), totals_(totals), add_(add) {}

  // For each pixel: start, then add for its opacity and its colours, and then finish.
  GLR_INLINE void start(const RampSample& sample) {
    if (sample.lower != lower_ || sample.upper != upper_) flush_stops();
    lower_ = sample.lower;
    upper_ = sample.upper;
    of_mix_ = 0;
  }

  GLR_INLINE void add(const RampSample& sample, int field, float gradient) {
    if (gradient == 0 || !sample.is_painted) return;
    of_mix_ += gradient * sample.rise(*ramp_, field);
    share(field, (1 - sample.mix) * gradient, sample.mix * gradient);
  }

  GLR_INLINE void finish(const RampSample& sample, Vector2 pixel) {
    const float of_offset = of_mix_ * sample.slope;
    if (of_offset == 0) return;
    share(Ramp::kOffset, (sample.mix - 1) * of_offset, -sample.mix * of_offset);
    const Ramp& ramp = *ramp_;
    const float t = sample.time;
    const Vector2 step = {ramp.step_x, ramp.step_y}, rest = sample.point - t * step;
    const bool is_linear = ramp.form == Ramp::Form::kLinear;
    // A circle's time is implicit in |rest| = radius.
    const float radius = is_linear ? 0 : ramp.radius + t * ramp.growth;
    const float scale = sample.sense * of_offset /
                        (is_linear ? dot(step, step) : dot(rest, step) + radius * ramp.growth);
    if (!is_finite(scale)) return;
    const Vector2 of_point = scale * (is_linear ? step : rest);
    const Vector2 of_step = scale * (is_linear ? rest - t * step : -t * rest);
    const float terms[Ramp::kGeometryFloats] = {
        of_point.x * pixel.x, of_point.x * pixel.y, of_point.x, of_point.y * pixel.x,
        of_point.y * pixel.y, of_point.y,           of_step.x,  of_step.y,
        -scale * radius,      -scale * radius * t};
    for (int i = 0; i < Ramp::kGeometryFloats; ++i) geometry_[i] += terms[i];
  }

  GLR_INLINE void flush() {
    flush_stops();
    for (int i = 0; i < Ramp::kGeometryFloats; ++i) pass_on(i, geometry_[i]);
  }

 private:
  static constexpr int kHeldFields = Ramp::kColor + 4;

  GLR_INLINE void share(int field, float to_lower, float to_upper) {
    if (field < kHeldFields) {
      stops_[field][0] += to_lower;
      stops_[field][1] += to_upper;
    } else {
      pass_on(ramp_->place_of(lower_) + field, to_lower);
      pass_on(ramp_->place_of(upper_) + field, to_upper);
    }
  }

  GLR_INLINE void flush_stops() {
    GLR_ROLLED for (int i = 0; i < 2 * kHeldFields; ++i) {
      pass_on(ramp_->place_of(i % 2 ? upper_ : lower_) + i / 2, stops_[i / 2][i % 2]);
    }
  }

  GLR_OUT_OF_LINE void pass_on(int place, float& sum) const {
    if (sum != 0) add_.crowded(totals_[place], sum);
    sum = 0;
  }

  const Ramp* ramp_;
  float* totals_;
  const Adder<float>& add_;
  int lower_ = 0, upper_ = 0;
  float of_mix_ = 0;
  float stops_[kHeldFields][2] = {};
  float geometry_[Ramp::kGeometryFloats] = {};
};

GLR_INLINE void gather_stops(const ShapeGroup& group, int image, int index, const float* stop,
                             const RampsGradient& result) {
  const Ramps& ramps = group.ramps;
  float offset = 0;
  int source = -1;  // The stop whose offset holds, unless that is 0 or 1 by clamping.
  for (int i = 0; i < ramps.stop_count; ++i, stop += Ramp::kColor + group.color_count) {
    if (ramps.offsets.data && ramps.offsets(image, index, i) >= offset) {
      offset = ramps.offsets(image, index, i);
      source = offset <= 1 ? i : -1;
    }
    if (source >= 0) result.offsets.add(stop[Ramp::kOffset], image, index, source);
    result.opacities.add(stop[Ramp::kOpacity], image, index, i);
    for (int k = 0; k < group.color_count; ++k) {
      result.colors.add(stop[Ramp::kColor + k], image, index, i, k);
    }
  }
}

GLR_INLINE void gather_ramp(const ShapeGroup& group, int image, int index, const float* incoming,
                            const GroupGradient& result) {
  const RampsGradient& ramps = result.ramps;
  gather_stops(group, image, index, incoming + sizeof(Ramp) / sizeof(float), ramps);
  const RampFrame frame(group, image, index);
  if (form_of(group.ramps, frame, image, index) < Ramp::Form::kLinear) return;
  for (int axis = 0; axis < 2; ++axis) {
    ramps.start.add(-incoming[3 * axis + 2] - incoming[6 + axis], image, index, axis);
    ramps.end.add(incoming[6 + axis], image, index, axis);
  }
  ramps.start_radius.add(incoming[8] - incoming[9], image, index);
  ramps.end_radius.add(incoming[9], image, index);

  // With M the inverse of P = view own, the gradient of P is -M^T (that of M) M^T.
  const double *m = frame.from_pixels.at, *own = frame.own.at, *view = frame.view.at;
  double inner[6], of_both[6];
  const auto times_transposed = [](const auto* row, const double* affine, int column) {
    return column == 2 ? row[2]
                       : row[0] * affine[3 * column] + row[1] * affine[3 * column + 1] +
                             row[2] * affine[3 * column + 2];
  };
  for (int i = 0; i < 6; ++i) inner[i] = times_transposed(incoming + i / 3 * 3, m, i % 3);
  for (int i = 0; i < 6; ++i)
    of_both[i] = -m[i / 3] * inner[i % 3] - m[3 + i / 3] * inner[3 + i % 3];
  for (int i = 0; i < 6; ++i) {
    const int row = i / 3, column = i % 3;
    result.transform.add(times_transposed(of_both + 3 * row, own, column), image, row, column);
    ramps.frame.add(view[row] * of_both[column] + view[3 + row] * of_both[3 + column], image, index,
                    row, column);
  }
}

}  // namespace glr::shapes::kernels
