#include "cc/shapes/scene_builder.h"

#include "cc/op/bad_values.h"

namespace glr::shapes {

using namespace op;

namespace {

using kernels::ShapeKind;

struct Room {
  int64_t nodes, vertices;
};

// What one shape may take. Clipping can make 3 vertices of one. Even with every curve as one chord,
// a stroke's point can need 7; the rest is a pool, from which the curves and round corners that are
// there take what they need.
Room room_for(ShapeKind kind, int64_t points) {
  switch (kind) {
    case ShapeKind::kBoxes:
      return {4, 13};
    case ShapeKind::kPolygons:
      return {points, points * 11 / 3 + 1};  // Triangles take the most.
    case ShapeKind::kPolylines:
      return {points, 10 * points + 160};
    default:
      return {16 * points + 128, 40 * points + 384};
  }
}

int64_t round_up(int64_t value, int64_t step) { return (value + step - 1) / step * step; }

}  // namespace

kernels::ShapeGroup Group::view(const Argument& transform, int first) const {
  return {kind.get(),
          blend.get(),
          point_count(),
          color_count(),
          strided<const double>(points, 3, first),
          strided<const uint32_t>(lengths, 1, first),
          strided<const uint8_t>(starts, 2, first),
          strided<const bool>(closed, 1, first),
          strided<const bool>(valid, 1, first),
          strided<const uint32_t>(channel, 1, first),
          strided<const float>(color, 2, first),
          strided<const float>(opacity, 1, first),
          strided<const float>(width, 1, first),
          strided<const uint32_t>(style, 2, first),
          strided<const float>(miter_limit, 1, first),
          strided<const float>(pen, 3, first),
          strided<const double>(transform, 2, first)};
}

void Group::check_shapes() const {
  const bool is_boxes = kind.get() == ShapeKind::kBoxes;
  if (points.shape.back() != (is_boxes ? 5 : 2) || (is_boxes && point_count() != 1)) {
    throw Error(Code::kInvalidArgument, "points[", *points.item, "] must have shape ",
                is_boxes ? "[B, N, 1, 5]" : "[B, N, P, 2]", ", got ", to_string(points.shape),
                "; make it with glr.Boxes, glr.Polygons, glr.Polylines or glr.Paths");
  }
}

void Group::check_values(const Device& device, const Argument& transform, int images,
                         int channels) const {
  if (device.is_gpu()) return;
  const kernels::ShapeGroup all = view(transform, 0);
  for (int image = 0; image < images; ++image) {
    for (int index = 0; index < shape_count(); ++index) {
      if (!all.valid(image, index)) continue;
      const auto where = [&] {
        return concatenate("shape ", index, " of group ", *points.item,
                           images > 1 ? concatenate(" in image ", image) : "");
      };
      const auto length = static_cast<int32_t>(all.lengths(image, index));
      if (length < 0 || length > all.point_count) {
        throw Error(Code::kInvalidArgument, "lengths must be from 0 to the ", all.point_count,
                    " points, got ", length, " for ", where(), "; pad the points to the longest");
      }
      const auto first = static_cast<int32_t>(all.channel(image, index));
      if (length > 0 && (first < 0 || first > channels - all.color_count)) {
        throw Error(Code::kInvalidArgument, "channel must leave room for ", all.color_count,
                    " of the ", channels, " channels, got ", first, " for ", where(),
                    "; count from 0, or pass more channels");
      }
    }
  }
}

SceneBuilder::SceneBuilder(const Operation& operation, const Device& device,
                           std::vector<const Group*> groups, const Argument& transform,
                           bool with_gradient)
    : operation_(operation),
      device_(device),
      groups_(std::move(groups)),
      transform_(transform),
      with_gradient_(with_gradient) {
  for (const Group* group : groups_) {
    Room room = room_for(group->kind.get(), group->point_count());
    room.vertices = round_up(room.vertices, kernels::kBlockEdges);
    const int64_t count = group->shape_count();
    const auto narrow = [](int64_t value) { return static_cast<int>(value); };
    placements_.push_back({narrow(shapes_), narrow(vertices_), narrow(nodes_), narrow(colors_),
                           narrow(room.vertices), narrow(room.nodes)});
    shapes_ += count;
    vertices_ += count * room.vertices;
    nodes_ += count * room.nodes;
    colors_ += count * group->color_count();
    if (std::max(vertices_, colors_) > INT32_MAX / 2) {
      throw Error(Code::kInvalidArgument, "the shapes of one image need room for ", vertices_,
                  " vertices and ", colors_,
                  " colour values, and the limit of each is 2^30; pad less, or draw "
                  "them in several calls, each with the last image as its background");
    }
  }
  colors_ = round_up(colors_, 4);
  if (device.is_gpu() && !with_gradient)
    bad_ = {watch_for(Bad::kLength, operation), watch_for(Bad::kChannel, operation)};
  // A GPU wants all images at once. The CPU wants few enough to reuse memory that it has cached.
  const int64_t images = operation.extent("B");
  const int64_t picture =
      4 * images * operation.extent("H") * operation.extent("W") * operation.extent("C");
  const int64_t budget = device.is_gpu() ? std::max<int64_t>(picture, 64 << 20) : 8 << 20;
  const int64_t each = std::max<int64_t>(lay_out(nullptr, 1), 1);
  most_images_ = static_cast<int>(std::clamp<int64_t>(budget / each, 1, images));
  memory_ = static_cast<char*>(operation.scratch(device, most_images_ * each));
}

int64_t SceneBuilder::lay_out(char* memory, int images) {
  int64_t bytes = 0;
  const auto place = [&](auto& array, int64_t count) {
    using Pointer = decltype(array.data);
    array = {memory ? reinterpret_cast<Pointer>(memory + bytes) : nullptr, count};
    bytes += images * count * int64_t{sizeof *array.data};
  };
  scene_.shape_count = static_cast<int>(shapes_);
  place(scene_.footprints, shapes_);
  place(scene_.shapes, shapes_);
  place(scene_.blocks, vertices_ / kernels::kBlockEdges);
  place(scene_.vertices, vertices_);
  place(scene_.colors, colors_);
  scene_bytes_ = bytes / images;
  place(node_memory_, nodes_);
  if (with_gradient_) {
    place(node_gradients_, nodes_);
    place(gradient_.vertices, vertices_);
    place(gradient_.colors, colors_);
    place(gradient_.opacities, shapes_);
  }
  return bytes;
}

kernels::Scene SceneBuilder::build(int first_image, int count) {
  first_image_ = first_image;
  images_ = count;
  lay_out(memory_, count);
  if (with_gradient_) {
    const Totals<float> totals = gradient_totals();
    fill_with_zeros(device_, totals.data, totals.count * int64_t{sizeof(float)});
  }
  const kernels::ImageSize size = operation_.image_size();
  const int channels = operation_.extent("C");
  for (size_t group = 0; group < groups_.size(); ++group) {
    launch(device_, {groups_[group]->shape_count(), 1, count},
           kernels::BuildOutlines{groups_[group]->view(transform_, first_image), placements_[group],
                                  scene_, node_memory_, size, channels, bad_},
           Effort::kHeavy);
  }
  return scene_;
}

Totals<float> SceneBuilder::gradient_totals() const {
  auto* first = reinterpret_cast<float*>(gradient_.vertices.data);
  return {first, gradient_.opacities[images_] - first};
}

void SceneBuilder::pass_on_gradient(int group, const kernels::GroupGradient& result) const {
  launch(device_, {groups_[group]->shape_count(), 1, images_},
         kernels::GatherOutlineGradient{groups_[group]->view(transform_, first_image_),
                                        placements_[group], scene_, node_memory_, node_gradients_,
                                        gradient_, result, operation_.image_size()},
         Effort::kHeavy);
}

}  // namespace glr::shapes
