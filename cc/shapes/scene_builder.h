// The scratch memory in which the shapes of some images at a time become outlines.
#pragma once

#include "cc/op/summation.h"
#include "cc/shapes/surveyed_groups.h"
#include "cuda_kernels/shapes/outline/outline_gradient.h"

namespace glr::shapes {

class SceneBuilder {
 public:
  struct Purpose {
    int most_images;  // At a time.
    bool needs_boundaries;
    bool has_gradient;
    bool is_for_gl;  // Its shaders look up every shape, and not only those in the bins.
  };

  SceneBuilder(const op::Operation& operation, const Device& device,
               std::vector<kernels::ShapeGroup> groups, int images, kernels::ImageSize size,
               const Purpose& purpose);

  int most_images() const { return most_images_; }

  // Of the arrays that GL reads, which are one block that starts with `places`.
  int64_t shader_bytes(int images) const;

  // Queues the outlines of some images. They replace those of the call before.
  kernels::Scene build(int first_image, int count);

  // For the scene that was built last. The totals start at zero.
  op::Totals<float> gradient_totals() const;
  kernels::SceneGradient gradient(const kernels::Adder<float>& add) const;
  void pass_on_gradient(const std::vector<kernels::GroupGradient>& results) const;

 private:
  struct Layout {
    kernels::Scene scene;
    kernels::Needs room;
    kernels::Needs* taken;
    kernels::Vector2* vertex_gradients;
    float* paint_gradients;
    int64_t shader_bytes, bytes;
  };

  bool has_kind(kernels::ShapeKind kind) const;
  int count_layers() const;
  void bound_needs();
  void count_needs(int images);
  Layout lay_out(void* memory, int images) const;
  void place(int first_image, int count, kernels::Batch<kernels::Needs> taken,
             const kernels::Scene& scene) const;

  const op::Operation& operation_;
  Device device_;
  std::vector<kernels::ShapeGroup> groups_;
  kernels::ImageSize size_;
  Purpose purpose_;
  SurveyedGroups surveyed_;
  kernels::BadShapeValues bad_{};
  int64_t shape_count_ = 0;
  kernels::Needs of_each_image_{}, of_all_images_{};  // At most. Some images need the sum.
  int most_images_;
  void* memory_;

  Layout layout_{};
  kernels::PlacedScene placed_{};
};

}  // namespace glr::shapes
