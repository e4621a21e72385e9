// The tensors of a 2D scene, and how the kernels see them.
#pragma once

#include "cc/op/summation.h"
#include "cuda_kernels/shapes/groups.h"

namespace glr::shapes {

// An argument as [image][i][j][k]. Every axis of extent 1 is shared.
template <class Element>
kernels::Strided<Element> strided(const op::Argument& argument, int axes_after_batch) {
  kernels::Strided<Element> result{static_cast<Element*>(argument.data), {}};
  int64_t stride = 1;
  for (int axis = axes_after_batch, at = static_cast<int>(argument.shape.size()); at-- > 0;
       --axis) {
    result.strides[axis] = argument.shape[at] > 1 ? stride : 0;
    stride *= argument.shape[at];
  }
  return result;
}

template <class Group>
kernels::ShapeGroup view_geometry(const Group& given, int shape_count, int width_axes) {
  kernels::ShapeGroup group{};
  group.kind = given.kind.get();
  group.shape_count = shape_count;
  group.point_count = given.points.extent(-2);
  group.points = strided<const double>(given.points, 3);
  group.lengths = strided<const uint32_t>(given.lengths, 1);
  group.starts = strided<const uint8_t>(given.starts, 2);
  group.closed = strided<const bool>(given.closed, 1);
  group.valid = strided<const bool>(given.valid, 1);
  group.width = strided<const float>(given.width, width_axes);
  group.style = strided<const uint32_t>(given.style, 2);
  group.miter_limit = strided<const float>(given.miter_limit, 1);
  group.pen = strided<const float>(given.pen, 3);
  return group;
}

template <class Group>
void view_paint(const Group& given, const op::Argument& transform, kernels::ShapeGroup& group) {
  group.color_count = given.color.extent(-1);
  group.channel = strided<const uint32_t>(given.channel, 1);
  group.color = strided<const float>(given.color, 2);
  group.opacity = strided<const float>(given.opacity, 1);
  group.transform = strided<const double>(transform, 2);
}

// Hands out the sums that some images add to.
struct SumsOfImages {
  op::Adders& adders;
  int first, count;

  template <class Real>
  kernels::StridedSums<Real> operator()(const op::Output<Real>& output,
                                        int axes_after_batch) const {
    return {strided<Real>(output, axes_after_batch), adders(op::totals_of(output, first, count))};
  }

  // A group's, of which none is wanted yet.
  static kernels::GroupGradient none();
};

// N shapes of one kind. cuda_kernels/shapes/groups.h says what the arrays mean.
struct Geometry {
  explicit Geometry(op::Operation* owner) : owner(owner) {}

  op::Operation* owner;
  op::Choice<kernels::ShapeKind> kind{owner, "kind", {"boxes", "polygons", "polylines", "paths"}};
  op::Input<float> count{owner, "count", "0 N"};
  op::Input<double> points{owner, "points", "B n P D"};
  op::Input<uint32_t> firsts{owner, "firsts", "B n"};
  op::Input<uint32_t> lengths{owner, "lengths", "B n"};
  op::Input<uint8_t> starts{owner, "starts", "B n p"};
  op::Input<bool> closed{owner, "closed", "B n"};
  op::Input<bool> valid{owner, "valid", "B n"};
  op::Input<float> width{owner, "width", "B n p"};
  op::Input<uint32_t> style{owner, "style", "B n 3"};
  op::Input<float> miter_limit{owner, "miter_limit", "B n"};
  op::Input<float> pen{owner, "pen", "B n 2 2"};

  kernels::ShapeGroup view() const;
};

// What a gradient's operation adds to a Geometry.
struct GeometryGradient {
  explicit GeometryGradient(const Geometry& of)
      : points(of.owner, of.points), width(of.owner, of.width), pen(of.owner, of.pen) {}

  op::Gradient<double> points;
  op::Gradient<> width, pen;

  kernels::GroupGradient sums(const SumsOfImages& of) const;
};

// The ramps of one group's M shapes, with S stops. There are S offsets, or none for even ones.
struct RampTable {
  explicit RampTable(op::Operation* owner) : owner(owner) {}

  op::Operation* owner;
  op::Input<float> count{owner, "ramp_count", "0 M"};
  op::Input<uint32_t> style{owner, "ramp_style", "B m 2"};
  op::Input<double> start{owner, "start", "B m 2"};
  op::Input<double> end{owner, "end", "B m 2"};
  op::Input<float> start_radius{owner, "start_radius", "B m"};
  op::Input<float> end_radius{owner, "end_radius", "B m"};
  op::Input<double> frame{owner, "frame", "B m 2 3"};
  op::Input<float> offsets{owner, "offsets", "B m T"};
  op::Input<float> opacities{owner, "opacities", "B m s"};
  op::Input<float> colors{owner, "colors", "B m S J"};

  // Throws if they do not fit the group.
  void paint(kernels::ShapeGroup& group) const;
};

struct RampTableWithGradient : RampTable {
  using RampTable::RampTable;

  op::Gradient<double> start_gradient{owner, start}, end_gradient{owner, end};
  op::Gradient<> start_radius_gradient{owner, start_radius}, end_radius_gradient{owner, end_radius};
  op::Gradient<double> frame_gradient{owner, frame};
  op::Gradient<> offsets_gradient{owner, offsets}, opacities_gradient{owner, opacities};
  op::Gradient<> colors_gradient{owner, colors};

  kernels::RampsGradient sums(const SumsOfImages& of) const;
};

void check_points(kernels::ShapeKind kind, const op::Argument& points);

// On the host, throws for a length or a channel out of range. On a GPU the check would stall the
// stream, so there the kernels leave out what is beyond it, and report it.
void check_values(const Device& device, const std::vector<kernels::ShapeGroup>& groups, int images);

}  // namespace glr::shapes
