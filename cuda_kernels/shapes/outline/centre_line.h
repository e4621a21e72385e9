// From a shape as the user gave it to its contours, each a chain of straight segments.
#pragma once

#include "cuda_kernels/shapes/scene.h"

namespace glr::shapes::kernels {

using namespace glr::kernels;

enum class ShapeKind : int { kBoxes, kPolygons, kPolylines, kPaths };
enum class Mode : uint32_t { kNonZero, kEvenOdd, kPixelStroke, kSceneStroke };
enum class Cap : uint32_t { kButt, kRound, kSquare };
enum class Join : uint32_t { kMiter, kRound, kBevel };

// Shapes of one kind, as tensors.
struct ShapeGroup {
  ShapeKind kind;
  Blend blend;
  int point_count;
  int color_count;
  Strided<const double> points;  // A box is one point with 5 coordinates.
  Strided<const uint32_t> lengths;
  Strided<const uint8_t> starts;  // 1 at the first point of a contour, or 2 if it is closed.
  Strided<const bool> closed;
  Strided<const bool> valid;
  Strided<const uint32_t> channel;
  Strided<const float> color;
  Strided<const float> opacity;
  Strided<const float> width;
  Strided<const uint32_t> style;  // Mode, Cap and Join.
  Strided<const float> miter_limit;
  Strided<const float> pen;
  Strided<const double> transform;
};

// A point of a contour, with the segment that leaves it.
struct Node {
  Vector2 pixel;
  Vector2 direction;  // For a stroke: a unit vector, in the space where the pen is round.
  float length;
  int source;  // The point, or a box's corner, or the first point of the curve that it lies on.
  float time;  // Along that curve. 0 for a point that the user gave.
  int is_corner;
};

// The points from `first` up to `end`, and the nodes that they became.
struct Contour {
  int first, end;
  bool closed;
  Node* nodes;
  int count;

  GLR_INLINE int next(int node) const { return node + 1 == count ? 0 : node + 1; }
};

// One shape of one image.
class ShapeReader {
 public:
  // How far a flattened curve may stray from the true one, in pixels.
  static constexpr float kTolerance = 0.01f;

  GLR_INLINE ShapeReader(const ShapeGroup& group, int image, int index)
      : group_(group), image_(image), index_(index), points_(group.points.row(image, index)) {
    for (int i = 0; i < 6; ++i) transform_[i] = group.transform(image, i / 3, i % 3);
    linear = {static_cast<float>(transform_[0]), static_cast<float>(transform_[1]),
              static_cast<float>(transform_[3]), static_cast<float>(transform_[4])};
    mode = static_cast<Mode>(group.style(image, index, 0));
    const bool may_stroke = group.kind == ShapeKind::kPolylines || group.kind == ShapeKind::kPaths;
    is_stroke = may_stroke && mode >= Mode::kPixelStroke;
    pen = {1, 0, 0, 1};
    to_pen = linear;
    from_pen = pen;
    if (is_stroke && mode == Mode::kSceneStroke) {
      pen = {group.pen(image, index, 0, 0), group.pen(image, index, 0, 1),
             group.pen(image, index, 1, 0), group.pen(image, index, 1, 1)};
      to_pen = pen.inverse();
      from_pen = linear * pen;
    }
    if (group.kind == ShapeKind::kBoxes) {
      heading = {cos(points_[4]), sin(points_[4])};
    }
  }

  // Calls visit(contour) for each contour, built in `nodes`. False if they need more room.
  template <class Visit>
  GLR_INLINE bool for_each_contour(Node* nodes, int room, float coarseness,
                                   const Visit& visit) const {
    const bool is_box = group_.kind == ShapeKind::kBoxes;
    const int given = static_cast<int>(group_.lengths(image_, index_));
    const int count = is_box ? 4 : least(given, group_.point_count);
    if (count <= 0) return true;
    const bool is_one_contour =
        is_box || (!group_.starts.strides[2] && !group_.starts(image_, index_));
    for (int first = 0; first < count;) {
      int end = is_one_contour ? count : first + 1;
      while (end < count && !group_.starts(image_, index_, end)) ++end;
      const bool closed =
          !is_stroke || group_.closed(image_, index_) || group_.starts(image_, index_, first) == 2;
      Contour contour{first, end, closed, nodes, 0};
      if (!build(contour, room, coarseness)) return false;
      visit(contour);
      first = end;
    }
    return true;
  }

  // Calls visit(point, weight) for the points whose weighted sum is the node. Not for boxes.
  template <class Visit>
  GLR_INLINE void for_each_source(const Contour& contour, int source, float time,
                                  const Visit& visit) const {
    if (time == 0) return visit(source, 1.0);
    const double t = time, s = 1 - t;
    visit(source, s * s * s);
    visit(source + 1, 3 * s * s * t);
    visit(source + 2, 3 * s * t * t);
    visit(source + 3 < contour.end ? source + 3 : contour.first, t * t * t);
  }

  GLR_INLINE Point locate(const Contour& contour, int source, float time) const {
    if (group_.kind == ShapeKind::kBoxes) {
      const Vector2 corner = box_corner(source);
      const double along = corner.x * points_[2], across = corner.y * points_[3];
      return {points_[0] + along * heading.x - across * heading.y,
              points_[1] + along * heading.y + across * heading.x};
    }
    Point sum = {0, 0};
    for_each_source(contour, source, time, [&](int point, double weight) {
      sum = {sum.x + weight * points_[2 * point], sum.y + weight * points_[2 * point + 1]};
    });
    return sum;
  }

  GLR_INLINE Point to_exact_pixels(Point p) const {
    return {transform_[0] * p.x + transform_[1] * p.y + transform_[2],
            transform_[3] * p.x + transform_[4] * p.y + transform_[5]};
  }

  // In lengths and widths from the centre.
  static GLR_INLINE Vector2 box_corner(int corner) {
    return {corner == 1 || corner == 2 ? 0.5f : -0.5f, corner >= 2 ? 0.5f : -0.5f};
  }

  Mode mode;
  bool is_stroke;
  Matrix2 linear;    // From the scene to pixels.
  Matrix2 pen;       // From the space where the pen is round to the units of the width.
  Matrix2 to_pen;    // From the scene to that space.
  Matrix2 from_pen;  // From that space to pixels.
  Point heading = {1, 0};

 private:
  GLR_INLINE Vector2 to_pixels(Point p) const {
    const Point pixel = to_exact_pixels(p);
    return {static_cast<float>(pixel.x), static_cast<float>(pixel.y)};
  }

  // Points the node at `to`. False if that is too near to give a stroke a direction.
  GLR_INLINE bool aim(Node& node, Point from, Point to) const {
    const Vector2 step = {static_cast<float>(to.x - from.x), static_cast<float>(to.y - from.y)};
    const Vector2 seen = linear * step, drawn = to_pen * step;
    if (dot(seen, seen) < 1e-6f) return false;
    const float scale = fabsf(drawn.x) + fabsf(drawn.y) < 1e18f ? 1 : 0x1p-70f;  // For the squares.
    const float scaled_length = length(scale * drawn);
    node.length = scaled_length / scale;
    node.direction = (1 / scaled_length) * (scale * drawn);
    return true;
  }

  // The second differences of the control points bound how far a chord strays (Wang's formula).
  // Even a straight curve gets several, so that its inner control points have a gradient.
  GLR_INLINE int count_chords(const Contour& contour, int source, float coarseness) const {
    Vector2 p[4];
    for (int i = 0; i < 4; ++i) {
      p[i] = to_pixels(locate(contour, source + i < contour.end ? source + i : contour.first, 0));
    }
    const Vector2 a = p[1] - p[0], b = p[2] - p[1], c = p[3] - p[2];
    const float bend = larger(length(b - a), length(c - b));
    const float wanted = larger(sqrtf(0.75f / kTolerance * bend) * (is_stroke ? 1.5f : 1),
                                clamp(length(a) + length(b) + length(c), 2, 16));
    return static_cast<int>(ceilf(clamp(wanted, 1, 1024) / coarseness));
  }

  GLR_INLINE bool build(Contour& contour, int room, float coarseness) const {
    Point last = {0, 0};
    const auto append = [&](int source, float time) {
      const Point point = locate(contour, source, time);
      if (is_stroke && contour.count > 0 && !aim(contour.nodes[contour.count - 1], last, point)) {
        contour.nodes[contour.count - 1].is_corner |= time == 0;
        return;
      }
      contour.nodes[contour.count++] = {to_pixels(point), {1, 0}, 0, source, time, time == 0};
      last = point;
    };
    for (int source = contour.first; source < contour.end;) {
      // Two points left over are the controls of a curve back to the first.
      const bool is_curve = group_.kind == ShapeKind::kPaths && source + 2 < contour.end;
      const int chords = is_curve ? count_chords(contour, source, coarseness) : 1;
      if (contour.count + chords > room) return false;
      for (int chord = 0; chord < chords; ++chord) {
        // A stroke's chords are short near the ends, where caps and joins need the true tangent.
        const float even = static_cast<float>(chord) / static_cast<float>(chords);
        append(source, is_stroke ? even * even * (3 - 2 * even) : even);
      }
      contour.closed |= is_curve && source + 3 == contour.end;
      source += is_curve ? 3 : 1;
    }
    if (is_stroke && contour.closed) {
      const Point start = locate(contour, contour.first, 0);
      while (contour.count > 1 && !aim(contour.nodes[contour.count - 1], last, start)) {
        const Node& before = contour.nodes[--contour.count - 1];
        last = locate(contour, before.source, before.time);
      }
    }
    return true;
  }

  const ShapeGroup& group_;
  int image_, index_;
  const double* points_;
  double transform_[6];
};

}  // namespace glr::shapes::kernels
