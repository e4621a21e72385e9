#include "cc/shapes/painter.h"

namespace glr::shapes {

using kernels::Batch;
using kernels::Plane;

namespace {

kernels::Strided<const float> constant(const kernels::Strided<float>& array) {
  return {array.data, {array.strides[0], array.strides[1], array.strides[2], array.strides[3]}};
}

}  // namespace

Painter::Painter(const op::Operation& operation, const Device& device, const kernels::Scene& scene,
                 const kernels::Canvas& canvas, int first_image, int images)
    : operation_(operation),
      device_(device),
      scene_(scene),
      canvas_(canvas),
      first_image_(first_image),
      tiles_(kernels::tiles_of({canvas.size.width, canvas.size.height, images},
                               scene.bins.tile_side)) {}

void Painter::paint(const std::vector<Step>& steps, kernels::Picture picture) const {
  kernels::Canvas canvas = canvas_;
  if (is_flat(steps)) {
    canvas.shapes = steps.front().shapes;
    return launch_tiles<kernels::PaintTiles>(steps.front().has_ramps, canvas, picture);
  }
  operation_.with_own_scratch([&] {
    const Batch<float> values = new_background();
    paint(steps, {values, {}, canvas.channels});
    canvas.background = constant(as_image(values, canvas.channels));
    launch_tiles<kernels::PaintTiles>(false, canvas, picture);
  });
}

Batch<float> Painter::new_plane(int channels) const {
  return operation_.scratch<float>(device_, tiles_.z,
                                   canvas_.size.offset(canvas_.size.height, 0) * channels);
}

Batch<float> Painter::new_clear_plane(int channels, kernels::ShapeRange shapes) const {
  const Batch<float> plane = new_plane(channels);
  copy_plane({}, plane, channels, shapes);
  return plane;
}

Batch<float> Painter::new_background() const {
  const Batch<float> plane = new_plane(canvas_.channels);
  launch_tiles<kernels::PaintTiles>(false, canvas_, kernels::Picture{plane.data, sizeof(float)});
  return plane;
}

void Painter::copy_plane(Batch<float> from, Batch<float> to, int channels,
                         kernels::ShapeRange shapes) const {
  launch_teams(device_, tiles_,
               kernels::CopyLayer{{scene_.bins, shapes, canvas_.size}, channels, from, to});
}

kernels::Strided<float> Painter::as_image(Batch<float> plane, int channels) const {
  return {plane.data, {plane.stride(), int64_t{canvas_.size.width} * channels, channels, 1}};
}

kernels::Canvas Painter::in_place(const Step& step, Plane plane, Batch<float> values,
                                  int channels) const {
  return {canvas_.size, channels, canvas_.antialias,   constant(as_image(values, channels)),
          step.shapes,  plane,    /*is_in_place=*/true};
}

kernels::UnionCanvas Painter::union_canvas(const Step& step, const kernels::LayOver& laying) const {
  return {scene_,
          canvas_.size,
          step.shapes,
          laying.cover_channels,
          canvas_.antialias,
          laying.overlay.cover};
}

void Painter::paint_plane(const Step& step, Plane plane, Batch<float> values, int channels) const {
  launch_tiles<kernels::PaintTiles>(step.has_ramps, in_place(step, plane, values, channels),
                                    kernels::Picture{values.data, sizeof(float)});
}

void Painter::paint(Steps steps, const Layer& layer) const {
  for (const Step& step : steps) {
    if (step.kind == Step::Kind::kShapes) {
      paint_plane(step, Plane::kColor, layer.color, layer.channels);
      if (layer.alpha.data) paint_plane(step, Plane::kAlpha, layer.alpha, layer.channels);
    } else {
      operation_.with_own_scratch([&] { launch_teams(device_, tiles_, prepare(step, layer)); });
    }
  }
}

kernels::LayOver Painter::prepare(const Step& step, const Layer& below) const {
  const int channels = below.channels;
  kernels::LayOver laying{{scene_.bins, step.shapes, canvas_.size},
                          channels,
                          1,
                          step.opacity,
                          {},
                          below.color,
                          below.alpha};
  kernels::Overlay& own = laying.overlay;
  const auto clear = [&](int count) { return new_clear_plane(count, step.shapes); };
  if (step.kind != Step::Kind::kCover) {
    own.color = clear(channels);
    own.alpha = clear(channels);
  }
  if (step.kind == Step::Kind::kSheet) {
    laying.opacity.data += first_image_ * step.opacity.strides[0];
    paint(step.content, {own.color, own.alpha, channels});
    if (step.has_clip) paint(step.clip, {own.cover = clear(1), {}, 1});
    if (step.has_mask)
      paint(step.mask, {own.mask = clear(kernels::kMaskChannels), {}, kernels::kMaskChannels});
    return laying;
  }
  if (step.kind == Step::Kind::kUnion) {
    paint_plane(step, Plane::kColor, own.color, channels);
    paint_plane(step, Plane::kAlpha, own.alpha, channels);
    paint_plane(step, Plane::kCoverage, own.sum = clear(channels), channels);
    if (!step.shares_channels) laying.cover_channels = channels;
  }
  own.cover = new_plane(laying.cover_channels);
  launch_union<kernels::CoverUnion>(laying.cover_channels, union_canvas(step, laying));
  return laying;
}

}  // namespace glr::shapes
