// From segments to chords: the straight pieces that a fill's outline or a stroke's centre runs
// along.
#pragma once

#include "cuda_kernels/shapes/outline/curve.h"

namespace glr::shapes::kernels {

using namespace glr::kernels;

struct Chord {
  Node from, to;
  Vector2 direction;  // For a stroke: a unit vector, in the space where the pen is round.
  float length;
  Segment segment;
};

class CentreLine {
 public:
  // At this coarseness a curve has at most three chords, and half a circle two corners.
  static constexpr float kCoarsest = 1024;

  GLR_INLINE CentreLine(const ShapeReader& reader, const View& view, float coarseness)
      : reader_(reader),
        view_(view),
        coarseness_(coarseness),
        needs_tangents_(reader.is_stroke && !reader.is_round()) {}

  // False if no segment starts at that point, or only one that a stroke passes over.
  GLR_INLINE bool find_segment(const Contour& contour, int point, Segment& segment) const {
    if (!reader_.find_segment(contour, point, segment)) return false;
    segment.is_curve = segment.is_curve && Curve::is_large_enough(reader_, segment);
    return segment.is_curve || !reader_.is_stroke ||
           reader_.is_step(reader_.locate(segment.first), reader_.locate(segment.last));
  }

  // Calls visit(from, to) for each chord, or only for a stroke's last one.
  template <class Visit>
  GLR_INLINE void for_each_chord(const Segment& segment, bool only_last, const Visit& visit) const {
    Node from = reader_.node(segment.first, 0);
    const bool is_stroke = reader_.is_stroke;
    Curve curve(reader_);
    Stop stop = {from, 0};
    float even_chords = 0;
    if (segment.is_curve) {
      curve.read(segment);
      stop = is_stroke ? stop_of(reader_, segment) : Stop{reader_.node(segment.last, 1), 1};
      // For a small fill, equal steps take hardly more chords, and need no working out.
      if (!is_stroke && curve.count_even_chords() <= kMostEvenChords)
        even_chords = ceilf(curve.count_even_chords() / coarseness_);
    }
    if (only_last) from = stop.node;
    double time = only_last ? stop.time : 0;
    GLR_ROLLED for (int count = 0; time < 1; ++count) {
      Node to = stop.node;
      if (time == stop.time) {
        to = reader_.node(segment.last, 1);
        time = 1;
      } else {
        time = even_chords > 0       ? (count + 1) / double{even_chords}
               : count < kMostChords ? next_time(curve, from, time, stop.time)
                                     : stop.time;
        if (time < stop.time) {
          to = curve.at(time);
          if (is_stroke && count > 0 && !reader_.is_step(from.point, to.point)) continue;
        }
      }
      visit(from, to);
      from = to;
    }
  }

  GLR_INLINE void aim(Chord& chord) const {
    const Vector2 drawn =
        repeatably(reader_.to_pen, step_between(chord.from.point, chord.to.point));
    const float size = fabsf(drawn.x) + fabsf(drawn.y);
    const float scale = size > 1e18f ? 0x1p-70f : size < 1e-18f ? 0x1p70f : 1;  // For the squares.
    const float scaled_length = sqrtf(squared_length(scale * drawn));
    const float inverse = 1 / scaled_length;
    chord.length = scaled_length / scale;
    chord.direction =
        size == 0 ? Vector2{1, 0}
                  : Vector2{unfused(inverse, scale * drawn.x), unfused(inverse, scale * drawn.y)};
  }

 private:
  static constexpr int kMostChords = 4096, kMostEvenChords = 32;

  struct Stop {
    Node node;
    double time;
  };

  // Where a stroke's last chord starts. The next span needs the same bits, at any coarseness. The
  // reader is a copy, so that the caller's can stay in registers.
  static GLR_OUT_OF_LINE Stop stop_of(ShapeReader reader, Segment segment) {
    Curve curve(reader);
    curve.read(segment);
    const double time = 1.0 - curve.end_step(/*is_last=*/true);
    return {curve.at(time), time};
  }

  GLR_INLINE double next_time(const Curve& curve, const Node& from, double time, double end) const {
    if (needs_tangents_ && time == 0) return curve.end_step(/*is_last=*/false);
    float step = curve.step_from(from, view_);
    // Beside a short chord, the side of a long one would reach past the end of the stroke.
    if (needs_tangents_) step = smaller(step, static_cast<float>(fmin(2 * time, 0.7 * (1 - time))));
    step *= coarseness_;
    const double rest = end - time;
    if (!(step > 0 && step < rest) || coarseness_ >= kCoarsest) return end;
    return time + (2 * step < rest ? step : 0.5 * rest);
  }

  const ShapeReader& reader_;
  View view_;
  float coarseness_;
  bool needs_tangents_;
};

}  // namespace glr::shapes::kernels
