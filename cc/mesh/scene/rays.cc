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

template <class Kernel>
void launch_on_patches(const Device& device, const SceneSlice& slice, const Kernel& kernel) {
  launch(device, kernels::SamplePatch::grid_for(slice.samples()), kernel,
         device.is_gpu() ? Effort::kLight : Effort::kHeavy);
}

kernels::Grid tiles_of_pairs(const SceneSlice& slice) {
  return kernels::tiles_of(slice.samples(), kernels::PairTile::kSide);
}

}  // namespace

void find_layers(const Device& device, const SceneSlice& slice, kernels::Cull cull,
                 kernels::Batch<uint32_t> seen) {
  launch_on_patches(device, slice, kernels::FindLayers{slice.scene, cull, seen});
}

void trace_shadows(const Device& device, const SceneContents& contents, const SceneSlice& slice) {
  for_each_pass(contents, slice, [&](const kernels::ShadowPass& pass) {
    launch_on_patches(device, slice, kernels::TraceShadows{pass});
    launch_teams(device, tiles_of_pairs(slice), kernels::FindShadowOutlines{pass});
  });
}

void pull_back_shadows(const Device& device, const SceneContents& contents, const SceneSlice& slice,
                       kernels::Adder<float> adder) {
  for_each_pass(contents, slice, [&](const kernels::ShadowPass& pass) {
    launch_teams(device, tiles_of_pairs(slice), kernels::PullBackShadowOutlines{{pass, adder}});
    if (slice.scene.layers > 1)
      launch_on_patches(device, slice, kernels::PullBackPassages{{pass, adder}});
  });
}

}  // namespace glr::mesh
