#include "cc/cuda/context.h"

#include "cc/base/per_device.h"
#include "cc/cuda/interop.h"

namespace glr::cuda {
namespace {

CUdevice device_at(int ordinal) {
  CUdevice device;
  GLR_CUDA(cuDeviceGet, &device, ordinal);
  return device;
}

// Retained once and for good: modules and registrations live in it until the process ends.
CUcontext primary_context(int ordinal) {
  static auto& contexts = *new PerDevice<CUcontext>;
  return contexts.with(ordinal, [&](CUcontext& kept) {
    if (kept) return kept;
    CUcontext context;
    GLR_CUDA(cuDevicePrimaryCtxRetain, &context, device_at(ordinal));
    return kept = context;
  });
}

}  // namespace

GpuInfo describe_gpu(int ordinal) {
  const CUdevice device = device_at(ordinal);
  char name[256];
  int major, minor;
  GLR_CUDA(cuDeviceGetName, name, sizeof name, device);
  GLR_CUDA(cuDeviceGetAttribute, &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
  GLR_CUDA(cuDeviceGetAttribute, &minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
  return {ordinal, name, 10 * major + minor};
}

std::vector<GpuInfo> list_gpus() {
  int count;
  GLR_CUDA(cuDeviceGetCount, &count);
  std::vector<GpuInfo> gpus;
  for (int ordinal = 0; ordinal < count; ++ordinal) gpus.push_back(describe_gpu(ordinal));
  return gpus;
}

int ordinal_of(const void* pointer) {
  int ordinal;
  GLR_CUDA(cuPointerGetAttribute, &ordinal, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
           reinterpret_cast<CUdeviceptr>(pointer));
  return ordinal;
}

void check_stream(int ordinal, CUstream stream) {
  CUcontext owner;
  GLR_CUDA(cuStreamGetCtx, stream, &owner);
  if (owner == primary_context(ordinal)) return;
  throw Error(Code::kInvalidArgument, "stream must belong to the primary context of CUDA device ",
              ordinal,
              ", which TensorFlow, Numba and CuPy share; make it there, after "
              "cuDevicePrimaryCtxRetain and not cuCtxCreate");
}

void order_streams(int ordinal, CUstream first, CUstream then) {
  const ScopedContext context(ordinal);
  const Event queued;
  GLR_CUDA(cuEventRecord, queued.get(), first);
  GLR_CUDA(cuStreamWaitEvent, then, queued.get(), 0);
}

ScopedContext::ScopedContext(int ordinal) { GLR_CUDA(cuCtxPushCurrent, primary_context(ordinal)); }

ScopedContext::~ScopedContext() {
  CUcontext popped;
  driver().cuCtxPopCurrent(&popped);  // Fails only on an empty stack.
}

}  // namespace glr::cuda
