// From contours to the corners of an outline. A fill is its own outline. A stroke's runs up one
// side and back down the other, and may overlap itself: the nonzero rule then gives the union.
#pragma once

#include "cuda_kernels/shapes/outline/centre_line.h"

namespace glr::shapes::kernels {

using namespace glr::kernels;

// A vertex of the outline: `offset` half-widths away from a node.
//
// Between segments at the angles a and b, the offset has the angle (1 - share) a + share b, plus a
// constant, and the logarithm of its length grows by `spread` with b - a. That is all that the
// gradient needs to know about caps and joins.
struct Corner {
  int node;
  int before, after;  // The nodes whose segments those are.
  Vector2 offset;
  float share;
  float spread;
};

// Calls sink.add(contour, corner, is_first) for each corner, and for the first one again at the end
// of each loop, and then sink.close().
template <class Sink>
class Tracer {
 public:
  GLR_INLINE Tracer(const ShapeGroup& group, int image, int index, const ShapeReader& reader,
                    float coarseness, Sink& sink)
      : sink_(sink),
        is_stroke_(reader.is_stroke),
        cap_(static_cast<Cap>(group.style(image, index, 1))),
        join_(static_cast<Join>(group.style(image, index, 2))),
        miter_limit_(group.miter_limit(image, index)),
        radius_(0.5f * group.width(image, index)) {
    if (!is_stroke_) return;
    // Tangents that turn by an angle a stray r a^2 / 8 from a circle, and r a^2 / 24 on average.
    const float step = sqrtf(16 * ShapeReader::kTolerance / (radius_ * reader.from_pen.stretch()));
    arc_step_ = smaller(clamp(step, 0.005f, 0.2f) * coarseness, 1.58f);
    arc_cosine_ = cosf(arc_step_);
  }

  GLR_INLINE void trace(const Contour& contour) {
    const int count = contour.count;
    if (!is_stroke_) {
      if (count < 3) return;
      for (int node = 0; node < count; ++node) emit(contour, {node, node, node, {0, 0}, 0, 0});
      return close(contour);
    }
    if (count == 1 && cap_ == Cap::kButt) return;
    const bool is_loop = contour.closed && count > 1;
    const int margin = is_loop ? 0 : 1;
    for (int side = 0; side < 2; ++side) {
      const float sign = side == 0 ? 1.0f : -1.0f;
      for (int step = margin; step < count - margin; ++step) {
        const int node = side == 0 ? step : count - 1 - step;
        const int previous = node == 0 ? count - 1 : node - 1;
        add_join(contour, node, side == 0 ? previous : node, side == 0 ? node : previous, sign);
      }
      if (!is_loop)
        add_cap(contour, side == 0 ? count - 1 : 0, side == 0 ? most(count - 2, 0) : 0, sign);
      if (is_loop || side == 1) close(contour);
    }
  }

 private:
  GLR_INLINE void emit(const Contour& contour, const Corner& corner) {
    if (!is_open_) first_ = corner;
    sink_.add(contour, corner, !is_open_);
    is_open_ = true;
  }

  GLR_INLINE void close(const Contour& contour) {
    sink_.add(contour, first_, false);
    sink_.close();
    is_open_ = false;
  }

  static GLR_INLINE Vector2 normal_of(Vector2 direction) { return {direction.y, -direction.x}; }

  // A round corner is several miters, each of which turns by at most `arc_step_`.
  GLR_INLINE void add_arc(const Contour& contour, const Corner& start, float angle) {
    const float parts = ceilf(clamp(angle / arc_step_, 1, 1024)), step = angle / parts;
    const float tangent = tanf(0.5f * step), cosine = cosf(step), sine = sinf(step);
    Corner corner = start;
    corner.offset = start.offset + tangent * quarter_turn(start.offset);
    corner.spread = 0.5f * tangent / parts;
    for (float part = 0.5f; part < parts; ++part) {
      corner.share = part / parts;
      emit(contour, corner);
      corner.offset = cosine * corner.offset + sine * quarter_turn(corner.offset);
    }
  }

  GLR_INLINE void add_cap(const Contour& contour, int node, int segment, float sign) {
    const Vector2 outward = sign * contour.nodes[segment].direction, normal = normal_of(outward);
    if (cap_ == Cap::kRound) {
      return add_arc(contour, {node, segment, segment, normal, 0, 0}, 3.14159265f);
    }
    const Vector2 beyond = cap_ == Cap::kSquare ? outward : Vector2{0, 0};
    emit(contour, {node, segment, segment, beyond + normal, 0, 0});
    emit(contour, {node, segment, segment, beyond - normal, 0, 0});
  }

  GLR_INLINE void add_join(const Contour& contour, int node, int before, int after, float sign) {
    const Node &in = contour.nodes[before], &out = contour.nodes[after];
    const Vector2 from = normal_of(sign * in.direction), to = normal_of(sign * out.direction);
    const float cosine = dot(from, to), sine = cross(from, to);
    // Both sides of a line that doubles back are outer ones.
    const bool is_outer = sine >= (cosine < 0 ? -1e-6f : 0);
    const Join join = contour.nodes[node].is_corner ? join_ : Join::kRound;
    bool is_miter;
    if (!is_outer) {
      // Where the two sides cross, if that is before the middle of both segments. In a hairpin
      // turn, rounding would put that point off both.
      is_miter = cosine > -0.99f &&
                 -sine * radius_ <= 0.5f * (1 + cosine) * smaller(in.length, out.length);
    } else if (join == Join::kMiter) {
      is_miter = miter_limit_ * miter_limit_ * (1 + cosine) >= 2;
    } else {
      is_miter = join == Join::kRound && cosine >= arc_cosine_;
    }
    const Corner start = {node, before, after, from, 0, 0};
    if (is_miter && cosine > -0.999999f) {
      const float scale = 1 / (1 + cosine);
      emit(contour, {node, before, after, scale * (from + to), 0.5f, 0.5f * sine * scale});
    } else if (is_outer && join == Join::kRound) {
      add_arc(contour, start, atan2f(fabsf(sine), cosine));
    } else {
      emit(contour, start);
      if (!is_outer) emit(contour, {node, before, after, {0, 0}, 0, 0});
      emit(contour, {node, before, after, to, 1, 0});
    }
  }

  Sink& sink_;
  bool is_stroke_;
  Cap cap_;
  Join join_;
  float miter_limit_;
  float radius_;
  float arc_step_ = 1;
  float arc_cosine_ = 1;
  bool is_open_ = false;
  Corner first_ = {};
};

}  // namespace glr::shapes::kernels
