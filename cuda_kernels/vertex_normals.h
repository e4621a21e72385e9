// Each vertex gets the sum of n = (b - a) x (c - a) over its triangles: normals weighted by area.
#pragma once

#include "cuda_kernels/triangle.h"

namespace glr::kernels {

GLR_INLINE Vector3 operator+(const Vector3& a, const Vector3& b) {
  return {a.x + b.x, a.y + b.y, a.z + b.z};
}

GLR_INLINE Vector3 operator-(const Vector3& a, const Vector3& b) {
  return {a.x - b.x, a.y - b.y, a.z - b.z};
}

GLR_INLINE Vector3 cross(const Vector3& a, const Vector3& b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

GLR_INLINE void atomic_add(Vector3& total, const Vector3& value) {
  atomic_add(&total.x, value.x);
  atomic_add(&total.y, value.y);
  atomic_add(&total.z, value.z);
}

struct FaceLookup {
  Batch<const Vector3> vertices;
  Topology topology;

  // False also for a triangle with a vertex that is not finite, or with two equal vertices.
  GLR_INLINE bool find(int image, int triangle_id, Corners& corners, Vector3 (&corner)[3]) const {
    if (!topology.find(image, static_cast<uint32_t>(triangle_id), corners)) return false;
    for (int i = 0; i < 3; ++i) corner[i] = vertices[image][corners.vertex[i]];
    for (int i = 0; i < 3; ++i) {
      const Vector3 edge = corner[(i + 1) % 3] - corner[i];
      if (!is_finite(edge) || (edge.x == 0 && edge.y == 0 && edge.z == 0)) return false;
    }
    return true;
  }
};

// Grid: (triangles, 1, images).
struct ScatterFaceNormals {
  FaceLookup faces;
  Batch<Vector3> normals;

  GLR_INLINE void operator()(int triangle_id, int, int image) const {
    Corners corners;
    Vector3 corner[3];
    if (!faces.find(image, triangle_id, corners, corner)) return;
    const Vector3 normal = cross(corner[1] - corner[0], corner[2] - corner[0]);
    for (const uint32_t vertex : corners.vertex) atomic_add(normals[image][vertex], normal);
  }
};
GLR_KERNEL(ScatterFaceNormals)

// n = a x b + b x c + c x a, so with g the gradient of n, that of a is (b - c) x g.
// Grid: (triangles, 1, images).
struct ScatterFaceNormalGradient {
  FaceLookup faces;
  Batch<const Vector3> normals_gradient;
  Batch<Vector3> vertices_gradient;

  GLR_INLINE void operator()(int triangle_id, int, int image) const {
    Corners corners;
    Vector3 corner[3];
    if (!faces.find(image, triangle_id, corners, corner)) return;
    Vector3 upstream = {0, 0, 0};
    for (const uint32_t vertex : corners.vertex) {
      upstream = upstream + normals_gradient[image][vertex];
    }
    for (int i = 0; i < 3; ++i) {
      const Vector3 opposite = corner[(i + 1) % 3] - corner[(i + 2) % 3];
      atomic_add(vertices_gradient[image][corners.vertex[i]], cross(opposite, upstream));
    }
  }
};
GLR_KERNEL(ScatterFaceNormalGradient)

}  // namespace glr::kernels
