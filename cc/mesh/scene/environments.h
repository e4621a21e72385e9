// A scene's environments: their levels, and the way back from those to the images' gradients.
#pragma once

#include "cc/mesh/scene/contents.h"

namespace glr::mesh {

class Environments {
 public:
  // Fills in the lights, and reserves the gradients of their levels.
  Environments(const op::Operation& operation, const Device& device, SceneContents& contents,
               op::SumPool& pool);

  void make_levels() const;

  // After all slices have added to the pool.
  void pull_back(const op::SumPool& pool) const;

 private:
  struct Entry {
    const kernels::Light* light;
    int images;
    kernels::Batch<float> levels, sources;
    float* totals;
  };

  // With a pool, it runs backward.
  void filter(const Entry& entry, const op::SumPool* pool) const;

  Device device_;
  std::vector<Entry> entries_;
};

}  // namespace glr::mesh
