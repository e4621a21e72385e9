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
    const Vector2 last = start + step;
    const bool is_within = (smaller(smaller(start.x, last.x), smaller(start.y, last.y)) >= 0) &
                           (larger(start.x, last.x) <= width) & (larger(start.y, last.y) <= height);
    if (is_within) return begin < end;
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

// Which parts of one edge are the true boundary of a region, where the blocks do not say. The
// stretch is relative to `origin`.
template <class Region>
class Exposure {
 public:
  GLR_INLINE Exposure(const Region& region, const Outline& own, Vector2 origin,
                      const Stretch& stretch)
      : region_(region),
        own_(own.spans),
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
    const auto compare = [&](int, Vector2 a, Vector2 b) {
      a = a - origin_ - stretch_.start;
      b = b - origin_ - stretch_.start;
      const float side_a = cross(step, a), side_b = cross(step, b);
      if (fabsf(side_a) <= reach) consider(a);
      if (smaller(side_a, side_b) < -reach && larger(side_a, side_b) > reach) {
        consider(a + (side_a / (side_a - side_b)) * (b - a));
      }
    };
    region_.for_outlines_near(area,
                              [&](const Outline& each) { each.for_edges_near(area, compare); });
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
    // Of all outlines: whether one holds the point before the edge, or after it, and how many edges
    // here enter one, or leave one.
    bool was_inside = false, is_now_inside = false;
    int entering = 0, leaving = 0, own_change = 0;
    region_.for_outlines_near({near.x, near.y, far.x, far.y}, [&](const Outline& outline) {
      int before = 0, down = 0, up = 0;
      outline.for_edges_near(area, [&](int, Vector2 a, Vector2 b) {
        a = turned(a - origin_ - point);
        b = turned(b - origin_ - point);
        if ((a.y <= 0) == (b.y <= 0)) return;
        const Vector2 nearer = fabsf(a.y) < fabsf(b.y) ? a : b;
        const float x = nearer.x - nearer.y * (b.x - a.x) / (b.y - a.y);
        const float slack = noise_ + 4e-7f * (fabsf(nearer.x) + fabsf(nearer.y));
        if (x < -slack) {
          before += a.y < b.y ? 1 : -1;
        } else if (x <= slack) {
          ++(a.y < b.y ? down : up);
        }
      });
      const bool was = is_inside(before, outline.even_odd),
                 is = is_inside(before + down - up, outline.even_odd);
      was_inside |= was;
      is_now_inside |= is;
      if (was != is) (is ? entering : leaving) += most(down, up);
      if (outline.spans == own_ && own * (down - up) > 0) own_change = int{is} - int{was};
    });
    if (own_change == 0 || own_change != int{is_now_inside} - int{was_inside}) return 0;
    return static_cast<float>((goes_up ? -own : own) * own_change) /
           static_cast<float>(own_change > 0 ? entering : leaving);
  }

 private:
  Region region_;
  const Span* own_;
  Vector2 origin_;
  Stretch stretch_;
  float noise_;
};

// The gradient of one edge's ends, from the pixels of one tile. gain(row, column) is the gradient
// of a pixel's coverage. The point at s along an edge moves with its ends in the ratio 1 - s to s.
template <int kSide>
class EdgeIntegral {
 public:
  // It starts from the nearer end, where float is precise.
  GLR_INLINE EdgeIntegral(Vector2 a, Vector2 b)
      : step_(b - a),
        is_reversed_(dot(a, a) > dot(b, b)),
        whole_(is_reversed_ ? Stretch{b, a - b, 0, 1} : Stretch{a, b - a, 0, 1}) {}

  // This comes first. False if the edge misses the tile, or so much of it.
  GLR_INLINE bool clip(float width = kSide, float height = kSide) {
    return (step_.x != 0 || step_.y != 0) && whole_.clip(width, height);
  }

  GLR_INLINE const Stretch& stretch() const { return whole_; }

  template <class Gain>
  GLR_INLINE void add_piece(Vector2 from, Vector2 to, int orientation, const Gain& gain) {
    Stretch part = whole_;
    if (to.x - from.x != step_.x || to.y - from.y != step_.y) {
      const float scale = 1 / dot(step_, step_);
      const float a = scale * dot(from - part.start, part.step),
                  b = scale * dot(to - part.start, part.step);
      part.begin = larger(smaller(a, b), part.begin);
      part.end = smaller(larger(a, b), part.end);
    }
    add(part, static_cast<float>(orientation), gain);
  }

  // No boundary runs through a pixel that is wholly inside, which spares most tests of exposure.
  template <class Region, class IsSolid, class Gain>
  GLR_INLINE void add_exposed(const Region& region, const Outline& own, Vector2 origin,
                              const IsSolid& is_solid, const Gain& gain) {
    Stretch open = {whole_.start, whole_.step, whole_.end, whole_.begin};
    whole_.for_each_pixel(kSide, kSide,
                          [&](int row, int column, float from, float to, float weight) {
                            if (weight == 1 && is_solid(row, column)) return;
                            open.begin = smaller(from, open.begin);
                            open.end = larger(to, open.end);
                          });
    for (Stretch part = open; part.begin < open.end; part.begin = part.end) {
      const Exposure<Region> exposure(region, own, origin, open);
      part.end = exposure.next_change(part.begin);
      const float orientation = exposure.orientation_at(0.5f * (part.begin + part.end), step_);
      if (orientation != 0) add(part, orientation, gain);
    }
  }

  GLR_INLINE void pass_on(const SceneGradient& result, int edge) const {
    const Vector2 outward = quarter_turn(step_);
    for (int end = 0; end < 2; ++end) {
      const float gained = (end == 1) != is_reversed_ ? of_end_ : of_start_;
      result.add.two(&result.vertices[edge + end].x, gained * outward.x, gained * outward.y);
    }
  }

 private:
  template <class Gain>
  GLR_INLINE void add(const Stretch& part, float orientation, const Gain& gain) {
    part.for_each_pixel(kSide, kSide, [&](int row, int column, float from, float to, float weight) {
      const float gained = orientation * weight * (to - from) * gain(row, column);
      of_start_ += gained * (1 - 0.5f * (from + to));
      of_end_ += gained * 0.5f * (from + to);
    });
  }

  Vector2 step_;
  bool is_reversed_;
  Stretch whole_;
  float of_start_ = 0, of_end_ = 0;
};

}  // namespace glr::shapes::kernels
