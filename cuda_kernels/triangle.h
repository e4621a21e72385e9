// Triangles, as every mesh kernel sees them.
#pragma once

#include "cuda_kernels/kernel.h"

namespace glr::kernels {

// The triangle id of a background pixel: -1 as int32.
constexpr uint32_t kNoTriangle = 0xFFFFFFFFu;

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

// A backward kernel gives each thread this many pixels of one column. Neighbours mostly show the
// same triangle, so their sum reaches memory in one atomic add for each value.
constexpr int kRunLength = 8;

GLR_INLINE int runs_in(int height) { return height / kRunLength + (height % kRunLength > 0); }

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
