// Loads the kernels into a GPU, and queues them by name. Its context must be current.
#pragma once

#include <vector>

#include "cc/cuda/driver.h"
#include "cuda_kernels/core/kernel.h"

namespace glr::cuda {

// The code that a GPU of this architecture may run, the best first: cubins, and then PTX.
std::vector<const void*> images_for(int architecture);

// A thread for each point of the grid, in blocks of `threads`.
void launch_threads(int ordinal, CUstream stream, const char* name, const void* kernel,
                    kernels::Grid grid, int threads);

// A team of `threads` for each point, with `bytes` of memory.
void launch_teams(int ordinal, CUstream stream, const char* name, const void* kernel,
                  kernels::Grid grid, int bytes, int threads);

}  // namespace glr::cuda
