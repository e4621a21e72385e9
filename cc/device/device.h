// The CPU or a GPU, and its memory.
#pragma once

#include <cstdint>

#include "cc/cuda/driver.h"

namespace glr {

// Where an operation's tensors live. On a GPU, all work is queued on `stream`.
struct Device {
  static constexpr int kHost = -1;

  int ordinal = kHost;
  CUstream stream = nullptr;

  bool is_gpu() const { return ordinal != kHost; }
};

void fill_with_zeros(const Device& device, void* data, int64_t bytes);
void copy(const Device& device, void* to, const void* from, int64_t bytes);

// Whether its stream is being captured into a CUDA graph, which would replay only the GPU's work.
bool is_captured(const Device& device);

// Throws if so. `reason` says what the host has to do, as in "draws with GL".
void refuse_capture(const Device& device, const char* reason);

// It has read the values when it returns, and does not wait for a GPU.
void copy_from_host(const Device& device, void* to, const void* from, int64_t bytes);

// It waits for all that is queued.
void copy_to_host(const Device& device, void* to, const void* from, int64_t bytes);

}  // namespace glr
