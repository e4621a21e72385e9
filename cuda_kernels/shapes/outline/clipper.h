// Cuts an outline off at a frame far around the canvas, before float32 would round it.
//
// What lies beyond the frame is moved onto it, to the nearest point. That changes no winding number
// within. An edge then keeps at most the two points where it enters and leaves, and one corner.
#pragma once

#include "cuda_kernels/shapes/outline/tracer.h"

namespace glr::shapes::kernels {

using namespace glr::kernels;

// Wide enough that few edges are cut, and narrow enough to cost float32 little precision.
constexpr float kFrameMargin = 512;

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

GLR_INLINE Rectangle frame_around(ImageSize size) {
  return {-kFrameMargin, -kFrameMargin, size.width + kFrameMargin, size.height + kFrameMargin};
}

// Takes a Tracer's corners. For each vertex it calls sink.place(side, number, position), and then
// sink.follow(side, number, corner, age, weight) for the corners that move it, each of which is
// `age` chords old. Each side counts its own vertices, and has one of NaN between two chains.
template <class Sink>
class Clipper {
 public:
  GLR_INLINE Clipper(const ShapeReader& reader, ImageSize size, Sink& sink)
      : reader_(reader), frame_(frame_around(size)), sink_(sink) {}

  GLR_INLINE int vertex_count(int side) const { return chains_[side].count; }
  GLR_INLINE bool is_finite() const { return is_finite_; }

  GLR_OUT_OF_LINE void add(int side, const Corner& corner) {
    Chain& chain = chains_[side];
    const Vector2 v = corner.vertex(reader_);
    const int sides = sides_of(v);
    is_finite_ &= kernels::is_finite(v.x) & kernels::is_finite(v.y);
    if (!chain.is_open) {
      if (chain.count > 0) place(side, {nanf(""), nanf("")});
    } else if ((sides | chain.last_sides) && !(sides & chain.last_sides)) {
      cut(side, corner, sides);
    }
    chain.last_on_frame = clamped(v.x, v.y);
    if (sides == 0) {
      sink_.follow(side, place(side, v), corner, 0, 1);
    } else if (!chain.is_open) {
      place(side, chain.last_on_frame);
    } else if ((sides & kBeside) && (sides & ~kBeside)) {
      place_once(side, chain.last_on_frame);
    }
    chain.last = corner;
    chain.last_age = 0;
    chain.last_sides = sides;
    chain.is_open = true;
  }

  GLR_INLINE void close() {
    for (int side = 0; side < 2; ++side) {
      Chain& chain = chains_[side];
      if (chain.is_open && chain.last_sides) place_once(side, chain.last_on_frame);
      chain.is_open = false;
    }
  }

  // Every chord adds to each open chain, so the last corner is never older than 1.
  GLR_OUT_OF_LINE void advance(const Chord& chord) {
    chains_[0].last_age = chains_[1].last_age = 1;
    sink_.advance(chord);
  }

 private:
  static constexpr int kLeft = 1, kRight = 2, kAbove = 4, kBelow = 8, kBeside = kLeft | kRight;

  struct Chain {
    Corner last;
    Vector2 last_on_frame, end;
    int last_age, last_sides, count;
    bool is_open;
  };

  GLR_INLINE int sides_of(Vector2 v) const {
    return kLeft * (v.x < frame_.left) | kRight * (v.x > frame_.right) |
           kAbove * (v.y < frame_.top) | kBelow * (v.y > frame_.bottom);
  }

  GLR_INLINE Vector2 clamped(double x, double y) const {
    return {clamp(static_cast<float>(x), frame_.left, frame_.right),
            clamp(static_cast<float>(y), frame_.top, frame_.bottom)};
  }

  GLR_INLINE int place(int side, Vector2 v) {
    sink_.place(side, chains_[side].count, chains_[side].end = v);
    return chains_[side].count++;
  }

  GLR_INLINE void place_once(int side, Vector2 v) {
    if (v.x != chains_[side].end.x || v.y != chains_[side].end.y) place(side, v);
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

  GLR_INLINE void cut(int side, const Corner& corner, int sides) {
    const Chain& chain = chains_[side];
    const LongEdge edge(reader_.transform * chain.last.point, chain.last.arm(reader_),
                        reader_.transform * corner.point, corner.arm(reader_));
    const Point step = {edge.to.x - edge.from.x, edge.to.y - edge.from.y};
    GLR_ROLLED for (int end = 0; end < 2; ++end) {
      const int beyond = end == 0 ? chain.last_sides : sides;
      if (beyond == 0) continue;
      const Vector2 v = meeting(edge, beyond);
      const bool is_miss = v.x == chain.end.x && v.y == chain.end.y && end == 1 && chain.last_sides;
      if (is_miss) continue;
      const auto share_from = [&](Point p) GLR_INLINED {
        const double along = (v.x - p.x) * step.x + (v.y - p.y) * step.y;
        return clamp(static_cast<float>(fabs(along) / (step.x * step.x + step.y * step.y)), 0, 1);
      };
      const int vertex = place(side, v);
      sink_.follow(side, vertex, chain.last, chain.last_age, share_from(edge.to));
      sink_.follow(side, vertex, corner, 0, share_from(edge.from));
    }
  }

  const ShapeReader& reader_;
  Rectangle frame_;
  Sink& sink_;
  Chain chains_[2] = {};
  bool is_finite_ = true;
};

// The same for an outline that lies within the frame, as nearly all do. It is several times as
// fast.
template <class Sink>
class Unclipped {
 public:
  GLR_INLINE Unclipped(const ShapeReader& reader, ImageSize size, Sink& sink)
      : reader_(reader), frame_(frame_around(size)), sink_(sink) {}

  GLR_INLINE int vertex_count(int side) const { return side ? back_count_ : forward_count_; }
  GLR_INLINE bool is_within() const { return is_within_; }

  GLR_INLINE void add(int side, const Corner& corner) {
    const Vector2 v = corner.vertex(reader_);
    is_within_ &=
        (v.x >= frame_.left) & (v.x <= frame_.right) & (v.y >= frame_.top) & (v.y <= frame_.bottom);
    int number = vertex_count(side);
    if (ended_sides_ >> side & 1) sink_.place(side, number++, {nanf(""), nanf("")});
    ended_sides_ &= ~(1 << side);
    sink_.place(side, number, v);
    sink_.follow(side, number, corner, 0, 1);
    forward_count_ = side ? forward_count_ : number + 1;
    back_count_ = side ? number + 1 : back_count_;
  }

  GLR_INLINE void close() { ended_sides_ = int{forward_count_ > 0} | int{back_count_ > 0} << 1; }
  GLR_INLINE void advance(const Chord& chord) { sink_.advance(chord); }

 private:
  const ShapeReader& reader_;
  Rectangle frame_;
  Sink& sink_;
  int forward_count_ = 0, back_count_ = 0;
  int ended_sides_ = 0;
  bool is_within_ = true;
};

}  // namespace glr::shapes::kernels
