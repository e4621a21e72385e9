// The `compute` engine for meshes.
#pragma once

#include "cc/op/operation.h"
#include "cuda_kernels/mesh/raster/peel.h"

namespace glr::mesh {

// For a Geometry with a FragmentWriter, or PlacedMeshes with an IdWriter. Its scratch memory is
// `operation`'s.
template <class Mesh, class Writer>
void rasterize_with_kernels(const op::Operation& operation, const Device& device,
                            const kernels::MeshBatch<Mesh>& meshes, const Writer& writer);

}  // namespace glr::mesh
