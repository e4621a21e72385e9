// Reads the pixels of a render target.
#pragma once

#include "cuda_kernels/kernel.h"

namespace glr::kernels {

// Pixels in host memory, as [layer][row][column].
struct HostPixels {
  const void* data;
  ImageSize size;
};

// A layered render target: a CUDA surface object on the GPU, the address of HostPixels on the CPU.
struct Surface {
  uint64_t handle;

  GLR_INLINE uint32_t read_uint32(int layer, int row, int column) const {
#ifdef __CUDA_ARCH__
    uint32_t value;
    asm volatile("suld.b.a2d.b32.zero {%0}, [%1, {%2, %3, %4, %4}];"
                 : "=r"(value)
                 : "l"(handle), "r"(layer), "r"(column * 4), "r"(row));
    return value;
#else
    const auto& pixels = *reinterpret_cast<const HostPixels*>(handle);
    const int64_t layer_start = layer * pixels.size.offset(pixels.size.height, 0);
    return static_cast<const uint32_t*>(pixels.data)[layer_start + pixels.size.offset(row, column)];
#endif
  }
};

}  // namespace glr::kernels
