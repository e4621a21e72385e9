// Images that another library owns, as CUDA sees them.
#pragma once

#include <cstdint>

#include "cc/base/error.h"
#include "cc/cuda/driver.h"

namespace glr::own_gl {

struct Plane {
  void* source;  // An array's handle, or else an address.
  bool is_array;
  int64_t pitch;  // Bytes from one row to the next, at an address.
  int64_t row_bytes;
  int64_t rows;
};

// Copies it to `to`, without gaps, after the work on `stream`. Returns when the copy is done.
GLR_EXPORT void copy_plane(int ordinal, const Plane& plane, void* to, CUstream stream);

// An EGLImage, registered until `close`. It is never cached, because its handle may be reused.
class GLR_EXPORT EglImage {
 public:
  EglImage(int ordinal, void* image);
  ~EglImage();

  EglImage(const EglImage&) = delete;
  EglImage& operator=(const EglImage&) = delete;

  CudaEglFrame frame() const;
  void close();

 private:
  int ordinal_;
  CUgraphicsResource resource_ = nullptr;
};

}  // namespace glr::own_gl
