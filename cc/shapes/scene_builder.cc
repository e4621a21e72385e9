#include "cc/shapes/scene_builder.h"

#include <cmath>

#include "cc/op/bad_values.h"
#include "cuda_kernels/shapes/outline/boundary.h"
#include "cuda_kernels/shapes/paint/canvas.h"

namespace glr::shapes {

using namespace op;

namespace {

using kernels::Needs;
using kernels::ShapeGroup;
using kernels::ShapeKind;

bool is_ragged(const ShapeGroup& group) {
  return group.firsts.strides[0] || group.firsts.strides[1];
}

// The chords of a curve grow with the root of its size. A few spans can afford more.
std::vector<ShapeGroup>& with_spare_vertices(std::vector<ShapeGroup>& groups,
                                             kernels::ImageSize size) {
  for (ShapeGroup& group : groups) {
    const int64_t points = int64_t{is_ragged(group) ? 1 : group.shape_count} * group.point_count;
    const int64_t spans =
        std::max<int64_t>({points / kernels::points_per_span(group.kind), group.shape_count, 1});
    const bool has_curves = group.kind == ShapeKind::kPaths;
    const int usual =
        has_curves ? 96 + 6 * static_cast<int>(std::sqrt(size.height + size.width)) : 160;
    group.spare_vertices = usual + static_cast<int>(std::min<int64_t>(16384 / spans, 1024));
  }
  return groups;
}

Needs times(const Needs& needs, uint64_t count) {
  return {count * needs.shapes, count * needs.spans, count * needs.blocks, count * needs.paints};
}

bool can_be_indexed(const Needs& needs) {
  return std::max(needs.blocks * kernels::kBlockEdges, needs.paints) < INT32_MAX / 2;
}

}  // namespace

SceneBuilder::SceneBuilder(const Operation& operation, const Device& device,
                           std::vector<ShapeGroup> groups, int images, kernels::ImageSize size,
                           const Purpose& purpose)
    : operation_(operation),
      device_(device),
      groups_(std::move(groups)),
      size_(size),
      purpose_(purpose),
      surveyed_(operation, device, with_spare_vertices(groups_, size), images, /*takes_all=*/false),
      most_images_(std::min(images, purpose.most_images)) {
  if (device.is_gpu() && !purpose.has_gradient)
    bad_ = {watch_for(Bad::kLength, operation), watch_for(Bad::kChannel, operation)};
  bound_needs();
  // A GPU wants all images at once. The CPU wants few enough to reuse memory that it has cached.
  const int64_t budget = device.is_gpu() ? 256 << 20 : 8 << 20;
  if (lay_out(nullptr, most_images_).bytes > budget) {
    // Shapes that each image has of its own are mostly in view, so a count would save little.
    const bool has_map =
        std::any_of(groups_.begin(), groups_.end(), std::mem_fn(&ShapeGroup::is_surveyed));
    if (has_map || of_all_images_.spans > 0 || lay_out(nullptr, 1).bytes > budget)
      count_needs(images);
    const int64_t each = lay_out(nullptr, 1).bytes;
    most_images_ = static_cast<int>(std::clamp<int64_t>(budget / each, 1, most_images_));
  }
  if (!can_be_indexed(of_each_image_)) {
    throw Error(Code::kInvalidArgument, "the shapes of one image need room for ",
                of_each_image_.blocks * kernels::kBlockEdges, " vertices and ",
                of_each_image_.paints,
                " colour values, and the limit of each is 2^30; draw them in several calls, each "
                "with the last image as its background");
  }
  memory_ = operation.scratch(device, lay_out(nullptr, most_images_).bytes);
}

// As if every shape were in view.
void SceneBuilder::bound_needs() {
  for (const ShapeGroup& group : groups_) {
    shape_count_ += group.shape_count;
    const bool may_stroke = group.kind >= ShapeKind::kPolylines;
    const Needs whole = kernels::needs_of(group, may_stroke, group.point_count);
    if (!is_ragged(group) || group.points.strides[1]) {
      of_each_image_ = of_each_image_ + times(whole, group.shape_count);
      continue;
    }
    const Needs least = kernels::needs_of(group, may_stroke, 1);
    of_each_image_ = of_each_image_ + times(least, group.shape_count);
    Needs& of_points =
        group.firsts.is_batched() && !group.points.is_batched() ? of_all_images_ : of_each_image_;
    of_points = of_points + Needs{0, whole.spans, whole.blocks, 0};
  }
}

// On a GPU this waits for the stream, which only a large scene is worth.
void SceneBuilder::count_needs(int images) {
  const kernels::Batch<Needs> counted = operation_.zeroed_scratch<Needs>(device_, images, 1);
  place(0, images, counted, {});
  std::vector<Needs> needs(images);
  copy_to_host(device_, needs.data(), counted.data, images * int64_t{sizeof(Needs)});
  Needs& most = of_each_image_ = of_all_images_ = {};
  for (const Needs& each : needs) {
    most = {std::max(most.shapes, each.shapes), std::max(most.spans, each.spans),
            std::max(most.blocks, each.blocks), std::max(most.paints, each.paints)};
  }
}

SceneBuilder::Layout SceneBuilder::lay_out(void* memory, int images) const {
  Layout layout{};
  const Needs room = layout.room = times(of_each_image_, images) + of_all_images_;
  kernels::Scene& scene = layout.scene;
  Carver carver(memory, 1);
  const auto place = [&](auto*& pointer, uint64_t count) {
    kernels::Batch<std::remove_reference_t<decltype(*pointer)>> array;
    carver.place(array, static_cast<int64_t>(count));
    pointer = array.data;
  };
  kernels::Bins& bins = scene.bins;
  bins.tile_side = device_.is_gpu() ? kernels::GpuTiling::kSide : kernels::HostTiling::kSide;
  bins.words = static_cast<int>((shape_count_ + 31) / 32);
  const kernels::Grid tiles = kernels::tiles_of({size_.width, size_.height}, bins.tile_side);
  bins.columns = tiles.x;

  // What has to start as zeros stands together.
  place(layout.taken, 1);
  const int64_t start = carver.place(bins.bits, images, int64_t{bins.words} * (tiles.x + tiles.y));
  carver.place(scene.places, images, shape_count_);
  place(scene.shapes, room.shapes);
  place(scene.spans, room.spans);
  place(scene.blocks, room.blocks);
  place(scene.vertices, room.blocks * kernels::kBlockEdges);
  place(scene.paints, room.paints);
  layout.shader_bytes = carver.bytes() - start;
  if (purpose_.needs_boundaries) place(scene.cuts, room.blocks * kernels::Block::kMostCuts);
  if (purpose_.has_gradient) {
    place(layout.vertex_gradients, room.blocks * kernels::kBlockEdges);
    place(layout.paint_gradients, room.paints);
  }
  layout.bytes = carver.bytes();
  return layout;
}

int64_t SceneBuilder::shader_bytes(int images) const {
  return lay_out(nullptr, images).shader_bytes;
}

void SceneBuilder::place(int first_image, int count, kernels::Batch<Needs> taken,
                         const kernels::Scene& scene) const {
  const int lanes = device_.is_gpu() ? kernels::kChunkShapes : 1;
  launch(device_, {lanes, surveyed_.chunks, count},
         kernels::PlaceShapes{surveyed_.table, surveyed_.extents, size_, first_image, lanes, bad_,
                              taken, layout_.room, scene},
         Effort::kHeavy);
}

bool SceneBuilder::has_kind(ShapeKind kind) const {
  return std::any_of(groups_.begin(), groups_.end(),
                     [&](const ShapeGroup& group) { return group.kind == kind; });
}

int SceneBuilder::count_layers() const {
  const bool may_stroke = has_kind(ShapeKind::kPolylines) || has_kind(ShapeKind::kPaths);
  return device_.is_gpu() && may_stroke ? 2 : 1;
}

kernels::Scene SceneBuilder::build(int first_image, int count) {
  layout_ = lay_out(memory_, count);
  const kernels::Scene& scene = layout_.scene;
  const void* zeros_end = purpose_.is_for_gl ? static_cast<void*>(scene.shapes) : scene.places.data;
  fill_with_zeros(device_, memory_,
                  static_cast<const char*>(zeros_end) - static_cast<char*>(memory_));
  place(first_image, count, {layout_.taken, 0}, scene);

  placed_ = {surveyed_.table, scene, layout_.taken, size_, first_image};
  if (!device_.is_gpu()) {
    layout_.room.shapes = std::min(layout_.room.shapes, layout_.taken->shapes);
    layout_.room.spans = std::min(layout_.room.spans, layout_.taken->spans);
  }
  const auto spans = static_cast<int>(layout_.room.spans);
  launch(device_, {spans, 1, count_layers()}, kernels::TraceSpans{placed_, count_layers()},
         Effort::kUneven);
  launch(device_, {static_cast<int>(layout_.room.shapes)}, kernels::BinShapes{placed_},
         Effort::kHeavy);
  if (purpose_.needs_boundaries) {
    // A curve has a dozen blocks or so. A GPU that has the room takes them at once.
    const int squads = device_.is_gpu() && has_kind(ShapeKind::kPaths) && spans < 1 << 16 ? 8 : 1;
    const int lanes = device_.is_gpu() ? kernels::kGpuSquadSize : 1;
    launch(device_, {spans * squads * lanes}, kernels::FindBoundaries{placed_, squads},
           Effort::kHeavy);
  }
  if (purpose_.has_gradient) {
    launch(device_, {spans}, kernels::ClearVertexGradients{placed_, layout_.vertex_gradients},
           Effort::kHeavy);
    fill_with_zeros(device_, layout_.paint_gradients, layout_.room.paints * sizeof(float));
  }
  return scene;
}

Totals<float> SceneBuilder::gradient_totals() const {
  auto* first = reinterpret_cast<float*>(layout_.vertex_gradients);
  return {first, layout_.paint_gradients + layout_.room.paints - first};
}

kernels::SceneGradient SceneBuilder::gradient(const kernels::Adder<float>& add) const {
  return {layout_.vertex_gradients, layout_.paint_gradients, add};
}

void SceneBuilder::pass_on_gradient(const std::vector<kernels::GroupGradient>& results) const {
  operation_.with_own_scratch([&] {
    const kernels::GroupGradient* table = operation_.upload(device_, results);
    launch(device_, {static_cast<int>(layout_.room.spans), 1, count_layers()},
           kernels::GatherOutlineGradient{placed_, layout_.vertex_gradients, table, count_layers()},
           Effort::kUneven);
    launch(device_, {static_cast<int>(layout_.room.shapes)},
           kernels::GatherPaintGradient{placed_, layout_.paint_gradients, table}, Effort::kHeavy);
  });
}

}  // namespace glr::shapes
