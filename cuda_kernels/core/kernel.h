// What lets one kernel body compile for both the GPU (with NVRTC) and the CPU.
//
// A kernel is a struct of parameters with `void operator()(int x, int y, int z) const`, which is
// called once for each point of a Grid, in any order and in parallel. GLR_KERNEL publishes it.
#pragma once

#ifdef __CUDA_ARCH__
using uint8_t = unsigned char;
using uint16_t = unsigned short;
using uint32_t = unsigned int;
using int64_t = long long;
using uint64_t = unsigned long long;
#define GLR_INLINE __device__ __forceinline__
#define GLR_INLINED
#define GLR_OUT_OF_LINE __device__ __noinline__
#define GLR_ROLLED _Pragma("unroll 1")  // For a short loop, to save registers.
#define GLR_UNROLLED \
  _Pragma("unroll")  // So that an array that the loop indexes stays in registers.
#else
#include <math.h>
#include <stdint.h>
#include <string.h>
#define GLR_INLINE inline __attribute__((always_inline))
#define GLR_INLINED __attribute__((always_inline))  // For a lambda.
#define GLR_OUT_OF_LINE __attribute__((noinline))
#define GLR_ROLLED
#define GLR_UNROLLED
#endif

namespace glr::kernels {

struct Grid {
  int x = 1;
  int y = 1;
  int z = 1;
};

GLR_INLINE Grid tiles_of(Grid pixels, int side) {
  return {pixels.x / side + (pixels.x % side > 0), pixels.y / side + (pixels.y % side > 0),
          pixels.z};
}

// One array for each image. An array that all images share has stride 0.
template <class T>
class Batch {
 public:
  T* data;

  Batch() = default;
  GLR_INLINE Batch(T* data, int64_t stride) : data(data), bytes_(stride * sizeof(T)) {}

  // For an array among others in each image's block of memory.
  static GLR_INLINE Batch with_byte_stride(T* data, int64_t bytes) {
    Batch batch(data, 0);
    batch.bytes_ = bytes;
    return batch;
  }

  GLR_INLINE int64_t stride() const { return static_cast<int64_t>(bytes_ / sizeof(T)); }

  GLR_INLINE T* operator[](int image) const {
    T* array = (T*)((const char*)data + static_cast<uint32_t>(image) * bytes_);
#ifdef __CUDA_ARCH__
    // Hides the sum, which the compiler would otherwise multiply out again for each element.
    asm("" : "+l"(array));
    __builtin_assume(__isGlobal(array));
#endif
    return array;
  }

  template <class Constant>
  GLR_INLINE operator Batch<Constant>() const {
    return Batch<Constant>::with_byte_stride(data, bytes_);
  }

  GLR_INLINE Batch from(int image) const { return with_byte_stride((*this)[image], bytes_); }

 private:
  uint64_t bytes_;
};

struct ImageSize {
  int height;
  int width;

  GLR_INLINE int64_t offset(int row, int column) const { return int64_t{row} * width + column; }
};

// How a value changes for a column step, and for a row step.
struct alignas(8) Slopes {
  float column, row;
};

struct alignas(16) Quad {
  float values[4];
};

GLR_INLINE float smaller(float a, float b) { return a < b ? a : b; }
GLR_INLINE float larger(float a, float b) { return a > b ? a : b; }
GLR_INLINE float clamp(float value, float low, float high) {
  return smaller(larger(value, low), high);
}
GLR_INLINE int least(int a, int b) { return a < b ? a : b; }
GLR_INLINE int most(int a, int b) { return a > b ? a : b; }
GLR_INLINE bool is_finite(float value) { return fabsf(value) <= 3.402823466e38f; }

template <class Value>
GLR_INLINE void exchange(Value& a, Value& b) {
  const Value held = a;
  a = b;
  b = held;
}

#ifdef __CUDA_ARCH__
// A value that nothing writes during the kernel, so that the read may start early.
GLR_INLINE float read_only(const float& value) { return __ldg(&value); }
GLR_INLINE uint32_t read_only(const uint32_t& value) { return __ldg(&value); }
GLR_INLINE uint8_t read_only(const uint8_t& value) { return __ldg(&value); }
// For a result that this kernel does not read again, and that should not push anything else out of
// the cache.
GLR_INLINE void write_once(Quad& place, const Quad& quad) {
  const float* at = quad.values;
  __stcs(reinterpret_cast<float4*>(&place), {at[0], at[1], at[2], at[3]});
}
// Within 2 units of the last place, at a fifth of the cost. A subnormal divisor counts as 0.
GLR_INLINE float quotient(float a, float b) {
  float inverse;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(b));
  return a * inverse;
}
// 1 / value, rounded as on the CPU if it lies between 1e-37 and 1e37.
GLR_INLINE float reciprocal(float value) {
  const float guess = quotient(1, value);
  return fmaf(guess, fmaf(-guess, value, 1), guess);
}
// A product that is rounded before anything is added to it. The CPU's build fuses none anyway.
GLR_INLINE float unfused(float a, float b) { return __fmul_rn(a, b); }
GLR_INLINE double unfused(double a, double b) { return __dmul_rn(a, b); }
// a * b + c, with the same rounding wherever a device computes it.
GLR_INLINE float product_plus(float a, float b, float c) { return fmaf(a, b, c); }
GLR_INLINE double product_plus(double a, double b, double c) { return fma(a, b, c); }
// These three are one instruction each, and take a subnormal number for 0.
#define GLR_APPROXIMATE(name, instruction)                                 \
  GLR_INLINE float name(float value) {                                     \
    asm(instruction ".approx.ftz.f32 %0, %1;" : "=f"(value) : "f"(value)); \
    return value;                                                          \
  }
GLR_APPROXIMATE(inverse_root, "rsqrt")
GLR_APPROXIMATE(binary_log, "lg2")
GLR_APPROXIMATE(two_to_the, "ex2")
// Says that a table is a tensor or scratch memory, which is quicker to read than what may not be.
template <class T>
GLR_INLINE const T& entry_of(const T* table, int64_t index = 0) {
  __builtin_assume(__isGlobal(table + index));
  return table[index];
}
GLR_INLINE int round_to_int(float value) { return __float2int_rn(value); }
GLR_INLINE uint32_t bits_of(float value) { return __float_as_uint(value); }
GLR_INLINE float float_of(uint32_t bits) { return __uint_as_float(bits); }
#else
GLR_INLINE float read_only(const float& value) { return value; }
GLR_INLINE uint32_t read_only(const uint32_t& value) { return value; }
GLR_INLINE uint8_t read_only(const uint8_t& value) { return value; }
GLR_INLINE void write_once(Quad& place, const Quad& quad) { place = quad; }
GLR_INLINE float quotient(float a, float b) { return a / b; }
GLR_INLINE float reciprocal(float value) { return 1 / value; }
GLR_INLINE float unfused(float a, float b) { return a * b; }
GLR_INLINE double unfused(double a, double b) { return a * b; }
GLR_INLINE float product_plus(float a, float b, float c) { return a * b + c; }
GLR_INLINE double product_plus(double a, double b, double c) { return a * b + c; }
GLR_INLINE float inverse_root(float value) { return 1 / sqrtf(value); }
GLR_INLINE float binary_log(float value) { return log2f(value); }
GLR_INLINE float two_to_the(float value) { return exp2f(value); }
template <class T>
GLR_INLINE const T& entry_of(const T* table, int64_t index = 0) {
  return table[index];
}
GLR_INLINE int round_to_int(float value) { return static_cast<int>(lrintf(value)); }

GLR_INLINE uint32_t bits_of(float value) {
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

GLR_INLINE float float_of(uint32_t bits) {
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}
#endif

GLR_INLINE float power(float base, float exponent) {
  return two_to_the(exponent * binary_log(base));
}
GLR_INLINE float natural_log(float value) { return 0.6931471806f * binary_log(value); }

#ifdef __CUDA_ARCH__
// One launch serves the points from `first` up to `end`. A loop over them in here would cost every
// kernel registers.
#define GLR_ENTRY(Name, bounds)                                                     \
  extern "C" __global__ bounds void glr_##Name(const __grid_constant__ Name kernel, \
                                               const Grid first, const Grid end) {  \
    const unsigned x = blockIdx.x * blockDim.x + threadIdx.x;                       \
    const unsigned y = first.y + blockIdx.y * blockDim.y + threadIdx.y;             \
    if (x < end.x && y < end.y) kernel(x, y, first.z + blockIdx.z);                 \
  }
#define GLR_KERNEL(Name) GLR_ENTRY(Name, )
// A kernel that mostly waits for memory does better with fewer registers, and more threads at once.
#define GLR_KERNEL_FOR(blocks_at_once, Name) GLR_ENTRY(Name, __launch_bounds__(256, blocks_at_once))
#else
#ifndef GLR_KERNEL
#define GLR_KERNEL(Name) \
  inline const char* entry_point(const Name&) { return "glr_" #Name; }
#endif
#define GLR_KERNEL_FOR(blocks_at_once, Name) GLR_KERNEL(Name)
#endif

}  // namespace glr::kernels
