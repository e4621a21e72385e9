#pragma once

#include <cuda.h>

#include <functional>

// What a function handle points at: it copies the parameters, and returns the work to queue.
struct CUfunc_st {
  std::function<void()> (*bind)(void** arguments, const unsigned (&threads)[3], unsigned bytes);
};

namespace fake_cuda {

// Null if there is no such kernel.
CUfunction find_function(const char* name);

}  // namespace fake_cuda
