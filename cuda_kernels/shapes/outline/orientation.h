// A quick proof that a single contour does not overlap itself, which most simple shapes pass.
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

}  // namespace glr::shapes::kernels
