#include "cc/mesh/scene/rich_shading.h"

#include "cc/mesh/scene/joined_image.h"
#include "cuda_kernels/mesh/edges/cut_outs.h"
#include "cuda_kernels/mesh/scene/composite.h"

namespace glr::mesh {

void composite(const Device& device, const SceneSlice& slice, kernels::SampleGrid grid,
               const kernels::ShadedImages& targets) {
  launch_on_samples<kernels::CompositeSamples>(device, slice, grid, true, targets);
}

void pull_back_composite(const Device& device, const SceneSlice& slice, kernels::SampleGrid grid,
                         const kernels::UpstreamImages& upstream, kernels::Adder<float> adder) {
  launch_on_samples<kernels::PullBackComposite>(
      device, slice, grid, adder.pass == kernels::Pass::kAnyOrder, upstream, adder);
}

void drop_seams_under_shadows(const Device& device, const SceneSlice& slice,
                              const SceneCrossings& map) {
  const Crew crew(device, slice.images, map.size.offset(map.size.height, 0) / 16);
  crew.launch(device, slice.images,
              kernels::DropSeamsUnderShadows{map, slice.scene.shadows, crew.lanes, crew.workers});
}

void pull_back_cut_outs(const Device& device, const SceneSlice& slice, const SceneCrossings& map,
                        kernels::Batch<const float> upstream, kernels::Adder<float> adder) {
  launch(device, slice.samples(), kernels::PullBackCutOuts{slice.scene, map, upstream, adder});
}

}  // namespace glr::mesh
