// A scene on its device: with its normals, bounds and mip maps made, each just once.
#pragma once

#include <functional>

#include "cc/mesh/scene/contents.h"
#include "cc/mesh/scene/environments.h"
#include "cuda_kernels/mesh/scene/place.h"

namespace glr::mesh {

// Some of the images, with their meshes placed.
struct SceneSlice {
  kernels::Scene scene;
  int images;
  kernels::Batch<const kernels::SlotSize> sizes;
  kernels::Batch<const uint32_t> seen;  // Each layer's triangles.

  kernels::Batch<const uint32_t> layer(int index) const {
    return {seen.data + scene.size.offset(index * scene.size.height, 0), seen.stride()};
  }
  kernels::Grid samples() const { return {scene.size.width, scene.size.height, images}; }
};

class PreparedScene {
 public:
  struct Options {
    int64_t bytes_per_sample;  // What the work on a slice takes.
    bool needs_counts;         // Whether bounds must be near the true counts, which takes a wait.
    bool reports;              // Whether to report bad indices.
    bool casts_rays;           // Whether slices need their trees.
  };

  // It allocates the pool. `seen` has the planes of the operation's `size`.
  PreparedScene(const SceneArguments& arguments, const Device& device, SceneContents& contents,
                op::SumPool& pool, kernels::Batch<const uint32_t> seen, const Options& options);

  // The scratch memory that `work` takes serves the next slice again.
  void for_each_slice(const std::function<void(const SceneSlice&)>& work) const;

  // After all slices have added to the pool.
  void write_gradients() const;

 private:
  void plan_normals();
  void plan_slices();
  void measure_bounds();
  void upload();
  SceneSlice place(int first_image, int images) const;
  void count_exactly(kernels::PlacedMeshes& placed, int images) const;

  const SceneArguments& arguments_;
  Device device_;
  SceneContents& contents_;
  op::SumPool& pool_;
  kernels::Batch<const uint32_t> seen_;
  Options options_;
  textures::Pyramids pyramids_;
  Environments environments_;

  std::vector<NormalsRequest> normal_requests_;
  std::vector<kernels::Batch<kernels::Vector3>> normals_;
  std::vector<kernels::RowSums> normal_sums_, vertex_sums_;
  std::optional<NormalMaker> normal_maker_;

  int step_ = 0;            // The images of a slice.
  int64_t slice_sums_ = 0;  // Where the end of the pool starts, which each slice uses anew.
};

}  // namespace glr::mesh
