// The `compute` engine for meshes.
#pragma once

#include "cc/op/operation.h"
#include "cuda_kernels/mesh/raster/peel.h"

namespace glr::mesh {

// Its scratch memory is `operation`'s.
void rasterize_with_kernels(const op::Operation& operation, const Device& device,
                            const kernels::MeshBatch& meshes,
                            const kernels::FragmentBatch& fragments);

}  // namespace glr::mesh
