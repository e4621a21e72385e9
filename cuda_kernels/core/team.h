// Kernels whose threads work together on fast shared memory.
//
// A team kernel has `void operator()(const Team&, int x, int y, int z) const`, which a whole team
// calls for each point of a Grid. On a GPU the team is a thread block. On the CPU it is one thread,
// so the same body, with its loops spread by `for_each`, is a plain serial program there.
#pragma once

#include "cuda_kernels/core/kernel.h"

namespace glr::kernels {

constexpr int kGpuTeamSize = 256;
constexpr int kGpuTeamBytes = 48 * 1024 - 64;  // What every GPU gives a block unasked.

#ifdef __CUDA_ARCH__

GLR_INLINE int lowest_bit(uint32_t mask) { return __ffs(mask) - 1; }
GLR_INLINE int lowest_bit(uint64_t mask) { return __ffsll(mask) - 1; }
GLR_INLINE int highest_bit(uint32_t mask) { return 31 - __clz(mask); }
GLR_INLINE int count_bits(uint32_t mask) { return __popc(mask); }

struct Team {
  static constexpr int kSize = kGpuTeamSize;
  static constexpr int kNeighbours = 32;

  void* memory;

  // Read anew each time. Otherwise the compiler works out all that follows from it beforehand, and
  // then has no registers to keep it in.
  GLR_INLINE int lane() const {
    int index;
    asm volatile("mov.u32 %0, %%tid.x;" : "=r"(index));
    __builtin_assume(index >= 0 && index < kSize);
    return index;
  }

  GLR_INLINE void sync() const { __syncthreads(); }
  GLR_INLINE bool sync_and_any(bool condition) const { return __syncthreads_or(condition); }

  // These three involve only the 32 lanes around the caller, which must all make the call. Each
  // such neighbourhood adds to a total of its own, so that their order does not matter.
  GLR_INLINE void sync_neighbours() const { __syncwarp(); }
  GLR_INLINE bool any_neighbour(bool condition) const { return __any_sync(~0u, condition); }
  GLR_INLINE void add_from_neighbours(float (&totals)[kSize / 32], float value) const {
    for (int distance = 16; distance > 0; distance /= 2) {
      value += __shfl_xor_sync(~0u, value, distance);
    }
    if (lane() % 32 == 0) totals[lane() / 32] += value;
  }

  static GLR_INLINE void add(uint32_t& total, uint32_t value) { atomicAdd(&total, value); }
  static GLR_INLINE uint32_t count(uint32_t& total) { return atomicAdd(&total, 1u); }
  // The same for the lanes of a neighbourhood that have `condition`, in order. All must call it.
  GLR_INLINE uint32_t count_if(bool condition, uint32_t& total) const {
    const uint32_t votes = __ballot_sync(~0u, condition), seat = lane() % 32;
    const uint32_t first = seat == 0 && votes ? atomicAdd(&total, __popc(votes)) : 0;
    return __shfl_sync(~0u, first, 0) + __popc(votes & ((1u << seat) - 1));
  }
  static GLR_INLINE void raise(uint32_t& bound, uint32_t value) { atomicMax(&bound, value); }
  static GLR_INLINE void set_bits(uint32_t& mask, uint32_t bits) { atomicOr(&mask, bits); }

  template <class Visit>
  GLR_INLINE void for_each(int count, const Visit& visit) const {
    for (int item = lane(); item < count; item += kSize) visit(item);
  }

  // The same for a multiple of the team's size, unrolled.
  template <int kCount, class Visit>
  GLR_INLINE void for_all(const Visit& visit) const {
#pragma unroll
    for (int round = 0; round < kCount / kSize; ++round) visit(round * kSize + lane());
  }

  // Lists the items below `count` that pass the test, in order, and returns their number.
  template <int kMost, class Test>
  GLR_INLINE int select(int count, const Test& test, uint16_t (&list)[kMost]) const {
    constexpr int kRounds = kMost / kSize;
    static_assert(kMost % kSize == 0 && kMost <= 32 * 32);
    __shared__ uint8_t votes[32];
    const int warp = lane() / 32, seat = lane() % 32;
    uint32_t ballots[kRounds];
    for (int round = 0; round < kRounds; ++round) {
      const int item = round * kSize + lane();
      ballots[round] = __ballot_sync(~0u, item < count && test(item));
      if (seat == 0) votes[round * (kSize / 32) + warp] = __popc(ballots[round]);
    }
    sync();
    const int running = running_total(seat < kMost / 32 ? votes[seat] : 0);
    for (int round = 0; round < kRounds; ++round) {
      const int end = __shfl_sync(~0u, running, round * (kSize / 32) + warp);
      const uint32_t from_here = ballots[round] >> seat;
      if (from_here & 1) list[end - __popc(from_here)] = round * kSize + lane();
    }
    sync();
    return __shfl_sync(~0u, running, 31);
  }

  // Sets each of `ends` to the sum of count(i) up to and with it, and returns the last.
  template <class Count>
  GLR_INLINE int add_up(const Count& count, uint16_t (&ends)[32]) const {
    if (lane() < 32) ends[lane()] = running_total<int>(count(lane()));
    sync();
    return ends[31];
  }

  // Calls visit(task, i) for each i below the `count` of each neighbour, with that neighbour's
  // task. The calls are spread evenly over the lanes, which must all make this one.
  template <class Task, class Visit>
  GLR_INLINE void share_out(const Task& own, int count, const Visit& visit) const {
    const int end = running_total(count), total = __shfl_sync(~0u, end, 31);
    for (int item = lane() % 32; item - lane() % 32 < total; item += 32) {
      int owner = 0;
      for (int step = 16; step > 0; step /= 2) {
        if (__shfl_sync(~0u, end, owner + step - 1) <= item) owner += step;
      }
      uint32_t words[sizeof(Task) / 4];
      memcpy(words, &own, sizeof words);
      for (uint32_t& word : words) word = __shfl_sync(~0u, word, owner);
      Task task;
      memcpy(&task, words, sizeof words);
      const int first = __shfl_sync(~0u, end - count, owner);
      if (item < total) visit(task, item - first);
    }
  }

  // Over the neighbours up to and with the caller.
  template <class Integer>
  GLR_INLINE Integer running_total(Integer value) const {
    for (int distance = 1; distance < 32; distance *= 2) {
      const Integer earlier = __shfl_up_sync(~0u, value, distance);
      if (lane() % 32 >= distance) value += earlier;
    }
    return value;
  }

  // Over the neighbours whose lanes are a multiple of `step` apart, a power of two.
  GLR_INLINE float sum_of_every(int step, float value) const {
    for (int distance = 16; distance >= step; distance /= 2) {
      value += __shfl_xor_sync(~0u, value, distance);
    }
    return value;
  }

  // Neighbours append to a list of their own, in order. All must call it. Returns the new length.
  GLR_INLINE int append_if(bool condition, uint16_t value, uint16_t* list, int length) const {
    const uint32_t votes = __ballot_sync(~0u, condition);
    if (condition) list[length + __popc(votes & ((1u << lane() % 32) - 1))] = value;
    return length + __popc(votes);
  }
};

// The lanes of a warp that arrive together where it is made. They must all make the same calls.
class Convoy {
 public:
  GLR_INLINE Convoy() : present_(__activemask()) {}

  GLR_INLINE bool any(bool condition) const { return __any_sync(present_, condition); }

  // Of the last four bits.
  GLR_INLINE uint32_t united(uint32_t bits) const {
#if __CUDA_ARCH__ >= 800
    return __reduce_or_sync(present_, bits);
#else
    return any(bits & 1) | any(bits & 2) << 1 | any(bits & 4) << 2 | any(bits & 8) << 3;
#endif
  }

 private:
  uint32_t present_;
};

#define GLR_TEAM_KERNEL_FOR(teams_at_once, Name)                                        \
  extern "C" __global__ __launch_bounds__(kGpuTeamSize, teams_at_once) void glr_##Name( \
      const __grid_constant__ Name kernel, const Grid first, const Grid) {              \
    extern __shared__ __align__(16) char team_memory[];                                 \
    kernel(Team{team_memory}, blockIdx.x, first.y + blockIdx.y, first.z + blockIdx.z);  \
  }
#define GLR_TEAM_KERNEL(Name) GLR_TEAM_KERNEL_FOR(4, Name)

#else

GLR_INLINE int lowest_bit(uint64_t mask) { return __builtin_ctzll(mask); }
GLR_INLINE int highest_bit(uint64_t mask) { return 63 - __builtin_clzll(mask); }
GLR_INLINE int count_bits(uint32_t mask) { return __builtin_popcount(mask); }

struct Team {
  static constexpr int kSize = 1;
  static constexpr int kNeighbours = 1;

  void* memory;

  int lane() const { return 0; }
  void sync() const {}
  bool sync_and_any(bool condition) const { return condition; }
  void sync_neighbours() const {}
  bool any_neighbour(bool condition) const { return condition; }
  template <int kCount>
  void add_from_neighbours(float (&totals)[kCount], float value) const {
    totals[0] += value;
  }

  static void add(uint32_t& total, uint32_t value) { total += value; }
  static uint32_t count(uint32_t& total) { return total++; }
  uint32_t count_if(bool condition, uint32_t& total) const {
    return (total += condition) - condition;
  }
  static void raise(uint32_t& bound, uint32_t value) { bound = value > bound ? value : bound; }

  template <class Mask>
  static void set_bits(Mask& mask, Mask bits) {
    mask |= bits;
  }

  template <class Visit>
  GLR_INLINE void for_each(int count, const Visit& visit) const {
    for (int item = 0; item < count; ++item) visit(item);
  }

  template <int kCount, class Visit>
  GLR_INLINE void for_all(const Visit& visit) const {
    for_each(kCount, visit);
  }

  template <int kMost, class Test>
  GLR_INLINE int select(int count, const Test& test, uint16_t (&list)[kMost]) const {
    int found = 0;
    for (int item = 0; item < count; ++item) {
      if (test(item)) list[found++] = static_cast<uint16_t>(item);
    }
    return found;
  }

  template <class Task, class Visit>
  GLR_INLINE void share_out(const Task& own, int count, const Visit& visit) const {
    for (int item = 0; item < count; ++item) visit(own, item);
  }

  template <class Count>
  GLR_INLINE int add_up(const Count& count, uint16_t (&ends)[32]) const {
    for (int i = 0, sum = 0; i < 32; ++i) ends[i] = static_cast<uint16_t>(sum += count(i));
    return ends[31];
  }

  template <class Integer>
  Integer running_total(Integer value) const {
    return value;
  }

  float sum_of_every(int, float value) const { return value; }

  int append_if(bool condition, uint16_t value, uint16_t* list, int length) const {
    if (condition) list[length] = value;
    return length + condition;
  }
};

struct Convoy {
  bool any(bool condition) const { return condition; }
  uint32_t united(uint32_t bits) const { return bits; }
};

#define GLR_TEAM_KERNEL GLR_KERNEL
#define GLR_TEAM_KERNEL_FOR GLR_KERNEL_FOR

#endif

}  // namespace glr::kernels
