// Charts: how coordinates lead to a place on a texture, and which texels lie beyond its borders.
#pragma once

#include "cuda_kernels/core/kernel.h"

namespace glr::textures::kernels {

using namespace glr::kernels;

// A place on one plane, from 0 to 1, and how it changes with a column step and with a row step.
// The same type holds its gradient.
struct Place {
  float u, v;
  float du[2], dv[2];
};

// The 2 x 2 texels that start at a row and a column of one level.
struct Quad {
  int64_t texel[4];
  int missing;  // A bit for each that lies beyond a border, and repeats none. Its index is valid.
};

enum class Wrap : int { kRepeat, kClamp, kMirror, kZero };

// A coordinate as the nearest one that reads the same texels, and the slope of that.
struct Folded {
  float value, slope;
};

// How one axis goes on beyond its ends.
struct Border {
  Wrap wrap;

  GLR_INLINE Folded fold(float x) const {
    if (wrap == Wrap::kRepeat) return {x - floorf(x), 1};
    if (wrap != Wrap::kMirror) return {clamp(x, -1, 2), 1};
    const float phase = x - 2 * floorf(0.5f * x);
    return phase > 1 ? Folded{2 - phase, -1} : Folded{phase, 1};
  }

  // For an index of at least -1, and the next.
  GLR_INLINE void bring_inside(int index, int count, int& first, int& second) const {
    const int before = wrap == Wrap::kRepeat ? count - 1 : 0, after = count - 1 - before;
    first = index < 0 ? before : index < count ? index : after;
    second = index + 1 < count ? index + 1 : after;
  }

  // A bit for each of those two that reads 0.
  GLR_INLINE int missing(int index, int count) const {
    if (wrap != Wrap::kZero) return 0;
    return (index < 0 || index >= count) | (index < -1 || index + 1 >= count) << 1;
  }
};

// Coordinates are (u, v).
struct FlatChart {
  static constexpr int kAxes = 2, kPlanes = 1;
  static constexpr bool kSharesCorners = false;

  Border across, down;

  GLR_INLINE bool locate(const float (&at)[2], const float (&step)[2][2], int& plane,
                         Place& place) const {
    plane = 0;
    place = {at[0], at[1], {step[0][0], step[0][1]}, {step[1][0], step[1][1]}};
    return is_finite(at[0]) && is_finite(at[1]);
  }

  GLR_INLINE void pull_back(const float (&)[2], const float (&)[2][2], const Place& g,
                            float (&at_gradient)[2], float (&step_gradient)[2][2]) const {
    at_gradient[0] = g.u;
    at_gradient[1] = g.v;
    for (int k = 0; k < 2; ++k) {
      step_gradient[0][k] = g.du[k];
      step_gradient[1][k] = g.dv[k];
    }
  }

  GLR_INLINE Folded fold_u(float u) const { return across.fold(u); }
  GLR_INLINE Folded fold_v(float v) const { return down.fold(v); }

  GLR_INLINE Quad quad(int, int row, int column, ImageSize size) const {
    int top, bottom, left, right;
    down.bring_inside(most(row, -1), size.height, top, bottom);
    across.bring_inside(most(column, -1), size.width, left, right);
    Quad found = {{size.offset(top, left), size.offset(top, right), size.offset(bottom, left),
                   size.offset(bottom, right)},
                  0};
    if (across.wrap == Wrap::kZero || down.wrap == Wrap::kZero) {
      const int rows = down.missing(row, size.height);
      found.missing = across.missing(column, size.width) * 5 | (rows & 1) * 3 | (rows & 2) * 6;
    }
    return found;
  }
};

// Coordinates are a direction. The planes are OpenGL's faces: +x, -x, +y, -y, +z, -z.
struct CubeChart {
  static constexpr int kAxes = 3, kPlanes = 6;
  static constexpr bool kSharesCorners = true;  // Only three texels meet at a corner of the cube.

  // A vector in a face's axes. The face lies at outward = 1, and spans -1 to 1.
  template <class Number>
  struct Local {
    Number right, down, outward;
  };

  GLR_INLINE bool locate(const float (&at)[3], const float (&step)[3][2], int& plane,
                         Place& place) const {
    plane = face_of(at);
    const Local<float> p = to_face(plane, at[0], at[1], at[2]);
    const float inverse = 1 / p.outward, s = p.right / p.outward, t = p.down / p.outward;
    place = {0.5f * s + 0.5f, 0.5f * t + 0.5f, {}, {}};
    for (int k = 0; k < 2; ++k) {
      const Local<float> d = to_face(plane, step[0][k], step[1][k], step[2][k]);
      place.du[k] = 0.5f * (d.right - s * d.outward) * inverse;
      place.dv[k] = 0.5f * (d.down - t * d.outward) * inverse;
    }
    return is_finite(at[0]) && is_finite(at[1]) && is_finite(at[2]) && p.outward > 1e-20f;
  }

  GLR_INLINE void pull_back(const float (&at)[3], const float (&step)[3][2], const Place& g,
                            float (&at_gradient)[3], float (&step_gradient)[3][2]) const {
    const int face = face_of(at);
    const Local<float> p = to_face(face, at[0], at[1], at[2]);
    const float inverse = 1 / p.outward, s = p.right * inverse, t = p.down * inverse;
    float of_s = 0.5f * g.u, of_t = 0.5f * g.v, of_outward = 0;
    for (int k = 0; k < 2; ++k) {
      const float of_right = 0.5f * g.du[k] * inverse, of_down = 0.5f * g.dv[k] * inverse;
      float of_step[3];
      from_face(face, Local<float>{of_right, of_down, -(of_right * s + of_down * t)}, of_step);
      for (int axis = 0; axis < 3; ++axis) step_gradient[axis][k] = of_step[axis];
      if (of_right == 0 && of_down == 0) continue;  // The step may not be finite.
      const Local<float> d = to_face(face, step[0][k], step[1][k], step[2][k]);
      of_s -= of_right * d.outward;
      of_t -= of_down * d.outward;
      of_outward -= of_right * (d.right - s * d.outward) + of_down * (d.down - t * d.outward);
    }
    of_outward -= of_s * s + of_t * t;
    from_face(face, Local<float>{of_s * inverse, of_t * inverse, of_outward * inverse},
              at_gradient);
  }

  GLR_INLINE Folded fold_u(float u) const { return {u, 1}; }
  GLR_INLINE Folded fold_v(float v) const { return {v, 1}; }

  GLR_INLINE Quad quad(int face, int row, int column, ImageSize size) const {
    Quad found = {};
    for (int i = 0; i < 4; ++i) {
      const int64_t index = texel(face, row + i / 2, column + i % 2, size);
      found.texel[i] = index < 0 ? 0 : index;
      found.missing |= (index < 0) << i;
    }
    return found;
  }

 private:
  // In half texels from the cube's centre, a texel's centre has whole coordinates. One beyond the
  // border is folded over the edge, onto the next face.
  GLR_INLINE int64_t texel(int face, int row, int column, ImageSize size) const {
    const int side = size.width;
    const bool is_beside = column < 0 || column >= side, is_over = row < 0 || row >= side;
    if (is_beside && is_over) return -1;
    if (is_beside || is_over) {
      Local<int> centre = {2 * column + 1 - side, 2 * row + 1 - side, side - 1};
      if (is_beside) centre.right = column < 0 ? -side : side;
      if (is_over) centre.down = row < 0 ? -side : side;
      int folded[3];
      from_face(face, centre, folded);
      face = face_of(folded);
      centre = to_face(face, folded[0], folded[1], folded[2]);
      column = (centre.right + side - 1) / 2;
      row = (centre.down + side - 1) / 2;
    }
    return size.offset(face * side + row, column);
  }

  template <class Number>
  static GLR_INLINE int face_of(const Number (&v)[3]) {
    const Number x = v[0] < 0 ? -v[0] : v[0], y = v[1] < 0 ? -v[1] : v[1],
                 z = v[2] < 0 ? -v[2] : v[2];
    if (x >= y && x >= z) return v[0] < 0;
    return y >= z ? 2 + (v[1] < 0) : 4 + (v[2] < 0);
  }

  template <class Number>
  static GLR_INLINE Local<Number> to_face(int face, Number x, Number y, Number z) {
    const Number sign = face % 2 ? -1 : 1;
    if (face < 2) return {-sign * z, -y, sign * x};
    if (face < 4) return {x, sign * z, sign * y};
    return {sign * x, -y, sign * z};
  }

  template <class Number>
  static GLR_INLINE void from_face(int face, const Local<Number>& p, Number (&v)[3]) {
    const Number sign = face % 2 ? -1 : 1;
    v[0] = face < 2 ? sign * p.outward : face < 4 ? p.right : sign * p.right;
    v[1] = face / 2 == 1 ? sign * p.outward : -p.down;
    v[2] = face < 2 ? -sign * p.right : face < 4 ? sign * p.down : sign * p.outward;
  }
};

}  // namespace glr::textures::kernels
