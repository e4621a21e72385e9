// Runs a kernel of cuda_kernels/ on a GPU or on the CPU.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <new>

#include "cc/base/parallel.h"
#include "cc/cuda/driver.h"
#include "cuda_kernels/core/team.h"

namespace glr {

// Where an operation's tensors live. On a GPU, all work is queued on `stream`.
struct Device {
  static constexpr int kHost = -1;

  int ordinal = kHost;
  CUstream stream = nullptr;

  bool is_gpu() const { return ordinal != kHost; }
};

// How much one point of a grid does. Heavy points are handed out in smaller lots.
enum class Effort { kLight, kHeavy };

namespace cuda {

// The code that a GPU of this architecture may run, the best first: cubins, and then PTX.
std::vector<const void*> images_for(int architecture);

void launch_threads(const Device& device, const char* name, const void* kernel, kernels::Grid grid,
                    Effort effort);
void launch_teams(const Device& device, const char* name, const void* kernel, kernels::Grid grid,
                  int bytes);

}  // namespace cuda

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

// On a GPU this only queues the kernel, and the GPU's context must be current.
template <class Kernel>
void launch(const Device& device, kernels::Grid grid, const Kernel& kernel,
            Effort effort = Effort::kLight) {
  if (grid.x == 0 || grid.y == 0 || grid.z == 0) return;
  if (device.is_gpu()) {
    cuda::launch_threads(device, entry_point(kernel), &kernel, grid, effort);
  } else {
    launch_on_host(grid, kernel, effort);
  }
}

// Each team gets `bytes` of memory.
template <class Kernel>
void launch_teams_on_gpu(const Device& device, kernels::Grid grid, const Kernel& kernel,
                         int bytes) {
  cuda::launch_teams(device, entry_point(kernel), &kernel, grid, bytes);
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

// For a kernel that names its team's Memory, and serves both kinds of device.
template <class Kernel>
void launch_teams(const Device& device, kernels::Grid grid, const Kernel& kernel) {
  if (grid.x == 0 || grid.y == 0 || grid.z == 0) return;
  constexpr int kBytes = sizeof(typename Kernel::Memory);
  device.is_gpu() ? launch_teams_on_gpu(device, grid, kernel, kBytes)
                  : launch_teams_on_host(grid, kernel, kBytes);
}

// For kernels that work through a list whose length only the device knows: the workers of each
// image take turns, and the lanes of a worker run side by side.
struct Crew {
  int lanes, workers;

  Crew(const Device& device, int images, int64_t most_items)
      : lanes(device.is_gpu() ? 32 : 1),
        workers(static_cast<int>(std::clamp<int64_t>(
            most_items, 1, device.is_gpu() ? std::max(8192 / std::max(images, 1), 8) : 512))) {}

  template <class Kernel>
  void launch(const Device& device, int images, const Kernel& kernel) const {
    glr::launch(device, {lanes, workers, images}, kernel,
                device.is_gpu() ? Effort::kLight : Effort::kHeavy);
  }
};

void fill_with_zeros(const Device& device, void* data, int64_t bytes);
void copy(const Device& device, void* to, const void* from, int64_t bytes);

}  // namespace glr
