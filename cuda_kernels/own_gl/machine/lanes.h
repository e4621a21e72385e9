// The invocations of a shader that run in step: SIMD loops on the CPU, and on a GPU one warp. Each
// of its threads has two, which halves what it costs to read the instructions.
#pragma once

#include "cuda_kernels/core/sums.h"

namespace glr::own_gl::kernels {

using namespace glr::kernels;

constexpr int kLanes = 64, kWarpThreads = 32;

#ifdef __CUDA_ARCH__

struct Lanes {
  static constexpr int kStep = kWarpThreads;

  // The caller has this lane, and every kStep-th after it. The others count from there.
  static GLR_INLINE int first() { return threadIdx.x; }

  static GLR_INLINE bool any(bool own) { return __any_sync(~0u, own); }
  static GLR_INLINE uint32_t of_first(uint32_t own) { return __shfl_sync(~0u, own, 0); }

  static GLR_INLINE float sum(float own) {
    for (int distance = 16; distance > 0; distance /= 2) own += __shfl_xor_sync(~0u, own, distance);
    return own;
  }

  // That of lane ^ distance.
  static GLR_INLINE uint32_t swapped(const uint32_t* words, int lane, int distance) {
    return __shfl_xor_sync(~0u, words[lane], distance);
  }

  // The compiler would otherwise work the address out again for each instruction.
  static GLR_INLINE char* held(char* team_memory) {
    auto address = static_cast<uint32_t>(__cvta_generic_to_shared(team_memory));
    asm volatile("" : "+r"(address));
    return static_cast<char*>(__cvta_shared_to_generic(address));
  }
};

#else

struct Lanes {
  static constexpr int kStep = 1;

  static int first() { return 0; }
  static bool any(bool own) { return own; }
  static uint32_t of_first(uint32_t own) { return own; }
  static float sum(float own) { return own; }
  static uint32_t swapped(const uint32_t* words, int lane, int distance) {
    return words[lane ^ distance];
  }
  static char* held(char* team_memory) { return team_memory; }
};

#endif

template <class Visit>
GLR_INLINE void for_lanes(const Visit& visit) {
  for (int lane = 0; lane < kLanes; lane += Lanes::kStep) visit(lane);
}

// It reads all before it writes, so `result` may be an operand.
template <class Compute>
GLR_INLINE void set_lanes(uint32_t* result, const Compute& compute) {
  uint32_t words[kLanes / Lanes::kStep];
  for_lanes([&](int lane) GLR_INLINED { words[lane / Lanes::kStep] = compute(lane); });
  for_lanes([&](int lane) GLR_INLINED { result[lane] = words[lane / Lanes::kStep]; });
}

template <class Test>
GLR_INLINE bool any_lane(const Test& test) {
  uint32_t found = 0;
  for_lanes([&](int lane) GLR_INLINED { found |= test(lane); });
  return Lanes::any(found);
}

}  // namespace glr::own_gl::kernels
