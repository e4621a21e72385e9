#include <dlfcn.h>
#include <gtest/gtest.h>

#include <cstdlib>

#include "tests/fakes/egl.h"

int main(int count, char** words) {
  ::testing::InitGoogleTest(&count, words);
  // One library, which this program links, stands in for both drivers.
  Dl_info fakes;
  if (!dladdr(dlsym(RTLD_DEFAULT, "fake_egl_pretend_cards"), &fakes)) return 1;
  setenv("TF_GLRENDER_EGL_LIBRARY", fakes.dli_fname, 1);
  setenv("TF_GLRENDER_CUDA_LIBRARY", fakes.dli_fname, 1);
  setenv("LP_NUM_THREADS", "0", 1);  // Mesa's own threads would only slow small draws down.
  // Without its cache, Mesa would spend most of the run compiling the same few shaders.
  if (const char* folder = getenv("TEST_TMPDIR")) setenv("MESA_SHADER_CACHE_DIR", folder, 1);
  fake_egl_pretend_cards();
  return RUN_ALL_TESTS();
}
