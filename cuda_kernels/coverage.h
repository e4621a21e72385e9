// The exact share of each pixel's square that an outline covers.
//
// A piece of boundary adds to each pixel of its row the area that lies to its right there, with a
// sign for entering or leaving the shape. Cells hold the differences from pixel to pixel, so that a
// piece touches only the cells that it crosses. They are integers: their sum is the same in any
// order, and returns to exactly 0 outside the shape.
//
// That counts an overlap twice. So an outline that may overlap itself is first cut into slabs in
// which no two edges cross, and only edges between the inside and the outside are added.
#pragma once

#include "cuda_kernels/scene.h"
#include "cuda_kernels/team.h"

namespace glr::kernels {

constexpr int kWholePixel = 1 << 22;

// An edge that is not level, relative to some origin.
struct Slope {
  Vector2 top, bottom;
  int direction;  // 1 if the outline runs down it.
  float run;

  GLR_INLINE Slope(Vector2 a, Vector2 b)
      : top(a.y < b.y ? a : b),
        bottom(a.y < b.y ? b : a),
        direction(a.y < b.y ? 1 : -1),
        run((b.x - a.x) / (fabsf(b.y - a.y) > 1e-18f ? b.y - a.y : 1e-18f * direction)),
        anchor_(fabsf(top.x) - top.y > 4096 + fabsf(bottom.x) + bottom.y ? bottom : top) {}

  GLR_INLINE float x_at(float y) const { return anchor_.x + (y - anchor_.y) * run; }

 private:
  Vector2 anchor_;  // An end that is far off would cost all precision.
};

// One row of one tile, for one shape.
template <int kWidth, class Mask>
struct CellRow {
  uint32_t (&cells)[kWidth + 1];
  Mask& touched;

  // A straight piece from (x0, y0) to (x1, y1), with 0 <= y0 <= y1 <= 1.
  GLR_INLINE void add(float x0, float y0, float x1, float y1, int sign) const {
    const float low = smaller(x0, x1), high = larger(x0, x1);
    if (low >= kWidth) return;
    const int total =
        sign * (static_cast<int>(y1 * kWholePixel) - static_cast<int>(y0 * kWholePixel));
    if (high < 0) return add_at(0, total);
    const int first = static_cast<int>(larger(low, 0));
    const int last = static_cast<int>(smaller(high, kWidth - 1));
    // The padding keeps an upright piece from dividing by zero, without a branch.
    constexpr float kPadding = 1e-10f;
    const float scale = static_cast<float>(total) / (high - low + kPadding);
    int added = 0;
    for (int column = first; column <= last; ++column) {
      const auto right = static_cast<float>(column + 1);
      const float from = larger(low, right - 1), to = smaller(high, right);
      const int area = static_cast<int>(
          scale * (from - low + (to - from + kPadding) * (right - 0.5f * (from + to))));
      Team::add(cells[column], area - added);
      added = area;
    }
    Team::add(cells[last + 1], total - added);
    Team::set_bits(touched, static_cast<Mask>((Mask{2} << last) - (Mask{1} << first)));
  }

  GLR_INLINE void add_at(int column, int amount) const {
    Team::add(cells[column], amount);
    Team::set_bits(touched, static_cast<Mask>(Mask{1} << column));
  }
};

// Adds the boundary of a shape that may overlap itself to the row whose top-left corner is
// `origin`.
template <int kWidth, class Mask>
class RowSweep {
 public:
  GLR_INLINE RowSweep(const Shape& shape, const Outline& outline, Vector2 origin,
                      const CellRow<kWidth, Mask>& row)
      : shape_(shape), outline_(outline), origin_(origin), row_(row) {}

  GLR_OUT_OF_LINE void run() const {
    Room room;
    float y = 0;
    for (int slab = 0; y < 1 && slab < kMostSlabs; ++slab) {
      if (!add_slab(y, room.crossings)) break;
    }
    // Past those limits, the rest of the row is sampled, which bounds the time that it takes.
    while (y < 1) {
      const float end = (floorf(y * kSamples) + 1) / kSamples;
      add_sampled(y, end, room.windings);
      y = end;
    }
  }

 private:
  static constexpr int kMostEdges = kWidth + 16;
  static constexpr int kMostSlabs = 4 * kWidth + 32;
  static constexpr int kSamples = 16;

  struct Crossing {
    float x, run;
    int direction;
  };

  union Room {
    Crossing crossings[kMostEdges];
    int windings[kWidth * kSamples];
  };

  // Calls visit(slope) for the edges between `y` and the row's bottom, apart from some at its
  // right.
  template <class Visit>
  GLR_INLINE void for_slopes_below(float y, const Visit& visit) const {
    const Rectangle area = {-3e38f, origin_.y, origin_.x + kWidth, origin_.y + 1};
    outline_.for_edges_near(area, [&](Vector2 a, Vector2 b) {
      a = a - origin_;
      b = b - origin_;
      if (larger(a.y, b.y) > y && smaller(a.y, b.y) < 1) visit(Slope(a, b));
    });
  }

  // Adds the slab that starts at `y`, and moves `y` to its end. False if it has too many edges.
  GLR_INLINE bool add_slab(float& y, Crossing (&crossings)[kMostEdges]) const {
    int count = 0, winding = 0;
    float end = 1;
    for_slopes_below(y, [&](const Slope& slope) {
      const bool is_active = slope.top.y <= y;
      const float x = is_active ? slope.x_at(y) : slope.top.x;
      const float last_x = slope.bottom.y > 1 ? slope.x_at(1) : slope.bottom.x;
      if (larger(x, last_x) <= 0) {
        // The winding at the left changes only where these edges meet one that is in the row.
        if (is_active) winding += slope.direction;
        return;
      }
      if (smaller(x, last_x) >= kWidth) return;
      end = smaller(end, is_active ? slope.bottom.y : slope.top.y);
      if (!is_active || ++count > kMostEdges) return;
      int at = count - 1;
      for (; at > 0; --at) {
        const Crossing& other = crossings[at - 1];
        if (other.x < x || (other.x == x && other.run <= slope.run)) break;
        crossings[at] = other;
      }
      crossings[at] = {x, slope.run, slope.direction};
    });
    if (count > kMostEdges) return false;

    // The first edges to cross are neighbours. Ending just after that settles their next order.
    for (int i = 1; i < count; ++i) {
      const float gap = crossings[i].x - crossings[i - 1].x + 2e-5f;
      const float closing = crossings[i - 1].run - crossings[i].run;
      if (closing * (end - y) > gap) end = smaller(end, y + larger(gap / closing, 2e-7f));
    }
    bool inside = shape_.is_inside(winding);
    if (inside) row_.add(-1, y, -1, end, 1);
    for (int i = 0; i < count; ++i) {
      const Crossing& edge = crossings[i];
      winding += edge.direction;
      if (shape_.is_inside(winding) == inside) continue;
      inside = !inside;
      row_.add(edge.x, y, edge.x + (end - y) * edge.run, end, inside ? 1 : -1);
    }
    y = end;
    return true;
  }

  GLR_INLINE void add_sampled(float y, float end, int (&windings)[kWidth * kSamples]) const {
    const float middle = 0.5f * (y + end);
    for (int& change : windings) change = 0;
    for_slopes_below(middle, [&](const Slope& slope) {
      const float sample = slope.x_at(middle) * kSamples + 0.5f;
      if (slope.top.y > middle || !(sample < kWidth * kSamples)) return;
      windings[static_cast<int>(larger(sample, 0))] += slope.direction;
    });
    bool inside = false;
    for (int sample = 0, winding = 0; sample < kWidth * kSamples; ++sample) {
      winding += windings[sample];
      if (shape_.is_inside(winding) == inside) continue;
      inside = !inside;
      const float x = static_cast<float>(sample) / kSamples;
      row_.add(x, y, x, end, inside ? 1 : -1);
    }
  }

  const Shape& shape_;
  Outline outline_;
  Vector2 origin_;
  CellRow<kWidth, Mask> row_;
};

}  // namespace glr::kernels
