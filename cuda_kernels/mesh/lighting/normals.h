// Normals weighted by area: sums of n = (b - a) x (c - a) over the triangles that meet at a place.
// A vertex normal takes all of them, and is zero where they cancel, as on a face and its reverse.
// A corner normal takes those at a small angle to its own.
#pragma once

#include "cuda_kernels/core/tally.h"
#include "cuda_kernels/mesh/triangle.h"

namespace glr::mesh::kernels {

using namespace glr::kernels;

// Zero if what is left of terms of this total size may be only their rounding.
GLR_INLINE Vector3 unless_cancelled(const Vector3& sum, float size) {
  return size_of(sum) > 1e-3f * size ? sum : Vector3{0, 0, 0};
}

struct Face {
  Corners corners;
  Vector3 corner[3];

  // From the shortest edge and the next, since the two edges to a far corner round to one.
  GLR_INLINE Vector3 normal() const {
    const Vector3 a = corner[1] - corner[0], b = corner[2] - corner[1], c = corner[0] - corner[2];
    return size_of(c) < smaller(size_of(a), size_of(b)) ? cross(c, a)
           : size_of(b) < size_of(a)                    ? cross(b, c)
                                                        : cross(a, b);
  }

  GLR_INLINE Vector3 direction() const {
    const Vector3 n = normal(), scaled = quotient(1, larger(size_of(n), 1e-37f)) * n;
    return quotient(1, larger(sqrtf(dot(scaled, scaled)), 1e-37f)) * scaled;
  }

  // n = a x b + b x c + c x a, so with g the gradient of n, that of a is (b - c) x g.
  GLR_INLINE Vector3 pull_back(int i, const Vector3& g) const {
    return cross(corner[(i + 1) % 3] - corner[(i + 2) % 3], g);
  }
};

// Vectors that may be padded, as those of a pool are.
struct PaddedVectors {
  Batch<const float> values;
  int stride;

  GLR_INLINE Vector3 at(int image, int64_t row) const {
    return *reinterpret_cast<const Vector3*>(values[image] + row * stride);
  }
};

// The gradient of a mesh's vertices, in a pool.
struct VertexTally {
  RowSums sums;
  Adder<float> adder;

  // `g` is the gradient of the face's normal.
  GLR_INLINE void add(int image, uint32_t triangle_id, const Face& face, const Vector3& g) const {
    const uint32_t* const vertex = face.corners.vertex;
    const auto term = [&](int i) GLR_INLINED { return face.pull_back(i, g); };
    Tally(adder, 0).add_vectors<3>(sums, image, triangle_id, {vertex[0], vertex[1], vertex[2]},
                                   {term(0), term(1), term(2)});
  }
};

struct FaceLookup {
  Batch<const Vector3> vertices;
  Topology topology;
  Batch<const uint32_t> leaders;  // From WeldVertices.

  // False also for a triangle with two equal vertices, or an edge or an area out of range.
  GLR_INLINE bool find(int image, uint32_t triangle_id, Face& face) const {
    if (!topology.find(image, triangle_id, face.corners)) {
      topology.report(image, triangle_id);
      return false;
    }
    for (int i = 0; i < 3; ++i) face.corner[i] = vertices[image][face.corners.vertex[i]];
    for (int i = 0; i < 3; ++i) {
      const Vector3 edge = face.corner[(i + 1) % 3] - face.corner[i];
      if (!is_in_range(edge) || (edge.x == 0 && edge.y == 0 && edge.z == 0)) return false;
    }
    return is_in_range(face.normal());
  }
};

// Sums the normals, and their sizes, at the leaders. Grid: (triangles, 1, images).
struct ScatterFaceNormals {
  FaceLookup faces;
  VertexSums<Vector4> sums;

  GLR_INLINE void operator()(int triangle_id, int, int image) const {
    Face face;
    if (!faces.find(image, triangle_id, face)) return;
    const Vector3 n = face.normal();
    for (const uint32_t vertex : face.corners.vertex)
      sums.add(image, faces.leaders[image][vertex], {n.x, n.y, n.z, size_of(n)});
  }
};
GLR_POINT_JOBS(ScatterFaceNormals)

// Grid: (vertices, 1, images).
struct TakeLeadersNormals {
  Batch<const uint32_t> leaders;
  Batch<const Vector4> sums;
  Batch<Vector3> normals;

  GLR_INLINE void operator()(int vertex, int, int image) const {
    const Vector4 sum = read_only(sums[image][leaders[image][vertex]]);
    normals[image][vertex] = unless_cancelled({sum.x, sum.y, sum.z}, sum.w);
  }
};
GLR_POINT_JOBS(TakeLeadersNormals)

// Grid: (vertices, 1, images).
struct AddToLeaders {
  Batch<const uint32_t> leaders;
  PaddedVectors values;
  VertexSums<Vector4> sums;

  GLR_INLINE void operator()(int vertex, int, int image) const {
    sums.add(image, leaders[image][vertex], extended(values.at(image, vertex)));
  }
};
GLR_POINT_JOBS(AddToLeaders)

// Grid: (triangles, 1, images).
struct ScatterFaceNormalGradient {
  FaceLookup faces;
  Batch<const Vector4> leaders_gradient;
  VertexTally vertices_gradient;

  GLR_INLINE void operator()(int triangle_id, int, int image) const {
    Face face;
    if (!faces.find(image, triangle_id, face)) return;
    Vector3 upstream = {0, 0, 0};
    for (const uint32_t vertex : face.corners.vertex) {
      upstream += first_three(leaders_gradient[image][faces.leaders[image][vertex]]);
    }
    vertices_gradient.add(image, triangle_id, face, upstream);
  }
};
GLR_POINT_JOBS(ScatterFaceNormalGradient)

// The corners around each leader, as linked lists of 1 + 3 * triangle + corner, in no fixed order.
struct Fans {
  // Each corner visits the whole of its fan, so in a larger one it stays alone.
  static constexpr uint32_t kLargest = 128;

  struct Head {
    uint32_t link, count;
  };

  FaceLookup faces;
  Batch<const float> crease_cosine;  // Above 1, each corner stays alone.
  Batch<Head> heads;                 // They start as zeros.
  Batch<uint32_t> next;

  GLR_INLINE bool is_flat(int image) const { return crease_cosine[image][0] > 1; }
  GLR_INLINE Head& head_of(int image, const Face& face, uint32_t corner) const {
    return heads[image][faces.leaders[image][face.corners.vertex[corner % 3]]];
  }

  // Sums value(corner, normal) over the corners that share a normal with this one, a relation that
  // is mutual. It does so in fixed point, which makes the order of the list immaterial.
  template <class Value>
  GLR_INLINE Vector3 sum(int image, uint32_t own, const Face& face, const Value& value) const {
    if (is_flat(image) || head_of(image, face, own).count > kLargest)
      return value(own, face.normal());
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
    const Vector3 direction = face.direction();
    for (uint32_t link = head_of(image, face, own).link; link != 0; link = next[image][link - 1]) {
      Face mate;
      if (!faces.find(image, (link - 1) / 3, mate)) continue;
      if (link - 1 == own || dot(direction, mate.direction()) >= crease_cosine[image][0])
        visit(link - 1, mate.normal());
    }
  }
};

// Grid: (triangles, 1, images).
struct LinkFans {
  Fans fans;

  GLR_INLINE void operator()(int triangle_id, int, int image) const {
    Face face;
    if (fans.is_flat(image) || !fans.faces.find(image, triangle_id, face)) return;
    for (uint32_t i = 0; i < 3; ++i) {
      const uint32_t corner = 3 * triangle_id + i;
      Fans::Head& head = fans.head_of(image, face, corner);
      fans.next[image][corner] = atomic_exchange(&head.link, corner + 1);
      atomic_count(&head.count);
    }
  }
};
GLR_POINT_JOBS(LinkFans)

// Grid: (corners, 1, images).
struct GatherCornerNormals {
  Fans fans;
  Batch<Vector3> normals;

  GLR_INLINE void operator()(int corner, int, int image) const {
    Face face;
    const auto normal_of = [](uint32_t, const Vector3& normal) { return normal; };
    normals[image][corner] =
        fans.faces.find(image, corner / 3, face)
            ? unless_cancelled(fans.sum(image, corner, face, normal_of), size_of(face.normal()))
            : Vector3{0, 0, 0};
  }
};
GLR_POINT_JOBS(GatherCornerNormals)

// Grid: (corners, 1, images).
struct ScatterCornerNormalGradient {
  Fans fans;
  PaddedVectors normals_gradient;
  VertexTally vertices_gradient;

  GLR_INLINE void operator()(int corner, int, int image) const {
    Face face;
    if (!fans.faces.find(image, corner / 3, face)) return;
    const auto gradient_of = [&](uint32_t mate, const Vector3&) {
      return normals_gradient.at(image, mate);
    };
    vertices_gradient.add(image, corner / 3, face, fans.sum(image, corner, face, gradient_of));
  }
};
GLR_POINT_JOBS(ScatterCornerNormalGradient)

}  // namespace glr::mesh::kernels
