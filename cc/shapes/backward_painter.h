// From the gradient of some pictures to that of their scene.
//
// Steps are undone from the last to the first, and each needs what lay below it. That is painted
// again by halves: n steps take log n more layers and log n times the work, and not n layers.
#pragma once

#include "cc/shapes/painter.h"

namespace glr::shapes {

class BackwardPainter : Painter {
 public:
  struct Results {
    kernels::SceneGradient scene;
    kernels::Wishes wishes;
    // These two start at the first of the images.
    kernels::StridedSums<float> background;
    std::vector<kernels::StridedSums<float>> sheet_opacities;
  };

  BackwardPainter(const Painter& painter, Results results)
      : Painter(painter), results_(std::move(results)) {}

  void run(const std::vector<Step>& steps, kernels::Batch<const float> picture_gradient) const;

 private:
  // These leave `below` as it is, and turn `gradient` into that of `below`.
  void undo(Steps steps, const Layer& below, const Layer& gradient) const;
  void undo_overlay(const Step& step, const Layer& below, const Layer& gradient) const;
  void undo_plane(const Step& step, kernels::Plane plane, kernels::Batch<float> below,
                  kernels::Batch<float> gradient, int channels) const;

  Results results_;
};

}  // namespace glr::shapes
