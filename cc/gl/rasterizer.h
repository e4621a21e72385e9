// The `gl` engine for meshes: GL finds the visible triangle of each pixel.
#pragma once

#include "cc/cuda/launch.h"
#include "cuda_kernels/triangle.h"

namespace glr::gl {

enum class Cull { kNone, kBack, kFront };

struct MeshBatch {
  int images;
  kernels::Batch<const kernels::Vector4> positions;
  kernels::Topology topology;
  kernels::ImageSize size;
  Cull cull;
};

struct FragmentBatch {
  kernels::Batch<uint32_t> triangle_id;
  kernels::Batch<kernels::Vector3> barycentrics;
  kernels::Batch<float> depth;
};

// GL counts indices in an int.
inline constexpr int64_t kMostTriangles = INT32_MAX / 3;

void rasterize(const Device& device, const MeshBatch& meshes, const FragmentBatch& fragments);

}  // namespace glr::gl
