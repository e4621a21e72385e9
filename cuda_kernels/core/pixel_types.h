// The types that an image can be written in.
#pragma once

#include "cuda_kernels/core/kernel.h"

namespace glr::kernels {

struct Half {
  uint16_t bits;
};

GLR_INLINE void store(float& pixel, float value) { pixel = value; }

// 0 to 1 becomes 0 to 255. NaN becomes 0.
GLR_INLINE void store(uint8_t& pixel, float value) {
  pixel = static_cast<uint8_t>(clamp(value, 0, 1) * 255 + 0.5f);
}

// Rounds to the nearest, with ties to even.
GLR_INLINE void store(Half& pixel, float value) {
#ifdef __CUDA_ARCH__
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(pixel.bits) : "f"(value));
#else
  // Adding 2^13 times the power of two below it rounds a number to 11 bits, and leaves those at the
  // bottom of the sum. Below 2^-14, float16 has a fixed step.
  const float magnitude = smaller(fabsf(value), 65536);
  const uint32_t exponent = bits_of(larger(magnitude, 0x1p-14f)) >> 23;
  const uint32_t offset_bits = (exponent + 13) << 23;
  const uint32_t rounded =
      ((exponent - 113) << 10) + bits_of(float_of(offset_bits) + magnitude) - offset_bits;
  pixel.bits =
      static_cast<uint16_t>(value != value ? 0x7E00 : (bits_of(value) >> 16 & 0x8000) | rounded);
#endif
}

// A batch of images of any of the pixel types.
struct Picture {
  void* data;
  int pixel_bytes;

  // Calls write(pixels) with the data as its type.
  template <class Write>
  GLR_INLINE void as_typed(const Write& write) const {
    if (pixel_bytes == 4) return write(static_cast<float*>(data));
    if (pixel_bytes == 2) return write(static_cast<Half*>(data));
    write(static_cast<uint8_t*>(data));
  }
};

}  // namespace glr::kernels
