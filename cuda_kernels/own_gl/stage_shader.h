// Copies the inputs of users' shaders into a GL buffer and textures, in the layouts that GL reads.
#pragma once

#include "cuda_kernels/core/bad_values.h"
#include "cuda_kernels/core/surface.h"

namespace glr::own_gl::kernels {

using namespace glr::kernels;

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

// Texels of three channels get an alpha of 1, since GPUs have no format of three.
// Grid: (columns, rows, images).
struct StageTexels {
  const void* texels;
  ImageSize size;
  int channels, element_bytes;
  Surface texture;

  GLR_INLINE void operator()(int column, int row, int image) const {
    if (element_bytes == 4) return stage<uint32_t>(column, row, image, bits_of(1));
    if (element_bytes == 2) return stage<uint16_t>(column, row, image, 0x3C00);
    stage<uint8_t>(column, row, image, 255);
  }

  template <class Bits>
  GLR_INLINE void stage(int column, int row, int image, uint32_t one) const {
    constexpr int kBytes = sizeof(Bits);
    const int64_t texel = image * size.offset(size.height, 0) + size.offset(row, column);
    const Bits* from = static_cast<const Bits*>(texels) + texel * channels;
    uint32_t words[4] = {};
    for (int i = 0; i < 4; ++i) {
      words[i * kBytes / 4] |= (i < channels ? from[i] : one) << i * kBytes % 4 * 8;
    }
    texture.write(image, row, column, words, kBytes * (channels == 3 ? 4 : channels));
  }
};
GLR_KERNEL(StageTexels)

// A line or triangle with an index out of range collapses onto vertex 0. It then draws nothing,
// and the others keep their gl_PrimitiveID. Grid: (primitives, 1, images).
struct StageIndices {
  Batch<const uint32_t> indices;
  int corners;
  uint32_t vertex_count;
  Batch<uint32_t> staged;
  BadValue bad_index;

  GLR_INLINE void operator()(int primitive, int, int image) const {
    const uint32_t* from = indices[image] + primitive * corners;
    bool is_valid = true;
    for (int i = 0; i < corners; ++i) is_valid &= from[i] < vertex_count;
    if (!is_valid)
      bad_index.report_index(from[0], from[corners / 2], from[corners - 1], vertex_count);
    for (int i = 0; i < corners; ++i)
      staged[image][primitive * corners + i] = is_valid ? from[i] : 0;
  }
};
GLR_KERNEL(StageIndices)

}  // namespace glr::own_gl::kernels
