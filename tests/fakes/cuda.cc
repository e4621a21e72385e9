// The fake CUDA driver: devices, contexts, streams, copies and launches.

#include "tests/fakes/cuda.h"

#include <cstring>

#include "tests/fakes/cuda_functions.h"
#include "tests/fakes/cuda_state.h"

using namespace fake_cuda::inside;

namespace {

std::string names[] = {"A", "B"};
int architectures[] = {90, 86};
std::function<void(int)> loading_action = [](int) {};

}  // namespace

namespace fake_cuda {

void pretend_second_card(const std::string& name, int architecture) {
  names[1] = name;
  architectures[1] = architecture;
}

void before_loading(std::function<void(int)> action) { loading_action = std::move(action); }

CUstream new_stream(std::optional<int> ordinal) {
  const std::lock_guard lock(mutex);
  if (CUstream_st& stream = streams.emplace_back(); ordinal) stream.context = &contexts[*ordinal];
  return &streams.back();
}

void* new_egl_image(const std::vector<char>& rgba, int height, int width) {
  const std::lock_guard lock(mutex);
  CUarray_st* array = new_array(rgba.size(), {height, width});
  std::copy(rgba.begin(), rgba.end(), array->bytes.begin());
  return array;
}

void finish(CUstream stream) {
  const std::lock_guard lock(mutex);
  resolve(stream).run_until(resolve(stream).end());
}

void pretend_capture(CUstream stream) {
  const std::lock_guard lock(mutex);
  resolve(stream).is_capturing = true;
}

void move_arrays(bool move) { moving_arrays = move; }
void limit_memory(size_t bytes) { memory_limit = bytes; }

State state() {
  const std::lock_guard lock(mutex);
  return current;
}

}  // namespace fake_cuda

extern "C" {

CUresult cuInit(unsigned) {
  MAY_FAIL;
  return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult error, const char** name) {
  *name = error == CUDA_ERROR_OUT_OF_MEMORY ? "CUDA_ERROR_OUT_OF_MEMORY" : "CUDA_ERROR_UNKNOWN";
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
  MAY_FAIL;
  *count = 2;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  MAY_FAIL;
  *device = ordinal;
  return ordinal < 2 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetName(char* name, int, CUdevice device) {
  MAY_FAIL;
  std::strcpy(name, names[device].c_str());
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  MAY_FAIL;
  const bool is_major = attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR;
  *value = is_major ? architectures[device] / 10 : architectures[device] % 10;
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  MAY_FAIL;
  *context = &contexts[device];
  return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context) {
  MAY_FAIL;
  context_stack.push_back(context);
  return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext* context) {
  IN_CONTEXT;
  *context = context_stack.back();
  context_stack.pop_back();
  return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize() {
  LOCKED;
  return violation("the whole device was synchronized");
}

CUresult cuPointerGetAttribute(void* ordinal, CUpointer_attribute, CUdeviceptr) {
  MAY_FAIL;
  *static_cast<int*>(ordinal) = 0;
  return CUDA_SUCCESS;
}

CUresult cuMemGetInfo(size_t* free, size_t* total) {
  IN_CONTEXT;
  MAY_FAIL;
  *free = *total = size_t{8} << 30;
  return CUDA_SUCCESS;
}

CUresult cuMemHostRegister(void*, size_t, unsigned) {
  IN_CONTEXT;
  MAY_FAIL;
  return CUDA_SUCCESS;
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr* on_device, void* on_host, unsigned) {
  IN_CONTEXT;
  MAY_FAIL;
  *on_device = reinterpret_cast<CUdeviceptr>(on_host);
  return CUDA_SUCCESS;
}

CUresult cuMemsetD8Async(CUdeviceptr pointer, unsigned char value, size_t count, CUstream stream) {
  IN_CONTEXT;
  MAY_FAIL;
  resolve(stream).queued.push_back(
      [=] { std::memset(reinterpret_cast<void*>(pointer), value, count); });
  return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t count, CUstream stream) {
  IN_CONTEXT;
  MAY_FAIL;
  resolve(stream).queued.push_back(
      [=] { std::memcpy(reinterpret_cast<void*>(to), reinterpret_cast<void*>(from), count); });
  return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t count, CUstream stream) {
  IN_CONTEXT;
  MAY_FAIL;
  resolve(stream).queued.push_back(
      [to, bytes = std::string(static_cast<const char*>(from), count)] {
        std::memcpy(reinterpret_cast<void*>(to), bytes.data(), bytes.size());
      });
  return CUDA_SUCCESS;
}

// Into pageable memory, it returns only when it is done.
CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t count, CUstream stream) {
  IN_CONTEXT;
  MAY_FAIL;
  resolve(stream).run_until(resolve(stream).end());
  if (count > 0) std::memcpy(to, reinterpret_cast<void*>(from), count);
  return CUDA_SUCCESS;
}

CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D* copy, CUstream stream) {
  IN_CONTEXT;
  MAY_FAIL;
  const char* from = reinterpret_cast<const char*>(copy->srcDevice);
  size_t pitch = copy->srcPitch;
  if (copy->srcMemoryType == CU_MEMORYTYPE_ARRAY) {
    const size_t rows = copy->srcArray->pixels.size.height;
    if (copy->Height > rows) return CUDA_ERROR_INVALID_VALUE;
    from = copy->srcArray->bytes.data();
    pitch = copy->srcArray->bytes.size() / rows;
  }
  if (copy->WidthInBytes > pitch) return CUDA_ERROR_INVALID_VALUE;
  resolve(stream).queued.push_back([from, pitch, copy = *copy] {
    for (size_t row = 0; row < copy.Height; ++row) {
      std::memcpy(reinterpret_cast<char*>(copy.dstDevice) + row * copy.dstPitch, from + row * pitch,
                  copy.WidthInBytes);
    }
  });
  return CUDA_SUCCESS;
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext* context) {
  IN_CONTEXT;
  MAY_FAIL;
  *context = resolve(stream).context ? resolve(stream).context : context_stack.back();
  return CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  IN_CONTEXT;
  MAY_FAIL;
  *status = resolve(stream).is_capturing ? CU_STREAM_CAPTURE_STATUS_ACTIVE
                                         : CU_STREAM_CAPTURE_STATUS_NONE;
  return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  if (!context_stack.empty()) loading_action(context_stack.back()->ordinal);
  IN_CONTEXT;
  MAY_FAIL;
  *module = static_cast<CUmodule>(const_cast<void*>(image));
  // Like the driver of a Jetson, it is too old for the PTX.
  return std::memcmp(image, "\177ELF", 4) == 0 ? CUDA_SUCCESS : CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule, const char* name) {
  IN_CONTEXT;
  MAY_FAIL;
  *function = fake_cuda::find_function(name);
  return *function ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned bytes,
                        CUstream stream, void** arguments, void**) {
  IN_CONTEXT;
  MAY_FAIL;
  if (!grid_x || !grid_y || !grid_z || std::max(grid_y, grid_z) > 65535 ||
      block_x * block_y * block_z > 1024 || bytes > 48 * 1024) {
    return violation("a launch of an impossible size");
  }
  resolve(stream).queued.push_back(
      function->bind(arguments, {grid_x * block_x, grid_y * block_y, grid_z * block_z}, bytes));
  return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream stream) {
  IN_CONTEXT;
  ++current.host_waits;
  fake_cuda::finish(stream);
  MAY_FAIL;
  return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent* event, unsigned) {
  IN_CONTEXT;
  MAY_FAIL;
  *event = new CUevent_st;
  ++current.live_handles;
  return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent event) {
  IN_CONTEXT;
  delete event;
  --current.live_handles;
  return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  IN_CONTEXT;
  MAY_FAIL;
  *event = {&resolve(stream), resolve(stream).end()};
  return CUDA_SUCCESS;
}

CUresult cuEventSynchronize(CUevent event) {
  IN_CONTEXT;
  ++current.host_waits;
  event->complete();
  return CUDA_SUCCESS;
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned) {
  IN_CONTEXT;
  MAY_FAIL;
  resolve(stream).queued.push_back([recorded = *event] { recorded.complete(); });
  return CUDA_SUCCESS;
}
}
