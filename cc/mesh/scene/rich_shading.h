// Shading and its gradient, for a scene with PbrMaterials, spots, environments or shadows.
#pragma once

#include "cc/mesh/scene/prepared_scene.h"
#include "cuda_kernels/mesh/edges/crossing_map.h"
#include "cuda_kernels/mesh/scene/shade.h"
#include "cuda_kernels/mesh/scene/shade_gradient.h"

namespace glr::mesh {

using SceneCrossings = kernels::CrossingMap<kernels::PlacedMeshes>;

void composite(const Device& device, const SceneSlice& slice, kernels::SampleGrid grid,
               const kernels::ShadedImages& targets);

void pull_back_composite(const Device& device, const SceneSlice& slice, kernels::SampleGrid grid,
                         const kernels::UpstreamImages& upstream, kernels::Adder<float> adder);

void drop_seams_under_shadows(const Device& device, const SceneSlice& slice,
                              const SceneCrossings& map);

void pull_back_cut_outs(const Device& device, const SceneSlice& slice, const SceneCrossings& map,
                        kernels::Batch<const float> upstream, kernels::Adder<float> adder);

}  // namespace glr::mesh
