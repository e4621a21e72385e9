// The GPU code of cuda_kernels/, which tools/compile_kernels.py compiles and embeds.
#pragma once

#include <vector>

namespace glr::cuda {

struct Cubin {
  int architecture;  // The compute capability, times ten.
  const void* data;
};

// In rising order of architecture.
std::vector<Cubin> embedded_cubins();

// For GPUs newer than every cubin: the driver compiles it.
const void* embedded_ptx();

}  // namespace glr::cuda
