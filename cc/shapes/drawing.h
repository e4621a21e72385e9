// One call that draws a 2D scene, or finds its gradient, whichever operation it came from.
#pragma once

#include <functional>

#include "cc/op/engines.h"
#include "cc/shapes/arguments.h"
#include "cc/shapes/steps.h"
#include "cuda_kernels/core/pixel_types.h"
#include "cuda_kernels/shapes/paint/canvas.h"

namespace glr::shapes {

// The arguments that every drawing operation has after those of its shapes.
struct Page {
  explicit Page(op::Operation* owner) : owner(owner) {}

  op::Operation* owner;
  op::Input<float> background{owner, "background", "B h w c"};
  // Empty. Its shape carries the size, where shape inference and XLA can both see it.
  op::Input<float> size{owner, "size", "0 H W C"};
  op::Choice<bool> antialias{owner, "antialias", {"false", "true"}};

  kernels::ImageSize image_size() const { return {size.extent(-3), size.extent(-2)}; }
  int channels() const { return size.extent(-1); }
  void check() const;
};

class Drawing {
 public:
  struct Gradients {
    const op::Input<float>& image;
    const op::Output<float>& background;
    std::vector<const op::Output<float>*> sheet_opacities;
    std::function<std::vector<kernels::GroupGradient>(const SumsOfImages&)> groups;
  };

  // cc/shapes/steps.h says what a plan is.
  Drawing(const Page& page, std::vector<kernels::ShapeGroup> groups, const std::string& plan,
          const std::vector<kernels::Strided<const float>>& sheet_opacities = {});

  void paint(const Device& device, op::Engine engine, kernels::Picture picture) const;

  // Both engines paint the same picture, so they share this.
  void differentiate(const Device& device, const Gradients& gradients) const;

 private:
  void paint_with_gl(const Device& device, kernels::Picture picture) const;
  kernels::Canvas canvas(int first_image) const;
  kernels::Picture from_image(kernels::Picture picture, int first_image) const;
  int images_at_once(const Device& device) const;

  const op::Operation& operation_;
  const Page& page_;
  int images_;
  std::vector<kernels::ShapeGroup> groups_;
  std::vector<Step> steps_;
};

}  // namespace glr::shapes
