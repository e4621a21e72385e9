#include "cc/device/device.h"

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

void fill_with_zeros(const Device& device, void* data, int64_t bytes) {
  if (bytes == 0) return;
  if (device.is_gpu()) {
    GLR_CUDA(cuMemsetD8Async, reinterpret_cast<CUdeviceptr>(data), 0, bytes, device.stream);
  } else {
    std::memset(data, 0, bytes);
  }
}

}  // namespace glr
