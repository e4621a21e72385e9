#include "cc/op/engines.h"
#include "cc/op/limits.h"
#include "cc/shapes/gl_painter.h"
#include "cc/shapes/scene_builder.h"
#include "cuda_kernels/shapes/paint/paint_gradient.h"

namespace glr::shapes {

using namespace op;

namespace {

using kernels::Adder;
using kernels::GpuTiling;
using kernels::HostTiling;

// Launches Kernel<Tiling>{scene, canvas, channels at a time, rest...}, in as few passes as fit.
template <template <class> class Kernel, class Tiling, class... Rest>
void launch_tiling(const Device& device, const kernels::Scene& scene, const kernels::Canvas& canvas,
                   int images, const Rest&... rest) {
  using Tile = kernels::Tile<Tiling>;
  constexpr int kFixed = Kernel<Tiling>::kFixedBytes, kEach = Kernel<Tiling>::kBytesPerChannel;
  const int ranges = Tile::count_ranges(canvas.channels, (Tiling::kBytes - kFixed) / kEach);
  const int channels = (canvas.channels - 1) / ranges + 1;
  const kernels::Grid grid{
      ((canvas.size.width - 1) / Tile::kWidth + 1) * Tile::count_ranges(canvas.channels, channels),
      (canvas.size.height - 1) / Tile::kHeight + 1, images};
  const Kernel<Tiling> kernel{scene, canvas, channels, rest...};
  if constexpr (std::is_same_v<Tiling, GpuTiling>) {
    launch_teams_on_gpu(device, grid, kernel, kFixed + channels * kEach);
  } else {
    launch_teams_on_host(grid, kernel, kFixed + channels * kEach);
  }
}

template <template <class> class Kernel, class... Arguments>
void launch_tiles(const Device& device, const Arguments&... arguments) {
  if (device.is_gpu()) return launch_tiling<Kernel, GpuTiling>(device, arguments...);
  launch_tiling<Kernel, HostTiling>(device, arguments...);
}

template <class Item>
struct DrawInputs : Operation {
  using Operation::Operation;

  List<Item> groups{this};
  Input<double> transform{this, "transform", "B 2 3"};
  Input<float> background{this, "background", "B h w c"};
  // Empty. Its shape carries the size, where shape inference and XLA can both see it.
  Input<float> size{this, "size", "0 H W C"};
  Choice<bool> antialias{this, "antialias", {"false", "true"}};

  void check() const override {
    check_size(image_size());
    if (extent("C") > kMostDrawnChannels) {
      throw Error(Code::kInvalidArgument, "channels must be at most ", kMostDrawnChannels, ", got ",
                  extent("C"), "; draw them in several calls");
    }
    for (const Group& group : groups) group.check_shapes();
  }

  kernels::Canvas canvas(int first_image) const {
    return {image_size(), extent("C"), antialias.get(),
            strided<const float>(background, 3, first_image)};
  }

  SceneBuilder builder(const Device& device, bool with_gradient) const {
    std::vector<const Group*> all;
    for (const Group& group : groups) all.push_back(&group);
    return {*this, device, all, transform, with_gradient};
  }
};

template <class Pixel>
struct DrawAs final : DrawInputs<Group> {
  using DrawInputs::DrawInputs;

  Choice<Engine> engine{this, "engine", {"auto", "gl", "compute"}};
  Output<Pixel> image{this, "image", "B H W C"};

  kernels::Picture picture(int first_image) const {
    return {image.batch()[first_image], sizeof(Pixel)};
  }

  void run(const Device& device) const override {
    const int images = extent("B");
    for (const Group& group : groups) group.check_values(device, transform, images, extent("C"));
    SceneBuilder scenes = builder(device, /*with_gradient=*/false);
    if (engine.get() == Engine::kGl) return run_gl(device, scenes);
    for (int first = 0, count; first < images; first += count) {
      count = std::min(scenes.most_images(), images - first);
      launch_tiles<kernels::PaintTiles>(device, scenes.build(first, count), canvas(first), count,
                                        picture(first));
    }
  }

  void run_gl(const Device& device, SceneBuilder& scenes) const {
    // "max" has a blend equation of its own, so a run ends only where that changes.
    std::vector<ShapeRun> runs;
    for (int index = 0; index < static_cast<int>(groups.size()); ++index) {
      const Group& group = groups[index];
      const bool is_max = group.blend.get() == kernels::Blend::kMax;
      if (runs.empty() || runs.back().is_max != is_max) {
        runs.push_back({scenes.placement(index).first_shape, 0, 1, is_max});
      }
      runs.back().count += group.shape_count();
      runs.back().most_channels =
          std::max(runs.back().most_channels, std::min(group.color_count(), extent("C")));
    }
    const auto build = [&](int first, int count) {
      return SceneSlice{scenes.build(first, count), count * scenes.scene_bytes(), canvas(first),
                        picture(first)};
    };
    paint(device,
          {extent("B"), scenes.most_images(), scenes.scene_bytes(), canvas(0), runs, build});
  }
};

using Draw = DrawAs<float>;
using DrawFloat16 = DrawAs<kernels::Half>;
using DrawUint8 = DrawAs<uint8_t>;
GLR_OPERATION(Draw, "draw");
GLR_OPERATION(DrawFloat16, "draw");
GLR_OPERATION(DrawUint8, "draw");

struct GroupWithGradient : Group {
  using Group::Group;

  Gradient<double> points_gradient{owner, points};
  Gradient<> color_gradient{owner, color};
  Gradient<> opacity_gradient{owner, opacity};
  Gradient<> width_gradient{owner, width};

  bool is_edge_wanted() const { return points_gradient.is_wanted || width_gradient.is_wanted; }
  bool is_wanted() const {
    return is_edge_wanted() || color_gradient.is_wanted || opacity_gradient.is_wanted;
  }
};

// Both engines paint the same picture, so they share this.
struct DrawGradient final : DrawInputs<GroupWithGradient> {
  using DrawInputs::DrawInputs;

  Input<float> image_gradient{this, "image_gradient", "B H W C"};
  Gradient<double> transform_gradient{this, transform};
  Gradient<> background_gradient{this, background};
  Wanted wanted{this};

  void run(const Device& device) const override {
    for (const Argument* output : outputs) {
      if (output->is_wanted) fill_with_zeros(device, output->data, output->bytes());
    }
    if (count_elements(image_gradient.shape) == 0) return;
    const bool has_max = std::any_of(groups.begin(), groups.end(), [](const Group& group) {
      return group.blend.get() == kernels::Blend::kMax;
    });
    const bool moves_edges =
        transform_gradient.is_wanted ||
        std::any_of(groups.begin(), groups.end(), std::mem_fn(&GroupWithGradient::is_edge_wanted));
    SceneBuilder scenes = builder(device, /*with_gradient=*/true);
    Summation summation(*this, device);
    for (int first = 0, images = extent("B"), count; first < images; first += count) {
      count = std::min(scenes.most_images(), images - first);
      const kernels::Scene scene = scenes.build(first, count);
      const auto paint = [&](Adder<float> to_scene, Adder<float> to_background) {
        launch_tiles<kernels::PaintTilesBackward>(
            device, scene, canvas(first), count, has_max, moves_edges,
            image_gradient.batch().from(first), scenes.gradient(), to_scene,
            strided<float>(background_gradient, 3, first), to_background);
      };
      summation.run(paint, scenes.gradient_totals(), totals_of(background_gradient, first, count));
      for (int index = 0; index < static_cast<int>(groups.size()); ++index) {
        if (groups[index].is_wanted() || transform_gradient.is_wanted) {
          pass_on(summation, scenes, index, first, count);
        }
      }
    }
  }

  void pass_on(Summation& summation, const SceneBuilder& scenes, int index, int first,
               int count) const {
    const GroupWithGradient& group = groups[index];
    const auto gather = [&](Adder<double> points, Adder<float> color, Adder<float> opacity,
                            Adder<float> width, Adder<double> to_transform) {
      scenes.pass_on_gradient(index,
                              {{strided<double>(group.points_gradient, 3, first), points},
                               {strided<float>(group.color_gradient, 2, first), color},
                               {strided<float>(group.opacity_gradient, 1, first), opacity},
                               {strided<float>(group.width_gradient, 1, first), width},
                               {strided<double>(transform_gradient, 2, first), to_transform}});
    };
    const auto part = [&](const auto& output) { return totals_of(output, first, count); };
    summation.run(gather, part(group.points_gradient), part(group.color_gradient),
                  part(group.opacity_gradient), part(group.width_gradient),
                  part(transform_gradient));
  }
};
GLR_OPERATION(DrawGradient, "the gradient of draw");

}  // namespace
}  // namespace glr::shapes
