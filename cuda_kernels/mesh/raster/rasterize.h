// From the visible triangle of each pixel to its barycentrics and depth, and back.
//
// Let (u, v) be a pixel centre in device coordinates, and q_i = (x_i - u w_i, y_i - v w_i) for the
// clip-space corners. The surface point sum_i b_i p_i projects onto the centre when
// sum_i b_i q_i = 0, so b_i = e_i / (e_0 + e_1 + e_2) with e_i = q_{i+1} x q_{i+2}. Nothing is
// divided by a corner's w, so this also holds for triangles that cross the camera's plane.
#pragma once

#include "cuda_kernels/core/surface.h"
#include "cuda_kernels/mesh/corner_terms.h"

namespace glr::mesh::kernels {

using namespace glr::kernels;

// A triangle, seen from one pixel centre.
struct Sample {
  float u, v;
  float qx[3], qy[3];
  float weight[3];
  float inverse_area;  // 1 / (e_0 + e_1 + e_2), or 0 where float32 cannot express it.
  float depth;
  float w, inverse_w;

  GLR_INLINE Sample(const Vector4 (&corner)[3], ImageSize size, int row, int column) {
    u = device_x(size, column);
    v = device_y(size, row);
    for (int i = 0; i < 3; ++i) {
      qx[i] = corner[i].x - u * corner[i].w;
      qy[i] = corner[i].y - v * corner[i].w;
    }
    weight[0] = qx[1] * qy[2] - qy[1] * qx[2];
    weight[1] = qx[2] * qy[0] - qy[2] * qx[0];
    weight[2] = qx[0] * qy[1] - qy[0] * qx[1];
    inverse_area = quotient(1, weight[0] + weight[1] + weight[2]);

    // GL chose the triangle from snapped vertices, so the centre may lie just outside it. On a
    // sliver that would extrapolate without bound: move the sample onto the triangle.
    for (float& b : weight) b = larger(b * inverse_area, 0);
    const float sum = weight[0] + weight[1] + weight[2];
    const bool usable = (sum > 0) & (sum < 1e37f);
    const float inverse_sum = quotient(1, sum);
    for (float& b : weight) b = usable ? b * inverse_sum : 1.0f / 3;
    if (!usable) inverse_area = 0;

    const float z = blend(corner[0].z, corner[1].z, corner[2].z);
    w = blend(corner[0].w, corner[1].w, corner[2].w);
    inverse_w = w > 0 ? quotient(1, w) : 0;
    depth = clamp(z * inverse_w, -1, 1);
  }

  // Values are taken relative to that of the heaviest corner. So a constant comes out exactly, and
  // a corner that is very far away rounds none of the others off.
  GLR_INLINE float of_heaviest(float a0, float a1, float a2) const {
    return weight[2] > larger(weight[0], weight[1]) ? a2 : weight[1] > weight[0] ? a1 : a0;
  }

  GLR_INLINE float blend(float a0, float a1, float a2) const {
    const float base = of_heaviest(a0, a1, a2);
    return base + weight[0] * (a0 - base) + weight[1] * (a1 - base) + weight[2] * (a2 - base);
  }

  // Adds to `sum` what the gradients g_i of the b_i, and that of the depth, give the corners.
  //
  // Moving the sample by s in the plane of the q_i changes the loss by s . slope, where
  //   slope = sum_i g_i (qy_{i+1} - qy_{i+2}, qx_{i+2} - qx_{i+1}) / (e_0 + e_1 + e_2).
  // Moving q_i by s is the same as moving the sample by -b_i s. Depth is z / w at the sample: it
  // adds (z_i - depth w_i) / w to g_i, and depends on z_i and w_i directly.
  GLR_INLINE void pull_back(const Vector4 (&corner)[3], const Vector3& weight_gradient,
                            float depth_gradient, CornerTerms& sum) const {
    const float z_gradient = depth_gradient * inverse_w;
    float g[3] = {weight_gradient.x, weight_gradient.y, weight_gradient.z};
    for (int i = 0; i < 3; ++i) g[i] += z_gradient * (corner[i].z - depth * corner[i].w);
    const float x_slope = slope_x(g[0], g[1], g[2]), y_slope = slope_y(g[0], g[1], g[2]);
    const float w_gradient = x_slope * u + y_slope * v - z_gradient * depth;
    for (int i = 0; i < 3; ++i) {
      add_to_corner(sum, i,
                    {-weight[i] * x_slope, -weight[i] * y_slope, weight[i] * z_gradient,
                     weight[i] * w_gradient});
    }
  }

  // The derivatives of log(e_0 + e_1 + e_2) with respect to qx_i and qy_i. Each three sum to zero.
  GLR_INLINE float area_per_x(int i) const {
    return (qy[(i + 1) % 3] - qy[(i + 2) % 3]) * inverse_area;
  }

  GLR_INLINE float area_per_y(int i) const {
    return (qx[(i + 2) % 3] - qx[(i + 1) % 3]) * inverse_area;
  }

  GLR_INLINE float slope_x(float g0, float g1, float g2) const {
    const float base = of_heaviest(g0, g1, g2);
    return (g0 - base) * area_per_x(0) + (g1 - base) * area_per_x(1) + (g2 - base) * area_per_x(2);
  }

  GLR_INLINE float slope_y(float g0, float g1, float g2) const {
    const float base = of_heaviest(g0, g1, g2);
    return (g0 - base) * area_per_y(0) + (g1 - base) * area_per_y(1) + (g2 - base) * area_per_y(2);
  }
};

struct FragmentBatch {
  Batch<uint32_t> triangle_id;
  Batch<Vector3> barycentrics;
  Batch<float> depth;

  GLR_INLINE FragmentBatch from(int image) const {
    return {triangle_id.from(image), barycentrics.from(image), depth.from(image)};
  }
};

// Both engines end here. An id that names no triangle is the background.
struct FragmentWriter {
  Geometry geometry;
  ImageSize size;
  FragmentBatch fragments;

  GLR_INLINE FragmentWriter from(int image) const {
    return {geometry.from(image), size, fragments.from(image)};
  }

  GLR_INLINE void write(int image, int row, int column, uint32_t id) const {
    Corners corners;
    Vector4 corner[3];
    Vector3 weights = {0, 0, 0};
    float depth = 1;
    if (geometry.find(image, id, corners, corner)) {
      const Sample sample(corner, size, row, column);
      weights = {sample.weight[0], sample.weight[1], sample.weight[2]};
      depth = sample.depth;
    } else {
      id = kNoTriangle;
    }
    const int64_t pixel = size.offset(row, column);
    fragments.triangle_id[image][pixel] = id;
    fragments.barycentrics[image][pixel] = weights;
    fragments.depth[image][pixel] = depth;
  }

  // The first `count` of some pixels in a row.
  GLR_INLINE void write_run(int image, int row, int column, int count, const int (&id)[1]) const {
    if (count > 0) write(image, row, column, id[0]);
  }

  // The same, in separate loops that a CPU can run for several pixels at once.
  template <int kMost>
  GLR_INLINE void write_run(int image, int row, int column, int count,
                            const int (&ids)[kMost]) const {
    uint32_t found[kMost];
    float weights[3][kMost], depths[kMost];
    int named = 0;
    for (int i = 0; i < kMost; ++i) {
      named += static_cast<uint32_t>(ids[i]) < geometry.topology.triangle_count;
      found[i] = kNoTriangle;
      weights[0][i] = weights[1][i] = weights[2][i] = 0;
      depths[i] = 1;
    }
    if (named > 0) {
      float x[3][kMost], y[3][kMost], z[3][kMost], w[3][kMost];
      Vector4 corner[3] = {};
      for (int i = 0; i < kMost; ++i) {
        if (Corners corners; geometry.find(image, ids[i], corners, corner)) found[i] = ids[i];
        for (int k = 0; k < 3; ++k) {
          x[k][i] = corner[k].x;
          y[k][i] = corner[k].y;
          z[k][i] = corner[k].z;
          w[k][i] = corner[k].w;
        }
      }
      for (int i = 0; i < kMost; ++i) {
        const auto at = [&](int k)
                            GLR_INLINED { return Vector4{x[k][i], y[k][i], z[k][i], w[k][i]}; };
        const Sample sample({at(0), at(1), at(2)}, size, row, column + i);
        for (int k = 0; k < 3; ++k) weights[k][i] = found[i] == kNoTriangle ? 0 : sample.weight[k];
        depths[i] = found[i] == kNoTriangle ? 1 : sample.depth;
      }
    }
    const int64_t start = size.offset(row, column);
    uint32_t* const to_ids = fragments.triangle_id[image] + start;
    Vector3* const to_weights = fragments.barycentrics[image] + start;
    float* const to_depths = fragments.depth[image] + start;
    for (int i = 0; i < least(count, kMost); ++i) {
      to_ids[i] = found[i];
      to_weights[i] = {weights[0][i], weights[1][i], weights[2][i]};
      to_depths[i] = depths[i];
    }
  }
};

// A scene's shading needs only the ids.
struct IdWriter {
  ImageSize size;
  Batch<uint32_t> ids;

  GLR_INLINE IdWriter from(int image) const { return {size, ids.from(image)}; }

  GLR_INLINE void write(int image, int row, int column, uint32_t id) const {
    ids[image][size.offset(row, column)] = id < 0x7FFFFFFF ? id : kNoTriangle;
  }

  template <int kMost>
  GLR_INLINE void write_run(int image, int row, int column, int count,
                            const int (&run)[kMost]) const {
    for (int i = 0; i < least(count, kMost); ++i) write(image, row, column + i, run[i]);
  }
};

// The download, of the ids that GL drew. Grid: (columns, rows, images).
template <class Writer>
struct ResolveDrawn {
  Surface drawn;  // 0 on the background, else 1 + image * triangles + triangle id.
  uint32_t triangles;
  Writer writer;

  GLR_INLINE void operator()(int column, int row, int image) const {
    const uint32_t id = drawn.read_uint32(image, row, column) - 1 - image * triangles;
    writer.write(image, row, column, id < triangles ? id : kNoTriangle);
  }
};

using ResolveFragments = ResolveDrawn<FragmentWriter>;
using ResolveIds = ResolveDrawn<IdWriter>;
GLR_KERNEL(ResolveFragments)
GLR_KERNEL(ResolveIds)

// Grid: that of the blocks.
struct ScatterPositionGradient {
  Geometry geometry;
  Blocks blocks;
  Batch<const uint32_t> triangle_id;
  Batch<const Vector3> barycentrics_gradient;
  Batch<const float> depth_gradient;
  VertexSums<Vector4> positions_gradient;

  GLR_INLINE void operator()(int x, int y, int image) const {
    const auto pull_back = [&](const Vector4(&corner)[3], int row, int column,
                               CornerTerms& terms) GLR_INLINED {
      const int64_t pixel = blocks.size.offset(row, column);
      Sample(corner, blocks.size, row, column)
          .pull_back(corner, read_or_zero(barycentrics_gradient, image, pixel),
                     read_or_zero(depth_gradient, image, pixel), terms);
    };
    scatter_to_positions(blocks, x, y, image, geometry, triangle_id[image], positions_gradient,
                         pull_back);
  }
};
GLR_KERNEL(ScatterPositionGradient)

}  // namespace glr::mesh::kernels
