// From some of a shape's points to the corners of its outline. A fill is its own outline. A
// stroke's runs up one side and back down the other, and may overlap itself: the nonzero rule then
// gives the union. Two spans of a stroke meet halfway along a chord, which is all that both need to
// know.
#pragma once

#include "cuda_kernels/shapes/outline/centre_line.h"

namespace glr::shapes::kernels {

using namespace glr::kernels;

// A vertex of the outline: `offset` radii away from a point of the newest chord.
//
// If the chord before has the angle a, and that one b, the offset has the angle
// (1 - share) a + share b, plus a constant, and the logarithm of its length grows by `spread` with
// b - a. That is all that the gradient needs to know about caps and joins.
struct Corner {
  Point point;
  Vector2 pixel;
  float radius;
  float along;  // 0, 0.5 or 1.
  Vector2 offset;
  float share, spread;

  static GLR_INLINE Corner on(const Chord& chord, float along, Vector2 offset = {0, 0},
                              float share = 1, float spread = 0) {
    const auto between = [&](auto from, auto to) GLR_INLINED {
      return along == 0 ? from : along == 1 ? to : unfused(decltype(to){0.5}, from + to);
    };
    const Node &from = chord.from, &to = chord.to;
    return {{between(from.point.x, to.point.x), between(from.point.y, to.point.y)},
            {between(from.pixel.x, to.pixel.x), between(from.pixel.y, to.pixel.y)},
            between(from.radius, to.radius),
            along,
            offset,
            share,
            spread};
  }

  // From that point to the vertex, in pixels.
  GLR_INLINE Vector2 arm(const ShapeReader& reader) const {
    const Vector2 unit = repeatably(reader.from_pen, offset);
    return {unfused(radius, unit.x), unfused(radius, unit.y)};
  }

  GLR_INLINE Vector2 vertex(const ShapeReader& reader) const {
    return reader.is_stroke ? pixel + arm(reader) : pixel;
  }
};

// Calls sink.advance(chord) for each chord, and then sink.add(side, corner) for its corners, and
// sink.close() where both chains end. Side 1 is traced forward too, but runs backward.
//
// All of it is inlined and nothing is indexed, so that a GPU keeps it in registers. Its cache is
// too small for that of every thread.
template <class Sink>
class Tracer {
 public:
  GLR_INLINE Tracer(const ShapeReader& reader, const View& view, float coarseness, Sink& sink)
      : reader_(reader), line_(reader, view, coarseness), sink_(sink), coarseness_(coarseness) {
    if (!reader.is_stroke) return;
    cap_ = reader.cap();
    join_ = reader.join();
    miter_limit_ = reader.group.miter_limit(reader.image, reader.index);
    has_one_width_ = reader.has_one_width();
    set_arcs(reader.radius(0));
  }

  // Traces the segments that start at these points. The first belongs to the given contour.
  GLR_INLINE void trace(int point, int end, int contour_first, int contour_end) {
    GLR_ROLLED while (point < end) {
      if (point == contour_end) contour_end = reader_.end_of_contour(contour_first = point);
      const Contour contour = reader_.contour(contour_first, contour_end);
      const int stop = least(end, contour_end);
      reader_.is_stroke ? stroke(contour, point, stop) : fill(contour, point, stop);
      point = stop;
    }
  }

 private:
  GLR_INLINE Chord advance(const Segment& segment, const Node& from, const Node& to) {
    Chord chord = {from, to, {1, 0}, 0, segment};
    if (reader_.is_stroke) line_.aim(chord);
    sink_.advance(chord);
    return chord;
  }

  GLR_INLINE void fill(const Contour& contour, int point, int end) {
    if (contour.end - contour.first < 3) return;
    bool is_open = false;
    GLR_ROLLED for (Segment segment; point < end; ++point) {
      if (!line_.find_segment(contour, point, segment)) continue;
      line_.for_each_chord(segment, false, [&](const Node& from, const Node& to) GLR_INLINED {
        const Chord chord = advance(segment, from, to);
        if (!is_open) sink_.add(0, Corner::on(chord, 0));
        sink_.add(0, Corner::on(chord, 1));
        is_open = true;
      });
    }
    if (is_open) sink_.close();
  }

  // Looks from a point on, forward or backward, and around the end if `may_wrap`.
  GLR_INLINE bool seek(const Contour& contour, int point, int step, bool may_wrap,
                       Segment& segment) const {
    GLR_ROLLED for (int tries = contour.end - contour.first; tries > 0; --tries, point += step) {
      if (point < contour.first && may_wrap) point = contour.end - 1;
      if (point < contour.first || point >= contour.end) return false;
      if (line_.find_segment(contour, point, segment)) return true;
    }
    return false;
  }

  GLR_INLINE void stroke(const Contour& contour, int first, int end) {
    Chord last = {};
    bool is_open = false;
    Segment segment;
    GLR_ROLLED for (int point = first; point < end;) {
      if (!line_.find_segment(contour, point, segment)) {
        ++point;
        continue;
      }
      // It starts with the last chord of the segment before, if there is one.
      Segment before;
      const bool is_seam = !is_open && seek(contour, point - 1, -1, contour.closed, before);
      if (is_seam) segment = before;
      if (segment.is_curve) find_sharp_ends(contour, segment);
      bool is_corner = true;
      line_.for_each_chord(segment, is_seam, [&](const Node& from, const Node& to) GLR_INLINED {
        const Chord chord = advance(segment, from, to);
        is_open ? add_joins(last, chord, is_corner) : add_end(chord, is_seam ? 0.5f : 0);
        last = chord;
        is_open = true;
        is_corner = false;
      });
      point += !is_seam;
    }
    if (!is_open && (first != contour.first || cap_ == Cap::kButt)) return;
    const bool goes_on = (is_open && contour.closed) || seek(contour, end, 1, false, segment);
    if (!is_open) {
      if (goes_on) return;
      const Node dot = reader_.node(first, 0);
      last = advance({first, first, false}, dot, dot);
    }
    GLR_ROLLED for (int which = is_open; which < 2; ++which) {
      add_end(last, which == 0 ? 0 : goes_on ? 0.5f : 1);
    }
    sink_.close();
  }

  static GLR_INLINE Vector2 normal_of(Vector2 direction) { return {direction.y, -direction.x}; }

  // Tangents that turn by an angle a stray r a^2 / 8 from a circle, and r a^2 / 24 on average.
  GLR_INLINE void set_arcs(float radius) {
    const float step = sqrtf(16 * kTolerance / (radius * reader_.from_pen.stretch()));
    arc_step_ = smaller(clamp(step, 0.005f, 0.2f) * coarseness_, 1.58f);
    arc_cosine_ = 1 - 0.5f * arc_step_ * arc_step_ * (1 - arc_step_ * arc_step_ / 12);
  }

  // A round corner is several miters, each of which turns by at most `arc_step_`.
  GLR_INLINE void add_arc(int side, const Corner& start, float angle, bool is_join) {
    const float parts = ceilf(clamp(angle / arc_step_, 1, 1024));
    const float step = (side ? -angle : angle) / parts;
    const float tangent = tanf(0.5f * step), scale = 1 / (1 + tangent * tangent);
    const float cosine = 2 * scale - 1, sine = 2 * scale * tangent;
    Corner corner = start;
    corner.offset = start.offset + tangent * quarter_turn(start.offset);
    if (is_join) corner.spread = 0.5f * tangent / parts;
    GLR_ROLLED for (float part = 0.5f; part < parts; ++part) {
      if (is_join) corner.share = part / parts;
      sink_.add(side, corner);
      corner.offset = cosine * corner.offset + sine * quarter_turn(corner.offset);
    }
  }

  // A cap at the chord's start or end, or else where two spans meet. A cap is on side 0, from one
  // end of side 1 or to the other.
  GLR_INLINE void add_end(const Chord& chord, float along) {
    const Vector2 outward = along == 0 ? -1 * chord.direction : chord.direction;
    const Vector2 normal = normal_of(outward);
    const auto corner = [&](Vector2 offset)
                            GLR_INLINED { return Corner::on(chord, along, offset); };
    if (!has_one_width_) set_arcs(corner(normal).radius);
    const bool is_square = along != 0.5f && cap_ == Cap::kSquare;
    // With one width, a square cap's sides only go on straight.
    const Vector2 beyond = is_square && has_one_width_ ? outward : Vector2{0, 0};
    const Vector2 first = beyond + normal, last = beyond - normal;
    sink_.add(0, corner(first));
    if (along != 0.5f) {
      if (cap_ == Cap::kRound) add_arc(0, corner(first), 3.14159265f, /*is_join=*/false);
      if (is_square && !has_one_width_) {
        sink_.add(0, corner(outward + normal));
        sink_.add(0, corner(outward - normal));
      }
      sink_.add(0, corner(last));
    }
    sink_.add(1, corner(along == 0 ? first : last));
  }

  // An inner side that passes through the centre line is always right, but crosses its neighbours
  // again and again. Without that, the winding number counts the stretches of the centre line that
  // lie within the radius. So it is only needed near where the pen may not be a whole disc.
  GLR_INLINE void find_sharp_ends(const Contour& contour, const Segment& segment) {
    const bool is_smooth = join_ == Join::kRound;
    sharp_ends_[0] = reader_.locate(is_smooth ? contour.first : segment.first);
    sharp_ends_[1] = reader_.locate(is_smooth ? contour.end - 1 : segment.last);
    has_sharp_ends_ = !is_smooth || cap_ != Cap::kRound || contour.closed;
  }

  GLR_INLINE bool needs_pivot(const Node& node) const {
    bool is_near = !has_one_width_;
    for (const Point& end : sharp_ends_) {
      const Vector2 step = reader_.to_pen * step_between(node.point, end);
      is_near |= has_sharp_ends_ && !(dot(step, step) > 4.1f * node.radius * node.radius);
    }
    return is_near;
  }

  static GLR_INLINE float taper_of(const Chord& chord) {
    return fabsf(chord.to.radius - chord.from.radius) / chord.length;
  }

  GLR_INLINE void add_joins(const Chord& in, const Chord& out, bool is_corner) {
    const float cosine = dot(in.direction, out.direction),
                sine = cross(in.direction, out.direction);
    const Join join = is_corner ? join_ : Join::kRound;
    const float radius = out.from.radius;
    if (!has_one_width_) set_arcs(radius);
    // A miter lies a little along each side, which tilts a side that tapers.
    const bool keeps_sides =
        !has_one_width_ && is_corner &&
        fabsf(sine) * radius * (taper_of(in) + taper_of(out)) * reader_.from_pen.stretch() >
            kTolerance * (1 + cosine);
    GLR_ROLLED for (int side = 0; side < 2; ++side) {
      const float sign = side ? -1 : 1;
      const Vector2 from = sign * normal_of(in.direction), to = sign * normal_of(out.direction);
      // Both sides of a line that doubles back are outer ones.
      const bool is_outer = sign * sine >= (cosine < 0 ? -1e-6f : 0);
      bool is_miter, has_pivot = false;
      if (!is_outer) {
        // Where the two sides cross, if that is before the middle of both chords. In a hairpin
        // turn, rounding would put that point off both.
        is_miter = cosine > -0.99f && !keeps_sides &&
                   fabsf(sine) * radius <= 0.5f * (1 + cosine) * smaller(in.length, out.length);
        has_pivot = !is_miter && (is_corner || needs_pivot(out.from));
        is_miter |= !has_pivot && cosine >= arc_cosine_;
      } else if (join == Join::kMiter) {
        is_miter = miter_limit_ * miter_limit_ * (1 + cosine) >= 2;
      } else {
        is_miter = join == Join::kRound && cosine >= arc_cosine_;
      }
      is_miter &= cosine > -0.999999f;
      const bool is_arc = !is_miter && is_outer && join == Join::kRound;
      const bool has_ends = keeps_sides || !(is_miter || is_arc);
      if (has_ends) sink_.add(side, Corner::on(out, 0, from, 0));
      if (is_miter) {
        const float scale = 1 / (1 + cosine);
        sink_.add(side, Corner::on(out, 0, scale * (from + to), 0.5f, 0.5f * sine * scale));
      }
      if (is_arc)
        add_arc(side, Corner::on(out, 0, from), atan2f(fabsf(sine), cosine), /*is_join=*/true);
      if (has_pivot) sink_.add(side, Corner::on(out, 0));
      if (has_ends) sink_.add(side, Corner::on(out, 0, to));
    }
  }

  const ShapeReader& reader_;
  const CentreLine line_;
  Sink& sink_;
  float coarseness_;
  Cap cap_ = Cap::kButt;
  Join join_ = Join::kRound;
  float miter_limit_ = 1;
  bool has_one_width_ = true;
  float arc_step_ = 1, arc_cosine_ = 1;
  Point sharp_ends_[2] = {};
  bool has_sharp_ends_ = false;
};

}  // namespace glr::shapes::kernels
