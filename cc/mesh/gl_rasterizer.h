// The `gl` engine for meshes: GL finds the visible triangle of each pixel.
#pragma once

#include "cc/device/launch.h"
#include "cuda_kernels/mesh/raster/peel.h"

namespace glr::mesh {

// Among the commands of a draw whose vertex shader negates y, and so swaps the winding.
void set_culling(kernels::Cull cull);

// For a Geometry with a FragmentWriter, or PlacedMeshes with an IdWriter.
template <class Mesh, class Writer>
void rasterize_with_gl(const Device& device, const kernels::MeshBatch<Mesh>& meshes,
                       const Writer& writer);

}  // namespace glr::mesh
