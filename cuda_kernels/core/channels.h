// Colours have any number of channels, which go four at a time, as a Vector4. A value that has only
// one stands for all. What lies past the last channel is arbitrary, and its gradient is zero.
#pragma once

#include "cuda_kernels/core/vectors.h"

namespace glr::kernels {

constexpr int kChannelGroup = 4;

// Calls use(read), where read(values) gives a group of them. The test of how many there are is
// made once, so that the reads do not wait for each other.
template <class Use>
GLR_INLINE void with_channel_reader(int channels, int first, const Use& use) {
  const int rest = channels - first;
  if (rest >= 3) {
    use([&](const auto* values) GLR_INLINED {
      values += first;
      const auto at = [&](int c) GLR_INLINED -> float { return read_only(values[c]); };
      return Vector4{at(0), at(1), at(2), rest > 3 ? at(3) : 0};
    });
  } else {
    use([&](const auto* values) GLR_INLINED {
      const float x = read_only(values[least(first, channels - 1)]),
                  y = read_only(values[channels - 1]);
      return Vector4{x, y, x, x};
    });
  }
}

GLR_INLINE Vector4 read_channels(const float* values, int channels, int first) {
  Vector4 result;
  with_channel_reader(channels, first,
                      [&](const auto& read) GLR_INLINED { result = read(values); });
  return result;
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

// The same, summed over the channels, for each of several values.
template <int kCount>
GLR_INLINE void weigh(const Vector4& gradient, const Vector4 (&values)[kCount],
                      float (&sums)[kCount]) {
  float all = 0;
  for (int i = 0; i < kCount; ++i) all += sums[i] = dot(gradient, values[i]);
  if (is_finite(all)) return;
  for (int i = 0; i < kCount; ++i) sums[i] = total_of(weighted(gradient, values[i]));
}

}  // namespace glr::kernels
