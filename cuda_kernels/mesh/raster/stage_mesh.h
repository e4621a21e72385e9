// Copies a batch of meshes into a GL buffer, as one long mesh that one call draws.
#pragma once

#include "cuda_kernels/mesh/scene/placed_meshes.h"

namespace glr::mesh::kernels {

using namespace glr::kernels;

// Whether a pixel centre lies between three device coordinates, on an axis of `pixels` pixels.
GLR_INLINE bool spans_a_centre(float a, float b, float c, int pixels) {
  // Snapping moves a vertex by at most 1/32 of a pixel, at the coarsest grid that GL allows.
  constexpr float kMargin = 1.0f / 24;
  const float half = 0.5f * static_cast<float>(pixels);
  const float low = (smaller(a, smaller(b, c)) + 1) * half - (0.5f + kMargin);
  const float high = (larger(a, larger(b, c)) + 1) * half - (0.5f - kMargin);
  return larger(ceilf(low), 0) <= smaller(high, static_cast<float>(pixels - 1));
}

// False only for a triangle that must not, or cannot, colour any pixel.
GLR_INLINE bool may_be_visible(const Vector4& a, const Vector4& b, const Vector4& c,
                               ImageSize size) {
  if (!is_finite(a) || !is_finite(b) || !is_finite(c)) return false;
  if (a.w <= 0 && b.w <= 0 && c.w <= 0) return false;
  if (a.w > 0 && b.w > 0 && c.w > 0) {
    if (!spans_a_centre(a.x / a.w, b.x / b.w, c.x / c.w, size.width)) return false;
    if (!spans_a_centre(a.y / a.w, b.y / b.w, c.y / c.w, size.height)) return false;
  }
  return has_area(a, b, c);
}

GLR_INLINE bool comes_first(const Vector4& a, const Vector4& b) {
  return a.w != b.w ? a.w < b.w : a.x != b.x ? a.x < b.x : a.y < b.y;
}

// GL's depths depend on the corners' order, so copies of a triangle tie only if they all get one.
GLR_INLINE Corners in_order(const Corners& corners, const Vector4 (&at)[3], bool keeps_winding) {
  const bool rises[3] = {comes_first(at[0], at[1]), comes_first(at[1], at[2]),
                         comes_first(at[2], at[0])};
  const auto from = [&](int i) GLR_INLINED {
    const uint32_t next = corners.vertex[(i + 1) % 3], last = corners.vertex[(i + 2) % 3];
    return keeps_winding || rises[(i + 1) % 3] ? Corners{{corners.vertex[i], next, last}}
                                               : Corners{{corners.vertex[i], last, next}};
  };
  return rises[0] && !rises[2] ? from(0) : rises[1] && !rises[0] ? from(1) : from(2);
}

// Grid: (the larger of the vertex and triangle counts, 1, images).
template <class Mesh>
struct StageMesh {
  Mesh geometry;
  ImageSize size;
  Cull cull;
  Batch<Vector4> staged_positions;
  Batch<Corners> staged_triangles;

  GLR_INLINE void operator()(int item, int, int image) const {
    const auto index = static_cast<uint32_t>(item);
    if (index < geometry.most_vertices())
      staged_positions[image][index] = geometry.position(image, index);
    if (index < geometry.most_triangles()) staged_triangles[image][index] = stage(image, index);
  }

  // A triangle that draws nothing collapses onto vertex 0, which keeps the ids of the others.
  GLR_INLINE Corners stage(int image, uint32_t triangle_id) const {
    Corners corners;
    Vector4 corner[3];
    if (!geometry.find(image, triangle_id, corners, corner)) {
      geometry.report(image, triangle_id);
      return {};
    }
    if (!may_be_visible(corner[0], corner[1], corner[2], size)) return {};
    corners = in_order(corners, corner, cull != Cull::kNone);
    for (uint32_t& vertex : corners.vertex)
      vertex += static_cast<uint32_t>(image) * geometry.most_vertices();
    return corners;
  }
};
GLR_FOR_BOTH_MESHES(GLR_KERNEL_FOR, StageMesh, 8, 5)

}  // namespace glr::mesh::kernels
