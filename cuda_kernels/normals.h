// Normals weighted by area: sums of n = (b - a) x (c - a) over the triangles that meet at a place.
// A vertex normal takes all of them. A corner normal takes those at a small angle to its own.
#pragma once

#include "cuda_kernels/triangle.h"

namespace glr::kernels {

struct Face {
  Corners corners;
  Vector3 corner[3];

  GLR_INLINE Vector3 normal() const { return cross(corner[1] - corner[0], corner[2] - corner[0]); }

  // n = a x b + b x c + c x a, so with g the gradient of n, that of a is (b - c) x g.
  GLR_INLINE void pull_back(const Vector3& g, int image, const VertexSums<Vector3>& result) const {
    for (int i = 0; i < 3; ++i) {
      result.add(image, corners.vertex[i], cross(corner[(i + 1) % 3] - corner[(i + 2) % 3], g));
    }
  }
};

struct FaceLookup {
  Batch<const Vector3> vertices;
  Topology topology;
  Batch<const uint32_t> leaders;  // From WeldVertices.

  // False also for a triangle with a vertex that is not finite, or with two equal vertices.
  GLR_INLINE bool find(int image, uint32_t triangle_id, Face& face) const {
    if (!topology.find(image, triangle_id, face.corners)) return false;
    for (int i = 0; i < 3; ++i) face.corner[i] = vertices[image][face.corners.vertex[i]];
    for (int i = 0; i < 3; ++i) {
      const Vector3 edge = face.corner[(i + 1) % 3] - face.corner[i];
      if (!is_finite(edge) || (edge.x == 0 && edge.y == 0 && edge.z == 0)) return false;
    }
    return true;
  }
};

// Sums at the leaders. Grid: (triangles, 1, images).
struct ScatterFaceNormals {
  FaceLookup faces;
  VertexSums<Vector3> normals;

  GLR_INLINE void operator()(int triangle_id, int, int image) const {
    Face face;
    if (!faces.find(image, triangle_id, face)) return;
    for (const uint32_t vertex : face.corners.vertex) {
      normals.add(image, faces.leaders[image][vertex], face.normal());
    }
  }
};
GLR_KERNEL(ScatterFaceNormals)

// Grid: (vertices, 1, images).
struct CopyFromLeaders {
  Batch<const uint32_t> leaders;
  Batch<Vector3> values;

  GLR_INLINE void operator()(int vertex, int, int image) const {
    const auto leader = static_cast<int>(leaders[image][vertex]);
    if (leader != vertex) values[image][vertex] = values[image][leader];
  }
};
GLR_KERNEL(CopyFromLeaders)

// Grid: (vertices, 1, images).
struct AddToLeaders {
  Batch<const uint32_t> leaders;
  Batch<const Vector3> values;
  VertexSums<Vector3> sums;

  GLR_INLINE void operator()(int vertex, int, int image) const {
    sums.add(image, leaders[image][vertex], values[image][vertex]);
  }
};
GLR_KERNEL(AddToLeaders)

// Grid: (triangles, 1, images).
struct ScatterFaceNormalGradient {
  FaceLookup faces;
  Batch<const Vector3> leaders_gradient;
  VertexSums<Vector3> vertices_gradient;

  GLR_INLINE void operator()(int triangle_id, int, int image) const {
    Face face;
    if (!faces.find(image, triangle_id, face)) return;
    Vector3 upstream = {0, 0, 0};
    for (const uint32_t vertex : face.corners.vertex) {
      upstream = upstream + leaders_gradient[image][faces.leaders[image][vertex]];
    }
    face.pull_back(upstream, image, vertices_gradient);
  }
};
GLR_KERNEL(ScatterFaceNormalGradient)

// The corners around each leader, as linked lists of 1 + 3 * triangle + corner, in no fixed order.
struct Fans {
  FaceLookup faces;
  Batch<const float> crease_cosine;  // Above 1, each corner stays alone.
  Batch<uint32_t> heads;             // They start as zeros.
  Batch<uint32_t> next;

  // Sums value(corner, normal) over the corners that share a normal with this one, a relation that
  // is mutual. It does so in fixed point, which makes the order of the list immaterial.
  template <class Value>
  GLR_INLINE Vector3 sum(int image, uint32_t own, const Face& face, const Value& value) const {
    if (crease_cosine[image][0] > 1) return value(own, face.normal());
    FixedPoint unit{0};
    for_each_mate(image, own, face, [&](uint32_t corner, const Vector3& normal) {
      const Vector3 term = value(corner, normal);
      const uint32_t sizes[3] = {magnitude_of(term.x), magnitude_of(term.y), magnitude_of(term.z)};
      for (const uint32_t size : sizes) unit.peak = size > unit.peak ? size : unit.peak;
    });
    int64_t x = 0, y = 0, z = 0;
    for_each_mate(image, own, face, [&](uint32_t corner, const Vector3& normal) {
      const Vector3 term = value(corner, normal);
      x += unit.encode(term.x);
      y += unit.encode(term.y);
      z += unit.encode(term.z);
    });
    return {static_cast<float>(unit.decode(x)), static_cast<float>(unit.decode(y)),
            static_cast<float>(unit.decode(z))};
  }

  template <class Visit>
  GLR_INLINE void for_each_mate(int image, uint32_t own, const Face& face,
                                const Visit& visit) const {
    const Vector3 normal = face.normal();
    const uint32_t leader = faces.leaders[image][face.corners.vertex[own % 3]];
    for (uint32_t link = heads[image][leader]; link != 0; link = next[image][link - 1]) {
      Face mate;
      if (!faces.find(image, (link - 1) / 3, mate)) continue;
      const Vector3 other = mate.normal();
      const float lengths = sqrtf(dot(normal, normal)) * sqrtf(dot(other, other));
      if (link - 1 == own || dot(normal, other) >= crease_cosine[image][0] * lengths) {
        visit(link - 1, other);
      }
    }
  }
};

// Grid: (triangles, 1, images).
struct LinkFans {
  Fans fans;

  GLR_INLINE void operator()(int triangle_id, int, int image) const {
    Face face;
    if (!fans.faces.find(image, triangle_id, face)) return;
    for (uint32_t i = 0; i < 3; ++i) {
      const uint32_t corner = 3 * triangle_id + i;
      uint32_t* head = fans.heads[image] + fans.faces.leaders[image][face.corners.vertex[i]];
      fans.next[image][corner] = atomic_exchange(head, corner + 1);
    }
  }
};
GLR_KERNEL(LinkFans)

// Grid: (corners, 1, images).
struct GatherCornerNormals {
  Fans fans;
  Batch<Vector3> normals;

  GLR_INLINE void operator()(int corner, int, int image) const {
    Face face;
    const auto normal_of = [](uint32_t, const Vector3& normal) { return normal; };
    normals[image][corner] = fans.faces.find(image, corner / 3, face)
                                 ? fans.sum(image, corner, face, normal_of)
                                 : Vector3{0, 0, 0};
  }
};
GLR_KERNEL(GatherCornerNormals)

// Grid: (corners, 1, images).
struct ScatterCornerNormalGradient {
  Fans fans;
  Batch<const Vector3> normals_gradient;
  VertexSums<Vector3> vertices_gradient;

  GLR_INLINE void operator()(int corner, int, int image) const {
    Face face;
    if (!fans.faces.find(image, corner / 3, face)) return;
    const auto gradient_of = [&](uint32_t mate, const Vector3&) {
      return normals_gradient[image][mate];
    };
    face.pull_back(fans.sum(image, corner, face, gradient_of), image, vertices_gradient);
  }
};
GLR_KERNEL(ScatterCornerNormalGradient)

}  // namespace glr::kernels
