#include "cc/shapes/drawing.h"

#include "cc/op/limits.h"
#include "cc/shapes/backward_painter.h"
#include "cc/shapes/gl_painter.h"
#include "cc/shapes/scene_builder.h"

namespace glr::shapes {

using namespace op;

namespace {

template <class Element>
kernels::Strided<Element> from_image(kernels::Strided<Element> array, int image) {
  array.data += image * array.strides[0];
  return array;
}

}  // namespace

void Page::check() const {
  check_size(image_size());
  if (channels() > kMostDrawnChannels) {
    throw Error(Code::kInvalidArgument, "channels must be at most ", kMostDrawnChannels, ", got ",
                channels(), "; draw them in several calls");
  }
}

Drawing::Drawing(const Page& page, std::vector<kernels::ShapeGroup> groups, const std::string& plan,
                 const std::vector<kernels::Strided<const float>>& sheet_opacities)
    : operation_(*page.owner),
      page_(page),
      images_(operation_.extent("B")),
      groups_(std::move(groups)),
      steps_(read_plan(plan, groups_, sheet_opacities, page.channels())) {}

kernels::Canvas Drawing::canvas(int first_image) const {
  return {page_.image_size(),
          page_.channels(),
          page_.antialias.get(),
          shapes::from_image(strided<const float>(page_.background, 3), first_image),
          {},
          kernels::Plane::kColor,
          /*is_in_place=*/false};
}

kernels::Picture Drawing::from_image(kernels::Picture picture, int first_image) const {
  const kernels::ImageSize size = page_.image_size();
  const int64_t values = first_image * size.offset(size.height, 0) * page_.channels();
  return {static_cast<char*>(picture.data) + values * picture.pixel_bytes, picture.pixel_bytes};
}

// Sheets and unions take several layers for each image.
int Drawing::images_at_once(const Device& device) const {
  if (is_flat(steps_)) return images_;
  const kernels::ImageSize size = page_.image_size();
  const int64_t layer = size.offset(size.height, 0) * page_.channels() * int64_t{sizeof(float)};
  return static_cast<int>(
      std::clamp<int64_t>((device.is_gpu() ? 64 << 20 : 2 << 20) / layer, 1, images_));
}

void Drawing::paint(const Device& device, Engine engine, kernels::Picture picture) const {
  check_values(device, groups_, images_);
  if (engine == Engine::kGl) return paint_with_gl(device, picture);
  SceneBuilder scenes(operation_, device, groups_, images_, page_.image_size(),
                      {images_at_once(device), page_.antialias.get(), /*has_gradient=*/false,
                       /*is_for_gl=*/false});
  for (int first = 0, count; first < images_; first += count) {
    count = std::min(scenes.most_images(), images_ - first);
    Painter(operation_, device, scenes.build(first, count), canvas(first), first, count)
        .paint(steps_, from_image(picture, first));
  }
}

void Drawing::paint_with_gl(const Device& device, kernels::Picture picture) const {
  if (!is_flat(steps_) || steps_.front().has_ramps) {
    throw Error(Code::kInvalidArgument,
                "engine=\"gl\" draws no gradient paints, sheets or unions; use engine=\"compute\"");
  }
  // "max" has a blend equation of its own, so a run ends only where that changes.
  std::vector<ShapeRun> runs;
  for (const kernels::ShapeGroup& group : groups_) {
    const bool is_max = group.blend == kernels::Blend::kMax;
    if (runs.empty() || runs.back().is_max != is_max)
      runs.push_back({group.first_shape, 0, 1, is_max});
    runs.back().count += group.shape_count;
    runs.back().most_channels =
        std::max(runs.back().most_channels, std::min(group.color_count, group.channels));
  }
  SceneBuilder scenes(operation_, device, groups_, images_, page_.image_size(),
                      {images_, page_.antialias.get(), /*has_gradient=*/false, /*is_for_gl=*/true});
  const auto build = [&](int first, int count) {
    return SceneSlice{scenes.build(first, count), scenes.shader_bytes(count), canvas(first),
                      from_image(picture, first)};
  };
  shapes::paint(device,
                {images_, scenes.most_images(), scenes.shader_bytes(1), canvas(0), runs, build});
}

void Drawing::differentiate(const Device& device, const Gradients& gradients) const {
  zero_wanted_outputs(operation_, device);
  if (images_ == 0 || count_elements(gradients.image.shape) == 0) return;
  Adders unused;
  const std::vector<kernels::GroupGradient> sums = gradients.groups({unused, 0, images_});
  kernels::Wishes wishes = {};
  for (size_t i = 0; i < sums.size(); ++i) {
    wishes.outlines |= sums[i].moves_edges();
    wishes.paints |=
        sums[i].color.is_wanted() || sums[i].opacity.is_wanted() || groups_[i].ramps.stop_count;
  }
  SceneBuilder scenes(operation_, device, groups_, images_, page_.image_size(),
                      {images_at_once(device), /*needs_boundaries=*/true, /*has_gradient=*/true,
                       /*is_for_gl=*/false});
  Summation summation(operation_, device);
  for (int first = 0, count; first < images_; first += count) {
    count = std::min(scenes.most_images(), images_ - first);
    const Painter painter(operation_, device, scenes.build(first, count), canvas(first), first,
                          count);
    const auto list_results = [&](Adders& adders) {
      const auto sums = [&](const Output<float>& output, int axes) {
        const kernels::StridedSums<float> all = SumsOfImages{adders, first, count}(output, axes);
        return kernels::StridedSums<float>{shapes::from_image(all.at, first), all.adder};
      };
      BackwardPainter::Results results{scenes.gradient(adders(scenes.gradient_totals())),
                                       wishes,
                                       sums(gradients.background, 3),
                                       {}};
      for (const Output<float>* each : gradients.sheet_opacities) {
        results.sheet_opacities.push_back(sums(*each, 1));
      }
      return results;
    };
    summation.run_listed(list_results, [&](const BackwardPainter::Results& results) {
      BackwardPainter(painter, results).run(steps_, gradients.image.batch().from(first));
    });
    summation.run_listed([&](Adders& adders) { return gradients.groups({adders, first, count}); },
                         [&](const auto& results) { scenes.pass_on_gradient(results); });
  }
}

}  // namespace glr::shapes
