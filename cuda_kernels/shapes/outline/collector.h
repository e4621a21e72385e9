// From the gradients of a shape's corners to those of its points, widths, pen and transform.
#pragma once

#include "cuda_kernels/shapes/outline/tracer.h"

namespace glr::shapes::kernels {

using namespace glr::kernels;

// A vertex is pixel(point) + from_pen * (radius * offset). The sums pass from chords to the
// controls of a segment, and only then to memory.
template <int kOldest>
class Collector {
 public:
  GLR_INLINE Collector(const ShapeReader& reader, const GroupGradient& result)
      : reader_(reader), result_(result), moves_transform_(result.transform.is_wanted()) {}

  // The corner belongs to the chord that came `age` before the newest, and at most kOldest.
  GLR_INLINE void follow(const Corner& corner, int age, Vector2 g) {
    if (g.x == 0 && g.y == 0) return;
    ChordSums &sums = chords_[age], &before = chords_[age + 1];
    sums.is_used = true;
    sums.ends[0] = sums.ends[0] + (1 - corner.along) * g;
    sums.ends[1] = sums.ends[1] + corner.along * g;
    if (!reader_.is_stroke) return;
    const Vector2 in_pen = reader_.from_pen.transposed() * g;
    const float outward = dot(in_pen, corner.offset);
    const float turning = corner.radius * cross(corner.offset, in_pen);
    const float spreading = corner.radius * outward * corner.spread;
    sums.radii[0] += (1 - corner.along) * outward;
    sums.radii[1] += corner.along * outward;
    sums.angle += corner.share * turning + spreading;
    if (corner.share != 1) {
      before.angle += (1 - corner.share) * turning - spreading;
      before.is_used = true;
    }
    if (reader_.is_in_scene) add_outer(of_from_pen_, g, corner.radius * corner.offset);
  }

  GLR_INLINE void advance(const Chord& chord) {
    retire(chords_[kHeld - 1]);
    for (int age = kHeld - 1; age > 0; --age) chords_[age] = chords_[age - 1];
    chords_[0] = {
        chord.segment, chord.direction, chord.length, chord.from.time, chord.to.time, {}, {}, 0,
        false};
  }

  GLR_INLINE void finish() {
    GLR_ROLLED for (int age = 0; age < kHeld; ++age) advance({});
    start({-1, -1, false});
    const int image = reader_.image, index = reader_.index;
    if (reader_.has_one_width()) result_.width.add_crowded(0.5f * radius_, image, index);
    const Matrix2 linear = of_from_pen_ * reader_.pen.transposed();
    const float through_pen[6] = {linear.xx, linear.xy, 0, linear.yx, linear.yy, 0};
    for (int i = 0; i < 6; ++i) {
      result_.transform.add_crowded(transform_[i] + through_pen[i], image, i / 3, i % 3);
    }
    if (!reader_.has_pen) return;
    const Matrix2 pen = reader_.linear.transposed() * of_from_pen_;
    const float parts[4] = {pen.xx + of_pen_.xx, pen.xy + of_pen_.xy, pen.yx + of_pen_.yx,
                            pen.yy + of_pen_.yy};
    for (int i = 0; i < 4; ++i) result_.pen.add_crowded(parts[i], image, index, i / 2, i % 2);
  }

 private:
  static constexpr int kHeld = kOldest + 2;

  struct ChordSums {
    Segment segment;
    Vector2 direction;
    float length, from_time, to_time;
    Vector2 ends[2];
    float radii[2];
    float angle;
    bool is_used;
  };

  struct ControlSums {
    Vector2 pixel, scene;
    float radius;
  };

  static GLR_INLINE void add_outer(Matrix2& sum, Vector2 a, Vector2 b) {
    sum = {sum.xx + a.x * b.x, sum.xy + a.x * b.y, sum.yx + a.y * b.x, sum.yy + a.y * b.y};
  }

  static GLR_INLINE void weigh(const Segment& segment, float t, float (&weights)[4]) {
    const float s = 1 - t;
    weights[0] = segment.is_curve ? s * s * s : s;
    weights[1] = segment.is_curve ? 3 * s * s * t : 0;
    weights[2] = segment.is_curve ? 3 * s * t * t : 0;
    weights[3] = segment.is_curve ? t * t * t : t;
  }

  GLR_INLINE void retire(const ChordSums& chord) {
    if (!chord.is_used) return;  // A chord that drew nothing may hold NaN.
    if (chord.segment.first != segment_.first) start(chord.segment);
    Vector2 turning = {0, 0}, in_scene = {0, 0};
    if (chord.length > 0) {
      const Vector2 pull = (chord.angle / chord.length) * quarter_turn(chord.direction);
      // A pen measured in pixels is round in pixels, so the transform also turns its chords.
      if (reader_.is_in_scene) {
        in_scene = reader_.to_pen.transposed() * pull;
        add_outer(of_pen_, in_scene, -chord.length * chord.direction);
      } else {
        turning = pull;
      }
    }
    float from[4], to[4];
    weigh(chord.segment, chord.from_time, from);
    weigh(chord.segment, chord.to_time, to);
    for (int i = 0; i < 4; ++i) {
      ControlSums& control = controls_[i];
      const float gain = to[i] - from[i];
      control.pixel =
          control.pixel + from[i] * chord.ends[0] + to[i] * chord.ends[1] + gain * turning;
      control.scene = control.scene + gain * in_scene;
      control.radius += from[i] * chord.radii[0] + to[i] * chord.radii[1];
    }
  }

  GLR_INLINE void start(const Segment& next) {
    const bool goes_on = next.first == segment_.last;
    GLR_ROLLED for (int i = 0; i < (goes_on ? 3 : 4); i += segment_.is_curve ? 1 : 3) {
      pass_on(segment_.point(i), controls_[0]);
      // They move up, since an index would take them out of the registers.
      if (segment_.is_curve) {
        for (int k = 0; k < 3; ++k) controls_[k] = controls_[k + 1];
      } else {
        controls_[0] = controls_[3];
        controls_[1] = controls_[2] = {};
      }
      controls_[3] = {};
    }
    segment_ = next;
  }

  GLR_INLINE void pass_on(int point, const ControlSums& sums) {
    if (point < 0) return;
    const int image = reader_.image, index = reader_.index, at = reader_.first_point + point;
    if (reader_.has_one_width()) {
      radius_ += sums.radius;
    } else if (reader_.given_radius(point) >= 0) {
      result_.width.add(0.5f * sums.radius, image, index, at);
    }
    const Vector2 pixel = sums.pixel, g = reader_.linear.transposed() * pixel + sums.scene;
    if (moves_transform_ && (pixel.x != 0 || pixel.y != 0)) {
      const Point place = reader_.locate(point);
      const double homogeneous[3] = {place.x, place.y, 1};
      for (int i = 0; i < 6; ++i) transform_[i] += (i < 3 ? pixel.x : pixel.y) * homogeneous[i % 3];
    }
    if (reader_.kind != ShapeKind::kBoxes) {
      result_.points.add(g.x, image, index, at, 0);
      return result_.points.add(g.y, image, index, at, 1);
    }
    const double* box = reader_.group.points.row(image, index);
    const Vector2 corner = ShapeReader::box_corner(point);
    const Point heading = reader_.heading;
    const double along = heading.x * g.x + heading.y * g.y,
                 across = heading.x * g.y - heading.y * g.x;
    const double parts[5] = {g.x, g.y, corner.x * along, corner.y * across,
                             corner.x * box[2] * across - corner.y * box[3] * along};
    for (int i = 0; i < 5; ++i) result_.points.add(parts[i], image, index, 0, i);
  }

  const ShapeReader& reader_;
  const GroupGradient& result_;
  bool moves_transform_;
  ChordSums chords_[kHeld] = {};  // The newest first.
  Segment segment_ = {-1, -1, false};
  ControlSums controls_[4] = {};
  float radius_ = 0;
  Matrix2 of_from_pen_ = {}, of_pen_ = {};  // The second is through the chords' directions.
  double transform_[6] = {};
};

}  // namespace glr::shapes::kernels
