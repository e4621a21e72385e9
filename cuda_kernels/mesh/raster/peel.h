// Depth peeling: what a draw needs to know of the layer that it draws behind.
#pragma once

#include "cuda_kernels/mesh/raster/rasterize.h"

namespace glr::mesh::kernels {

using namespace glr::kernels;

// The result of an earlier draw, or null.
struct Layer {
  Batch<const uint32_t> triangle_id;
  Batch<const float> depth;

  GLR_INLINE Layer from(int image) const { return {triangle_id.from(image), depth.from(image)}; }
  GLR_INLINE bool exists() const { return depth.data != nullptr; }

  // Whether a pixel shows a triangle of this mesh. A layer of another has only its depths to go by.
  GLR_INLINE bool is_of(const Geometry& geometry, ImageSize size, int image, int row,
                        int column) const {
    const int64_t pixel = size.offset(row, column);
    Corners corners;
    Vector4 corner[3];
    return geometry.find(image, triangle_id[image][pixel], corners, corner) &&
           fabsf(Sample(corner, size, row, column).depth - depth[image][pixel]) < 1e-5f;
  }
};

// What either engine is asked to draw.
template <class Mesh>
struct MeshBatch {
  int images;
  Mesh geometry;
  ImageSize size;
  Cull cull;
  Layer behind;

  GLR_INLINE MeshBatch slice(int first, int most_images) const {
    return {least(most_images, images - first), geometry.from(first), size, cull,
            behind.from(first)};
  }
};

// cc/mesh/shaders/peel.frag.glsl reads it.
struct PeeledPixel {
  uint32_t depth;  // In the depth buffer's 24 bits.
  uint32_t triangle_id;
};

// Grid: (columns, rows, images).
struct StagePeeledLayer {
  Geometry geometry;
  ImageSize size;
  Layer layer;
  float far_depth;  // Where the far plane lies in the depth buffer.
  Batch<PeeledPixel> staged;

  GLR_INLINE void operator()(int column, int row, int image) const {
    constexpr float kDeepest = 0xFFFFFF;
    const int64_t pixel = size.offset(row, column);
    const uint32_t id = layer.triangle_id[image][pixel];
    const float depth = layer.depth[image][pixel];
    const float share = id == kNoTriangle ? 1 : clamp(0.5f * depth + 0.5f, 0, 1) * far_depth;
    const bool is_own = layer.is_of(geometry, size, image, row, column);
    staged[image][pixel] = {static_cast<uint32_t>(rintf(share * kDeepest)),
                            is_own ? id : kNoTriangle};
  }
};
GLR_KERNEL(StagePeeledLayer)

}  // namespace glr::mesh::kernels
