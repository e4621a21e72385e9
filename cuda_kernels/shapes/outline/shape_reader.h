// One shape of one image: its style, its contours, and the lines and curves that they consist of.
#pragma once

#include "cuda_kernels/shapes/scene.h"

namespace glr::shapes::kernels {

using namespace glr::kernels;

// The points from `first` up to `end`.
struct Contour {
  int first, end;
  bool closed;
};

// A line between two points, or a curve whose controls are the two points after the first.
struct Segment {
  int first, last;
  bool is_curve;

  GLR_INLINE int point(int control) const { return control == 3 ? last : first + control; }
};

// A point of the centre line.
struct Node {
  Point point;
  Vector2 pixel;
  float radius;  // Half of a stroke's width.
  float time;    // Along its segment.
};

class ShapeReader {
 public:
  // With `has_no_pixels`, a width in pixels counts in the scene's units.
  GLR_INLINE ShapeReader(const ShapeGroup& group, int image, int index, const Affine& transform,
                         bool has_no_pixels = false)
      : group(group),
        image(image),
        index(index),
        kind(group.kind),
        first_point(group.first_point(image, index)),
        count(kind == ShapeKind::kBoxes ? 4 * least(group.count_points(image, index), 1)
                                        : group.count_points(image, index)),
        is_stroke(group.is_stroke(image, index)),
        has_pen(is_stroke && group.style(image, index, 0) != uint32_t(Mode::kPixelStroke)),
        is_in_scene(has_pen || has_no_pixels),
        transform(transform),
        linear(transform.linear()),
        points_(group.points.row(image, index) + 2 * int64_t{first_point}),
        width_step_(group.width.strides[2]),
        widths_(is_stroke ? group.width.row(image, index) + first_point * width_step_ : nullptr) {
    if (has_pen) {
      pen = {group.pen(image, index, 0, 0), group.pen(image, index, 0, 1),
             group.pen(image, index, 1, 0), group.pen(image, index, 1, 1)};
    }
    to_pen = is_in_scene ? pen.inverse() : linear;
    from_pen = is_in_scene ? linear * pen : pen;
    if (kind == ShapeKind::kBoxes) heading = {cos(points_[4]), sin(points_[4])};
  }

  GLR_INLINE bool is_even_odd() const {
    return static_cast<Mode>(group.style(image, index, 0)) == Mode::kEvenOdd;
  }

  GLR_INLINE Cap cap() const { return static_cast<Cap>(group.style(image, index, 1)); }
  GLR_INLINE Join join() const { return static_cast<Join>(group.style(image, index, 2)); }
  GLR_INLINE bool has_one_width() const { return width_step_ == 0; }

  // Whether a stroke is all that lies within its radius, so that no tangent has to be exact.
  GLR_INLINE bool is_round() const {
    return cap() == Cap::kRound && join() == Join::kRound && has_one_width();
  }

  GLR_INLINE float given_radius(int point) const {
    return is_stroke ? 0.5f * entry_of(widths_, point * width_step_) : 0;
  }

  // A NaN stays.
  GLR_INLINE float radius(int point) const { return larger(0, given_radius(point)); }

  GLR_INLINE Point locate(int point) const {
    if (kind != ShapeKind::kBoxes)
      return {entry_of(points_, 2 * point), entry_of(points_, 2 * point + 1)};
    const Vector2 corner = box_corner(point);
    const double along = corner.x * points_[2], across = corner.y * points_[3];
    return {points_[0] + product_plus(along, heading.x, -unfused(across, heading.y)),
            points_[1] + product_plus(along, heading.y, unfused(across, heading.x))};
  }

  GLR_INLINE Node node(int point, float time) const {
    const Point at = locate(point);
    return {at, rounded(transform * at), radius(point), time};
  }

  // In lengths and widths from the centre.
  static GLR_INLINE Vector2 box_corner(int corner) {
    return {corner == 1 || corner == 2 ? 0.5f : -0.5f, corner >= 2 ? 0.5f : -0.5f};
  }

  GLR_INLINE int end_of_contour(int first) const {
    const bool is_one = !group.starts.strides[2] && !group.starts(image, index);
    if (is_one || kind == ShapeKind::kBoxes) return count;
    int end = first + 1;
    while (end < count && !group.starts(image, index, first_point + end)) ++end;
    return end;
  }

  // With 3S points, the last two are the controls of a curve back to the first.
  GLR_INLINE Contour contour(int first, int end) const {
    return {first, end,
            !is_stroke || group.closed(image, index) ||
                group.starts(image, index, first_point + first) == 2 ||
                (kind == ShapeKind::kPaths && (end - first) % 3 == 0)};
  }

  // False if no segment starts at that point.
  GLR_INLINE bool find_segment(const Contour& contour, int point, Segment& segment) const {
    const int offset = point - contour.first;
    const bool is_curve =
        kind == ShapeKind::kPaths && offset < (contour.end - contour.first) / 3 * 3;
    const int last = point + (is_curve ? 3 : 1);
    segment = {point, last < contour.end ? last : contour.first, is_curve};
    return is_curve ? offset % 3 == 0 : last < contour.end || contour.closed;
  }

  // Whether a step is long enough to give a stroke a direction. Of very many shorter ones, those
  // that cross a fine grid are, so that they still make a line. No round number lies on that grid.
  GLR_INLINE bool is_step(Point from, Point to) const {
    const float squared = squared_length(repeatably(linear, step_between(from, to)));
    if (!(squared < 1e-6f)) return true;
    const auto cell = [](double value) { return floor(product_plus(value, 128.0, 0.381966)); };
    const Point a = transform * from, b = transform * to;
    return squared > 1e-14f && (cell(a.x) != cell(b.x) || cell(a.y) != cell(b.y));
  }

  const ShapeGroup& group;
  const int image, index;
  const ShapeKind kind;
  const int first_point, count;
  const bool is_stroke, has_pen, is_in_scene;
  const Affine transform;
  const Matrix2 linear;        // From the scene to pixels.
  Matrix2 pen = {1, 0, 0, 1};  // From the space where the pen is round to the units of the width.
  Matrix2 to_pen;              // From the scene to that space.
  Matrix2 from_pen;            // From that space to pixels.
  Point heading = {1, 0};

 private:
  const double* points_;
  int64_t width_step_;
  const float* widths_;
};

}  // namespace glr::shapes::kernels
