// Sends the terms of a pixel to the corners of the triangle that it shows.
#pragma once

#include "cuda_kernels/core/stretches.h"
#include "cuda_kernels/mesh/triangle.h"

namespace glr::mesh::kernels {

using namespace glr::kernels;

// Terms for the positions of a triangle's three corners.
using CornerTerms = float[12];

GLR_INLINE void add_to_corner(CornerTerms& terms, int corner, const Vector4& value) {
  terms[4 * corner] += value.x;
  terms[4 * corner + 1] += value.y;
  terms[4 * corner + 2] += value.z;
  terms[4 * corner + 3] += value.w;
}

// Calls pull_back(corners, row, column, terms) for the pixels that show a triangle, as
// `sum_stretches` is called, and adds the terms to the positions' gradient.
template <class PullBack>
GLR_INLINE void scatter_to_positions(const Blocks& blocks, int x, int y, int image,
                                     const Geometry& geometry, const uint32_t* ids,
                                     const VertexSums<Vector4>& result, const PullBack& pull_back) {
  const auto terms_of = [&](int row, int column, CornerTerms& terms) GLR_INLINED {
    const uint32_t id = read_only(ids[blocks.size.offset(row, column)]);
    Corners corners;
    Vector4 corner[3];
    if (!geometry.find(image, id, corners, corner)) return kNoTriangle;
    pull_back(corner, row, column, terms);
    return id;
  };
  blocks.sum_stretches<uint32_t, 12>(
      x, y, terms_of, [&](uint32_t id, const CornerTerms& sums) GLR_INLINED {
        const Corners corners = geometry.topology.corners_of(image, id);
        for (int i = 0; i < 3; ++i) {
          result.add(image, corners.vertex[i],
                     {sums[4 * i], sums[4 * i + 1], sums[4 * i + 2], sums[4 * i + 3]});
        }
      });
}

}  // namespace glr::mesh::kernels
