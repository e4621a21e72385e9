#include "cc/mesh/scene/rays.h"

#include "cuda_kernels/mesh/rays/layers.h"
#include "cuda_kernels/mesh/rays/shadow_gradient.h"

namespace glr::mesh {

namespace {

template <class Work>
void for_each_pass(const SceneContents& contents, const SceneSlice& slice, const Work& work) {
  for (size_t i = 0; i < contents.lights.size(); ++i) {
    for (int layer = 0; contents.lights[i].shadow >= 0 && layer < slice.scene.layers; ++layer)
      work(kernels::ShadowPass{slice.scene, slice.layer(layer), layer, slice.scene.lights + i});
  }
}

kernels::Grid tiles_of_pairs(const SceneSlice& slice) {
  return kernels::tiles_of(slice.samples(), kernels::PairTile::kSide);
}

}  // namespace

void find_layers(const Device& device, const SceneSlice& slice, kernels::Cull cull,
                 kernels::Batch<uint32_t> seen) {
  launch(device, slice.samples(), kernels::FindLayers{slice.scene, cull, seen},
         device.is_gpu() ? Effort::kLight : Effort::kHeavy);
}

void trace_shadows(const Device& device, const SceneContents& contents, const SceneSlice& slice) {
  for_each_pass(contents, slice, [&](const kernels::ShadowPass& pass) {
    launch_teams(device, kernels::SampleTile::grid_for(slice.samples()),
                 kernels::TraceShadows{pass});
    launch_teams(device, tiles_of_pairs(slice), kernels::FindShadowOutlines{pass});
  });
}

void pull_back_shadows(const Device& device, const SceneContents& contents, const SceneSlice& slice,
                       kernels::Adder<float> adder) {
  for_each_pass(contents, slice, [&](const kernels::ShadowPass& pass) {
    launch_teams(device, tiles_of_pairs(slice), kernels::PullBackShadowOutlines{{pass, adder}});
    if (slice.scene.layers > 1)
      launch(device, slice.samples(), kernels::PullBackPassages{{pass, adder}});
  });
}

}  // namespace glr::mesh
