// All of a scene's images side by side, at the size of its samples. They then share one search for
// boundaries.
#pragma once

#include "cc/mesh/boundaries.h"
#include "cc/mesh/scene/prepared_scene.h"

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
    return {{values_.data + offsets_[kind], values_.stride()}, count_channels(contents_)};
  }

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
                                                            kernels::Batch<const uint32_t> seen,
                                                            kernels::Batch<const float> values);

// Where shading writes. Each may be missing.
struct ShadingTargets {
  kernels::Plane<float> images[kernels::kImageKinds] = {};
  kernels::Batch<uint32_t> triangle_id = {}, instance_id = {};

  void take_images_from(const JoinedImage& joined);
};

void shade(const Device& device, const SceneSlice& slice, kernels::SampleGrid grid,
           kernels::Batch<const uint32_t> seen, const ShadingTargets& targets);

}  // namespace glr::mesh
