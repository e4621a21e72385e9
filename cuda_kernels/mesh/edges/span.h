// A triangle, followed from a pixel centre toward the next one.
//
// In pixels, s runs along that line, from 0 to 1, and r runs across it. With the corners in those
// axes, the e_i of rasterize.h are affine in s and r, and so are the weights b_i / w and the depth
// z / w. No corner is divided by its w, so this also serves triangles that cross the near plane.
#pragma once

#include "cuda_kernels/mesh/triangle.h"

namespace glr::mesh::kernels {

using namespace glr::kernels;

// How far, in pixels, snapping can have moved an edge, with some room.
constexpr float kSnap = 1.0f / 128;

struct Affine {
  float value, along, across;

  GLR_INLINE float at(float s) const { return value + s * along; }
  GLR_INLINE float steepness() const { return fabsf(along) + fabsf(across); }
};

// From device coordinates to s and r.
struct Axes {
  bool is_vertical;
  float origin_along, origin_across;
  float scale_along, scale_across;

  Axes() = default;

  // `direction` is 1 toward the next column or row, and -1 toward the one before.
  GLR_INLINE Axes(ImageSize size, int row, int column, bool is_vertical, float direction)
      : is_vertical(is_vertical) {
    const float x = device_x(size, column), y = device_y(size, row);
    const float x_scale = 0.5f * static_cast<float>(size.width),
                y_scale = -0.5f * static_cast<float>(size.height);
    origin_along = is_vertical ? y : x;
    origin_across = is_vertical ? x : y;
    scale_along = direction * (is_vertical ? y_scale : x_scale);
    scale_across = is_vertical ? x_scale : y_scale;
  }
};

// The gradient of the loss with respect to a point of the surface: its s, r and depth.
struct Pull {
  float along, across, depth;
};

struct Span {
  static constexpr int kClipPlane = 3;

  Axes axes;
  bool exists;  // False for the background.
  uint32_t id;
  Corners corners = {};
  float w[3] = {};
  Affine weight[3] = {};
  Affine depth = {};
  float determinant = 0;  // The sum of the e_i w_i.

  // Where the line leaves the triangle, or 1 if it does not before the next centre.
  float end;
  bool ends;
  int exit = 0;        // The corner opposite the edge that it leaves by, or kClipPlane.
  Affine border = {};  // Falls through 0 there.

  template <class Mesh>
  GLR_INLINE void load(const Mesh& geometry, int image, uint32_t triangle_id) {
    id = triangle_id;
    end = 1;
    ends = false;
    depth = {};
    Vector4 corner[3];
    exists = geometry.find(image, id, corners, corner) && fit(corner);
    if (exists) find_end(geometry.far_depth);
  }

  GLR_INLINE bool is_clockwise() const {
    return (determinant > 0) == ((axes.scale_along * axes.scale_across < 0) != axes.is_vertical);
  }

  // Whether the edge that the line leaves by is longer than this, in pixels.
  GLR_INLINE bool exit_is_longer(float length) const {
    const float ends_w = exit == 0 ? w[1] * w[2] : exit == 1 ? w[2] * w[0] : w[0] * w[1];
    const float along = border.along * determinant, across = border.across * determinant;
    return sqrtf(along * along + across * across) > length * ends_w;
  }

  // Passes on the gradient of the surface's point at s, as it moves with the corners.
  template <class Sums>
  GLR_INLINE void pull_back(float s, const Pull& pull, int image, const Sums& result) const {
    // The point may lie just outside a sliver, whose weights change without bound.
    float share[3], total = 0;
    for (int i = 0; i < 3; ++i) {
      share[i] = pull.depth == 0 && i == exit ? 0 : larger(weight[i].at(s), 0);
      total += share[i] * w[i];
    }
    const float along = pull.along * axes.scale_along, across = pull.across * axes.scale_across;
    const Vector4 of_point = {axes.is_vertical ? across : along, axes.is_vertical ? along : across,
                              pull.depth,
                              -(along * axes.origin_along + across * axes.origin_across +
                                pull.along * s + pull.depth * depth.at(s))};
    if (!(total > 0)) return;
    for (float& each : share) each = quotient(each, total);
    result.add(image, id, corners, share, of_point);
  }

 private:
  GLR_INLINE bool fit(const Vector4 (&corner)[3]) {
    float s[3], r[3];
    determinant = 0;
    for (int i = 0; i < 3; ++i) {
      w[i] = corner[i].w;
      s[i] = ((axes.is_vertical ? corner[i].y : corner[i].x) - axes.origin_along * w[i]) *
             axes.scale_along;
      r[i] = ((axes.is_vertical ? corner[i].x : corner[i].y) - axes.origin_across * w[i]) *
             axes.scale_across;
    }
    for (int i = 0; i < 3; ++i) {
      const int j = (i + 1) % 3, k = (i + 2) % 3;
      weight[i] = {s[j] * r[k] - r[j] * s[k], r[j] * w[k] - w[j] * r[k], w[j] * s[k] - s[j] * w[k]};
      determinant += weight[i].value * w[i];
    }

    // Relative to a depth nearby, or rounding would swamp the slope of a small triangle.
    const float inverse = quotient(1, determinant),
                base = w[0] > 0 ? clamp(quotient(corner[0].z, w[0]), -1, 1) : 0;
    depth = {0, 0, 0};
    for (int i = 0; i < 3; ++i) {
      Affine& b = weight[i];
      b = {b.value * inverse, b.along * inverse, b.across * inverse};
      const float z = corner[i].z - base * w[i];
      depth = {depth.value + b.value * z, depth.along + b.along * z, depth.across + b.across * z};
    }
    depth.value += base;
    return is_finite(depth.value + depth.steepness());
  }

  GLR_INLINE void find_end(float far_depth) {
    float first = 3e38f;
    exit = kClipPlane;
    border = {1, 0, 0};
    const auto consider = [&](int index, const Affine& limit) {
      if (!(limit.along < 0)) return;
      const float root = quotient(-limit.value, limit.along);
      if (!(root < first)) return;
      first = root;
      exit = index;
      border = limit;
    };
    for (int i = 0; i < 3; ++i) consider(i, weight[i]);
    const float toward = depth.along > 0 ? 1 : -1;  // The far plane, or the near one.
    const float room = toward > 0 ? far_depth - depth.value : 1 + depth.value;
    consider(kClipPlane, {room, -toward * depth.along, -toward * depth.across});
    ends = border.at(1) < kSnap * border.steepness();
    end = clamp(first, 0, 1);
  }
};

}  // namespace glr::mesh::kernels
