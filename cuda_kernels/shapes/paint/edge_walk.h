// Walks along an outline, for the integrals that are its gradient.
//
// Moving a piece of boundary outward by e covers e times its length more of the pixel that it lies
// in. Only the true boundary counts: not where an outline runs through its own inside.
#pragma once

#include "cuda_kernels/shapes/scene.h"

namespace glr::shapes::kernels {

using namespace glr::kernels;

// The points start + s * step, for s from `begin` to `end`.
struct Stretch {
  Vector2 start, step;
  float begin, end;

  GLR_INLINE Vector2 at(float s) const { return start + s * step; }

  // Keeps what lies between 0 and the given sizes. False if that is nothing.
  GLR_INLINE bool clip(float width, float height) {
    return clip_axis(start.x, step.x, width) && clip_axis(start.y, step.y, height) && begin < end;
  }

  // Calls visit(row, column, from, to, weight) for the pixels that it crosses. Along the border
  // between two pixels each has half the weight, which gives the mean of the two derivatives.
  template <class Visit>
  GLR_INLINE void for_each_pixel(int width, int height, const Visit& visit) const {
    const Vector2 first = at(begin);
    Walker x(first.x, start.x, step.x, width), y(first.y, start.y, step.y, height);
    const bool is_between = x.is_between || y.is_between;
    for (float from = begin;
         from < end && x.cell >= 0 && x.cell <= width && y.cell >= 0 && y.cell <= height;) {
      const float to = larger(smaller(smaller(x.leaves, y.leaves), end), from);
      if (x.cell < width && y.cell < height) visit(y.cell, x.cell, from, to, is_between ? 0.5f : 1);
      if (is_between) {
        const int row = y.cell - y.is_between, column = x.cell - x.is_between;
        if (row >= 0 && row < height && column >= 0 && column < width)
          visit(row, column, from, to, 0.5f);
      }
      from = to;
      const bool moves_across = x.leaves <= y.leaves;
      x.advance_if(moves_across);
      y.advance_if(!moves_across);
    }
  }

 private:
  // Steps through the columns, or the rows.
  struct Walker {
    int cell, sense;
    bool is_between;
    float leaves, period;  // The s at which it leaves the cell, and how long a whole cell takes.

    GLR_INLINE Walker(float first, float start, float step, int size)
        : cell(static_cast<int>(clamp(first, 0, static_cast<float>(step == 0 ? size : size - 1)))),
          sense(step > 0 ? 1 : -1),
          is_between(step == 0 && first == static_cast<float>(cell)) {
      const float inverse = 1 / step;
      leaves = step == 0 ? 2 : (static_cast<float>(cell + (step > 0)) - start) * inverse;
      period = fabsf(inverse);
    }

    GLR_INLINE void advance_if(bool condition) {
      cell += condition ? sense : 0;
      leaves += condition ? period : 0;
    }
  };

  GLR_INLINE bool clip_axis(float from, float change, float size) {
    if (change == 0) return from >= 0 && from <= size;
    const float enter = -from / change, leave = (size - from) / change;
    begin = larger(begin, smaller(enter, leave));
    end = smaller(end, larger(enter, leave));
    return true;
  }
};

// Which parts of one edge are true boundary. The stretch is relative to `origin`.
class Exposure {
 public:
  GLR_INLINE Exposure(const Shape& shape, const Outline& outline, Vector2 origin,
                      const Stretch& stretch)
      : shape_(shape),
        outline_(outline),
        origin_(origin),
        stretch_(stretch),
        noise_(1e-4f + 2e-7f * (origin.x + origin.y)) {}

  // Where another edge next meets this one after `from`, or else its end.
  GLR_OUT_OF_LINE float next_change(float from) const {
    Rectangle area = Rectangle::empty();
    area.include(origin_ + stretch_.at(from));
    area.include(origin_ + stretch_.at(stretch_.end));
    area = {area.left - noise_, area.top - noise_, area.right + noise_, area.bottom + noise_};
    const Vector2 step = stretch_.step;
    const float span = length(step), reach = noise_ * span;
    // The least step bounds the work on an edge that hundreds of others cross.
    const float soonest = from + larger(noise_ / span, (stretch_.end - stretch_.begin) / 256);
    float next = stretch_.end;
    const auto consider = [&](Vector2 point) {
      const float s = dot(step, point) / (span * span);
      if (s > from + noise_ / span) next = smaller(next, larger(s, soonest));
    };
    outline_.for_edges_near(area, [&](Vector2 a, Vector2 b) {
      a = a - origin_ - stretch_.start;
      b = b - origin_ - stretch_.start;
      const float side_a = cross(step, a), side_b = cross(step, b);
      if (fabsf(side_a) <= reach) consider(a);
      if (smaller(side_a, side_b) < -reach && larger(side_a, side_b) > reach) {
        consider(a + (side_a / (side_a - side_b)) * (b - a));
      }
    });
    return next > from ? next : stretch_.end;
  }

  // As Shape::orientation, for an edge that runs along `direction`, at the point `s`. Edges that
  // lie on one another share it.
  GLR_OUT_OF_LINE float orientation_at(float s, Vector2 direction) const {
    // The ray goes left or up, whichever crosses the edge more squarely.
    const bool goes_up = fabsf(direction.x) > fabsf(direction.y);
    const auto turned = [&](Vector2 v) { return goes_up ? Vector2{v.y, v.x} : v; };
    const Vector2 point = stretch_.at(s), far = origin_ + point + Vector2{noise_, noise_};
    const Vector2 near = far - Vector2{2 * noise_, 2 * noise_};
    const Rectangle area = {goes_up ? near.x : -3e38f, goes_up ? -3e38f : near.y, far.x, far.y};
    const int own = turned(direction).y > 0 ? 1 : -1;
    int before = 0, here = 0, alike = 0;
    outline_.for_edges_near(area, [&](Vector2 a, Vector2 b) {
      a = turned(a - origin_ - point);
      b = turned(b - origin_ - point);
      if ((a.y <= 0) == (b.y <= 0)) return;
      const Vector2 nearer = fabsf(a.y) < fabsf(b.y) ? a : b;
      const float x = nearer.x - nearer.y * (b.x - a.x) / (b.y - a.y);
      const float slack = noise_ + 4e-7f * (fabsf(nearer.x) + fabsf(nearer.y));
      const int sense = a.y < b.y ? 1 : -1;
      if (x < -slack) {
        before += sense;
      } else if (x <= slack) {
        here += sense;
        alike += sense == own;
      }
    });
    if (own * here <= 0) return 0;
    const int change = int{shape_.is_inside(before + here)} - int{shape_.is_inside(before)};
    return static_cast<float>((goes_up ? -own : own) * change) / static_cast<float>(alike);
  }

 private:
  const Shape& shape_;
  Outline outline_;
  Vector2 origin_;
  Stretch stretch_;
  float noise_;
};

}  // namespace glr::shapes::kernels
