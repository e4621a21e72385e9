// The invocations of a shader that run in step: a warp on a GPU, and SIMD loops on the CPU.
#pragma once

#include "cuda_kernels/core/sums.h"

namespace glr::own_gl::kernels {

using namespace glr::kernels;

constexpr int kGpuLanes = 32, kHostLanes = 64;

#ifdef __CUDA_ARCH__

template <int kCount>
struct Lanes {
  static GLR_INLINE bool is_first() { return threadIdx.x == 0; }

  template <class Visit>
  static GLR_INLINE void for_each(const Visit& visit) {
    visit(threadIdx.x);
  }

  // Calls write(lane, read(lane ^ distance)).
  template <class Read, class Write>
  static GLR_INLINE void swap(int distance, const Read& read, const Write& write) {
    write(threadIdx.x, __shfl_xor_sync(~0u, read(threadIdx.x), distance));
  }

  template <class Test>
  static GLR_INLINE bool any(const Test& test) {
    return __any_sync(~0u, test(threadIdx.x));
  }

  template <class Read>
  static GLR_INLINE auto of_first(const Read& read) {
    return __shfl_sync(~0u, is_first() ? read(0) : 0, 0);
  }

  template <class Read>
  static GLR_INLINE float sum(const Read& read) {
    float total = read(threadIdx.x);
    for (int distance = 16; distance > 0; distance /= 2) {
      total += __shfl_xor_sync(~0u, total, distance);
    }
    return total;
  }
};

#else

template <int kCount>
struct Lanes {
  static bool is_first() { return true; }

  // No lane reads what another writes.
  template <class Visit>
  static GLR_INLINE void for_each(const Visit& visit) {
#pragma GCC ivdep
    for (int lane = 0; lane < kCount; ++lane) visit(lane);
  }

  template <class Read, class Write>
  static GLR_INLINE void swap(int distance, const Read& read, const Write& write) {
    uint32_t values[kCount];
    for (int lane = 0; lane < kCount; ++lane) values[lane] = read(lane ^ distance);
    for (int lane = 0; lane < kCount; ++lane) write(lane, values[lane]);
  }

  template <class Test>
  static GLR_INLINE bool any(const Test& test) {
    uint32_t found = 0;
    for (int lane = 0; lane < kCount; ++lane) found |= test(lane);
    return found;
  }

  template <class Read>
  static GLR_INLINE auto of_first(const Read& read) {
    return read(0);
  }

  template <class Read>
  static GLR_INLINE float sum(const Read& read) {
    float total = 0;
    for (int lane = 0; lane < kCount; ++lane) total += read(lane);
    return total;
  }
};

#endif

}  // namespace glr::own_gl::kernels
