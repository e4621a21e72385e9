// Cuts an outline off at a frame far around the canvas, before float32 would round it.
//
// What lies beyond the frame is moved onto it, to the nearest point. That changes no winding number
// within. An edge then keeps at most the two points where it enters and leaves, and one corner.
#pragma once

#include "cuda_kernels/shapes/outline/tracer.h"

namespace glr::shapes::kernels {

using namespace glr::kernels;

// The line through two vertices. Each is a node and an offset, which adding could round away.
struct LongEdge {
  Point from, to;
  double moment;  // from x to

  GLR_INLINE LongEdge(Point a, Vector2 a_offset, Point b, Vector2 b_offset)
      : from{a.x + a_offset.x, a.y + a_offset.y}, to{b.x + b_offset.x, b.y + b_offset.y} {
    const double product = unfused(a.y, b.x);
    const double of_nodes = fma(a.x, b.y, -product) - fma(a.y, b.x, -product);
    moment =
        of_nodes + (a.x * b_offset.y - a.y * b_offset.x) + (a_offset.x * to.y - a_offset.y * to.x);
  }

  GLR_INLINE double y_at(double x) const {
    return (x * (to.y - from.y) - moment) / (to.x - from.x);
  }
  GLR_INLINE double x_at(double y) const {
    return (y * (to.x - from.x) + moment) / (to.y - from.y);
  }
};

// Takes a Tracer's corners. For each vertex it calls sink.place(vertex, position), and then
// sink.follow(vertex, contour, corner, weight) for the corners that move it. Between contours it
// calls sink.separate(vertex).
template <class Sink>
class Clipper {
 public:
  // Wide enough that few edges are cut, and narrow enough to cost float32 little precision.
  static constexpr float kMargin = 512;

  GLR_INLINE Clipper(const ShapeReader& reader, float radius, ImageSize size, Sink& sink)
      : reader_(reader),
        to_pixels_(reader.from_pen * Matrix2{radius, 0, 0, radius}),
        frame_{-kMargin, -kMargin, size.width + kMargin, size.height + kMargin},
        sink_(sink) {}

  GLR_INLINE int vertex_count() const { return count_; }
  GLR_INLINE bool is_finite() const { return is_finite_; }

  GLR_INLINE void add(const Contour& contour, const Corner& corner, bool is_first) {
    const Vector2 v = contour.nodes[corner.node].pixel + offset_of(corner);
    const int sides = sides_of(v);
    is_finite_ &= kernels::is_finite(v.x) & kernels::is_finite(v.y);
    if (is_first) {
      is_open_ = false;
    } else if ((sides | last_sides_) && !(sides & last_sides_)) {
      cut(contour, corner, sides);
    }
    if (sides == 0) {
      sink_.follow(place(v), contour, corner, 1);
    } else if ((sides & kBeside) && (sides & ~kBeside)) {
      place_corner(clamped(v.x, v.y));
    }
    last_ = corner;
    last_sides_ = sides;
  }

  // After the first corner has been added again.
  GLR_INLINE void close() {
    if (is_open_ && last_sides_) place(start_);
  }

 private:
  static constexpr int kLeft = 1, kRight = 2, kAbove = 4, kBelow = 8, kBeside = kLeft | kRight;

  GLR_INLINE int sides_of(Vector2 v) const {
    return kLeft * (v.x < frame_.left) | kRight * (v.x > frame_.right) |
           kAbove * (v.y < frame_.top) | kBelow * (v.y > frame_.bottom);
  }

  // The gradient's kernel must come to the same bits.
  GLR_INLINE Vector2 offset_of(const Corner& corner) const {
    const Vector2 v = corner.offset;
    return {unfused(to_pixels_.xx, v.x) + unfused(to_pixels_.xy, v.y),
            unfused(to_pixels_.yx, v.x) + unfused(to_pixels_.yy, v.y)};
  }

  GLR_INLINE Vector2 clamped(double x, double y) const {
    return {clamp(static_cast<float>(x), frame_.left, frame_.right),
            clamp(static_cast<float>(y), frame_.top, frame_.bottom)};
  }

  GLR_INLINE int place(Vector2 v) {
    if (!is_open_) {
      if (count_ > 0) sink_.separate(count_++);
      start_ = v;
      is_open_ = true;
    }
    sink_.place(count_, end_ = v);
    return count_++;
  }

  GLR_INLINE void place_corner(Vector2 v) {
    if (!is_open_ || v.x != end_.x || v.y != end_.y) place(v);
  }

  // Where an edge meets the frame, coming from an end that lies beyond these sides.
  GLR_INLINE Vector2 meeting(const LongEdge& edge, int sides) const {
    const double x = sides & kLeft ? frame_.left : frame_.right;
    const double y = sides & kAbove ? frame_.top : frame_.bottom;
    if (sides & kBeside) {
      const Vector2 v = {static_cast<float>(x), static_cast<float>(edge.y_at(x))};
      if (!(sides_of(v) & sides)) return clamped(v.x, v.y);
    }
    return clamped(edge.x_at(y), y);
  }

  GLR_INLINE void cut(const Contour& contour, const Corner& corner, int sides) {
    const auto exactly = [&](const Corner& each) GLR_INLINED {
      const Node& node = contour.nodes[each.node];
      return reader_.to_exact_pixels(reader_.locate(contour, node.source, node.time));
    };
    const LongEdge edge(exactly(last_), offset_of(last_), exactly(corner), offset_of(corner));
    const Point step = {edge.to.x - edge.from.x, edge.to.y - edge.from.y};
    GLR_ROLLED for (int end = 0; end < 2; ++end) {
      const int beyond = end == 0 ? last_sides_ : sides;
      if (beyond == 0) continue;
      const Vector2 v = meeting(edge, beyond);
      if (is_open_ && v.x == end_.x && v.y == end_.y && end == 1 && last_sides_)
        continue;  // A miss.
      const auto share_from = [&](Point p) GLR_INLINED {
        const double along = (v.x - p.x) * step.x + (v.y - p.y) * step.y;
        return clamp(static_cast<float>(fabs(along) / (step.x * step.x + step.y * step.y)), 0, 1);
      };
      const int vertex = place(v);
      sink_.follow(vertex, contour, last_, share_from(edge.to));
      sink_.follow(vertex, contour, corner, share_from(edge.from));
    }
  }

  const ShapeReader& reader_;
  Matrix2 to_pixels_;  // From a corner's offset.
  Rectangle frame_;
  Sink& sink_;
  int count_ = 0;
  bool is_finite_ = true;
  bool is_open_ = false;  // Whether the contour has a vertex yet.
  Vector2 start_ = {}, end_ = {};
  Corner last_ = {};
  int last_sides_ = 0;
};

}  // namespace glr::shapes::kernels
