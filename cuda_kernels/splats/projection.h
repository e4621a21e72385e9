// From Gaussians in space to Splats in an image.
//
// The projection is taken to first order at the centre. With J its Jacobian, A the view's linear
// part, R the rotation and S the scales, M = J A R S has two rows, and the covariance in the image
// is M M^T plus the blur.
#pragma once

#include "cuda_kernels/splats/harmonics.h"
#include "cuda_kernels/splats/tiles.h"

namespace glr::kernels::splats {

struct Gaussians {
  int count, channels;
  int harmonics;  // How many each has, or 0 for plain colours.
  bool antialias;
  Batch<const Vector3> means, scales;
  Batch<const Vector4> rotations;
  Batch<const float> opacities, colors;
  Batch<const Rows<4>> views, projections;
};

GLR_INLINE Vector3 product(const Vector3& a, const Vector3& b) {
  return {a.x * b.x, a.y * b.y, a.z * b.z};
}

// A quaternion (w, x, y, z) of any length. Without one, what it turns is not finite.
struct Rotation {
  float real, inverse_length;
  Vector3 axis;

  GLR_INLINE explicit Rotation(const Vector4& given) {
    const float shrink = 1 / larger(size_of(first_three(given)), fabsf(given.w));
    const Vector4 q = shrink * given;
    const float rest = inverse_root(dot(q, q));
    inverse_length = shrink * rest;
    real = rest * q.x;
    axis = rest * Vector3{q.y, q.z, q.w};
  }

  GLR_INLINE Vector3 turn(const Vector3& v, float sense = 1) const {
    const Vector3 twice = 2 * cross(axis, v);
    return v + (sense * real) * twice + cross(axis, twice);
  }

  GLR_INLINE Vector3 turn_back(const Vector3& v) const { return turn(v, -1); }

  // The quaternion's gradient, from that of a small turn about the Gaussian's own axes.
  GLR_INLINE Vector4 pull_back(const Vector3& torque) const {
    const Vector3 rest = real * torque + cross(axis, torque);
    return (2 * inverse_length) * Vector4{-dot(axis, torque), rest.x, rest.y, rest.z};
  }
};

// The steps from one Gaussian to its covariance, which the gradient retraces.
struct Projected {
  Rows<4> view, projection;
  Vector3 mean, scale;
  Rotation rotation;
  Vector3 seen;  // The centre in view space.
  float inverse_w;
  float half[2];        // From clip space to pixels, along x and y.
  float place[2];       // The centre, from -1 to 1 across the image.
  Vector3 jacobian[2];  // J
  Vector3 local[2];     // J A R
  Vector3 spread[2];    // M

  GLR_INLINE Projected(const Gaussians& all, ImageSize size, int index, int image)
      : view(all.views[image]->read()),
        projection(all.projections[image]->read()),
        mean(read_only(all.means[image][index])),
        scale(read_only(all.scales[image][index])),
        rotation(read_only(all.rotations[image][index])),
        seen(view.times_point(mean)),
        inverse_w(1 / projection.at_point(3, seen)),
        half{0.5f * size.width, -0.5f * size.height} {
    for (int i = 0; i < 2; ++i) {
      place[i] = projection.at_point(i, seen) * inverse_w;
      jacobian[i] =
          (half[i] * inverse_w) * first_three(projection.row[i] + -slope(i) * projection.row[3]);
      local[i] = rotation.turn_back(view.pull_back(jacobian[i]));
      spread[i] = product(local[i], scale);
    }
  }

  GLR_INLINE float slope(int i) const { return clamp(place[i], -kWidestSlope, kWidestSlope); }

  // The rows are subtracted first, since z and w are nearly equal far from the camera.
  GLR_INLINE bool is_between_planes() const {
    const Vector4 &z = projection.row[2], &w = projection.row[3], point = extended(seen, 1);
    return inverse_w > 0 && dot(w + z, point) >= 0 && dot(w + -1 * z, point) >= 0;
  }

  // A^-1, by columns.
  GLR_INLINE Rows<3> inverse_view() const {
    const Vector3 a = first_three(view.row[0]), b = first_three(view.row[1]);
    const Vector3 c = first_three(view.row[2]);
    const float share = 1 / dot(a, cross(b, c));
    return {{extended(share * cross(b, c)), extended(share * cross(c, a)),
             extended(share * cross(a, b))}};
  }

  GLR_INLINE Vector3 from_camera() const { return inverse_view().pull_back(seen); }
};

// Writes each Gaussian's Splat and its key for the sort. Grid: (gaussians, 1, images).
struct ProjectSplats {
  Gaussians all;
  Tiling tiling;
  Lists lists;

  GLR_INLINE void operator()(int index, int, int image) const {
    const Projected projected(all, tiling.size, index, image);
    Splat splat{footprint_of(projected, read_only(all.opacities[image][index])), {}};
    const bool is_seen = splat.footprint.box != Footprint::kUnseen &&
                         find_colors(projected, index, image, splat.features);
    splat.features.values[kNarrowChannels] = splat.footprint.depth;
    if (!is_seen) splat.footprint.box = Footprint::kUnseen;
    lists.splats[image][index] = splat;
    lists.entries[image][index] = {is_seen ? key_of(splat.footprint.depth) : ByDigit::kAbsent,
                                   static_cast<uint32_t>(index)};
  }

  GLR_INLINE Footprint footprint_of(const Projected& projected, float opacity) const {
    const Vector3 &across = projected.spread[0], &down = projected.spread[1];
    const float xx = dot(across, across) + kBlur, yy = dot(down, down) + kBlur;
    const Vector3 normal = cross(across, down);  // Gives the determinant with no cancellation.
    const float sharp = dot(normal, normal), blurred = sharp + kBlur * (xx + yy - kBlur);
    if (all.antialias) opacity *= sqrtf(sharp / blurred);

    Footprint found;
    found.x = (projected.place[0] + 1) * projected.half[0];
    found.y = (projected.place[1] - 1) * projected.half[1];
    found.w = inverse_root(2 * kLn2 * yy);
    found.u = sqrtf(yy / blurred * (0.5f / kLn2));
    found.v = -found.u * dot(across, down) / yy;
    found.log_opacity = log2f(opacity);
    found.depth = -projected.seen.z;
    found.box = Footprint::kUnseen;
    const float limit = 2 * kLn2 * (found.log_opacity - kLeastLogAlpha);  // In squared deviations.
    if (limit >= 0 && projected.is_between_planes() &&
        is_finite(Vector4{found.x, found.y, found.depth, blurred + limit})) {
      found.box = tiling.box_of({found.x, found.y}, {sqrtf(limit * xx), sqrtf(limit * yy)});
    }
    return found;
  }

  // Returns whether they are finite.
  GLR_INLINE bool find_colors(const Projected& projected, int index, int image, Quad& quad) const {
    if (all.harmonics) {
      Vector3 color;
      const Unit towards(projected.from_camera());
      with_harmonics(all.harmonics, [&](auto kind) GLR_INLINED {
        color = kind.read(all.colors[image], index).color(towards.direction);
      });
      quad = {{larger(color.x, 0), larger(color.y, 0), larger(color.z, 0)}};
      return is_finite(color);
    }
    const float* own = all.colors[image] + int64_t{index} * all.channels;
    for (int c = 0; c < kNarrowChannels; ++c) {
      if (c < all.channels) quad.values[c] = read_only(own[c]);
    }
    bool are_finite = true;
    for (int c = 0; c < all.channels; ++c) are_finite &= is_finite(read_only(own[c]));
    return are_finite;
  }
};
GLR_KERNEL_FOR(3, ProjectSplats)

}  // namespace glr::kernels::splats
