// The `compute` engine for meshes.
#pragma once

#include "cc/op/operation.h"
#include "cuda_kernels/mesh/raster/peel.h"

namespace glr::ops {

// Its scratch memory is `operation`'s.
void rasterize_with_kernels(const Operation& operation, const Device& device,
                            const kernels::MeshBatch& meshes,
                            const kernels::FragmentBatch& fragments);

}  // namespace glr::ops
