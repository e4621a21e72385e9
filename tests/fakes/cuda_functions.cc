// The kernels of the fake CUDA driver, which are the CPU bodies.

#include "tests/fakes/cuda_functions.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace {

std::map<std::string, CUfunc_st> functions;

template <class Kernel, class Grid>
std::function<void()> bind_kernel(void** arguments, const unsigned (&threads)[3], unsigned bytes) {
  const Grid first = *static_cast<const Grid*>(arguments[1]);
  Grid end = *static_cast<const Grid*>(arguments[2]);
  end.x = std::min<int64_t>(end.x, threads[0]);
  end.y = std::min<int64_t>(end.y, first.y + int64_t{threads[1]});
  end.z = first.z + static_cast<int>(threads[2]);
  return [first, end, bytes, kernel = *static_cast<const Kernel*>(arguments[0])] {
    std::vector<char> memory(bytes, 0x7B);
    for (int z = first.z; z < end.z; ++z) {
      for (int y = first.y; y < end.y; ++y) {
        for (int x = 0; x < end.x; ++x) {
          if constexpr (std::is_invocable_v<Kernel, int, int, int>) {
            kernel(x, y, z);
          } else {
            kernel({memory.data()}, x, y, z);  // A team of one.
          }
        }
      }
    }
  };
}

}  // namespace

#define GLR_KERNEL(Name) \
  const auto entry_of_##Name = functions.emplace("glr_" #Name, CUfunc_st{bind_kernel<Name, Grid>});
#include "all_kernels.h"

CUfunction fake_cuda::find_function(const char* name) {
  const auto found = functions.find(name);
  return found == functions.end() ? nullptr : &found->second;
}
