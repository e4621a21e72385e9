// The matrices of cameras and instances. They are multiplied in doubles, so that a far object
// before a far camera is rounded only once.
#pragma once

#include "cuda_kernels/mesh/scene/scene.h"

namespace glr::mesh::kernels {

using namespace glr::kernels;

struct Transform {
  double at[4][4];

  static GLR_INLINE Transform identity() {
    return {{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}}};
  }

  // Rows that are not read stay those of the identity.
  static GLR_INLINE Transform of(const Field& field, int image, int64_t first_row, int rows) {
    Transform matrix = identity();
    for (int i = 0; i < rows; ++i) matrix.set_row(i, field.read(image, first_row + i));
    return matrix;
  }

  GLR_INLINE void set_row(int i, const Vector4& row) {
    at[i][0] = row.x;
    at[i][1] = row.y;
    at[i][2] = row.z;
    at[i][3] = row.w;
  }

  GLR_INLINE Vector4 row(int i) const {
    const auto narrow = [&](int j) { return static_cast<float>(at[i][j]); };
    return {narrow(0), narrow(1), narrow(2), narrow(3)};
  }

  template <int kCount>
  GLR_INLINE Rows<kCount> rows() const {
    Rows<kCount> result;
    for (int i = 0; i < kCount; ++i) result.row[i] = row(i);
    return result;
  }

  GLR_INLINE Transform operator*(const Transform& other) const {
    Transform product = {};
    for (int i = 0; i < 16; ++i) {
      for (int k = 0; k < 4; ++k) product.at[i / 4][i % 4] += at[i / 4][k] * other.at[k][i % 4];
    }
    return product;
  }

  GLR_INLINE void operator+=(const Transform& other) {
    for (int i = 0; i < 16; ++i) at[i / 4][i % 4] += other.at[i / 4][i % 4];
  }

  GLR_INLINE Transform transposed() const {
    Transform result;
    for (int i = 0; i < 16; ++i) result.at[i / 4][i % 4] = at[i % 4][i / 4];
    return result;
  }

  // The cofactors of row 2: its product with them is the determinant.
  GLR_INLINE void cofactors_of_z(double (&result)[4]) const {
    for (int j = 0; j < 4; ++j) {
      const int p = (j + 1) % 4, q = (j + 2) % 4, r = (j + 3) % 4;
      const auto minor = [&](int a, int b) { return at[1][a] * at[3][b] - at[1][b] * at[3][a]; };
      result[j] = (j % 2 ? -1 : 1) *
                  (at[0][p] * minor(q, r) + at[0][q] * minor(r, p) + at[0][r] * minor(p, q));
    }
  }
};

// N = s A^-T for the upper 3 x 3 of a transform, where s is A's largest entry. Normals are scaled
// to length 1 in the end, so s counts as a constant.
struct NormalMatrix {
  Transform matrix = {};  // Zero if A is singular, as far as float32 can tell.
  double scale = 0, determinant = 0;

  GLR_INLINE explicit NormalMatrix(const Transform& a) {
    double terms = 0;
    for (int index = 0; index < 9; ++index) {
      const int i = index / 3, j = index % 3;
      const double plus = a.at[(i + 1) % 3][(j + 1) % 3] * a.at[(i + 2) % 3][(j + 2) % 3],
                   minus = a.at[(i + 1) % 3][(j + 2) % 3] * a.at[(i + 2) % 3][(j + 1) % 3];
      matrix.at[i][j] = plus - minus;
      scale = fmax(scale, fabs(a.at[i][j]));
      if (i > 0) continue;
      determinant += a.at[0][j] * (plus - minus);
      terms += fabs(a.at[0][j]) * (fabs(plus) + fabs(minus));
    }
    if (!(fabs(determinant) > 3e-7 * terms)) determinant = 0;
    const double factor = is_singular() ? 0 : scale / determinant;
    for (int i = 0; i < 9; ++i) {
      double& entry = matrix.at[i / 3][i % 3];
      entry = is_singular() ? 0 : factor * entry;
    }
  }

  GLR_INLINE bool is_singular() const { return determinant == 0; }

  // The gradient of A is -N g^T N / s.
  GLR_INLINE Transform pull_back(const Transform& g) const {
    Transform result = matrix * g.transposed() * matrix;
    const double factor = is_singular() ? 0 : -1 / scale;
    for (int i = 0; i < 9; ++i) result.at[i / 3][i % 3] *= factor;
    return result;
  }
};

struct CameraMatrices {
  Transform view, projection;

  // z becomes (z - w) / 2, for the half range. Only here is that difference still exact.
  GLR_INLINE CameraMatrices(const Scene& scene, int image)
      : view(Transform::of(scene.view, image, 0, 4)),
        projection(Transform::of(scene.projection, image, 0, 4)) {
    for (int j = 0; j < 4; ++j)
      projection.at[2][j] = 0.5 * (projection.at[2][j] - projection.at[3][j]);
  }

  GLR_INLINE Transform to_clip() const { return projection * view; }
};

// The point that has x = y = w = 0 in clip space, and z < 0: the cofactors of z, times `factor`.
struct Eye {
  double point[4], factor;

  GLR_INLINE explicit Eye(const Transform& to_clip) {
    to_clip.cofactors_of_z(point);
    double z = 0, largest = 0;
    for (int j = 0; j < 4; ++j) {
      z += to_clip.at[2][j] * point[j];
      largest = fmax(largest, fabs(point[j]));
    }
    factor = z > 0 ? -1 / largest : z < 0 ? 1 / largest : 0;
  }

  GLR_INLINE Vector4 rounded() const {
    const auto narrow = [&](int j) { return static_cast<float>(factor * point[j]); };
    return {narrow(0), narrow(1), narrow(2), narrow(3)};
  }

  // g . point is the determinant with g as row 2. Exchanging two rows negates that.
  GLR_INLINE Transform pull_back(const Transform& to_clip, const Vector4& g) const {
    Transform result = {};
    for (int i = 0; i < 4; ++i) {
      if (i == 2) continue;
      Transform exchanged = to_clip;
      exchanged.set_row(i, g);
      exchanged.cofactors_of_z(result.at[i]);
      for (double& entry : result.at[i]) entry *= -factor;
    }
    return result;
  }
};

// The product of a slot's transforms, from one depth up to another.
GLR_INLINE Transform transform_of(const Tree& tree, int image, int slot, int first = 0,
                                  int end = 1 << 30) {
  Transform product = Transform::identity();
  tree.walk(image, slot, [&](int depth, const Node& group, int instance) GLR_INLINED {
    if (depth < first || depth >= end || !group.transforms.exists()) return;
    product = product * Transform::of(group.transforms, image, 4 * int64_t{instance}, 3);
  });
  return product;
}

// The product of a slot's colours, but for that at one depth.
GLR_INLINE Vector4 tint_of(const Tree& tree, int image, int slot, int first, int skipped = -1) {
  Vector4 product = all_four(1);
  tree.walk(image, slot, [&](int depth, const Node& group, int instance) GLR_INLINED {
    if (depth != skipped) product = product * group.colors.read_or(1, image, instance, first);
  });
  return product;
}

}  // namespace glr::mesh::kernels
