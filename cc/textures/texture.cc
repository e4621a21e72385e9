// In these patterns K is 2, for mip maps, or 0, for none.

#include "cuda_kernels/textures/texture.h"

#include "cc/op/summation.h"

namespace glr::textures {

using namespace op;

namespace {

using kernels::Adder;
using kernels::Filter;

struct FlatArguments : Operation {
  using Chart = kernels::FlatChart;

  Input<float> texels{this, "image", "B Y X C", "give a grey image as image[..., None]"};
  Input<float> coordinates{this, "uv", "B H W 2"};
  Input<float> steps{this, "uv_derivatives", "B H W 2 K", "use pixel_derivatives(uv, fragments)"};
  Choice<Filter> filter_choice{this, "filter", {"linear", "nearest"}};
  Choice<kernels::Wrap> wrap{this, "wrap", {"repeat", "clamp", "mirror", "zero"}};

  Chart chart() const { return {wrap.get()}; }
  Filter filter() const { return filter_choice.get(); }
};

struct CubeArguments : Operation {
  using Chart = kernels::CubeChart;

  Input<float> texels{this, "faces", "B 6 S S C", "stack the faces +x, -x, +y, -y, +z, -z"};
  Input<float> coordinates{this, "directions", "B H W 3"};
  Input<float> steps{this, "direction_derivatives", "B H W 3 K",
                     "use pixel_derivatives(directions, fragments)"};

  Chart chart() const { return {}; }
  Filter filter() const { return Filter::kLinear; }
};

template <class Arguments>
struct TextureInputs : Arguments {
  using Arguments::steps;
  using Arguments::texels;
  using Chart = typename Arguments::Chart;

  kernels::ImageSize texture_size() const { return {texels.extent(-3), texels.extent(-2)}; }

  bool has_mip_maps() const { return steps.shape.back() > 0; }

  void check() const override {
    if (texture_size().height == 0 || texture_size().width == 0) {
      throw Error(Code::kInvalidArgument, texels.name, " must have at least one texel, got shape ",
                  to_string(texels.shape));
    }
    if (std::max(texture_size().height, texture_size().width) >
        kernels::PyramidShape::kLongestSide) {
      throw Error(Code::kInvalidArgument, texels.name,
                  " must have at most 2^24 texels a side, got shape ", to_string(texels.shape));
    }
    if (has_mip_maps() && steps.shape.back() != 2) {
      throw Error(Code::kInvalidArgument, steps.name, " must end in an axis of 2, got shape ",
                  to_string(steps.shape), "; ", steps.remedy);
    }
  }

  // Takes a step for each level from `level` up to `end`, in its direction.
  template <class Step>
  void walk_levels(const Device& device, const Step& step, int level, int end) const {
    using Kernel = kernels::OverLevels<Step>;
    const auto teams_for = [&](int at) {
      const kernels::ImageSize size = step.shape().size_of(at);
      return static_cast<int>((size.offset(size.height, 0) - 1) / Kernel::kTexelsPerTeam + 1);
    };
    while (level != end) {
      const int first = level;
      do {
        level += Step::kDirection;
      } while (level != end && teams_for(first) == 1 && teams_for(level) == 1);
      launch_teams(device, {teams_for(first), 1, static_cast<int>(texels.images)},
                   Kernel{step, first, std::abs(level - first)});
    }
  }

  // Queues the mip maps, unless only their memory is needed.
  kernels::Sampler<Chart> sampler(const Device& device, bool is_read = true) const {
    kernels::PyramidShape shape{Chart::kPlanes, texture_size(), this->extent("C")};
    if (has_mip_maps()) shape.add_mip_maps();
    const auto coarser =
        this->template scratch<float>(device, texels.images, shape.coarser_values());
    const kernels::Pyramid<const float> pyramid{shape, texels.batch(), coarser};
    if (is_read) walk_levels(device, kernels::Shrink{pyramid, coarser}, 1, shape.levels);
    return {this->chart(),
            this->filter(),
            pyramid,
            this->image_size(),
            this->coordinates.batch(),
            has_mip_maps() ? steps.template batch<kernels::Slopes>()
                           : kernels::Batch<const kernels::Slopes>{}};
  }
};

template <class Arguments>
struct Lookup final : TextureInputs<Arguments> {
  Output<float> result{this, "result", "B H W C"};

  void run(const Device& device) const override {
    launch(
        device, this->pixels(),
        kernels::SampleTexture<typename Arguments::Chart>{this->sampler(device), result.batch()});
  }
};

template <class Arguments>
struct LookupGradient final : TextureInputs<Arguments> {
  using Chart = typename Arguments::Chart;

  Input<float> result_gradient{this, "result_gradient", "B H W C"};
  Gradient<> texels_gradient{this, this->texels};
  Gradient<> coordinates_gradient{this, this->coordinates};
  Gradient<> steps_gradient{this, this->steps};
  Wanted wanted{this};

  void run(const Device& device) const override {
    if (this->extent("B") == 0) {
      for (const Argument* output : this->outputs)
        fill_with_zeros(device, output->data, output->bytes());
      return;
    }
    const bool gathers =
        coordinates_gradient.is_wanted || (steps_gradient.is_wanted && this->has_mip_maps());
    const kernels::Sampler<Chart> sampler = this->sampler(device, /*is_read=*/gathers);
    if (gathers) gather_for_coordinates(device, sampler);
    if (texels_gradient.is_wanted) scatter_to_texels(device, sampler);
  }

  void gather_for_coordinates(const Device& device, const kernels::Sampler<Chart>& sampler) const {
    kernels::Grid grid = this->pixels();
    const bool is_shared =
        this->coordinates.images == 1 || (this->has_mip_maps() && this->steps.images == 1);
    const int sharing_images = is_shared ? std::exchange(grid.z, 1) : 1;
    launch(device, grid,
           kernels::GatherCoordinateGradient<Chart>{
               sampler, result_gradient.batch(), sharing_images, coordinates_gradient.batch(),
               steps_gradient.template batch<kernels::Slopes>()});
  }

  // The mip maps have served, and their memory takes their gradient.
  void scatter_to_texels(const Device& device, const kernels::Sampler<Chart>& sampler) const {
    const kernels::PyramidShape& shape = sampler.pyramid.shape;
    const kernels::Batch<float> coarser{const_cast<float*>(sampler.pyramid.coarser.data),
                                        sampler.pyramid.coarser.stride()};
    const Totals<float> of_coarser{coarser.data, this->texels.images * shape.coarser_values()};
    fill_with_zeros(device, of_coarser.data, of_coarser.count * int64_t{sizeof(float)});
    const auto blocks = kernels::Blocks::of(this->pixels());
    const auto scatter = [&](Adder<float> to_base, Adder<float> to_coarser) {
      launch(device, blocks.grid(this->extent("B")),
             kernels::ScatterTexelGradient<Chart>{sampler, blocks, result_gradient.batch(),
                                                  texels_gradient.batch(), coarser, to_base,
                                                  to_coarser});
    };
    Summation(*this, device).run(scatter, zeroed(device, texels_gradient), of_coarser);
    this->walk_levels(device, kernels::Spread{{shape, texels_gradient.batch(), coarser}},
                      shape.levels - 2, -1);
  }
};

using Texture = Lookup<FlatArguments>;
using TextureGradient = LookupGradient<FlatArguments>;
using TextureCube = Lookup<CubeArguments>;
using TextureCubeGradient = LookupGradient<CubeArguments>;
GLR_OPERATION(Texture, "texture");
GLR_OPERATION(TextureGradient, "the gradient of texture");
GLR_OPERATION(TextureCube, "texture_cube");
GLR_OPERATION(TextureCubeGradient, "the gradient of texture_cube");

}  // namespace
}  // namespace glr::textures
