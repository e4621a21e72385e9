// Atomic operations on memory that all threads share. None orders any other access.
#pragma once

#include "cuda_kernels/core/kernel.h"

namespace glr::kernels {

#ifdef __CUDA_ARCH__

template <class Word>
GLR_INLINE Word atomic_load(const Word* address) {
  return *static_cast<const volatile Word*>(address);
}

template <class Word>
GLR_INLINE void atomic_max(Word* address, Word value) {
  if (atomic_load(address) < value) atomicMax(address, value);
}

// The same, where the value mostly is larger, so that it does not pay to wait for a look.
GLR_INLINE void atomic_max_blindly(uint64_t* address, uint64_t value) { atomicMax(address, value); }

GLR_INLINE void atomic_or(uint32_t* address, uint32_t bits) { atomicOr(address, bits); }

// Adds 1, and returns what was there.
GLR_INLINE uint32_t atomic_count(uint32_t* address) { return atomicAdd(address, 1u); }

// The same, where all threads of a warp have the same address.
GLR_INLINE uint32_t atomic_count_together(uint32_t* address) {
  const uint32_t present = __activemask(), lane = threadIdx.x % 32;
  const uint32_t before = __popc(present & ((1u << lane) - 1));
  const uint32_t first = before == 0 ? atomicAdd(address, __popc(present)) : 0;
  return __shfl_sync(present, first, __ffs(present) - 1) + before;
}

// Adds any amount, and returns what was there. A whole warp must make the call, with one address.
GLR_INLINE uint64_t atomic_take_together(uint64_t* address, uint64_t amount) {
  uint64_t running = amount;
  for (unsigned distance = 1; distance < 32; distance *= 2) {
    const uint64_t earlier = __shfl_up_sync(~0u, running, distance);
    if (threadIdx.x % 32 >= distance) running += earlier;
  }
  const uint64_t first = threadIdx.x % 32 == 31 && running ? atomicAdd(address, running) : 0;
  return __shfl_sync(~0u, first, 31) + running - amount;
}

GLR_INLINE uint32_t atomic_exchange(uint32_t* address, uint32_t value) {
  return atomicExch(address, value);
}

// Stores `value` if there is a 0, and returns what was there.
GLR_INLINE uint32_t atomic_claim(uint32_t* address, uint32_t value) {
  return atomicCAS(address, 0u, value);
}

GLR_INLINE void atomic_add(int64_t* address, int64_t value) {
  atomicAdd(reinterpret_cast<uint64_t*>(address), static_cast<uint64_t>(value));
}

template <class Real>
GLR_INLINE void atomic_add(Real* address, Real value) {
  atomicAdd(address, value);
}

#else

template <class Value>
GLR_INLINE Value atomic_load(const Value* address) {
  Value value;
  __atomic_load(address, &value, __ATOMIC_RELAXED);
  return value;
}

// Stores `value` if `seen` is there. If not, `seen` becomes what is.
template <class Value>
GLR_INLINE bool replace(Value* address, Value& seen, Value value) {
  return __atomic_compare_exchange(address, &seen, &value, false, __ATOMIC_RELAXED,
                                   __ATOMIC_RELAXED);
}

template <class Word>
GLR_INLINE void atomic_max(Word* address, Word value) {
  Word seen = atomic_load(address);
  while (seen < value && !replace(address, seen, value)) continue;
}

GLR_INLINE void atomic_max_blindly(uint64_t* address, uint64_t value) {
  atomic_max(address, value);
}

GLR_INLINE void atomic_or(uint32_t* address, uint32_t bits) {
  __atomic_fetch_or(address, bits, __ATOMIC_RELAXED);
}

GLR_INLINE uint32_t atomic_count(uint32_t* address) {
  return __atomic_fetch_add(address, 1u, __ATOMIC_RELAXED);
}

GLR_INLINE uint32_t atomic_count_together(uint32_t* address) { return atomic_count(address); }

GLR_INLINE uint64_t atomic_take_together(uint64_t* address, uint64_t amount) {
  return amount ? __atomic_fetch_add(address, amount, __ATOMIC_RELAXED) : 0;
}

GLR_INLINE uint32_t atomic_exchange(uint32_t* address, uint32_t value) {
  return __atomic_exchange_n(address, value, __ATOMIC_RELAXED);
}

GLR_INLINE uint32_t atomic_claim(uint32_t* address, uint32_t value) {
  uint32_t seen = 0;
  replace(address, seen, value);
  return seen;
}

GLR_INLINE void atomic_add(int64_t* address, int64_t value) {
  __atomic_fetch_add(address, value, __ATOMIC_RELAXED);
}

template <class Real>
GLR_INLINE void atomic_add(Real* address, Real value) {
  Real seen = atomic_load(address);
  while (!replace(address, seen, seen + value)) continue;
}

#endif

}  // namespace glr::kernels
