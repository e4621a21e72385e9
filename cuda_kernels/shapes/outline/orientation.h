// Tests that prove a single contour not to overlap itself, so that it can take the fast routes.
#pragma once

#include "cuda_kernels/shapes/scene.h"

namespace glr::shapes::kernels {

using namespace glr::kernels;

// The winding number inside a contour that runs along `axis` once and back once, with one way on
// the same side of the other throughout. 0 for any other contour, which may overlap itself.
GLR_INLINE int orient_monotone(const Vector2* vertices, int count, Vector2 axis, int lowest) {
  const Vector2 origin = vertices[lowest];
  const auto turned = [&](int index) {
    const Vector2 v = vertices[index] - origin;
    return Vector2{dot(axis, v), cross(axis, v)};
  };
  int ahead = lowest, behind = lowest;
  Vector2 a0 = {0, 0}, a1 = a0, b0 = a0, b1 = a0;
  bool above = false, below = false;
  const auto compare = [&](Vector2 from, Vector2 to, Vector2 point, float sign) {
    const float side = sign * cross(to - from, point - from), noise = 1e-4f * (to.x - from.x);
    above |= side > noise;
    below |= side < -noise;
  };
  for (int taken = 0; taken < count; ++taken) {
    if (a1.x <= b1.x) {
      ahead = ahead + 1 == count ? 0 : ahead + 1;
      a0 = a1;
      a1 = turned(ahead);
    } else {
      behind = behind == 0 ? count - 1 : behind - 1;
      b0 = b1;
      b1 = turned(behind);
    }
    if (a1.x < a0.x - 1e-4f || b1.x < b0.x - 1e-4f) return 0;
    if (larger(a0.x, b0.x) + 1e-4f >= smaller(a1.x, b1.x)) continue;
    a0.x >= b0.x ? compare(b0, b1, a0, 1) : compare(a0, a1, b0, -1);
    a1.x <= b1.x ? compare(b0, b1, a1, 1) : compare(a0, a1, b1, -1);
  }
  return int{above} - int{below};
}

// Whether c and d lie clearly on one side of the line through a and b.
GLR_INLINE bool lie_on_one_side(Vector2 a, Vector2 b, Vector2 c, Vector2 d) {
  const Vector2 step = b - a;
  const auto size = [](Vector2 v) { return fabsf(v.x) + fabsf(v.y); };
  const float noise = size(step) * (1e-4f + 1e-6f * (size(c - a) + size(d - a)));
  const float side_c = cross(step, c - a), side_d = cross(step, d - a);
  return smaller(side_c, side_d) > noise || larger(side_c, side_d) < -noise;
}

// The same for a contour of which only neighbouring edges touch. Slower, so only for short ones.
GLR_INLINE int orient_untangled(const Outline& outline) {
  constexpr int kMostEdges = 1024;
  const int count = outline.edge_count;
  if (count > kMostEdges) return 0;
  const Vector2* vertices = outline.vertices;
  double area = 0;
  for (int edge = 0; edge < count; ++edge) {
    const Vector2 a = vertices[edge], b = vertices[edge + 1];
    area += (double{a.x} + b.x) * (double{a.y} - b.y);
    Rectangle own = Rectangle::empty();
    own.include(a);
    own.include(b);
    const int end = edge == 0 ? count - 1 : count;
    for (int other = edge + 2; other < end; ++other) {
      if (!outline.blocks[other / kBlockEdges].own.meets(own)) {
        other |= kBlockEdges - 1;
        continue;
      }
      const Vector2 c = vertices[other], d = vertices[other + 1];
      const Rectangle theirs = {smaller(c.x, d.x), smaller(c.y, d.y), larger(c.x, d.x),
                                larger(c.y, d.y)};
      if (own.meets(theirs) && !lie_on_one_side(a, b, c, d) && !lie_on_one_side(c, d, a, b))
        return 0;
    }
  }
  return int{area > 0} - int{area < 0};
}

}  // namespace glr::shapes::kernels
