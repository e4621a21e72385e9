// Cuts a cubic Bézier curve into chords, each as long as the tolerance allows.
//
// Over a step of h in time, a curve strays from its chord by h^2 / 8 times the part of its
// acceleration that is across its velocity.
#pragma once

#include "cuda_kernels/shapes/outline/shape_reader.h"

namespace glr::shapes::kernels {

using namespace glr::kernels;

// How far a flattened curve may stray from the true one, in pixels.
constexpr float kTolerance = 0.01f;

// Only what lies within `margin` of `area` needs to be exact.
struct View {
  Rectangle area;
  float margin;
};

class Curve {
 public:
  GLR_INLINE explicit Curve(const ShapeReader& reader) : reader_(reader) {}

  GLR_INLINE void read(const Segment& segment) {
    float radii[4];
    for (int i = 0; i < 4; ++i) {
      points_[i] = reader_.locate(segment.point(i));
      radii_[i] = reader_.radius(segment.point(i));
      radii[i] = radii_[i] * reader_.from_pen.stretch();
    }
    for (int i = 0; i < 3; ++i)
      sides_[i] = reader_.linear * step_between(points_[i], points_[i + 1]);
    reach_ = 1.42f * larger(larger(radii[0], radii[1]), larger(radii[2], radii[3]));
    bend_ = 6 * larger(length(sides_[1] - sides_[0]), length(sides_[2] - sides_[1]));
    const float swell = 6 * larger(fabsf(radii[0] - 2 * radii[1] + radii[2]),
                                   fabsf(radii[1] - 2 * radii[2] + radii[3]));
    // Even a straight curve gets several chords, so that its controls have a gradient.
    const float span = length(sides_[0]) + length(sides_[1]) + length(sides_[2]);
    longest_ = smaller(step_for(swell), 1 / clamp(span, 3, 16));
    safe_ = smaller(step_for(bend_), longest_);
  }

  // A smaller one is a line.
  static GLR_INLINE bool is_large_enough(const ShapeReader& reader, const Segment& segment) {
    const Point first = reader.locate(segment.first);
    bool is_large = false;
    for (int i = 1; i < 4; ++i) {
      const Vector2 step = step_between(first, reader.locate(segment.point(i)));
      is_large |= !(squared_length(repeatably(reader.linear, step)) < 4 * kTolerance * kTolerance);
    }
    return is_large;
  }

  GLR_INLINE Node at(double t) const {
    const double s = 1 - t, weights[4] = {s * s * s, 3 * s * s * t, 3 * s * t * t, t * t * t};
    Point point = points_[0];
    float radius = radii_[0];
    for (int i = 1; i < 4; ++i) {
      point = {point.x + weights[i] * (points_[i].x - points_[0].x),
               point.y + weights[i] * (points_[i].y - points_[0].y)};
      radius += static_cast<float>(weights[i]) * (radii_[i] - radii_[0]);
    }
    return {point, rounded(reader_.transform * point), radius, static_cast<float>(t)};
  }

  // How many chords of equal time would do.
  GLR_INLINE float count_even_chords() const { return 1 / safe_; }

  // How much time to take from this node on.
  GLR_INLINE float step_from(const Node& node, const View& view) const {
    const float t = node.time;
    const Vector2 turn = sides_[1] - sides_[0], twist = sides_[2] - sides_[1] - turn;
    const Vector2 velocity = 3 * (sides_[0] + t * (2 * turn + t * twist));
    const float speed = length(velocity), scale = 6 / speed;
    const float across = scale * fabsf(cross(velocity, turn + t * twist));
    const float growth = 0.5f * scale * fabsf(cross(velocity, twist));
    // Within speed / bend it cannot turn back.
    const float guess = smaller(smaller(step_for(across), speed / bend_), longest_);
    const float step = larger(smaller(step_for(across + growth * guess), guess), safe_);

    const Vector2 pixel = node.pixel;
    const Vector2 outside = {
        larger(larger(view.area.left - pixel.x, pixel.x - view.area.right), 0),
        larger(larger(view.area.top - pixel.y, pixel.y - view.area.bottom), 0)};
    if (outside.x + outside.y == 0) return step;
    const float clearance = length(outside) - view.margin - reach_;
    return clearance > 0 ? larger(clearance / (speed + sqrtf(0.5f * clearance * bend_)), step)
                         : step;
  }

  // The time of a stroke's first or last chord. A cap or a join takes that for the tangent, so it
  // is shortened until the corners of the stroke are within the tolerance too.
  GLR_INLINE float end_step(bool is_last) const {
    const Vector2 a = sides_[is_last ? 2 : 0], b = a + sides_[1], c = b + sides_[is_last ? 0 : 2];
    const Vector2 tangent = dot(a, a) > 1e-8f ? a : dot(b, b) > 1e-8f ? b : c;
    const float allowed = 2 * kTolerance * length(tangent);
    float t = larger(safe_, 1e-9f);
    if (reader_.is_round()) return t;
    GLR_ROLLED for (int round = 0; round < 16; ++round, t *= 0.5f) {
      const float s = 1 - t;
      const Vector2 chord = t * (3 * s * s * a + t * (3 * s * b + t * c));
      const float span = length(chord);
      const bool is_aligned =
          reach_ * fabsf(cross(tangent, chord)) <= allowed * span && dot(tangent, chord) > 0;
      if (is_aligned || !(span > 2 * kTolerance)) break;
    }
    return t;
  }

 private:
  static GLR_INLINE float step_for(float acceleration) {
    return sqrtf(8 * kTolerance / acceleration);
  }

  const ShapeReader& reader_;
  Point points_[4] = {};
  float radii_[4] = {};
  Vector2 sides_[3] = {};  // Of the control polygon, in pixels like the next two.
  float reach_ = 0;        // Of the stroke.
  float bend_ = 0;         // The largest acceleration.
  float longest_ = 1;
  float safe_ = 1;  // A step that is short enough anywhere (Wang's formula).
};

}  // namespace glr::shapes::kernels
