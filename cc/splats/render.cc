// RenderSplats and its gradient. The background and the depth's division are left to the caller.

#include "cc/op/summation.h"
#include "cc/splats/inputs.h"
#include "cuda_kernels/splats/blend.h"
#include "cuda_kernels/splats/projection_gradient.h"

namespace glr::splats {

using namespace op;

namespace {

using kernels::Adder;
using kernels::Batch;

// Wide colours and the mask have passes of their own, which leave only the depth to the narrow one.
template <class Float>
own::Images<Float> depth_alone(const own::Images<Float>& images) {
  return {{}, {}, images.depth};
}

struct RenderSplats final : SplatInputs {
  Input<float> sizes{this, "sizes", "0 D S"};  // Empty. D is 0 for no depth.
  Output<float> color{this, "color", "B H W C"};
  Output<float> mask{this, "mask", "B H W 1"};
  Output<float> depth{this, "depth", "B H W D"};  // The weighted sum.
  Output<uint32_t> state{this, "state", "B S"};   // Spares the gradient the lists' making.

  void run(const Device& device) const override {
    const std::optional<own::Lists> kept = lists_in(state);
    const own::Lists lists = kept ? *kept : lists_in_scratch(device);
    if (kept) {
      launch(device, {std::max(lists.room, 1), 1, extent("B")}, own::ClearLists{lists});
    } else {
      fill_with_zeros(device, state.data, state.bytes());
    }
    fill(device, lists);
    own::Images<float> images{color.batch(), mask.batch(),
                              extent("D") ? depth.batch() : Batch<float>{}};
    if (is_wide()) {
      launch_on_tiles(device, extent("B"),
                      own::BlendWide{blending<own::kWideQuads>(lists), images});
      images = depth_alone(images);
    }
    if (!is_wide() || images.depth.data)
      launch_on_tiles(device, extent("B"), own::BlendNarrow{blending<1>(lists), images});
  }
};

constexpr int kSumFloats = sizeof(own::SplatSums) / sizeof(float);
constexpr int kMostSummed = 700'000;  // Gaussians in a slice, unless one image has more.

// Some images whose gradients are found together.
struct Slice {
  const own::Lists& lists;
  own::SliceSums sums;
  int images;

  Totals<float> part_of(const Output<float>& output) const {
    return totals_of(output, sums.first_image, images);
  }
};

struct RenderSplatsGradient final : SplatInputs {
  Input<float> color{this, "color", "B H W C"};
  Input<float> mask{this, "mask", "B H W 1"};
  Input<float> depth{this, "depth", "B H W D"};
  Input<uint32_t> state{this, "state", "B S"};
  Optional<float> color_gradient{this, "color_gradient", "B H W C"};
  Optional<float> mask_gradient{this, "mask_gradient", "B H W 1"};
  Optional<float> depth_gradient{this, "depth_gradient", "B H W D"};
  Gradient<> means_gradient{this, means};
  Gradient<> scales_gradient{this, scales};
  Gradient<> rotations_gradient{this, rotations};
  Gradient<> opacities_gradient{this, opacities};
  Gradient<> colors_gradient{this, colors};
  Gradient<> view_gradient{this, view};
  Gradient<> projection_gradient{this, projection};
  Wanted wanted{this};
  Given given{this};

  void run(const Device& device) const override {
    const int images = extent("B"), count = extent("N");
    if (images == 0 || count == 0) return zero_wanted_outputs(*this, device);
    std::optional<own::Lists> lists = lists_in(state);
    if (!lists) fill(device, lists.emplace(lists_in_scratch(device)));
    zeroed(device, view_gradient);
    zeroed(device, projection_gradient);
    if (is_wide()) zeroed(device, colors_gradient);

    int step = images;
    own::SliceSums sums{colors_gradient.batch(), extent("K") * extent("C"), 0};
    if (!can_sum_in_harmonics()) {
      const int slices = (images - 1) / std::max(kMostSummed / count, 1) + 1;
      step = (images - 1) / slices + 1;
      sums = {scratch<float>(device, step, int64_t{count} * kSumFloats), kSumFloats, 0};
    }
    Summation summation(*this, device);
    for (; sums.first_image < images; sums.first_image += step) {
      const Slice slice{*lists, sums, std::min(step, images - sums.first_image)};
      pull_back_blending(device, summation, slice);
      if (view_gradient.is_wanted || projection_gradient.is_wanted) {
        pull_back_projection<true>(device, summation, slice);
      } else {
        pull_back_projection<false>(device, summation, slice);
      }
    }
  }

  // Whether each image has a gradient of its own for the harmonics, in rows that suit the sums.
  // Repeatable sums take room for every float that they span, so they keep to narrow rows.
  bool can_sum_in_harmonics() const {
    return colors_gradient.is_wanted && colors_gradient.images == extent("B") &&
           extent("K") % 4 == 0 && !call->must_repeat();
  }

  void pull_back_blending(const Device& device, Summation& summation, const Slice& slice) const {
    const int64_t floats = int64_t{slice.images} * extent("N") * slice.sums.width;
    fill_with_zeros(device, slice.sums.rows.data, floats * int64_t{sizeof(float)});
    const own::Images<const float> images{color.batch(), mask.batch(), depth.batch()};
    const auto scatter = [&](Adder<float> to_sums, Adder<float> to_colors) {
      own::Images<const float> upstream{
          color_gradient.batch(), mask_gradient.batch(),
          extent("D") ? depth_gradient.batch() : Batch<const float>{}};
      if (is_wide()) {
        launch_on_tiles(
            device, slice.images,
            own::PullBackWideBlend{blending<own::kWideQuads>(slice.lists), images, upstream,
                                   slice.sums, colors_gradient.batch(), to_sums, to_colors});
        upstream = depth_alone(upstream);
      }
      if (!is_wide() || upstream.depth.data) {
        launch_on_tiles(
            device, slice.images,
            own::PullBackNarrowBlend{
                blending<1>(slice.lists), images, upstream, slice.sums, {}, to_sums, to_colors});
      }
    };
    summation.run(scatter, Totals<float>{slice.sums.rows.data, floats},
                  is_wide() ? slice.part_of(colors_gradient) : Totals<float>{nullptr, 0});
  }

  template <class Value>
  static own::FieldGradient<Value> field(const Gradient<>& output) {
    return {output.is_wanted ? output.batch<Value>() : Batch<Value>{}};
  }

  template <bool kToCamera>
  void pull_back_projection(const Device& device, Summation& summation, const Slice& slice) const {
    int sharing = 1;
    for (const Argument* each : {&means_gradient, &scales_gradient, &rotations_gradient,
                                 &opacities_gradient, &colors_gradient}) {
      if (each->is_wanted && each->images == 1) sharing = slice.images;
    }
    const auto scatter = [&](Adder<float> to_views, Adder<float> to_projections) {
      launch_teams(
          device, {(extent("N") - 1) / kernels::kGpuTeamSize + 1, 1, slice.images / sharing},
          own::PullBackProjection<kToCamera>{
              gaussians(), image_size(), sharing, slice.lists.splats, slice.sums,
              field<kernels::Vector3>(means_gradient), field<kernels::Vector3>(scales_gradient),
              field<kernels::Vector4>(rotations_gradient), field<float>(opacities_gradient),
              is_wide() ? own::FieldGradient<float>{} : field<float>(colors_gradient),
              view_gradient.batch(), projection_gradient.batch(), to_views, to_projections});
    };
    summation.run(scatter, slice.part_of(view_gradient), slice.part_of(projection_gradient));
  }
};

GLR_OPERATION(RenderSplats, "render_splats");
GLR_OPERATION(RenderSplatsGradient, "the gradient of render_splats");

}  // namespace
}  // namespace glr::splats
