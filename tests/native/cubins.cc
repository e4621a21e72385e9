// Stands in for the compiled GPU code, which the fake driver never runs.

#include "cc/cuda/cubins.h"

namespace glr::cuda {

std::vector<Cubin> embedded_cubins() {
  return {{70, "\177ELF 70"}, {72, "\177ELF 72"},   {80, "\177ELF 80"},  {87, "\177ELF 87"},
          {90, "\177ELF 90"}, {100, "\177ELF 100"}, {120, "\177ELF 120"}};
}

const void* embedded_ptx() { return "PTX"; }

}  // namespace glr::cuda
