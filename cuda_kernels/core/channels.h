// Colours have any number of channels, which go four at a time, as a Vector4. A value that has only
// one stands for all. What lies past the last channel is arbitrary, and its gradient is zero.
#pragma once

#include "cuda_kernels/core/vectors.h"

namespace glr::kernels {

constexpr int kChannelGroup = 4;

template <class Value>
GLR_INLINE Vector4 read_channels(const Value* values, int channels, int first) {
  if (channels > 1) values += first;
  const int rest = channels - first;
  const float x = read_only(values[0]);
  return {x, rest > 1 ? read_only(values[1]) : x, rest > 2 ? read_only(values[2]) : x,
          rest > 3 ? read_only(values[3]) : x};
}

// The same for a gradient, in which one channel is just that.
GLR_INLINE Vector4 read_gradient(const float* values, int channels, int first) {
  const int rest = channels - first;
  return {values[first], rest > 1 ? values[first + 1] : 0, rest > 2 ? values[first + 2] : 0,
          rest > 3 ? values[first + 3] : 0};
}

GLR_INLINE void write_channels(float* values, int channels, int first, const Vector4& group) {
  const int rest = channels - first;
  values[first] = group.x;
  if (rest > 1) values[first + 1] = group.y;
  if (rest > 2) values[first + 2] = group.z;
  if (rest > 3) values[first + 3] = group.w;
}

// gradient * value. Where it is unused, a value may be NaN.
GLR_INLINE Vector4 weighted(const Vector4& gradient, const Vector4& value) {
  const auto product = [](float g, float v) GLR_INLINED { return g == 0 ? 0 : g * v; };
  return {product(gradient.x, value.x), product(gradient.y, value.y), product(gradient.z, value.z),
          product(gradient.w, value.w)};
}

GLR_INLINE float total_of(const Vector4& v) { return (v.x + v.y) + (v.z + v.w); }

}  // namespace glr::kernels
