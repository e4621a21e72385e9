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
    return *host_address(layer, row, column, 1);
#endif
  }

  GLR_INLINE void read_floats(int layer, int row, int column, float (&values)[4]) const {
#ifdef __CUDA_ARCH__
    uint32_t bits[4];
    asm volatile("suld.b.a2d.v4.b32.zero {%0, %1, %2, %3}, [%4, {%5, %6, %7, %7}];"
                 : "=r"(bits[0]), "=r"(bits[1]), "=r"(bits[2]), "=r"(bits[3])
                 : "l"(handle), "r"(layer), "r"(column * 16), "r"(row));
#else
    const uint32_t* bits = host_address(layer, row, column, 4);
#endif
    for (int i = 0; i < 4; ++i) values[i] = float_of(bits[i]);
  }

 private:
  GLR_INLINE const uint32_t* host_address(int layer, int row, int column, int words) const {
    const auto& pixels = *reinterpret_cast<const HostPixels*>(handle);
    const int64_t pixel =
        layer * pixels.size.offset(pixels.size.height, 0) + pixels.size.offset(row, column);
    return static_cast<const uint32_t*>(pixels.data) + words * pixel;
  }
};

}  // namespace glr::kernels
