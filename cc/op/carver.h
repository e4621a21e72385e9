// Cuts a block of memory into arrays, with one for each image.
#pragma once

#include <cstdint>

#include "cuda_kernels/core/kernel.h"

namespace glr::op {

class Carver {
 public:
  Carver(void* memory, int64_t images) : memory_(static_cast<char*>(memory)), images_(images) {}

  // Returns the bytes that are now taken.
  template <class Element>
  int64_t place(kernels::Batch<Element>& arrays, int64_t count) {
    arrays = {memory_ ? reinterpret_cast<Element*>(memory_ + bytes_) : nullptr, count};
    return bytes_ += (images_ * count * int64_t{sizeof(Element)} + 15) / 16 * 16;
  }

  // The same, for so many images. With one, all share its array.
  template <class Element>
  int64_t place(kernels::Batch<Element>& arrays, int64_t images, int64_t count) {
    place(arrays, images * count);
    arrays = {arrays.data, images > 1 ? count : 0};
    return bytes_;
  }

  int64_t bytes() const { return bytes_; }

 private:
  char* memory_;
  int64_t images_;
  int64_t bytes_ = 0;
};

}  // namespace glr::op
