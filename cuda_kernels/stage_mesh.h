// Copies a batch of meshes into a GL buffer, as one long mesh that one call draws.
#pragma once

#include "cuda_kernels/triangle.h"

namespace glr::kernels {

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

// Grid: (the larger of the vertex and triangle counts, 1, images).
struct StageMesh {
  Geometry geometry;
  ImageSize size;
  Batch<Vector4> staged_positions;
  Batch<Corners> staged_triangles;

  GLR_INLINE void operator()(int item, int, int image) const {
    const Topology& topology = geometry.topology;
    const auto index = static_cast<uint32_t>(item);
    if (index < topology.vertex_count)
      staged_positions[image][index] = geometry.positions[image][index];
    if (index < topology.triangle_count) staged_triangles[image][index] = stage(image, index);
  }

  // A triangle that draws nothing collapses onto vertex 0, which keeps the ids of the others.
  GLR_INLINE Corners stage(int image, uint32_t triangle_id) const {
    Corners corners;
    Vector4 corner[3];
    if (!geometry.find(image, triangle_id, corners, corner)) return {};
    if (!may_be_visible(corner[0], corner[1], corner[2], size)) return {};
    for (uint32_t& vertex : corners.vertex)
      vertex += static_cast<uint32_t>(image) * geometry.topology.vertex_count;
    return corners;
  }
};
GLR_KERNEL(StageMesh)

}  // namespace glr::kernels
