// For machines with a card: linked in front of the real libcuda, it adds the faults of faults.h.

#include <dlfcn.h>

#include "tests/fakes/faults.h"

namespace {

template <class... Arguments>
int forward(const char* name, Arguments... arguments) {
  if (const int code = fake_fault(name)) return code;
  static void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
  return reinterpret_cast<int (*)(Arguments...)>(dlsym(driver, name))(arguments...);
}

}  // namespace

extern "C" {

int cuGraphicsGLRegisterImage(void* resource, unsigned image, unsigned target, unsigned flags) {
  return forward(__func__, resource, image, target, flags);
}

int cuGraphicsMapResources(unsigned count, void* resources, void* stream) {
  return forward(__func__, count, resources, stream);
}

int cuGraphicsUnmapResources(unsigned count, void* resources, void* stream) {
  return forward(__func__, count, resources, stream);
}

int cuSurfObjectCreate(void* surface, void* description) {
  return forward(__func__, surface, description);
}
}
