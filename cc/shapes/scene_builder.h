// The arguments of a 2D scene, and the scratch memory in which they become outlines.
#pragma once

#include "cc/op/summation.h"
#include "cuda_kernels/shapes/outline/outline_gradient.h"
#include "cuda_kernels/shapes/paint/tile.h"

namespace glr::shapes {

// An argument as [image][i][j][k], from one image on. Every axis of extent 1 is shared.
template <class Element>
kernels::Strided<Element> strided(const op::Argument& argument, int axes_after_batch,
                                  int first_image) {
  kernels::Strided<Element> result{static_cast<Element*>(argument.data), {}};
  int64_t stride = 1;
  for (int axis = axes_after_batch, at = static_cast<int>(argument.shape.size()); at-- > 0;
       --axis) {
    result.strides[axis] = argument.shape[at] > 1 ? stride : 0;
    stride *= argument.shape[at];
  }
  result.data += first_image * result.strides[0];
  return result;
}

// N shapes of one kind. tf_glrender/_shapes/groups.py says what each argument means.
struct Group {
  explicit Group(op::Operation* owner) : owner(owner) {}

  op::Operation* owner;
  op::Choice<kernels::ShapeKind> kind{owner, "kind", {"boxes", "polygons", "polylines", "paths"}};
  op::Choice<kernels::Blend> blend{owner, "blend", {"over", "add", "max"}};
  op::Input<double> points{owner, "points", "B N P D"};
  op::Input<uint32_t> lengths{owner, "lengths", "B n"};
  op::Input<uint8_t> starts{owner, "starts", "B n p"};
  op::Input<bool> closed{owner, "closed", "B n"};
  op::Input<bool> valid{owner, "valid", "B n"};
  op::Input<uint32_t> channel{owner, "channel", "B n"};
  op::Input<float> color{owner, "color", "B n K"};
  op::Input<float> opacity{owner, "opacity", "B n"};
  op::Input<float> width{owner, "width", "B n"};
  op::Input<uint32_t> style{owner, "style", "n 3"};
  op::Input<float> miter_limit{owner, "miter_limit", "n"};
  op::Input<float> pen{owner, "pen", "n 2 2"};

  int shape_count() const { return points.extent(-3); }
  int point_count() const { return points.extent(-2); }
  int color_count() const { return color.extent(-1); }

  kernels::ShapeGroup view(const op::Argument& transform, int first_image) const;

  void check_shapes() const;

  // On the host, throws for a length or a channel out of range. On a GPU the check would stall the
  // stream, so there the kernels leave out what is beyond it, and report it.
  void check_values(const Device& device, const op::Argument& transform, int images,
                    int channels) const;
};

// Holds the scenes of some of the images at a time.
class SceneBuilder {
 public:
  SceneBuilder(const op::Operation& operation, const Device& device,
               std::vector<const Group*> groups, const op::Argument& transform, bool with_gradient);

  int most_images() const { return most_images_; }
  int64_t scene_bytes() const { return scene_bytes_; }  // Of one image.
  const kernels::Placement& placement(int group) const { return placements_[group]; }

  // Queues the outlines of some images. They replace those of the call before.
  kernels::Scene build(int first_image, int count);

  // For the scene that was built last. `gradient` starts at zero.
  const kernels::SceneGradient& gradient() const { return gradient_; }
  op::Totals<float> gradient_totals() const;
  void pass_on_gradient(int group, const kernels::GroupGradient& result) const;

 private:
  // Points the arrays into `memory`, and returns the bytes that they take.
  int64_t lay_out(char* memory, int images);

  const op::Operation& operation_;
  Device device_;
  std::vector<const Group*> groups_;
  const op::Argument& transform_;
  bool with_gradient_;
  kernels::BadShapeValues bad_;
  std::vector<kernels::Placement> placements_;
  int64_t shapes_ = 0, vertices_ = 0, nodes_ = 0, colors_ = 0;  // Of one image.
  int64_t scene_bytes_ = 0;
  int most_images_;
  char* memory_;

  int first_image_ = 0, images_ = 0;
  kernels::Scene scene_{};
  kernels::Batch<kernels::Node> node_memory_{};
  kernels::Batch<kernels::NodeGradient> node_gradients_{};
  kernels::SceneGradient gradient_{};
};

}  // namespace glr::shapes
