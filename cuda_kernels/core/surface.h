// Reads the pixels of a render target, and writes those of a texture.
#pragma once

#include "cuda_kernels/core/kernel.h"

namespace glr::kernels {

// Pixels in host memory, as [layer][row][column].
struct HostPixels {
  void* data;
  ImageSize size;
};

// Layers of pixels: a CUDA surface object on the GPU, the address of HostPixels on the CPU.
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
    return *static_cast<const uint32_t*>(host_address(layer, row, column, 4));
#endif
  }

  GLR_INLINE void read_floats(int layer, int row, int column, float (&values)[4]) const {
#ifdef __CUDA_ARCH__
    uint32_t bits[4];
    asm volatile("suld.b.a2d.v4.b32.zero {%0, %1, %2, %3}, [%4, {%5, %6, %7, %7}];"
                 : "=r"(bits[0]), "=r"(bits[1]), "=r"(bits[2]), "=r"(bits[3])
                 : "l"(handle), "r"(layer), "r"(column * 16), "r"(row));
#else
    const auto* bits = static_cast<const uint32_t*>(host_address(layer, row, column, 16));
#endif
    for (int i = 0; i < 4; ++i) values[i] = float_of(bits[i]);
  }

  // A texel is the first 1, 2, 4, 8 or 16 bytes of the words.
  GLR_INLINE void write(int layer, int row, int column, const uint32_t (&words)[4],
                        int bytes) const {
#ifdef __CUDA_ARCH__
#define GLR_WRITE(type, values, ...)                                          \
  asm volatile("sust.b.a2d." type ".zero [%0, {%1, %2, %3, %3}], " values ";" \
               :                                                              \
               : "l"(handle), "r"(layer), "r"(column * bytes), "r"(row), __VA_ARGS__)
    const auto half = static_cast<uint16_t>(words[0]);
    if (bytes == 1) GLR_WRITE("b8", "{%4}", "h"(half));
    if (bytes == 2) GLR_WRITE("b16", "{%4}", "h"(half));
    if (bytes == 4) GLR_WRITE("b32", "{%4}", "r"(words[0]));
    if (bytes == 8) GLR_WRITE("v2.b32", "{%4, %5}", "r"(words[0]), "r"(words[1]));
    if (bytes == 16) {
      GLR_WRITE("v4.b32", "{%4, %5, %6, %7}", "r"(words[0]), "r"(words[1]), "r"(words[2]),
                "r"(words[3]));
    }
#undef GLR_WRITE
#else
    memcpy(host_address(layer, row, column, bytes), words, bytes);
#endif
  }

 private:
  GLR_INLINE void* host_address(int layer, int row, int column, int bytes) const {
    const auto& pixels = *reinterpret_cast<const HostPixels*>(handle);
    const int64_t pixel =
        layer * pixels.size.offset(pixels.size.height, 0) + pixels.size.offset(row, column);
    return static_cast<char*>(pixels.data) + bytes * pixel;
  }
};

}  // namespace glr::kernels
