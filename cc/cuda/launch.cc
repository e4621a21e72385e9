#include "cc/cuda/launch.h"

#include <algorithm>
#include <map>
#include <string_view>

#include "cc/base/per_device.h"
#include "cc/cuda/context.h"
#include "cc/cuda/cubins.h"

namespace glr::cuda {
namespace {

// The kernels, loaded into one GPU's primary context until the process ends.
struct Module {
  CUmodule handle = nullptr;
  std::map<std::string_view, CUfunction> functions;
};

CUmodule load_module(int ordinal) {
  CUmodule handle = nullptr;
  CUresult result = CUDA_SUCCESS;
  for (const void* image : images_for(describe_gpu(ordinal).architecture)) {
    result = driver().cuModuleLoadData(&handle, image);
    if (result == CUDA_SUCCESS || result == CUDA_ERROR_OUT_OF_MEMORY) break;
  }
  check(result, "cuModuleLoadData");
  return handle;
}

CUfunction find_function(int ordinal, const char* name) {
  static auto& modules = *new PerDevice<Module>;
  return modules.with(ordinal, [&](Module& module) {
    if (const auto found = module.functions.find(name); found != module.functions.end()) {
      return found->second;
    }
    if (!module.handle) module.handle = load_module(ordinal);
    CUfunction function;
    GLR_CUDA(cuModuleGetFunction, &function, module.handle, name);
    return module.functions[name] = function;
  });
}

// Jetson Xavier and Orin. Their cubins serve no other GPU.
bool is_tegra(int architecture) { return architecture == 72 || architecture == 87; }

unsigned blocks_for(int items, unsigned block) {
  return (static_cast<unsigned>(items) + block - 1) / block;
}

// CUDA allows only 65,535 blocks along y and z, so a larger grid takes several launches.
void launch_blocks(int ordinal, CUstream stream, const char* name, const void* kernel,
                   kernels::Grid grid, kernels::Grid points, kernels::Grid threads, int bytes) {
  constexpr int kMostBlocks = 65535;
  const CUfunction function = find_function(ordinal, name);
  kernels::Grid first{0, 0, 0}, end = grid;
  void* arguments[] = {const_cast<void*>(kernel), &first, &end};
  for (; first.z < grid.z; first.z = end.z) {
    end.z = first.z + std::min(grid.z - first.z, kMostBlocks);
    for (first.y = 0; first.y < grid.y; first.y = end.y) {
      end.y = first.y + std::min(grid.y - first.y, kMostBlocks * points.y);
      GLR_CUDA(cuLaunchKernel, function, blocks_for(grid.x, points.x),
               blocks_for(end.y - first.y, points.y), end.z - first.z, threads.x, threads.y, 1,
               bytes, stream, arguments, nullptr);
    }
  }
}

}  // namespace

std::vector<const void*> images_for(int architecture) {
  const std::vector<Cubin> cubins = embedded_cubins();
  if (architecture < cubins.front().architecture) {
    throw Error(Code::kFailedPrecondition, "this GPU has compute capability ", architecture / 10,
                ".", architecture % 10, ", and the kernels need ", cubins.front().architecture / 10,
                ".0; render on the CPU");
  }
  // A cubin serves later minor versions of its own major version.
  std::vector<const void*> images = {embedded_ptx()};
  for (const auto& [number, data] : cubins) {
    const bool is_earlier = number / 10 == architecture / 10 && number < architecture;
    if (number == architecture || (is_earlier && !is_tegra(number)))
      images.insert(images.begin(), data);
  }
  return images;
}

void launch_threads(int ordinal, CUstream stream, const char* name, const void* kernel,
                    kernels::Grid grid, int threads) {
  const int across = grid.y == 1 ? threads : 32;
  const kernels::Grid block{across, threads / across};
  launch_blocks(ordinal, stream, name, kernel, grid, block, block, 0);
}

void launch_teams(int ordinal, CUstream stream, const char* name, const void* kernel,
                  kernels::Grid grid, int bytes, int threads) {
  launch_blocks(ordinal, stream, name, kernel, grid, {}, {threads}, bytes);
}

}  // namespace glr::cuda
