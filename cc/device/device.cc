#include "cc/device/device.h"

#include <algorithm>
#include <cstring>

namespace glr {

void copy(const Device& device, void* to, const void* from, int64_t bytes) {
  if (bytes == 0) return;
  if (device.is_gpu()) {
    GLR_CUDA(cuMemcpyDtoDAsync, reinterpret_cast<CUdeviceptr>(to),
             reinterpret_cast<CUdeviceptr>(from), bytes, device.stream);
  } else {
    std::memcpy(to, from, bytes);
  }
}

void copy_from_host(const Device& device, void* to, const void* from, int64_t bytes) {
  if (!device.is_gpu()) return copy(device, to, from, bytes);
  constexpr int64_t kMost = 64 << 10;  // CUDA puts up to this much straight into the stream.
  for (int64_t done = 0; done < bytes; done += kMost) {
    GLR_CUDA(cuMemcpyHtoDAsync, reinterpret_cast<CUdeviceptr>(to) + done,
             static_cast<const char*>(from) + done, std::min(kMost, bytes - done), device.stream);
  }
}

void copy_to_host(const Device& device, void* to, const void* from, int64_t bytes) {
  if (!device.is_gpu()) return copy(device, to, from, bytes);
  GLR_CUDA(cuMemcpyDtoHAsync, to, reinterpret_cast<CUdeviceptr>(from), bytes, device.stream);
  GLR_CUDA(cuStreamSynchronize, device.stream);
}

void fill_with_zeros(const Device& device, void* data, int64_t bytes) {
  if (bytes == 0) return;
  if (device.is_gpu()) {
    GLR_CUDA(cuMemsetD8Async, reinterpret_cast<CUdeviceptr>(data), 0, bytes, device.stream);
  } else {
    std::memset(data, 0, bytes);
  }
}

}  // namespace glr
