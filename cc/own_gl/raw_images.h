// What the operations that run users' GL share. Their tensors may be of any type, so they travel as
// uint8, with the bytes of an element along the last axis.
#pragma once

#include "cc/op/arguments.h"
#include "cuda_kernels/own_gl/download_image.h"

namespace glr::own_gl {

// An output of [B,H,W,C], or planar of [B,C,H,W].
struct RawImage {
  explicit RawImage(op::Operation* owner) : owner(owner) {}

  op::Operation* owner;
  // Empty. Its shape is that of one image.
  op::Input<uint8_t> like{owner, "like", "0 P Q R F"};
  op::Output<uint8_t> image{owner, "image", "B P Q R F"};

  // Without memory until the outputs are allocated.
  kernels::ImageTensor tensor(bool is_planar) const {
    const int first = is_planar ? -3 : -4;
    return {{image.data, like.extent(-1)},
            {like.extent(first), like.extent(first + 1)},
            like.extent(is_planar ? -4 : -2),
            is_planar};
  }
};

}  // namespace glr::own_gl
