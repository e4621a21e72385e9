// Runs a kernel of cuda_kernels/ on the CPU's threads.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <new>

#include "cc/base/parallel.h"
#include "cuda_kernels/core/team.h"

namespace glr {

// How much one point of a grid does. Heavy points are handed out in smaller lots. Uneven ones are
// heavy and each take their own way, so on a GPU they hold up the others of their warp.
enum class Effort { kLight, kHeavy, kUneven };

#ifdef __x86_64__
template <class Work>
__attribute__((target("avx2,bmi,bmi2"), flatten)) void run_with_avx2(const Work& work) {
  work();
}
#endif

// Runs it compiled for the newer instructions, where the processor has them. The bits are the same.
template <class Work>
void run_natively(const Work& work) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2")) return run_with_avx2(work);
#endif
  work();
}

template <class Kernel>
void launch_on_host(kernels::Grid grid, const Kernel& kernel, Effort effort = Effort::kLight) {
  // Enough work to outweigh waking a thread.
  const int64_t grain = effort == Effort::kLight ? 8192 : 64;
  parallel_for(int64_t{grid.x} * grid.y * grid.z, grain, [&](int64_t begin, int64_t end) {
    const Kernel local = kernel;  // No store can alias a local, so its fields stay in registers.
    while (begin < end) {
      const int64_t line = begin / grid.x;
      const auto y = static_cast<int>(line % grid.y), z = static_cast<int>(line / grid.y);
      const auto stop = static_cast<int>(std::min<int64_t>(grid.x, end - line * grid.x));
      run_natively([&] {
        for (auto x = static_cast<int>(begin % grid.x); x < stop; ++x) local(x, y, z);
      });
      begin = line * grid.x + stop;
    }
  });
}

// Memory that the calling thread keeps for its teams, or null if there is none to be had.
void* host_team_memory(int bytes);

template <class Kernel>
void launch_teams_on_host(kernels::Grid grid, const Kernel& kernel, int bytes) {
  std::atomic<bool> short_of_memory{false};
  parallel_for(int64_t{grid.x} * grid.y * grid.z, 1, [&](int64_t begin, int64_t end) {
    const kernels::Team team{host_team_memory(bytes)};
    if (!team.memory) return short_of_memory.store(true);
    for (int64_t item = begin; item < end; ++item) {
      const int64_t line = item / grid.x;
      const auto y = static_cast<int>(line % grid.y), z = static_cast<int>(line / grid.y);
      run_natively([&] { kernel(team, static_cast<int>(item % grid.x), y, z); });
    }
  });
  if (short_of_memory) throw std::bad_alloc();
}

}  // namespace glr
