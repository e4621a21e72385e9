// In these patterns K is 2, for mip maps, or 0, for none.

#include "cuda_kernels/textures/texture.h"

#include "cc/textures/pyramids.h"

namespace glr::textures {

using namespace op;

namespace {

using kernels::Filter;

struct WrapChoice : Choice<kernels::Wrap> {
  WrapChoice(Operation* owner, const char* name)
      : Choice(owner, name, {"repeat", "clamp", "mirror", "zero"}) {}
};

struct FlatArguments : Operation {
  using Chart = kernels::FlatChart;

  Input<float> texels{this, "image", "B Y X C", "give a grey image as image[..., None]"};
  Input<float> coordinates{this, "uv", "B H W 2"};
  Input<float> steps{this, "uv_derivatives", "B H W 2 K", "use pixel_derivatives(uv, fragments)"};
  Choice<Filter> filter_choice{this, "filter", {"linear", "nearest", "anisotropic"}};
  WrapChoice wrap{this, "wrap"};

  Chart chart() const { return {{wrap.get()}, {wrap.get()}}; }
  Filter filter() const { return filter_choice.get(); }
  Source source() const { return {&texels, texels.images, 1, false, false, nullptr, nullptr}; }
};

// A texture that is either floats or bytes. The other tensor has no rows.
Source either(const Argument& floats, const Argument& bytes, bool is_srgb) {
  const Argument& texels = bytes.extent(-3) > 0 ? bytes : floats;
  return {&texels, texels.images, 1, is_srgb, true, nullptr, nullptr};
}

struct PreparedArguments : FlatArguments {
  Input<uint8_t> bytes{this, "bytes", "B R S C"};
  Input<uint32_t> mip_maps{this, "mip_maps", "B N C"};  // Without rows, they are made here.
  WrapChoice wrap_down{this, "wrap_down"};
  Choice<bool> srgb{this, "srgb", {"false", "true"}};

  Chart chart() const { return {{wrap.get()}, {wrap_down.get()}}; }

  Source source() const {
    Source found = either(texels, bytes, srgb.get());
    if (mip_maps.extent(-2) > 0) found.mip_maps = &mip_maps;
    return found;
  }
};

struct CubeArguments : Operation {
  using Chart = kernels::CubeChart;

  Input<float> texels{this, "faces", "B 6 S S C", "stack the faces +x, -x, +y, -y, +z, -z"};
  Input<float> coordinates{this, "directions", "B H W 3"};
  Input<float> steps{this, "direction_derivatives", "B H W 3 K",
                     "use pixel_derivatives(directions, fragments)"};

  Chart chart() const { return {}; }
  Filter filter() const { return Filter::kLinear; }
  Source source() const { return {&texels, texels.images, 6, false, false, nullptr, nullptr}; }
};

template <class Arguments>
struct TextureInputs : Arguments {
  using Arguments::steps;
  using Chart = typename Arguments::Chart;

  bool has_mip_maps() const { return steps.shape.back() > 0; }

  Source source() const {
    Source found = Arguments::source();
    found.has_mip_maps = has_mip_maps();
    return found;
  }

  void check() const override {
    source().check();
    if (has_mip_maps() && steps.shape.back() != 2) {
      throw Error(Code::kInvalidArgument, steps.name, " must end in an axis of 2, got shape ",
                  to_string(steps.shape), "; ", steps.remedy);
    }
  }

  kernels::Lookups<Chart> lookups(const Pyramids& pyramids) const {
    return {{this->chart(), this->filter(), has_mip_maps()},
            kernels::IndexedPyramid(pyramids[0]),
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
    const Pyramids pyramids(*this, device, {this->source()});
    pyramids.make_mip_maps();
    launch(
        device, this->pixels(),
        kernels::SampleTexture<typename Arguments::Chart>{this->lookups(pyramids), result.batch()});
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
    Source source = this->source();
    if (this->extent("B") == 0) return zero_wanted_outputs(*this, device);
    if (source.texels != &this->texels) {
      zeroed(device, texels_gradient);
    } else if (texels_gradient.is_wanted) {
      source.gradient = &texels_gradient;
    }
    SumPool pool;
    const Pyramids pyramids(*this, device, {source}, &pool);
    const bool gathers =
        coordinates_gradient.is_wanted || (steps_gradient.is_wanted && this->has_mip_maps());
    if (gathers) pyramids.make_mip_maps();
    pool.allocate(*this, device);
    if (gathers || source.gradient) pull_back(device, this->lookups(pyramids), gathers, pool);
    pyramids.write_gradients(pool);
  }

  void pull_back(const Device& device, const kernels::Lookups<Chart>& lookups, bool gathers,
                 const SumPool& pool) const {
    using Kernel = kernels::PullBackLookups<Chart>;
    kernels::Grid grid = this->pixels();
    const bool is_shared =
        this->coordinates.images == 1 || (this->has_mip_maps() && this->steps.images == 1);
    const int sharing_images = gathers && is_shared ? std::exchange(grid.z, 1) : 1;
    // Higher tiles send less, as long as there are enough of them to fill a GPU.
    const int64_t each = std::clamp<int64_t>(int64_t{grid.x} * grid.y * grid.z >> 19, 1, 16);
    const int rows = static_cast<int>(each) * (kernels::kGpuTeamSize / Kernel::kWidth);
    const auto scatter = [&](kernels::Adder<float> adder) {
      launch_teams(device, {tiles_of(grid, Kernel::kWidth).x, tiles_of(grid, rows).y, grid.z},
                   Kernel{lookups, rows, sharing_images, result_gradient.batch(),
                          gathers ? coordinates_gradient.batch() : kernels::Batch<float>{},
                          steps_gradient.template batch<kernels::Slopes>(), adder});
    };
    Summation(*this, device).run(scatter, pool.totals());
  }
};

using Texture = Lookup<FlatArguments>;
using TextureGradient = LookupGradient<FlatArguments>;
using PreparedTexture = Lookup<PreparedArguments>;
using PreparedTextureGradient = LookupGradient<PreparedArguments>;
using TextureCube = Lookup<CubeArguments>;
using TextureCubeGradient = LookupGradient<CubeArguments>;
GLR_OPERATION(Texture, "texture");
GLR_OPERATION(TextureGradient, "the gradient of texture");
GLR_OPERATION(PreparedTexture, "texture");
GLR_OPERATION(PreparedTextureGradient, "the gradient of texture");
GLR_OPERATION(TextureCube, "texture_cube");
GLR_OPERATION(TextureCubeGradient, "the gradient of texture_cube");

// The levels after the first, end to end, as the bits of floats. They only spare later calls work,
// so they need no gradient.
struct MipMaps final : Operation {
  Input<float> floats{this, "image", "B Y X C"};
  Input<uint8_t> bytes{this, "bytes", "B R S C"};
  Input<float> size{this, "size", "0 N"};  // Empty.
  Choice<bool> srgb{this, "srgb", {"false", "true"}};
  Output<uint32_t> mip_maps{this, "mip_maps", "B N C"};

  void check() const override {
    Source source = either(floats, bytes, srgb.get());
    source.check();
    if (extent("N") != source.shape().coarser_texels() || source.images != extent("B"))
      throw Error(Code::kInvalidArgument, "size must count the texels of the mip maps");
  }

  void run(const Device& device) const override {
    Pyramids(*this, device, {either(floats, bytes, srgb.get())}, nullptr,
             static_cast<float*>(mip_maps.data))
        .make_mip_maps();
  }
};
GLR_OPERATION(MipMaps, "Texture");

}  // namespace
}  // namespace glr::textures
