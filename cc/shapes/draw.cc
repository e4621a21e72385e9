#include "cc/shapes/drawing.h"

namespace glr::shapes {

using namespace op;

namespace {

struct Group : Geometry {
  using Geometry::Geometry;

  Choice<kernels::Blend> blend{owner, "blend", {"over", "add", "max", "union"}};
  // With a ramp, it takes the next of the ramp tables in place of its colour.
  Choice<bool> has_ramp{owner, "paint", {"color", "ramp"}};
  Input<uint32_t> channel{owner, "channel", "B n"};
  Input<float> color{owner, "color", "B n K"};
  Input<float> opacity{owner, "opacity", "B n"};
  Input<double> transform{owner, "transform", "B 2 3"};
};

struct Sheet {
  explicit Sheet(Operation* owner) : owner(owner) {}

  Operation* owner;
  Input<float> opacity{owner, "sheet_opacity", "B 1"};
};

template <class AnyGroup, class AnyRampTable, class AnySheet>
struct DrawInputs : Operation {
  using Operation::Operation;

  List<AnyGroup> groups{this, "group_count"};
  List<AnyRampTable> ramp_tables{this, "ramp_table_count"};
  List<AnySheet> sheets{this, "sheet_count"};
  Text plan{this, "plan"};
  Page page{this};

  void check() const override {
    page.check();
    drawing();
  }

  Drawing drawing() const {
    const size_t ramps = std::count_if(groups.begin(), groups.end(),
                                       [](const Group& group) { return group.has_ramp.get(); });
    if (ramps != ramp_tables.size()) {
      throw Error(Code::kInvalidArgument, ramps, " groups have ramps, but there are ",
                  ramp_tables.size(), " tables of them; call glr.draw");
    }
    std::vector<kernels::ShapeGroup> views;
    auto table = ramp_tables.begin();
    for (const Group& group : groups) {
      kernels::ShapeGroup& view = views.emplace_back(group.view());
      view.blend = group.blend.get();
      view_paint(group, group.transform, view);
      if (group.has_ramp.get()) (table++)->paint(view);
    }
    std::vector<kernels::Strided<const float>> opacities;
    for (const Sheet& sheet : sheets) opacities.push_back(strided<const float>(sheet.opacity, 1));
    return {page, std::move(views), plan.get(), opacities};
  }
};

template <class Pixel>
struct DrawSceneAs final : DrawInputs<Group, RampTable, Sheet> {
  using DrawInputs::DrawInputs;

  Choice<Engine> engine{this, "engine", {"auto", "gl", "compute"}};
  Output<Pixel> image{this, "image", "B H W C"};

  void run(const Device& device) const override {
    drawing().paint(device, engine.get(), {image.data, sizeof(Pixel)});
  }
};

using DrawScene = DrawSceneAs<float>;
using DrawSceneFloat16 = DrawSceneAs<kernels::Half>;
using DrawSceneUint8 = DrawSceneAs<uint8_t>;
GLR_OPERATION(DrawScene, "draw");
GLR_OPERATION(DrawSceneFloat16, "draw");
GLR_OPERATION(DrawSceneUint8, "draw");

struct GroupWithGradient : Group {
  using Group::Group;

  GeometryGradient geometry_gradient{*this};
  Gradient<> color_gradient{owner, color};
  Gradient<> opacity_gradient{owner, opacity};
  Gradient<double> transform_gradient{owner, transform};
};

struct SheetWithGradient : Sheet {
  using Sheet::Sheet;

  Gradient<> opacity_gradient{owner, opacity};
};

struct DrawSceneGradient final
    : DrawInputs<GroupWithGradient, RampTableWithGradient, SheetWithGradient> {
  using DrawInputs::DrawInputs;

  Input<float> image_gradient{this, "image_gradient", "B H W C"};
  Gradient<> background_gradient{this, page.background};
  Wanted wanted{this};

  void run(const Device& device) const override {
    const auto list_sums = [&](const SumsOfImages& of) {
      std::vector<kernels::GroupGradient> all;
      auto table = ramp_tables.begin();
      for (const GroupWithGradient& group : groups) {
        kernels::GroupGradient& sums = all.emplace_back(group.geometry_gradient.sums(of));
        sums.transform = of(group.transform_gradient, 2);
        sums.color = of(group.color_gradient, 2);
        sums.opacity = of(group.opacity_gradient, 1);
        if (group.has_ramp.get()) sums.ramps = (table++)->sums(of);
      }
      return all;
    };
    std::vector<const Output<float>*> opacities;
    for (const SheetWithGradient& sheet : sheets) opacities.push_back(&sheet.opacity_gradient);
    drawing().differentiate(device, {image_gradient, background_gradient, opacities, list_sums});
  }
};
GLR_OPERATION(DrawSceneGradient, "the gradient of draw");

}  // namespace
}  // namespace glr::shapes
