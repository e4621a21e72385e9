// Reads an EGLImage that another library owns into host memory.
#pragma once

#include <cstdint>
#include <vector>

#include "cc/base/error.h"

namespace glr::own_gl {

struct HostImage {
  int height, width, channels;
  int element_bytes;  // 1 for uint8, 2 for float16 and 4 for float32.
  std::vector<uint8_t> bytes;
};

GLR_EXPORT HostImage read_egl_image(void* image);

}  // namespace glr::own_gl
