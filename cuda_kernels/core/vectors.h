// Small vectors and matrices.
#pragma once

#include "cuda_kernels/core/kernel.h"

namespace glr::kernels {

struct alignas(8) Vector2 {
  float x, y;
};

GLR_INLINE Vector2 operator+(Vector2 a, Vector2 b) { return {a.x + b.x, a.y + b.y}; }
GLR_INLINE Vector2 operator-(Vector2 a, Vector2 b) { return {a.x - b.x, a.y - b.y}; }
GLR_INLINE Vector2 operator*(float scale, Vector2 v) { return {scale * v.x, scale * v.y}; }
GLR_INLINE float dot(Vector2 a, Vector2 b) { return a.x * b.x + a.y * b.y; }
GLR_INLINE float cross(Vector2 a, Vector2 b) { return a.x * b.y - a.y * b.x; }
GLR_INLINE float length(Vector2 v) { return sqrtf(dot(v, v)); }
GLR_INLINE Vector2 quarter_turn(Vector2 v) { return {-v.y, v.x}; }  // From +x toward +y.

// For coordinates that may be in the millions.
struct Point {
  double x, y;
};

struct Vector3 {
  float x, y, z;
};

struct Vector4 {
  float x, y, z, w;
};

GLR_INLINE bool is_finite(const Vector3& v) {
  return is_finite(v.x) && is_finite(v.y) && is_finite(v.z);
}

GLR_INLINE bool is_finite(const Vector4& v) {
  return is_finite(v.x) && is_finite(v.y) && is_finite(v.z) && is_finite(v.w);
}

GLR_INLINE Vector3 operator+(const Vector3& a, const Vector3& b) {
  return {a.x + b.x, a.y + b.y, a.z + b.z};
}

GLR_INLINE Vector3 operator-(const Vector3& a, const Vector3& b) {
  return {a.x - b.x, a.y - b.y, a.z - b.z};
}

GLR_INLINE Vector3 operator*(float scale, const Vector3& v) {
  return {scale * v.x, scale * v.y, scale * v.z};
}

GLR_INLINE float dot(const Vector3& a, const Vector3& b) {
  return a.x * b.x + a.y * b.y + a.z * b.z;
}

GLR_INLINE Vector3 cross(const Vector3& a, const Vector3& b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

GLR_INLINE Vector3 operator-(const Vector3& v) { return {-v.x, -v.y, -v.z}; }
GLR_INLINE void operator+=(Vector3& a, const Vector3& b) { a = a + b; }

GLR_INLINE Vector3 magnitudes(const Vector3& v) { return {fabsf(v.x), fabsf(v.y), fabsf(v.z)}; }

GLR_INLINE float size_of(const Vector3& v) {
  return larger(fabsf(v.x), larger(fabsf(v.y), fabsf(v.z)));
}

// A vector scaled to length 1, whatever its units. One that has no direction becomes zero, and
// passes on no gradient.
struct Unit {
  Vector3 direction = {0, 0, 0};
  float inverse_length = 0;

  Unit() = default;

  GLR_INLINE explicit Unit(const Vector3& v) {
    float squared = dot(v, v), scale = 1;
    if (!(squared > 1e-30f && squared < 1e30f)) {
      if (!(size_of(v) > 1e-30f && is_finite(v))) return;
      scale = squared < 1 ? 0x1p80f : 0x1p-80f;
      squared = dot(scale * v, scale * v);
    }
    inverse_length = scale * inverse_root(squared);
    direction = inverse_length * v;
  }

  GLR_INLINE bool exists() const { return inverse_length > 0; }

  GLR_INLINE Vector3 pull_back(const Vector3& g) const {
    return inverse_length * (g - dot(g, direction) * direction);
  }
};

GLR_INLINE Vector4 extended(const Vector3& v, float w = 0) { return {v.x, v.y, v.z, w}; }
GLR_INLINE Vector3 first_three(const Vector4& v) { return {v.x, v.y, v.z}; }
GLR_INLINE Vector4 all_four(float value) { return {value, value, value, value}; }

GLR_INLINE bool is_zero(const Vector4& v) {
  return (v.x == 0) & (v.y == 0) & (v.z == 0) & (v.w == 0);
}

GLR_INLINE Vector4 operator+(const Vector4& a, const Vector4& b) {
  return {a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w};
}

GLR_INLINE Vector4 operator*(const Vector4& a, const Vector4& b) {
  return {a.x * b.x, a.y * b.y, a.z * b.z, a.w * b.w};
}

GLR_INLINE Vector4 operator*(float scale, const Vector4& v) { return all_four(scale) * v; }
GLR_INLINE void operator+=(Vector4& a, const Vector4& b) { a = a + b; }

GLR_INLINE float dot(const Vector4& a, const Vector4& b) {
  return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
}

GLR_INLINE Vector3 read_only(const Vector3& v) {
  return {read_only(v.x), read_only(v.y), read_only(v.z)};
}

// In one access on a GPU, where tensors are aligned for that.
GLR_INLINE Vector4 read_only(const Vector4& v) {
#ifdef __CUDA_ARCH__
  const float4 all = __ldg(reinterpret_cast<const float4*>(&v));
  return {all.x, all.y, all.z, all.w};
#else
  return v;
#endif
}

struct Matrix2 {
  float xx, xy, yx, yy;

  GLR_INLINE Vector2 operator*(Vector2 v) const {
    return {xx * v.x + xy * v.y, yx * v.x + yy * v.y};
  }
  GLR_INLINE Matrix2 operator*(const Matrix2& m) const {
    return {xx * m.xx + xy * m.yx, xx * m.xy + xy * m.yy, yx * m.xx + yy * m.yx,
            yx * m.xy + yy * m.yy};
  }
  GLR_INLINE Matrix2 transposed() const { return {xx, yx, xy, yy}; }
  GLR_INLINE Matrix2 inverse() const {
    const float scale = 1 / (xx * yy - xy * yx);
    return {scale * yy, -scale * xy, -scale * yx, scale * xx};
  }
  // The longest that it makes a unit vector, to within a factor of 1.42.
  GLR_INLINE float stretch() const { return sqrtf(larger(xx * xx + yx * yx, xy * xy + yy * yy)); }
};

// Rows that act on column vectors. With three, it is an affine map.
template <int kCount>
struct alignas(16) Rows {
  Vector4 row[kCount];

  GLR_INLINE Rows read() const {
    Rows copy;
    for (int i = 0; i < kCount; ++i) copy.row[i] = read_only(row[i]);
    return copy;
  }

  GLR_INLINE float at_point(int i, const Vector3& p) const {
    const Vector4& r = row[i];
    return product_plus(r.x, p.x, product_plus(r.y, p.y, product_plus(r.z, p.z, r.w)));
  }

  GLR_INLINE Vector3 times_point(const Vector3& p) const {
    return {at_point(0, p), at_point(1, p), at_point(2, p)};
  }

  GLR_INLINE Vector3 times_direction(const Vector3& v) const {
    return {dot(first_three(row[0]), v), dot(first_three(row[1]), v), dot(first_three(row[2]), v)};
  }

  // The gradient of a point or a direction, from that of its image.
  GLR_INLINE Vector3 pull_back(const Vector3& g) const {
    return first_three(g.x * row[0] + g.y * row[1] + g.z * row[2]);
  }

  GLR_INLINE Vector3 pull_back(const Vector4& g) const {
    return pull_back(first_three(g)) + g.w * first_three(row[kCount - 1]);
  }
};

GLR_INLINE Rows<3> outer(const Vector3& a, const Vector4& b) {
  return {{a.x * b, a.y * b, a.z * b}};
}

struct Matrix4 {
  float at[4][4];

  GLR_INLINE Matrix4 read() const {
    Matrix4 copy;
    for (int i = 0; i < 16; ++i) copy.at[i / 4][i % 4] = read_only(at[i / 4][i % 4]);
    return copy;
  }

  GLR_INLINE void times(const float (&vector)[4], float (&result)[4]) const {
    for (int i = 0; i < 4; ++i) {
      result[i] = 0;
      for (int j = 0; j < 4; ++j) result[i] += at[i][j] * vector[j];
    }
  }

  GLR_INLINE void transposed_times(const float (&vector)[4], float (&result)[4]) const {
    for (int j = 0; j < 4; ++j) {
      result[j] = 0;
      for (int i = 0; i < 4; ++i) result[j] += at[i][j] * vector[i];
    }
  }
};

}  // namespace glr::kernels
