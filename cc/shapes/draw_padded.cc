// The operations that stored models of the first format call: padded groups of plain colours.

#include "cc/shapes/drawing.h"

namespace glr::shapes {

using namespace op;

namespace {

struct PaddedGroup {
  explicit PaddedGroup(Operation* owner) : owner(owner) {}

  Operation* owner;
  Choice<kernels::ShapeKind> kind{owner, "kind", {"boxes", "polygons", "polylines", "paths"}};
  Choice<kernels::Blend> blend{owner, "blend", {"over", "add", "max"}};
  Input<double> points{owner, "points", "B N P D"};
  Input<uint32_t> lengths{owner, "lengths", "B n"};
  Input<uint8_t> starts{owner, "starts", "B n p"};
  Input<bool> closed{owner, "closed", "B n"};
  Input<bool> valid{owner, "valid", "B n"};
  Input<uint32_t> channel{owner, "channel", "B n"};
  Input<float> color{owner, "color", "B n K"};
  Input<float> opacity{owner, "opacity", "B n"};
  Input<float> width{owner, "width", "B n"};
  Input<uint32_t> style{owner, "style", "n 3"};
  Input<float> miter_limit{owner, "miter_limit", "n"};
  Input<float> pen{owner, "pen", "n 2 2"};

  kernels::ShapeGroup view(const Argument& transform) const {
    kernels::ShapeGroup group = view_geometry(*this, points.extent(-3), 1);
    group.blend = blend.get();
    view_paint(*this, transform, group);
    return group;
  }
};

template <class Group>
struct DrawInputs : Operation {
  using Operation::Operation;

  List<Group> groups{this};
  Input<double> transform{this, "transform", "B 2 3"};
  Page page{this};

  void check() const override {
    page.check();
    for (const Group& group : groups) check_points(group.kind.get(), group.points);
  }

  Drawing drawing() const {
    std::vector<kernels::ShapeGroup> views;
    for (const Group& group : groups) views.push_back(group.view(transform));
    return {page, views, std::string(groups.size(), 'g')};
  }
};

template <class Pixel>
struct DrawAs final : DrawInputs<PaddedGroup> {
  using DrawInputs::DrawInputs;

  Choice<Engine> engine{this, "engine", {"auto", "gl", "compute"}};
  Output<Pixel> image{this, "image", "B H W C"};

  void run(const Device& device) const override {
    drawing().paint(device, engine.get(), {image.data, sizeof(Pixel)});
  }
};

using Draw = DrawAs<float>;
using DrawFloat16 = DrawAs<kernels::Half>;
using DrawUint8 = DrawAs<uint8_t>;
GLR_OPERATION(Draw, "draw");
GLR_OPERATION(DrawFloat16, "draw");
GLR_OPERATION(DrawUint8, "draw");

struct PaddedGroupWithGradient : PaddedGroup {
  using PaddedGroup::PaddedGroup;

  Gradient<double> points_gradient{owner, points};
  Gradient<> color_gradient{owner, color};
  Gradient<> opacity_gradient{owner, opacity};
  Gradient<> width_gradient{owner, width};
};

struct DrawGradient final : DrawInputs<PaddedGroupWithGradient> {
  using DrawInputs::DrawInputs;

  Input<float> image_gradient{this, "image_gradient", "B H W C"};
  Gradient<double> transform_gradient{this, transform};
  Gradient<> background_gradient{this, page.background};
  Wanted wanted{this};

  void run(const Device& device) const override {
    const auto list_sums = [&](const SumsOfImages& of) {
      std::vector<kernels::GroupGradient> all;
      for (const PaddedGroupWithGradient& group : groups) {
        kernels::GroupGradient& sums = all.emplace_back(SumsOfImages::none());
        sums.points = of(group.points_gradient, 3);
        sums.transform = of(transform_gradient, 2);
        sums.color = of(group.color_gradient, 2);
        sums.opacity = of(group.opacity_gradient, 1);
        sums.width = of(group.width_gradient, 1);
      }
      return all;
    };
    drawing().differentiate(device, {image_gradient, background_gradient, {}, list_sums});
  }
};
GLR_OPERATION(DrawGradient, "the gradient of draw");

}  // namespace
}  // namespace glr::shapes
