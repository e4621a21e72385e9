// Copies the inputs of users' shaders into a GL buffer, in the layouts that GL reads.
#pragma once

#include "cuda_kernels/pixel_types.h"

namespace glr::kernels {

// Spreads [elements, rows, columns] words over a uniform block. The strides are in bytes.
// Grid: (rows * columns, elements, images).
struct StageUniform {
  Batch<const uint32_t> values;
  int rows, columns;
  Batch<char> staged;
  int element_stride, row_stride, column_stride;

  GLR_INLINE void operator()(int entry, int element, int image) const {
    char* place = staged[image] + element * element_stride + entry / columns * row_stride +
                  entry % columns * column_stride;
    *reinterpret_cast<uint32_t*>(place) = values[image][element * rows * columns + entry];
  }
};
GLR_KERNEL(StageUniform)

// Gives texels of three channels an alpha of 1. GPUs have no format of three, and a driver may
// convert one on the host. Grid: (columns, rows, images).
struct StageOpaqueTexels {
  const void* texels;
  ImageSize size;
  Picture staged;

  GLR_INLINE void operator()(int column, int row, int image) const {
    const int64_t texel = image * size.offset(size.height, 0) + size.offset(row, column);
    staged.as_typed([&](auto* to) {
      const auto* from = static_cast<decltype(to)>(const_cast<void*>(texels));
      for (int i = 0; i < 3; ++i) to[4 * texel + i] = from[3 * texel + i];
      store(to[4 * texel + 3], 1.0f);
    });
  }
};
GLR_KERNEL(StageOpaqueTexels)

// A line or triangle with an index out of range collapses onto vertex 0. It then draws nothing,
// and the others keep their gl_PrimitiveID. Grid: (primitives, 1, images).
struct StageIndices {
  Batch<const uint32_t> indices;
  int corners;
  uint32_t vertex_count;
  Batch<uint32_t> staged;

  GLR_INLINE void operator()(int primitive, int, int image) const {
    const uint32_t* from = indices[image] + primitive * corners;
    bool is_valid = true;
    for (int i = 0; i < corners; ++i) is_valid &= from[i] < vertex_count;
    for (int i = 0; i < corners; ++i)
      staged[image][primitive * corners + i] = is_valid ? from[i] : 0;
  }
};
GLR_KERNEL(StageIndices)

}  // namespace glr::kernels
