// GPUs and their primary contexts, which TensorFlow and XLA use too.
#pragma once

#include <string>
#include <vector>

#include "cc/base/error.h"
#include "cc/base/pinned.h"
#include "cc/cuda/driver.h"

namespace glr::cuda {

struct GpuInfo {
  int ordinal;
  std::string name;
  int architecture;  // The compute capability, times ten.
};

GpuInfo describe_gpu(int ordinal);
GLR_EXPORT std::vector<GpuInfo> list_gpus();

// The GPU that holds this device memory.
GLR_EXPORT int ordinal_of(const void* pointer);

// Throws if a user's stream belongs to another context than the GPU's primary one.
void check_stream(int ordinal, CUstream stream);

// Makes later work on `then` wait for what is now queued on `first`.
GLR_EXPORT void order_streams(int ordinal, CUstream first, CUstream then);

// Makes a GPU's primary context current on this thread, and restores the one before.
class ScopedContext : Pinned {
 public:
  explicit ScopedContext(int ordinal);
  ~ScopedContext();
};

}  // namespace glr::cuda
