#include "cc/shapes/arguments.h"

namespace glr::shapes {

using namespace op;

namespace {

template <class... Sums>
void mark_unwanted(Sums&... sums) {
  ((sums.adder.pass = kernels::Pass::kUnwanted), ...);
}

void check_group(const kernels::ShapeGroup& group, int number, int images) {
  const bool varies = group.valid.is_batched() || group.lengths.is_batched() ||
                      (group.channel.data && group.channel.is_batched());
  for (int image = 0; image < (varies ? images : 1); ++image) {
    for (int index = 0; index < group.shape_count; ++index) {
      if (!group.valid(image, index)) continue;
      const auto where = [&] {
        return concatenate("shape ", index, " of group ", number,
                           images > 1 ? concatenate(" in image ", image) : "");
      };
      const auto length = static_cast<int32_t>(group.lengths(image, index));
      if (length < 0 || length > group.point_count) {
        throw Error(Code::kInvalidArgument, "lengths must be from 0 to the ", group.point_count,
                    " points, got ", length, " for ", where(), "; pad the points to the longest");
      }
      if (length == 0 || !group.channel.data) continue;
      const auto first = static_cast<int32_t>(group.channel(image, index));
      if (first < 0 || first > group.channels - group.color_count) {
        throw Error(Code::kInvalidArgument, "channel must leave room for ", group.color_count,
                    " of the ", group.channels, " channels, got ", first, " for ", where(),
                    "; count from 0, or pass more channels");
      }
    }
  }
}

}  // namespace

kernels::GroupGradient SumsOfImages::none() {
  kernels::GroupGradient sums{};
  kernels::RampsGradient& ramps = sums.ramps;
  mark_unwanted(sums.points, sums.transform, sums.color, sums.opacity, sums.width, sums.pen,
                ramps.start, ramps.end, ramps.frame, ramps.start_radius, ramps.end_radius,
                ramps.offsets, ramps.opacities, ramps.colors);
  return sums;
}

kernels::ShapeGroup Geometry::view() const {
  check_points(kind.get(), points);
  kernels::ShapeGroup group = view_geometry(*this, count.extent(-1), 2);
  if (group.kind != kernels::ShapeKind::kBoxes) group.firsts = strided<const uint32_t>(firsts, 1);
  return group;
}

kernels::GroupGradient GeometryGradient::sums(const SumsOfImages& of) const {
  kernels::GroupGradient result = SumsOfImages::none();
  result.points = of(points, 3);
  result.width = of(width, 2);
  result.pen = of(pen, 3);
  return result;
}

void RampTable::paint(kernels::ShapeGroup& group) const {
  const int stops = colors.extent(-2), given = offsets.extent(-1);
  if (count.extent(-1) != group.shape_count || stops == 0 || (given != 0 && given != stops)) {
    throw Error(Code::kInvalidArgument, "a gradient of ", group.shape_count,
                " shapes needs at least one stop, and an offset for each or none, got colors ",
                to_string(colors.shape), " and offsets ", to_string(offsets.shape));
  }
  group.color_count = colors.extent(-1);
  group.ramps = {stops,
                 strided<const uint32_t>(style, 2),
                 strided<const double>(start, 2),
                 strided<const double>(end, 2),
                 strided<const float>(start_radius, 1),
                 strided<const float>(end_radius, 1),
                 strided<const double>(frame, 3),
                 given ? strided<const float>(offsets, 2) : kernels::Strided<const float>{},
                 strided<const float>(opacities, 2),
                 strided<const float>(colors, 3)};
}

kernels::RampsGradient RampTableWithGradient::sums(const SumsOfImages& of) const {
  return {of(start_gradient, 2),        of(end_gradient, 2),        of(frame_gradient, 3),
          of(start_radius_gradient, 1), of(end_radius_gradient, 1), of(offsets_gradient, 2),
          of(opacities_gradient, 2),    of(colors_gradient, 3)};
}

void check_points(kernels::ShapeKind kind, const Argument& points) {
  const bool is_boxes = kind == kernels::ShapeKind::kBoxes;
  if (points.extent(-1) != (is_boxes ? 5 : 2) || (is_boxes && points.extent(-2) != 1)) {
    throw Error(Code::kInvalidArgument, "points[", *points.item, "] must have shape ",
                is_boxes ? "[B, N, 1, 5]" : "[B, N, P, 2]", ", got ", to_string(points.shape),
                "; make it with glr.Boxes, glr.Polygons, glr.Polylines or glr.Paths");
  }
}

void check_values(const Device& device, const std::vector<kernels::ShapeGroup>& groups,
                  int images) {
  if (device.is_gpu()) return;
  for (size_t i = 0; i < groups.size(); ++i) check_group(groups[i], static_cast<int>(i), images);
}

}  // namespace glr::shapes
