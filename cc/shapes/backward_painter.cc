#include "cc/shapes/backward_painter.h"

#include "cuda_kernels/shapes/paint/paint_gradient.h"

namespace glr::shapes {

using kernels::Batch;
using kernels::Plane;

void BackwardPainter::run(const std::vector<Step>& steps,
                          Batch<const float> picture_gradient) const {
  const auto down_to_background = [&](const Step& step, Batch<const float> gradient) {
    kernels::Canvas canvas = canvas_;
    canvas.shapes = step.shapes;
    launch_tiles<kernels::PaintTilesBackward>(step.has_ramps, canvas, step.has_max, results_.wishes,
                                              gradient, results_.scene, results_.background.at,
                                              results_.background.adder);
  };
  if (is_flat(steps)) return down_to_background(steps.front(), picture_gradient);
  operation_.with_own_scratch([&] {
    const int channels = canvas_.channels;
    const Batch<float> gradient = new_plane(channels);
    const int64_t bytes = canvas_.size.offset(canvas_.size.height, 0) * channels * sizeof(float);
    const int at_once = picture_gradient.stride() ? tiles_.z : 1;  // All images may share one.
    for (int image = 0; image < tiles_.z; image += at_once) {
      copy(device_, gradient[image], picture_gradient[image], at_once * bytes);
    }
    undo(steps, {new_background(), {}, channels}, {gradient, {}, channels});
    if (results_.background.is_wanted()) down_to_background({Step::Kind::kShapes, {}}, gradient);
  });
}

void BackwardPainter::undo(Steps steps, const Layer& below, const Layer& gradient) const {
  const int channels = below.channels;
  if (steps.first == steps.last) return;
  if (steps.first + 1 == steps.last) {
    const Step& step = *steps.first;
    if (step.kind != Step::Kind::kShapes) {
      return operation_.with_own_scratch([&] { undo_overlay(step, below, gradient); });
    }
    undo_plane(step, Plane::kColor, below.color, gradient.color, channels);
    if (below.alpha.data) undo_plane(step, Plane::kAlpha, below.alpha, gradient.alpha, channels);
    return;
  }
  const Step* middle = steps.first + (steps.last - steps.first) / 2;
  operation_.with_own_scratch([&] {
    const kernels::ShapeRange changed = {steps.first->shapes.first, middle->shapes.first};
    const Layer kept = {new_plane(channels),
                        below.alpha.data ? new_plane(channels) : Batch<float>{}, channels};
    const auto copy_layer = [&](const Layer& from, const Layer& to) {
      copy_plane(from.color, to.color, channels, changed);
      if (from.alpha.data) copy_plane(from.alpha, to.alpha, channels, changed);
    };
    copy_layer(below, kept);
    paint({steps.first, middle}, below);
    undo({middle, steps.last}, below, gradient);
    copy_layer(kept, below);
  });
  undo({steps.first, middle}, below, gradient);
}

void BackwardPainter::undo_overlay(const Step& step, const Layer& below,
                                   const Layer& gradient) const {
  const int channels = below.channels;
  const kernels::LayOver laying = prepare(step, below);
  const kernels::Overlay& own = laying.overlay;
  const auto like = [&](Batch<float> plane, int count) {
    return plane.data ? new_plane(count) : plane;
  };
  const kernels::Overlay result = {like(own.color, channels), like(own.alpha, channels),
                                   like(own.cover, laying.cover_channels), like(own.sum, channels),
                                   like(own.mask, kernels::kMaskChannels)};
  const bool is_sheet = step.kind == Step::Kind::kSheet;
  const kernels::StridedSums<float> unwanted = {
      {}, {nullptr, kernels::Pass::kUnwanted, nullptr, nullptr}};
  launch_teams(
      device_, tiles_,
      kernels::LayOverBackward{laying, gradient.color, gradient.alpha, result,
                               is_sheet ? results_.sheet_opacities[step.sheet] : unwanted});

  const auto cleared = [&](Batch<float> plane, int count) {
    copy_plane({}, plane, count, step.shapes);
    return plane;
  };
  if (is_sheet) {
    constexpr int kMask = kernels::kMaskChannels;
    undo(step.content, {cleared(own.color, channels), cleared(own.alpha, channels), channels},
         {result.color, result.alpha, channels});
    if (step.has_clip) undo(step.clip, {cleared(own.cover, 1), {}, 1}, {result.cover, {}, 1});
    if (step.has_mask)
      undo(step.mask, {cleared(own.mask, kMask), {}, kMask}, {result.mask, {}, kMask});
    return;
  }
  if (step.kind == Step::Kind::kUnion) {
    // These add, so what lies below them does not matter.
    undo_plane(step, Plane::kColor, own.color, result.color, channels);
    undo_plane(step, Plane::kAlpha, own.alpha, result.alpha, channels);
    undo_plane(step, Plane::kCoverage, own.sum, result.sum, channels);
  }
  if (!results_.wishes.outlines) return;
  launch_union<kernels::CoverUnionBackward>(laying.cover_channels, union_canvas(step, laying),
                                            Batch<const float>(result.cover), results_.scene);
}

void BackwardPainter::undo_plane(const Step& step, Plane plane, Batch<float> below,
                                 Batch<float> gradient, int channels) const {
  launch_tiles<kernels::PaintTilesBackward>(
      step.has_ramps, in_place(step, plane, below, channels), step.has_max, results_.wishes,
      Batch<const float>(gradient), results_.scene, as_image(gradient, channels),
      kernels::Adder<float>{nullptr, kernels::Pass::kUnwanted, nullptr, nullptr});
}

}  // namespace glr::shapes
