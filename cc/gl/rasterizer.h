// The `gl` engine for meshes: GL finds the visible triangle of each pixel.
#pragma once

#include <optional>

#include "cc/cuda/launch.h"
#include "cuda_kernels/peel.h"

namespace glr::gl {

enum class Cull { kNone, kBack, kFront };

struct MeshBatch {
  int images;
  kernels::Geometry geometry;
  kernels::ImageSize size;
  Cull cull;
  std::optional<kernels::Layer> behind;  // Only what lies behind this is drawn.
};

struct FragmentBatch {
  kernels::Batch<uint32_t> triangle_id;
  kernels::Batch<kernels::Vector3> barycentrics;
  kernels::Batch<float> depth;
};

void rasterize(const Device& device, const MeshBatch& meshes, const FragmentBatch& fragments);

}  // namespace glr::gl
