// Eight neighbouring lanes of a plain kernel that share one task. On the CPU it is one thread.
//
// They must all make the same calls.
#pragma once

#include "cuda_kernels/core/team.h"

namespace glr::kernels {

constexpr int kGpuSquadSize = 8;

#ifdef __CUDA_ARCH__

class Squad {
 public:
  static constexpr int kSize = kGpuSquadSize;

  GLR_INLINE Squad() : first_(threadIdx.x % 32 / kSize * kSize), members_(0xFFu << first_) {}

  GLR_INLINE int lane() const { return threadIdx.x % kSize; }

  // Of at most 8 items, lane i owns item i.
  GLR_INLINE bool owns(int item) const { return lane() == item; }

  template <class Visit>
  GLR_INLINE void for_each(int count, const Visit& visit) const {
    if (lane() < count) visit(lane());
  }

  // A bit for each item that passes the test.
  template <class Test>
  GLR_INLINE uint32_t vote(int count, const Test& test) const {
    return __ballot_sync(members_, lane() < count && test(lane())) >> first_ & 0xFF;
  }

  GLR_INLINE bool any(bool condition) const { return __any_sync(members_, condition); }

  GLR_INLINE int from_owner(int item, int value) const {
    return __shfl_sync(members_, value, item, kSize);
  }

  // Also unites bits, of which no two lanes have the same.
  template <class Integer>
  GLR_INLINE Integer sum(Integer value) const {
    for (int distance = kSize / 2; distance > 0; distance /= 2) {
      value += __shfl_xor_sync(members_, value, distance);
    }
    return value;
  }

 private:
  uint32_t first_, members_;
};

#else

struct Squad {
  static constexpr int kSize = 1;

  int lane() const { return 0; }
  bool owns(int) const { return true; }

  template <class Visit>
  GLR_INLINE void for_each(int count, const Visit& visit) const {
    for (int item = 0; item < count; ++item) visit(item);
  }

  template <class Test>
  GLR_INLINE uint32_t vote(int count, const Test& test) const {
    uint32_t bits = 0;
    for (int item = 0; item < count; ++item) bits |= uint32_t{test(item) != 0} << item;
    return bits;
  }

  bool any(bool condition) const { return condition; }
  int from_owner(int, int value) const { return value; }

  template <class Integer>
  Integer sum(Integer value) const {
    return value;
  }
};

#endif

}  // namespace glr::kernels
