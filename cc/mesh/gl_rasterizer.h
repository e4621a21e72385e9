// The `gl` engine for meshes: GL finds the visible triangle of each pixel.
#pragma once

#include "cc/device/launch.h"
#include "cuda_kernels/mesh/raster/peel.h"

namespace glr::gl {

void rasterize(const Device& device, const kernels::MeshBatch& meshes,
               const kernels::FragmentBatch& fragments);

}  // namespace glr::gl
