// Walks along an outline, for the integrals that are its gradient.
//
// Moving a piece of boundary outward by e covers e times its length more of the pixel that it lies
// in. Only the true boundary counts: not where an outline runs through its own inside.
#pragma once

#include "cuda_kernels/scene.h"

namespace glr::kernels {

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
    int column = static_cast<int>(clamp(first.x, 0, static_cast<float>(step.x == 0 ? width : width - 1)));
    int row = static_cast<int>(clamp(first.y, 0, static_cast<float>(step.y == 0 ? height : height - 1)));
    const bool between_columns = step.x == 0 && first.x == static_cast<float>(column);
    const bool between_rows = step.y == 0 && first.y == static_cast<float>(row);
    const int sides = between_columns || between_rows ? 2 : 1;
    const float per_x = 1 / step.x, per_y = 1 / step.y;
    for (float from = begin; from < end;) {
      const float to_x = step.x == 0 ? end : (static_cast<float>(column + (step.x > 0)) - start.x) * per_x;
      const float to_y = step.y == 0 ? end : (static_cast<float>(row + (step.y > 0)) - start.y) * per_y;
      const float to = smaller(smaller(to_x, to_y), end);
      for (int side = 0; side < sides && to > from; ++side) {
        const int y = row - side * between_rows, x = column - side * between_columns;
        if (y >= 0 && y < height && x >= 0 && x < width) visit(y, x, from, to, sides == 1 ? 1 : 0.5f);
      }
      from = larger(to, from);
      if (to_x <= to_y) {
        column += step.x > 0 ? 1 : -1;
      } else {
        row += step.y > 0 ? 1 : -1;
      }
      if (column < 0 || column > width || row < 0 || row > height) return;
    }
  }

 private:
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

  // As Shape::orientation, for an edge that runs along `direction`, at the point `s`. Edges that lie
  // on one another share it.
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

}  // namespace glr::kernels
