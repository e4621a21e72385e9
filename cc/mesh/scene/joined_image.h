// All of a scene's images side by side, at the size of its samples. They then share one search for
// boundaries.
#pragma once

#include "cc/mesh/boundaries.h"
#include "cc/mesh/scene/prepared_scene.h"
#include "cuda_kernels/mesh/scene/shade.h"

namespace glr::mesh {

class JoinedImage {
 public:
  static int count_channels(const SceneContents& contents);

  // Uninitialized, in scratch memory.
  JoinedImage(const op::Operation& operation, const Device& device, const SceneContents& contents,
              const SceneSlice& slice);

  kernels::Batch<float> values() const { return values_; }
  int64_t floats() const;

  // It does not exist if the scene has no such image.
  template <class Value = float>
  kernels::Plane<Value> plane(kernels::ImageKind kind) const {
    if (!contents_.has(kind)) return {};
    return {values_.data + offsets_[kind], count_channels(contents_)};
  }

  // The same labels, with these images.
  kernels::ShadedImages as_targets(kernels::ShadedImages others = {}) const;

 private:
  const SceneContents& contents_;
  const SceneSlice& slice_;
  kernels::Batch<float> values_;
  int offsets_[kernels::kImageKinds] = {};
};

// `values` are laid out as a JoinedImage's.
kernels::CrossingMap<kernels::PlacedMeshes> find_boundaries(const op::Operation& operation,
                                                            const Device& device,
                                                            const SceneContents& contents,
                                                            const SceneSlice& slice,
                                                            kernels::Batch<const float> values);

// Launches Kernel<is usual>{first, scene, seen, sampled, rest...} on a slice's tiles.
template <template <bool> class Kernel, class First, class... Rest>
void launch_on_samples(const Device& device, const SceneSlice& slice, kernels::SampleGrid grid,
                       bool is_in_any_order, const First& first, const Rest&... rest) {
  const kernels::Scene& scene = slice.scene;
  const kernels::Grid tiles = kernels::SampleTile::grid_for(slice.samples());
  if (device.is_gpu() && is_in_any_order && scene.layers == 1 &&
      grid.is_usual_with(scene.channels)) {
    const Kernel<true> kernel{first, scene, slice.seen, {grid, scene.channels}, rest...};
    return launch_teams_on_gpu(device, tiles, kernel, sizeof(typename Kernel<true>::Memory));
  }
  launch_teams(device, tiles,
               Kernel<false>{first, scene, slice.seen, {grid, scene.channels}, rest...});
}

void shade(const Device& device, const SceneSlice& slice, kernels::SampleGrid grid,
           const kernels::ShadedImages& targets);

}  // namespace glr::mesh
