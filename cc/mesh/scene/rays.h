// What needs a slice's trees: the layers behind what can be seen through, and shadows.
#pragma once

#include "cc/mesh/scene/prepared_scene.h"

namespace glr::mesh {

void find_layers(const Device& device, const SceneSlice& slice, kernels::Cull cull,
                 kernels::Batch<uint32_t> seen);

void trace_shadows(const Device& device, const SceneContents& contents, const SceneSlice& slice);

// After shading has written the gradients of the slice's ShadowPlanes.
void pull_back_shadows(const Device& device, const SceneContents& contents, const SceneSlice& slice,
                       kernels::Adder<float> adder);

}  // namespace glr::mesh
