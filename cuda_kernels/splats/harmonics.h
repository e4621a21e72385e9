// Colours that change with direction: real spherical harmonics up to degree 3, with the terms of
// odd order negated.
#pragma once

#include "cuda_kernels/core/vectors.h"

namespace glr::kernels::splats {

constexpr int kMostHarmonics = 16;

// Calls visit(k, value, slope) for the first kCount, at a unit vector.
template <int kCount, class Visit>
GLR_INLINE void for_harmonics(const Vector3& direction, const Visit& visit) {
  const float x = direction.x, y = direction.y, z = direction.z;
  const float xx = x * x, yy = y * y, zz = z * z, xy = x * y, yz = y * z, xz = x * z;
  const auto term = [&](int k, float scale, float value, const Vector3& slope) GLR_INLINED {
    if (k < kCount) visit(k, scale * value, scale * slope);
  };
  term(0, 0.2820947918f, 1, {0, 0, 0});
  term(1, -0.4886025119f, y, {0, 1, 0});
  term(2, 0.4886025119f, z, {0, 0, 1});
  term(3, -0.4886025119f, x, {1, 0, 0});
  term(4, 1.0925484306f, xy, {y, x, 0});
  term(5, -1.0925484306f, yz, {0, z, y});
  term(6, 0.3153915653f, 3 * zz - 1, {0, 0, 6 * z});
  term(7, -1.0925484306f, xz, {z, 0, x});
  term(8, 0.5462742153f, xx - yy, {2 * x, -2 * y, 0});
  term(9, -0.5900435899f, y * (3 * xx - yy), {6 * xy, 3 * (xx - yy), 0});
  term(10, 2.8906114426f, xy * z, {yz, xz, xy});
  term(11, -0.4570457995f, y * (5 * zz - 1), {0, 5 * zz - 1, 10 * yz});
  term(12, 0.3731763326f, z * (5 * zz - 3), {0, 0, 15 * zz - 3});
  term(13, -0.4570457995f, x * (5 * zz - 1), {5 * zz - 1, 0, 10 * xz});
  term(14, 1.4453057213f, z * (xx - yy), {2 * xz, -2 * yz, xx - yy});
  term(15, -0.5900435899f, x * (xx - 3 * yy), {3 * (xx - yy), -6 * xy, 0});
}

// One Gaussian's coefficients. They are moved four at a time where their number allows it.
template <int kCount>
struct Coefficients {
  static constexpr int kFloats = 3 * kCount;

  float values[kFloats];

  GLR_INLINE Vector3 operator[](int k) const {
    return {values[3 * k], values[3 * k + 1], values[3 * k + 2]};
  }

  GLR_INLINE void set(int k, const Vector3& v) {
    values[3 * k] = v.x, values[3 * k + 1] = v.y, values[3 * k + 2] = v.z;
  }

  static GLR_INLINE Coefficients read(const float* all, int64_t index) {
    const float* own = all + index * kFloats;
    Coefficients found;
    if constexpr (kFloats % 4 == 0) {
      for (int i = 0; i < kFloats; i += 4) {
        const Vector4 four = read_only(*reinterpret_cast<const Vector4*>(own + i));
        found.values[i] = four.x, found.values[i + 1] = four.y;
        found.values[i + 2] = four.z, found.values[i + 3] = four.w;
      }
    } else {
      for (int i = 0; i < kFloats; ++i) found.values[i] = read_only(own[i]);
    }
    return found;
  }

  GLR_INLINE void write(float* all, int64_t index, bool adds) const {
    float* own = all + index * kFloats;
    if constexpr (kFloats % 4 == 0) {
      for (int i = 0; i < kFloats; i += 4) {
        Quad& place = *reinterpret_cast<Quad*>(own + i);
        Quad sum = adds ? place : Quad{};
        for (int j = 0; j < 4; ++j) sum.values[j] += values[i + j];
        place = sum;
      }
    } else {
      for (int i = 0; i < kFloats; ++i) own[i] = values[i] + (adds ? own[i] : 0);
    }
  }

  // Before it is clamped at 0.
  GLR_INLINE Vector3 color(const Vector3& direction) const {
    Vector3 sum{0.5f, 0.5f, 0.5f};
    for_harmonics<kCount>(direction, [&](int k, float value, const Vector3&)
                                         GLR_INLINED { sum += value * (*this)[k]; });
    return sum;
  }
};

// Calls visit(Coefficients<count>{}), to choose the code for a count of 1, 4, 9 or 16.
template <class Visit>
GLR_INLINE void with_harmonics(int count, const Visit& visit) {
  if (count == 1) return visit(Coefficients<1>{});
  if (count == 4) return visit(Coefficients<4>{});
  if (count == 9) return visit(Coefficients<9>{});
  visit(Coefficients<kMostHarmonics>{});
}

}  // namespace glr::kernels::splats
