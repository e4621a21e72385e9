// Runs a kernel of cuda_kernels/ on a GPU or on the CPU.
#pragma once

#include <algorithm>
#include <cstdint>

#include "cc/cuda/launch.h"
#include "cc/device/device.h"
#include "cc/device/host_launch.h"

namespace glr {

// In one block. A few uneven points are spread over as many warps as a large card runs at once.
inline int threads_for(kernels::Grid grid, Effort effort) {
  if (effort != Effort::kUneven || grid.y > 1) return effort == Effort::kLight ? 256 : 32;
  return std::clamp(grid.x / 1024, 1, 32);
}

// On a GPU this only queues the kernel, and the GPU's context must be current.
template <class Kernel>
void launch(const Device& device, kernels::Grid grid, const Kernel& kernel,
            Effort effort = Effort::kLight) {
  if (grid.x == 0 || grid.y == 0 || grid.z == 0) return;
  if (device.is_gpu()) {
    cuda::launch_threads(device.ordinal, device.stream, entry_point(kernel), &kernel, grid,
                         threads_for(grid, effort));
  } else {
    launch_on_host(grid, kernel, effort);
  }
}

// Each team gets `bytes` of memory.
template <class Kernel>
void launch_teams_on_gpu(const Device& device, kernels::Grid grid, const Kernel& kernel, int bytes,
                         int threads = kernels::kGpuTeamSize) {
  cuda::launch_teams(device.ordinal, device.stream, entry_point(kernel), &kernel, grid, bytes,
                     threads);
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

}  // namespace glr
