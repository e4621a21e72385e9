// Triangles, as every mesh kernel sees them.
#pragma once

#include "cuda_kernels/core/bad_values.h"
#include "cuda_kernels/core/sums.h"
#include "cuda_kernels/core/vectors.h"

namespace glr::mesh::kernels {

using namespace glr::kernels;

// The triangle id of a background pixel: -1 as int32.
constexpr uint32_t kNoTriangle = 0xFFFFFFFFu;

// GL and the kernels count corners in an int.
constexpr int kMostTriangles = 0x7FFFFFFF / 3;

// Leaves room for sums. Files and sensors mark a missing point with the largest float.
GLR_INLINE bool is_in_range(const Vector3& v) {
  return fabsf(v.x) + fabsf(v.y) + fabsf(v.z) < 1e35f;
}

// Twice the signed area, times the three w, is det [x y w]. Products of two floats are exact in
// double, so a determinant within the rounding of its three terms is zero.
GLR_INLINE bool has_area(const Vector4& a, const Vector4& b, const Vector4& c) {
  const double term_a = unfused(double{a.w}, double{b.x} * c.y - double{c.x} * b.y);
  const double term_b = unfused(double{b.w}, double{c.x} * a.y - double{a.x} * c.y);
  const double term_c = unfused(double{c.w}, double{a.x} * b.y - double{b.x} * a.y);
  return fabs(term_a + term_b + term_c) > 1e-15 * (fabs(term_a) + fabs(term_b) + fabs(term_c));
}

// det [x y w], from a corner, where the triangle's size does not cancel out. It is negative for
// corners that run clockwise.
GLR_INLINE float winding(const Vector4& a, const Vector4& b, const Vector4& c) {
  const Vector3 origin = {a.x, a.y, a.w};
  return dot(origin, cross(Vector3{b.x, b.y, b.w} - origin, Vector3{c.x, c.y, c.w} - origin));
}

// A vector for each vertex, which threads add to.
template <class Vector>
struct VertexSums {
  Batch<Vector> totals;
  Adder<float> adder;

  GLR_INLINE void add(int image, uint32_t vertex, const Vector& value) const {
    Vector& total = totals[image][vertex];
#if __CUDA_ARCH__ >= 900
    if constexpr (sizeof(Vector) == sizeof(float4)) {
      if (adder.pass == Pass::kAnyOrder) {
        if (value.x != 0 || value.y != 0 || value.z != 0 || value.w != 0) {
          atomicAdd(reinterpret_cast<float4*>(&total), float4{value.x, value.y, value.z, value.w});
        }
        return;
      }
    }
#endif
    adder(total.x, value.x);
    adder(total.y, value.y);
    adder(total.z, value.z);
    if constexpr (sizeof(Vector) == sizeof(Vector4)) adder(total.w, value.w);
  }
};

enum class Cull : int { kNone, kBack, kFront };

// The z / w that are visible. OpenGL's range is from -1 to 1. The other is from -1 to 0, where
// floats are densest at the far plane. That offsets how perspective crowds z / w there, so that
// depths are told apart by the same share of their distance everywhere.
enum class DepthRange : int { kFull, kHalf };

struct Corners {
  uint32_t vertex[3];
};

// The triangles of a batch. Kernels reach vertices only through `find`, so no index that a caller
// supplies can lead outside an array.
struct Topology {
  Batch<const Corners> triangles;
  uint32_t triangle_count;
  uint32_t vertex_count;
  BadValue bad_index = {};

  // For a triangle that `find` has accepted.
  GLR_INLINE Corners corners_of(int image, uint32_t triangle_id) const {
    const uint32_t* vertex = triangles[image][triangle_id].vertex;
    return {{read_only(vertex[0]), read_only(vertex[1]), read_only(vertex[2])}};
  }

  // False for the background, for padding, and for an index past the end.
  GLR_INLINE bool find(int image, uint32_t triangle_id, Corners& corners) const {
    if (triangle_id >= triangle_count) return false;
    corners = corners_of(image, triangle_id);
    return (corners.vertex[0] < vertex_count) & (corners.vertex[1] < vertex_count) &
           (corners.vertex[2] < vertex_count);
  }

  // For a triangle that `find` has refused.
  GLR_INLINE void report(int image, uint32_t triangle_id) const {
    if (triangle_id >= triangle_count || !bad_index.is_wanted()) return;
    const Corners corners = corners_of(image, triangle_id);
    bad_index.report_index(corners.vertex[0], corners.vertex[1], corners.vertex[2], vertex_count);
  }
};

// Two steps of the depth buffer, as z / w near `depth`.
GLR_INLINE float depth_noise_at(float depth, float far_depth) {
  return 2.4e-7f * (far_depth > 0 ? 1 : smaller(16 * fabsf(depth), 0.5f));
}

// Where the gradient of a point on one of a Geometry's triangles goes.
struct PositionSums {
  VertexSums<Vector4> vertices;
  bool is_wanted;

  // Each corner takes a share of `g`.
  GLR_INLINE void add(int image, uint32_t, const Corners& corners, const float (&share)[3],
                      const Vector4& g) const {
    for (int i = 0; i < 3; ++i) vertices.add(image, corners.vertex[i], share[i] * g);
  }
};

// Triangles with their clip-space positions. Kernels that are templates of a `Mesh` take this or a
// scene's PlacedMeshes, whose count of triangles only the device knows.
struct Geometry {
  using Sums = PositionSums;

  static constexpr bool kIsPlaced = false;

  Batch<const Vector4> positions;
  Topology topology;
  float far_depth = 1;  // z / w on the far plane.

  GLR_INLINE uint32_t most_triangles() const { return topology.triangle_count; }
  GLR_INLINE uint32_t most_vertices() const { return topology.vertex_count; }
  GLR_INLINE uint32_t count(int) const { return topology.triangle_count; }
  GLR_INLINE uint32_t list_room(ImageSize) const { return topology.triangle_count; }

  GLR_INLINE void report(int image, uint32_t triangle_id) const {
    topology.report(image, triangle_id);
  }

  GLR_INLINE Vector4 position(int image, uint32_t vertex) const { return positions[image][vertex]; }

  GLR_INLINE bool find(int image, uint32_t triangle_id, Corners& corners,
                       Vector4 (&corner)[3]) const {
    if (!topology.find(image, triangle_id, corners)) return false;
    for (int i = 0; i < 3; ++i) corner[i] = read_only(positions[image][corners.vertex[i]]);
    return true;
  }

  GLR_INLINE Geometry from(int image) const {
    Geometry rest = *this;
    rest.positions = positions.from(image);
    rest.topology.triangles = topology.triangles.from(image);
    return rest;
  }
};

// The device coordinates of pixel centres.
GLR_INLINE float device_x(ImageSize size, int column) {
  return quotient(static_cast<float>(2 * column + 1 - size.width), static_cast<float>(size.width));
}

GLR_INLINE float device_y(ImageSize size, int row) {
  return quotient(static_cast<float>(size.height - 2 * row - 1), static_cast<float>(size.height));
}

// For an optional input.
template <class Element>
GLR_INLINE Element read_or_zero(const Batch<const Element>& arrays, int image, int64_t index) {
  return arrays.data ? read_only(arrays[image][index]) : Element{};
}

}  // namespace glr::mesh::kernels
