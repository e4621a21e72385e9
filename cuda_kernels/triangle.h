// Triangles, as every mesh kernel sees them.
#pragma once

#include "cuda_kernels/sums.h"

namespace glr::kernels {

// The triangle id of a background pixel: -1 as int32.
constexpr uint32_t kNoTriangle = 0xFFFFFFFFu;

// GL and the kernels count corners in an int.
constexpr int kMostTriangles = 0x7FFFFFFF / 3;

struct Vector3 {
  float x, y, z;
};

struct Vector4 {
  float x, y, z, w;
};

GLR_INLINE bool is_finite(const Vector3& v) {
  return is_finite(v.x) && is_finite(v.y) && is_finite(v.z);
}

GLR_INLINE bool is_finite(const Vector4& v) {
  return is_finite(v.x) && is_finite(v.y) && is_finite(v.z) && is_finite(v.w);
}

GLR_INLINE Vector3 operator+(const Vector3& a, const Vector3& b) {
  return {a.x + b.x, a.y + b.y, a.z + b.z};
}

GLR_INLINE Vector3 operator-(const Vector3& a, const Vector3& b) {
  return {a.x - b.x, a.y - b.y, a.z - b.z};
}

GLR_INLINE float dot(const Vector3& a, const Vector3& b) {
  return a.x * b.x + a.y * b.y + a.z * b.z;
}

GLR_INLINE Vector3 cross(const Vector3& a, const Vector3& b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

// A vector for each vertex, which threads add to.
template <class Vector>
struct VertexSums {
  Batch<Vector> totals;
  Adder<float> adder;

  GLR_INLINE void add(int image, uint32_t vertex, const Vector& value) const {
    Vector& total = totals[image][vertex];
    adder(total.x, value.x);
    adder(total.y, value.y);
    adder(total.z, value.z);
    if constexpr (sizeof(Vector) == sizeof(Vector4)) adder(total.w, value.w);
  }
};

struct Corners {
  uint32_t vertex[3];
};

// The triangles of a batch. Kernels reach vertices only through `find`, so no index that a caller
// supplies can lead outside an array.
struct Topology {
  Batch<const Corners> triangles;
  uint32_t triangle_count;
  uint32_t vertex_count;

  // False for the background, for padding, and for an index past the end.
  GLR_INLINE bool find(int image, uint32_t triangle_id, Corners& corners) const {
    if (triangle_id >= triangle_count) return false;
    corners = triangles[image][triangle_id];
    return corners.vertex[0] < vertex_count && corners.vertex[1] < vertex_count &&
           corners.vertex[2] < vertex_count;
  }
};

// Triangles with their clip-space positions.
struct Geometry {
  Batch<const Vector4> positions;
  Topology topology;

  GLR_INLINE bool find(int image, uint32_t triangle_id, Corners& corners,
                       Vector4 (&corner)[3]) const {
    if (!topology.find(image, triangle_id, corners)) return false;
    for (int i = 0; i < 3; ++i) corner[i] = positions[image][corners.vertex[i]];
    return true;
  }

  GLR_INLINE Geometry from(int image) const {
    return {positions.from(image),
            {topology.triangles.from(image), topology.triangle_count, topology.vertex_count}};
  }
};

// The device coordinates of pixel centres.
GLR_INLINE float device_x(ImageSize size, int column) {
  return static_cast<float>(2 * column + 1 - size.width) / static_cast<float>(size.width);
}

GLR_INLINE float device_y(ImageSize size, int row) {
  return static_cast<float>(size.height - 2 * row - 1) / static_cast<float>(size.height);
}

// A backward kernel gives each thread this many pixels of one column. Neighbours mostly show the
// same triangle, so their sum reaches memory in one atomic add for each value.
constexpr int kRunLength = 8;

GLR_INLINE Grid runs_of(Grid pixels) {
  return {pixels.x, pixels.y / kRunLength + (pixels.y % kRunLength > 0), pixels.z};
}

// Calls visit(triangle_id, first_row, end_row) for each stretch of equal ids in one run.
template <class Visit>
GLR_INLINE void for_each_stretch(const uint32_t* triangle_id, ImageSize size, int run, int column,
                                 const Visit& visit) {
  int row = run * kRunLength;
  const int end = size.height - row < kRunLength ? size.height : row + kRunLength;
  while (row < end) {
    const int first = row;
    const uint32_t id = triangle_id[size.offset(row, column)];
    do {
      ++row;
    } while (row < end && triangle_id[size.offset(row, column)] == id);
    visit(id, first, row);
  }
}

}  // namespace glr::kernels
