// Runs a kernel of cuda_kernels/ on a GPU or on the CPU.
#pragma once

#include <algorithm>
#include <cstdint>

#include "cc/base/parallel.h"
#include "cc/cuda/driver.h"
#include "cuda_kernels/kernel.h"

namespace glr {

// Where an operation's tensors live. On a GPU, all work is queued on `stream`.
struct Device {
  static constexpr int kHost = -1;

  int ordinal = kHost;
  CUstream stream = nullptr;

  bool is_gpu() const { return ordinal != kHost; }
};

namespace cuda {

// The code that a GPU of this architecture runs: a cubin, or else PTX.
const void* image_for(int architecture);

void launch_entry_point(const Device& device, const char* name, const void* kernel,
                        kernels::Grid grid);

}  // namespace cuda

template <class Kernel>
void launch_on_host(kernels::Grid grid, const Kernel& kernel) {
  // Enough work to outweigh waking a thread.
  constexpr int64_t kGrain = 8192;
  parallel_for(int64_t{grid.x} * grid.y * grid.z, kGrain, [&](int64_t begin, int64_t end) {
    const Kernel local = kernel;  // No store can alias a local, so its fields stay in registers.
    while (begin < end) {
      const int64_t line = begin / grid.x;
      const auto y = static_cast<int>(line % grid.y), z = static_cast<int>(line / grid.y);
      const auto stop = static_cast<int>(std::min<int64_t>(grid.x, end - line * grid.x));
      for (auto x = static_cast<int>(begin % grid.x); x < stop; ++x) local(x, y, z);
      begin = line * grid.x + stop;
    }
  });
}

// On a GPU this only queues the kernel, and the GPU's context must be current.
template <class Kernel>
void launch(const Device& device, kernels::Grid grid, const Kernel& kernel) {
  if (grid.x == 0 || grid.y == 0 || grid.z == 0) return;
  if (device.is_gpu()) {
    cuda::launch_entry_point(device, entry_point(kernel), &kernel, grid);
  } else {
    launch_on_host(grid, kernel);
  }
}

void fill_with_zeros(const Device& device, void* data, int64_t bytes);

}  // namespace glr
