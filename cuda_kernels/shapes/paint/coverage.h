// The exact share of each pixel's square that an outline covers.
//
// A piece of boundary adds to each pixel of its row the area that lies to its right there, with a
// sign for entering or leaving the shape. Cells hold the differences from pixel to pixel, so that a
// piece touches only the cells that it crosses. They are integers: their sum is the same in any
// order, and returns to exactly 0 outside the shape.
#pragma once

#include "cuda_kernels/core/team.h"
#include "cuda_kernels/shapes/scene.h"

namespace glr::shapes::kernels {

using namespace glr::kernels;

constexpr int kWholePixel = 1 << 22;

GLR_INLINE float coverage_of(uint32_t sum) {
  return static_cast<float>(least(most(static_cast<int>(sum), 0), kWholePixel)) *
         (1.0f / kWholePixel);
}

// An edge that is not level, relative to some origin.
struct Slope {
  Vector2 top, bottom;
  int direction;  // 1 if the outline runs down it.
  float run;
  Vector2 anchor;  // The nearer end: one that is far off would cost all precision.

  GLR_INLINE Slope(Vector2 a, Vector2 b)
      : top(a.y < b.y ? a : b),
        bottom(a.y < b.y ? b : a),
        direction(a.y < b.y ? 1 : -1),
        run((b.x - a.x) / (fabsf(b.y - a.y) > 1e-18f ? b.y - a.y : 1e-18f * direction)),
        anchor(fabsf(top.x) - top.y > 4096 + fabsf(bottom.x) + bottom.y ? bottom : top) {}

  GLR_INLINE float x_at(float y) const { return anchor.x + (y - anchor.y) * run; }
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
    const float scale = quotient(static_cast<float>(total), high - low + kPadding);
    const auto area_up_to = [&](int column) {
      const auto right = static_cast<float>(column + 1);
      const float from = larger(low, right - 1), to = smaller(high, right);
      return static_cast<int>(scale *
                              (from - low + (to - from + kPadding) * (right - 0.5f * (from + to))));
    };
    // Most pieces cross one cell or two, and this treats both alike.
    int added = area_up_to(first);
    Team::add(cells[first], added);
    for (int column = first + 1; column < last; ++column) {
      const int area = area_up_to(column);
      Team::add(cells[column], area - added);
      added = area;
    }
    const int area = area_up_to(last);
    Team::add(cells[last], area - added);
    added = area;
    Team::add(cells[last + 1], total - added);
    Team::set_bits(touched, static_cast<Mask>((Mask{2} << last) - (Mask{1} << first)));
  }

  GLR_INLINE void add_at(int column, int amount) const {
    Team::add(cells[column], amount);
    Team::set_bits(touched, static_cast<Mask>(Mask{1} << column));
  }
};

}  // namespace glr::shapes::kernels
