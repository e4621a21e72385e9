// A triangle as the `compute` engine draws it: three integer edge functions and a depth plane.
//
// Vertices snap to 1/256 of a pixel, and two triangles get exactly opposite functions for an edge
// that they share, so the top-left rule gives each centre to just one of them. Nothing is cut into
// polygons. A vertex behind the camera or far outside the image stays homogeneous, and gives its
// edges the line p x q. The near and far planes are a test of each pixel's depth.
//
// Several kernels set up the same triangle, and must agree to the bit. Hence `unfused`.
#pragma once

#include "cuda_kernels/mesh/raster/depth_plane.h"

namespace glr::mesh::kernels {

using namespace glr::kernels;

// Half-open ranges of columns and rows.
struct Box {
  int left, top, right, bottom;

  GLR_INLINE int width() const { return right - left; }
  GLR_INLINE int height() const { return bottom - top; }
};

// A centre is inside where a * column + b * row + c >= 0. |a| and |b| are at most 2^24.
struct Edge {
  int a, b;
  int64_t c;

  static GLR_INLINE bool is_top_left(int a, int b) { return (a > 0) | ((a == 0) & (b > 0)); }

  // From a function of subpixels that is 0 on the edge.
  static GLR_INLINE Edge with_fill_rule(int a, int b, int64_t c) {
    return {a, b, (c - !is_top_left(a, b)) >> 8};
  }
};

// In subpixels from the first pixel's centre.
struct SnappedVertex {
  int x, y;
  ScreenPoint exact;
  bool exists;

  SnappedVertex() = default;

  GLR_INLINE SnappedVertex(const Vector4& p, ImageSize size) {
    constexpr float kGuard = 1 << 23;
    const float inverse = reciprocal(p.w);
    const float right = unfused(unfused(p.x, inverse), static_cast<float>(128 * size.width));
    const float down = unfused(unfused(p.y, inverse), static_cast<float>(-128 * size.height));
    // Past a depth of 16, float32 would lose the part between the planes.
    exists =
        (fabsf(right) < kGuard) & (fabsf(down) < kGuard) & (fabsf(p.z) < 16 * p.w) & (p.w < 1e37f);
    exact = {right, down, unfused(p.z, inverse)};
    x = round_to_int(exists ? right : 0) + 128 * (size.width - 1);
    y = round_to_int(exists ? down : 0) + 128 * (size.height - 1);
  }
};

struct alignas(16) Planes {
  Edge edges[3];
  DepthPlane depth;
};

class TriangleSetup : public Planes {
 public:
  static constexpr int kLargestSmall = 48;

  Box box;

  // False if the triangle can cover no centre.
  template <class Mesh>
  GLR_INLINE bool find_box(const Mesh& geometry, ImageSize size, int image, uint32_t id) {
    Corners corners;
    if (!geometry.find(image, id, corners, corner_)) {
      geometry.report(image, id);
      return false;
    }
    far_depth_ = geometry.far_depth;
    for (int i = 0; i < 3; ++i) at_[i] = SnappedVertex(corner_[i], size);
    box = {0, 0, size.width, size.height};
    if (!is_snapped()) return may_meet_the_view();
    box = {most((least(at_[0].x, least(at_[1].x, at_[2].x)) + 255) >> 8, 0),
           most((least(at_[0].y, least(at_[1].y, at_[2].y)) + 255) >> 8, 0),
           least((most(at_[0].x, most(at_[1].x, at_[2].x)) >> 8) + 1, size.width),
           least((most(at_[0].y, most(at_[1].y, at_[2].y)) >> 8) + 1, size.height)};
    return (box.left < box.right) & (box.top < box.bottom);
  }

  GLR_INLINE bool is_snapped() const { return at_[0].exists & at_[1].exists & at_[2].exists; }

  // After `find_box`. False for a triangle that is culled or has no area.
  GLR_INLINE bool finish(Cull cull, ImageSize size) {
    return is_snapped() ? finish_snapped(cull, size) : finish_homogeneous(cull, size);
  }

  // Whether `for_each_span` serves.
  GLR_INLINE bool is_small() const { return is_snapped() & (extent() < kLargestSmall * 256); }

  // In place of `finish`: calls visit(row, first column, end column) for the covered pixels.
  //
  // An edge function is below 2^22 here, so float32 holds it exactly. It is not negative up to
  // (value + 1/2) / |a| columns away, and that half keeps the quotient clear of whole numbers.
  template <class Visit>
  GLR_INLINE void for_each_span(Cull cull, ImageSize size, const Visit& visit) {
    const int sign = find_depth<int, float>(cull, size);
    if (sign == 0) return;
    float value[3], per_row[3], reach[3];
    bool bounds_left[3];
    for (int i = 0; i < 3; ++i) {
      const SnappedVertex &p = at_[(i + 1) % 3], &q = at_[(i + 2) % 3];
      const int a = sign * (p.y - q.y), b = sign * (q.x - p.x);
      value[i] = static_cast<float>((a * (256 * box.left - p.x) + b * (256 * box.top - p.y) -
                                     !Edge::is_top_left(a, b)) >>
                                    8) +
                 0.5f;
      per_row[i] = static_cast<float>(b);
      reach[i] = quotient(1, larger(fabsf(static_cast<float>(a)), 1e-3f));
      bounds_left[i] = a > 0;
    }
    const auto width = static_cast<float>(box.width());
    for (int row = box.top; row < box.bottom; ++row) {
      float before = 0.5f, after = width - 0.5f;
      for (int i = 0; i < 3; ++i) {
        const float columns = value[i] * reach[i];
        before = smaller(before, bounds_left[i] ? columns : before);
        after = smaller(after, bounds_left[i] ? after : columns);
        value[i] += per_row[i];
      }
      visit(row, box.left - static_cast<int>(floorf(before)),
            box.left + 1 + static_cast<int>(floorf(larger(after, -1))));
    }
  }

 private:
  // A point (x, y, w) in subpixels, or a line.
  struct Triple {
    double x, y, w;
  };

  // With y down, a triangle of positive area runs clockwise, and shows its back.
  static GLR_INLINE bool is_culled(Cull cull, bool is_positive) {
    return cull == (is_positive ? Cull::kBack : Cull::kFront);
  }

  // The longer side of the snapped corners' box.
  GLR_INLINE int extent() const {
    const int width =
        most(at_[0].x, most(at_[1].x, at_[2].x)) - least(at_[0].x, least(at_[1].x, at_[2].x));
    const int height =
        most(at_[0].y, most(at_[1].y, at_[2].y)) - least(at_[0].y, least(at_[1].y, at_[2].y));
    return most(width, height);
  }

  // Returns the sign of the area, or 0 for a triangle that is not drawn.
  template <class Area, class Real>
  GLR_INLINE int find_depth(Cull cull, ImageSize size) {
    const int x1 = at_[1].x - at_[0].x, y1 = at_[1].y - at_[0].y;
    const int x2 = at_[2].x - at_[0].x, y2 = at_[2].y - at_[0].y;
    const Area area = Area{x1} * y2 - Area{y1} * x2;
    if (area == 0 || is_culled(cull, area > 0)) return 0;
    ScreenPoint points[3] = {at_[0].exact, at_[1].exact, at_[2].exact};
    // A sliver's area may be all from snapping, and its exact plane far off at a centre beside it.
    if ((area < 0 ? -area : area) <= Area{8} * extent()) {
      if (!has_area(corner_[0], corner_[1], corner_[2])) return 0;
      for (int i = 0; i < 3; ++i) {
        points[i].right = static_cast<float>(at_[i].x - 128 * (size.width - 1));
        points[i].down = static_cast<float>(at_[i].y - 128 * (size.height - 1));
      }
    }
    depth = DepthPlane::through<Real>(points, far_depth_, size);
    return area > 0 ? 1 : -1;
  }

  static GLR_INLINE Edge through(const SnappedVertex& p, int a, int b) {
    return Edge::with_fill_rule(a, b, -(int64_t{a} * p.x + int64_t{b} * p.y));
  }

  static GLR_INLINE Edge between(const SnappedVertex& p, const SnappedVertex& q, int sign) {
    return through(p, sign * (p.y - q.y), sign * (q.x - p.x));
  }

  GLR_INLINE bool finish_snapped(Cull cull, ImageSize size) {
    const int sign =
        is_small() ? find_depth<int, float>(cull, size) : find_depth<int64_t, double>(cull, size);
    for (int i = 0; i < 3; ++i) edges[i] = between(at_[(i + 1) % 3], at_[(i + 2) % 3], sign);
    return sign != 0;
  }

  GLR_INLINE bool may_meet_the_view() const {
    int outside_all = 63;
    for (const Vector4& p : corner_) {
      if (!is_finite(p)) return false;
      outside_all &= (p.x > p.w) | (-p.x > p.w) << 1 | (p.y > p.w) << 2 | (-p.y > p.w) << 3 |
                     (p.z > p.w) << 4 | (-p.z > p.w) << 5;
    }
    return outside_all == 0;
  }

  GLR_INLINE Triple point(int i, ImageSize size) const {
    const double w = corner_[i].w, x = corner_[i].x, y = corner_[i].y;
    if (at_[i].exists) return {unfused(w, 1.0 * at_[i].x), unfused(w, 1.0 * at_[i].y), w};
    return {unfused(x, 128.0 * size.width) + unfused(w, 128.0 * (size.width - 1)),
            unfused(y, -128.0 * size.height) + unfused(w, 128.0 * (size.height - 1)), w};
  }

  // Rounds a line so that it still passes exactly through an end that has snapped.
  static GLR_INLINE Edge rounded(const Triple& line, const SnappedVertex& p, const SnappedVertex& q,
                                 int sign) {
    if (p.exists && q.exists) return between(p, q, sign);
    const double scale =
        sign * 0x1p23 / fmax(fmax(fabs(line.x), fabs(line.y)), fabs(line.w) * 0x1p-36);
    const auto whole = [&](double value) { return llrint(unfused(value, scale)); };
    const auto a = static_cast<int>(whole(line.x)), b = static_cast<int>(whole(line.y));
    if (p.exists || q.exists) return through(p.exists ? p : q, a, b);
    return Edge::with_fill_rule(a, b, whole(line.w));
  }

  GLR_INLINE bool finish_homogeneous(Cull cull, ImageSize size) {
    if (!has_area(corner_[0], corner_[1], corner_[2])) return false;
    Triple lines[3];
    double determinant = 0;
    for (int i = 0; i < 3; ++i) {
      const Triple p = point((i + 1) % 3, size), q = point((i + 2) % 3, size);
      lines[i] = {unfused(p.y, q.w) - unfused(p.w, q.y), unfused(p.w, q.x) - unfused(p.x, q.w),
                  unfused(p.x, q.y) - unfused(p.y, q.x)};
      if (lines[i].x == 0 && lines[i].y == 0 && lines[i].w == 0) return false;
      determinant += unfused(lines[i].w, double{corner_[i].w});
    }
    if (determinant == 0 || is_culled(cull, determinant > 0)) return false;

    for (int i = 0; i < 3; ++i)
      edges[i] = rounded(lines[i], at_[(i + 1) % 3], at_[(i + 2) % 3], determinant > 0 ? 1 : -1);
    depth = DepthPlane::through(corner_, far_depth_, size);
    return true;
  }

  float far_depth_;
  Vector4 corner_[3];
  SnappedVertex at_[3];
};

// A triangle within a square of pixels, where its edge functions fit an int.
struct alignas(16) Patch {
  static constexpr int kSide = 32;

  int value[3], a[3], b[3];
  DepthPlane depth;
  int id;

  Patch() = default;

  GLR_INLINE Patch(const Planes& triangle, int id, int top, int left)
      : depth(triangle.depth), id(id) {
    constexpr int64_t kFar = 1 << 30;  // More than the function changes across the square.
    for (int i = 0; i < 3; ++i) {
      const Edge& edge = triangle.edges[i];
      const int64_t exact = edge.c + int64_t{edge.a} * left + int64_t{edge.b} * top;
      value[i] = static_cast<int>(exact < -kFar ? -kFar : exact > kFar ? kFar : exact);
      a[i] = edge.a;
      b[i] = edge.b;
    }
  }

  GLR_INLINE bool covers(int row, int column) const {
    return ((value[0] + b[0] * row + a[0] * column) | (value[1] + b[1] * row + a[1] * column) |
            (value[2] + b[2] * row + a[2] * column)) >= 0;
  }

  GLR_INLINE bool covers_all() const {
    int signs = 0;
    for (int i = 0; i < 3; ++i) signs |= value[i] + (kSide - 1) * (least(a[i], 0) + least(b[i], 0));
    return signs >= 0;
  }

  // The least or the greatest nearness in the square. Rounding keeps the order, so it is exact.
  GLR_INLINE float extreme_nearness(int top, int left, bool greatest) const {
    return depth.at(
        depth.along_row(top + ((depth.per_row > 0) == greatest ? kSide - 1 : 0)),
        depth.along_column(left + ((depth.per_column > 0) == greatest ? kSide - 1 : 0)));
  }

  GLR_INLINE bool may_cover_any() const {
    int signs = 0;
    for (int i = 0; i < 3; ++i) signs |= value[i] + (kSide - 1) * (most(a[i], 0) + most(b[i], 0));
    return signs >= 0;
  }
};

}  // namespace glr::mesh::kernels
