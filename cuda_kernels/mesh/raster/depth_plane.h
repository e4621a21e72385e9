// A triangle's depth across the image, as its nearness: how far z / w lies before the far plane.
//
// The plane passes through the corners as they are, since snapping would tilt it by more than two
// surfaces may lie apart. It does not depend on the corners' order, so that copies of a triangle
// tie.
#pragma once

#include "cuda_kernels/mesh/triangle.h"

namespace glr::mesh::kernels {

using namespace glr::kernels;

// In subpixels from the image's centre, and z / w.
struct ScreenPoint {
  float right, down, depth;

  GLR_INLINE bool lies_behind(const ScreenPoint& other) const {
    return (depth > other.depth) |
           ((depth == other.depth) &
            ((right > other.right) | ((right == other.right) & (down > other.down))));
  }
};

struct DepthPlane {
  float base, column, row;
  float per_column, per_row;

  // From the farthest corner, where the nearness is least, and rounding must be too. Exchanging the
  // other two negates each numerator and the area exactly.
  template <class Real>
  static GLR_INLINE DepthPlane through(const ScreenPoint (&corner)[3], float far_depth,
                                       ImageSize size) {
    ScreenPoint a = corner[0], b = corner[1], c = corner[2];
    const auto put_behind = [&](ScreenPoint& other) GLR_INLINED {
      const ScreenPoint held = a;
      const bool is_exchanged = other.lies_behind(a);
      a = is_exchanged ? other : a;
      other = is_exchanged ? held : other;
    };
    put_behind(b);
    put_behind(c);
    const Real x1 = Real{b.right} - a.right, y1 = Real{b.down} - a.down;
    const Real x2 = Real{c.right} - a.right, y2 = Real{c.down} - a.down;
    const Real n1 = Real{a.depth} - b.depth, n2 = Real{a.depth} - c.depth;
    const auto across = [](Real p, Real q, Real r, Real s) GLR_INLINED {
      return static_cast<float>(unfused(p, q) - unfused(r, s));
    };
    const float scale = quotient(256, across(x1, y2, x2, y1));
    return {far_depth - a.depth, unfused(a.right, 0x1p-8f) + middle_of(size.width),
            unfused(a.down, 0x1p-8f) + middle_of(size.height),
            unfused(across(n1, y2, n2, y1), scale), unfused(across(n2, x1, n1, x2), scale)};
  }

  // For corners that cannot be divided by their w. It solves n = a x + b y + c w, for the
  // homogeneous nearness n, in doubles, whose rounding is lost in the result's.
  static GLR_INLINE DepthPlane through(const Vector4 (&corner)[3], float far_depth,
                                       ImageSize size) {
    double a = 0, b = 0, c = 0, determinant = 0;
    for (int i = 0; i < 3; ++i) {
      const Vector4 &p = corner[(i + 1) % 3], &q = corner[(i + 2) % 3];
      const double n = double{far_depth} * corner[i].w - corner[i].z;
      const double of_w = double{p.x} * q.y - double{p.y} * q.x;
      a += unfused(n, double{p.y} * q.w - double{p.w} * q.y);
      b += unfused(n, double{p.w} * q.x - double{p.x} * q.w);
      c += unfused(n, of_w);
      determinant += unfused(double{corner[i].w}, of_w);
    }
    return {static_cast<float>(c / determinant) + 0.0f, middle_of(size.width),
            middle_of(size.height), static_cast<float>(2 * a / (determinant * size.width)),
            static_cast<float>(-2 * b / (determinant * size.height))};
  }

  static GLR_INLINE float middle_of(int pixels) {
    return unfused(0.5f, static_cast<float>(pixels - 1));
  }

  GLR_INLINE float along_row(int at) const {
    return unfused(per_row, static_cast<float>(at) - row);
  }
  GLR_INLINE float along_column(int at) const {
    return unfused(per_column, static_cast<float>(at) - column);
  }
  GLR_INLINE float at(float of_row, float of_column) const { return base + (of_row + of_column); }
};

}  // namespace glr::mesh::kernels
