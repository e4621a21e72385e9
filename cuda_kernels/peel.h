// Depth peeling: what a draw needs to know of the layer that it draws behind.
#pragma once

#include "cuda_kernels/rasterize.h"

namespace glr::kernels {

// The result of an earlier draw.
struct Layer {
  Batch<const uint32_t> triangle_id;
  Batch<const float> depth;

  GLR_INLINE Layer from(int image) const { return {triangle_id.from(image), depth.from(image)}; }
};

// cc/gl/shaders/peel.frag.glsl reads it.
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

    // A layer of some other mesh has only its depths to go by.
    Corners corners;
    Vector4 corner[3];
    const bool is_own = geometry.find(image, id, corners, corner) &&
                        fabsf(Sample(corner, size, row, column).depth - depth) < 1e-5f;
    staged[image][pixel] = {static_cast<uint32_t>(rintf(share * kDeepest)),
                            is_own ? id : kNoTriangle};
  }
};
GLR_KERNEL(StagePeeledLayer)

}  // namespace glr::kernels
