#include "cc/cuda/launch.h"

#include <cstring>
#include <map>
#include <mutex>
#include <string_view>

#include "cc/cuda/context.h"
#include "cc/cuda/images.h"

namespace glr {
namespace cuda {
namespace {

// The kernels, loaded into one GPU's primary context until the process ends.
struct Module {
  CUmodule handle = nullptr;
  std::map<std::string_view, CUfunction> functions;
};

CUfunction find_function(int ordinal, const char* name) {
  static auto& mutex = *new std::mutex;
  static auto& modules = *new std::map<int, Module>;
  const std::lock_guard lock(mutex);
  Module& module = modules[ordinal];
  if (const auto found = module.functions.find(name); found != module.functions.end()) {
    return found->second;
  }
  if (!module.handle) {
    CUmodule handle;
    GLR_CUDA(cuModuleLoadData, &handle, image_for(describe_gpu(ordinal).architecture));
    module.handle = handle;
  }
  CUfunction function;
  GLR_CUDA(cuModuleGetFunction, &function, module.handle, name);
  return module.functions[name] = function;
}

unsigned blocks_for(int items, unsigned block) {
  return (static_cast<unsigned>(items) + block - 1) / block;
}

}  // namespace

const void* image_for(int architecture) {
  const std::vector<Cubin> cubins = embedded_cubins();
  if (architecture < cubins.front().architecture) {
    throw Error(Code::kFailedPrecondition, "this GPU has compute capability ", architecture / 10,
                ".", architecture % 10, ", and the kernels need ", cubins.front().architecture / 10,
                ".0; render under tf.device(\"CPU\")");
  }
  // A cubin serves later minor versions of its own major version.
  const void* image = embedded_ptx();
  for (const Cubin& cubin : cubins) {
    if (cubin.architecture / 10 == architecture / 10 && cubin.architecture <= architecture) {
      image = cubin.data;
    }
  }
  return image;
}

void launch_entry_point(const Device& device, const char* name, const void* kernel,
                        kernels::Grid grid) {
  constexpr unsigned kThreads = 256, kWarp = 32, kMostBlocks = 65535;
  const unsigned block_x = grid.y == 1 ? kThreads : kWarp, block_y = kThreads / block_x;
  void* arguments[] = {const_cast<void*>(kernel), &grid};
  GLR_CUDA(cuLaunchKernel, find_function(device.ordinal, name), blocks_for(grid.x, block_x),
           std::min(blocks_for(grid.y, block_y), kMostBlocks),
           std::min(blocks_for(grid.z, 1), kMostBlocks), block_x, block_y, 1, 0, device.stream,
           arguments, nullptr);
}

}  // namespace cuda

void fill_with_zeros(const Device& device, void* data, int64_t bytes) {
  if (bytes == 0) return;
  if (device.is_gpu()) {
    GLR_CUDA(cuMemsetD8Async, reinterpret_cast<CUdeviceptr>(data), 0, bytes, device.stream);
  } else {
    std::memset(data, 0, bytes);
  }
}

}  // namespace glr
