// Neighbouring pixels mostly show the same triangle, so what they send to its vertices is summed
// first, and reaches memory once. The order of that sum is fixed.
#pragma once

#include "cuda_kernels/triangle.h"

namespace glr::kernels {

// On a GPU these pixels are a warp. On the CPU the thread of the first one does them all.
constexpr int kRunLength = 32;

// The grid for `sum_stretches`.
GLR_INLINE Grid in_whole_runs(Grid pixels) {
  return {(pixels.x + kRunLength - 1) / kRunLength * kRunLength, pixels.y, pixels.z};
}

// For each stretch of equal ids in a run of a row: calls add(id, column, sum) for its pixels, and
// then send(id, sum). Every thread of the grid must make the call.
template <int kCount, class Add, class Send>
GLR_INLINE void sum_stretches(const uint32_t* ids, int width, int column, const Add& add,
                              const Send& send) {
#ifdef __CUDA_ARCH__
  const uint32_t id = column < width ? ids[column] : kNoTriangle;
  if (__all_sync(~0u, id == kNoTriangle)) return;
  float sum[kCount] = {};
  if (id != kNoTriangle) add(id, column, sum);
  const int lane = column % kRunLength;
  const bool starts = (__shfl_up_sync(~0u, id, 1) != id) | (lane == 0) | (id == kNoTriangle);
  const uint32_t later_starts = __ballot_sync(~0u, starts) >> lane >> 1;
  const int rest = later_starts ? __ffs(later_starts) - 1 : kRunLength - 1 - lane;
  for (int distance = 1; __any_sync(~0u, distance <= rest); distance *= 2) {
    for (float& value : sum) {
      const float other = __shfl_down_sync(~0u, value, distance);
      if (distance <= rest) value += other;
    }
  }
  if (starts && id != kNoTriangle) send(id, sum);
#else
  if (column % kRunLength != 0) return;
  for (const int end = least(column + kRunLength, width); column < end;) {
    const uint32_t id = ids[column];
    float sum[kCount] = {};
    for (; column < end && ids[column] == id; ++column) {
      if (id != kNoTriangle) add(id, column, sum);
    }
    if (id != kNoTriangle) send(id, sum);
  }
#endif
}

// The sums for a triangle's three corners, as positions.
GLR_INLINE void add_to_corner(float (&sum)[12], int corner, const Vector4& value) {
  sum[4 * corner] += value.x;
  sum[4 * corner + 1] += value.y;
  sum[4 * corner + 2] += value.z;
  sum[4 * corner + 3] += value.w;
}

GLR_INLINE void send_to_corners(const Topology& topology, int image, uint32_t id,
                                const float (&sum)[12], const VertexSums<Vector4>& result) {
  Corners corners;
  if (!topology.find(image, id, corners)) return;
  for (int i = 0; i < 3; ++i) {
    result.add(image, corners.vertex[i],
               {sum[4 * i], sum[4 * i + 1], sum[4 * i + 2], sum[4 * i + 3]});
  }
}

}  // namespace glr::kernels
