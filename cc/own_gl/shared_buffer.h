// A buffer in the user GL context that users' kernels and users' GL code take turns with.
#pragma once

#include <cstdint>

#include "cc/base/error.h"
#include "cc/cuda/driver.h"

namespace glr::own_gl {

// Its methods may be called from any thread, but from one at a time.
class GLR_EXPORT SharedBuffer {
 public:
  // Filled with zeros.
  SharedBuffer(int ordinal, int64_t bytes);
  // Frees it without waiting.
  ~SharedBuffer();

  SharedBuffer(const SharedBuffer&) = delete;
  SharedBuffer& operator=(const SharedBuffer&) = delete;

  unsigned name() const { return name_; }

  // On a GPU. Work on `stream` between the two follows GL's earlier work, and precedes its later.
  void* map(CUstream stream);
  void unmap(CUstream stream);

  // On the host. Both copy all of it.
  void read(void* to);
  void write(const void* from);

  void close();

 private:
  struct Storage;

  Storage& storage() const;

  int ordinal_;
  int64_t bytes_;
  unsigned name_ = 0;
  // It may be destroyed only on the user GL thread.
  Storage* storage_ = nullptr;
};

}  // namespace glr::own_gl
