#include "cc/device/device.h"

#include <algorithm>
#include <cstring>

#include "cc/cuda/context.h"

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

bool is_captured(const Device& device) {
  if (!device.is_gpu()) return false;
  const cuda::ScopedContext context(device.ordinal);
  CUstreamCaptureStatus status;
  GLR_CUDA(cuStreamIsCapturing, device.stream, &status);
  return status != CU_STREAM_CAPTURE_STATUS_NONE;
}

void refuse_capture(const Device& device, const char* reason) {
  if (!is_captured(device)) return;
  throw Error(Code::kFailedPrecondition, "a CUDA graph cannot replay this call, which ", reason,
              "; make it outside the capture");
}

void copy_from_host(const Device& device, void* to, const void* from, int64_t bytes) {
  if (!device.is_gpu()) return copy(device, to, from, bytes);
  refuse_capture(device, "copies tables from the host");
  constexpr int64_t kMost = 64 << 10;  // CUDA puts up to this much straight into the stream.
  for (int64_t done = 0; done < bytes; done += kMost) {
    GLR_CUDA(cuMemcpyHtoDAsync, reinterpret_cast<CUdeviceptr>(to) + done,
             static_cast<const char*>(from) + done, std::min(kMost, bytes - done), device.stream);
  }
}

void copy_to_host(const Device& device, void* to, const void* from, int64_t bytes) {
  if (!device.is_gpu()) return copy(device, to, from, bytes);
  refuse_capture(device, "reads a count on the host");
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
