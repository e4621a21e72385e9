// position = projection * view * (vertex, 1), and back.
//
// A vertex that is not finite, or nearly so, reaches the rasterizer as NaN, which drops its
// triangles. It adds to no gradient, where 0 * NaN would spread to the camera's.
#pragma once

#include "cuda_kernels/core/stretches.h"
#include "cuda_kernels/mesh/triangle.h"

namespace glr::mesh::kernels {

using namespace glr::kernels;

struct SeenVertices {
  Batch<const Vector3> vertices;
  Batch<const Matrix4> view, projection;
  DepthRange range;

  // For the half range, z becomes (z - w) / 2. Only here is that difference still exact.
  GLR_INLINE Matrix4 to_clip(int image) const {
    Matrix4 matrix = projection[image]->read();
    if (range == DepthRange::kHalf) {
      for (int j = 0; j < 4; ++j) matrix.at[2][j] = 0.5f * (matrix.at[2][j] - matrix.at[3][j]);
    }
    return matrix;
  }

  // False for a vertex that is out of range.
  GLR_INLINE bool find(int image, int index, float (&point)[4], float (&in_view)[4]) const {
    const Vector3 vertex = read_only(vertices[image][index]);
    point[0] = vertex.x;
    point[1] = vertex.y;
    point[2] = vertex.z;
    point[3] = 1;
    view[image]->read().times(point, in_view);
    return is_in_range(vertex);
  }
};

// Grid: (vertices, 1, images).
struct ProjectVertices {
  SeenVertices seen;
  Batch<Vector4> positions;
  Batch<float> distances;

  GLR_INLINE void operator()(int index, int, int image) const {
    float point[4], in_view[4], p[4];
    const bool exists = seen.find(image, index, point, in_view);
    seen.to_clip(image).times(in_view, p);
    const float nan = float_of(0x7FC00000u);
    positions[image][index] =
        exists ? Vector4{p[0], p[1], p[2], p[3]} : Vector4{nan, nan, nan, nan};
    distances[image][index] = exists ? -in_view[2] : 0;
  }
};
GLR_KERNEL(ProjectVertices)

// The vertices lie in the rows of an image that is one block wide, so that a block's terms for the
// matrices reach memory once. Grid: that of the blocks.
struct ScatterProjectionGradient {
  SeenVertices seen;
  int count;
  Batch<const Vector4> positions_gradient;
  Batch<const float> distances_gradient;
  VertexSums<Vector3> vertices_gradient;
  VertexSums<Vector4> view_gradient, projection_gradient;  // Each has four rows.

  GLR_INLINE Blocks blocks() const { return {{count / Blocks::kWidth + 1, Blocks::kWidth}, 16}; }

  GLR_INLINE void operator()(int x, int y, int image) const {
    using Terms = float[32];  // Of the view, and then of the projection.
    const auto terms_of = [&](int row, int column, Terms& terms) GLR_INLINED {
      const int index = row * Blocks::kWidth + column;
      float point[4], in_view[4], of_view[4], of_point[4];
      if (index >= count || !seen.find(image, index, point, in_view)) return ~0u;
      const Vector4 g = read_or_zero(positions_gradient, image, index);
      float of_position[4] = {g.x, g.y, g.z, g.w};
      seen.to_clip(image).transposed_times(of_position, of_view);
      of_view[2] -= read_or_zero(distances_gradient, image, index);
      seen.view[image]->read().transposed_times(of_view, of_point);
      vertices_gradient.add(image, index, {of_point[0], of_point[1], of_point[2]});
      if (!view_gradient.adder.is_wanted() && !projection_gradient.adder.is_wanted()) return ~0u;
      if (seen.range == DepthRange::kHalf) {
        of_position[2] *= 0.5f;
        of_position[3] -= of_position[2];
      }
      for (int i = 0; i < 16; ++i) {
        terms[i] = of_view[i / 4] * point[i % 4];
        terms[16 + i] = of_position[i / 4] * in_view[i % 4];
      }
      return 0u;
    };
    blocks().sum_stretches<uint32_t, 32>(
        x, y, terms_of, [&](uint32_t, const Terms& sums) GLR_INLINED {
          const auto row = [&](int i) {
            return Vector4{sums[4 * i], sums[4 * i + 1], sums[4 * i + 2], sums[4 * i + 3]};
          };
          for (int i = 0; i < 4; ++i) {
            view_gradient.add(image, i, row(i));
            projection_gradient.add(image, i, row(4 + i));
          }
        });
  }
};
GLR_KERNEL(ScatterProjectionGradient)

}  // namespace glr::mesh::kernels
