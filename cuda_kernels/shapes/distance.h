// The distance from points to shapes. It traces the same outlines that are drawn, in a view that is
// centred on the point and zoomed until the tolerance of curves no longer matters.
#pragma once

#include "cuda_kernels/shapes/outline/collector.h"
#include "cuda_kernels/shapes/outline/extents.h"

namespace glr::shapes::kernels {

using namespace glr::kernels;

// A Tracer's sink, which finds the winding number at the origin, and the edge that is nearest to
// it.
class NearestEdge {
 public:
  GLR_INLINE explicit NearestEdge(const ShapeReader& reader) : reader_(reader) {}

  GLR_OUT_OF_LINE void add(int side, const Corner& corner) {
    const Point centre = reader_.transform * corner.point;
    const Vector2 arm = reader_.is_stroke ? corner.arm(reader_) : Vector2{0, 0};
    const Point a = last_[side], b = {centre.x + arm.x, centre.y + arm.y};
    is_finite &= fabs(b.x) + fabs(b.y) < 1e150;
    last_[side] = b;
    ++counts_[side];
    if (is_open_[side]) add_edge(side, a, b);
    is_open_[side] = true;
  }

  GLR_INLINE void close() { is_open_[0] = is_open_[1] = false; }
  GLR_INLINE void advance(const Chord&) {}

  int winding = 0;
  bool is_finite = true;
  double squared = 1e300;
  Point nearest = {0, 0};
  int side = 0, corner = 0;  // The edge ends at this one,
  float along = 0;           // and the nearest point lies so far along it.

 private:
  GLR_INLINE void add_edge(int own_side, Point a, Point b) {
    const Point step = {b.x - a.x, b.y - a.y};
    if ((a.y <= 0) != (b.y <= 0) && (a.x * step.y < a.y * step.x) == (step.y > 0)) {
      winding += (step.y > 0) == (own_side == 0) ? 1 : -1;
    }
    const double span = step.x * step.x + step.y * step.y, toward = -a.x * step.x - a.y * step.y;
    const double t = toward <= 0 ? 0 : toward >= span ? 1 : toward / span;
    const Point point = {a.x + t * step.x, a.y + t * step.y};
    if (!(point.x * point.x + point.y * point.y < squared)) return;
    squared = point.x * point.x + point.y * point.y;
    nearest = point;
    side = own_side;
    corner = counts_[own_side] - 1;
    along = static_cast<float>(t);
  }

  const ShapeReader& reader_;
  Point last_[2] = {};
  int counts_[2] = {};
  bool is_open_[2] = {};
};

// A sink that gives the ends of that edge their gradient.
struct PullNearestEdge {
  Collector<0>& collector;
  int side, corner;
  float along;
  Vector2 gradient;
  int count = 0;

  GLR_OUT_OF_LINE void add(int own_side, const Corner& own) {
    if (own_side != side) return;
    if (count == corner - 1 || count == corner) {
      collector.follow(own, 0, (count == corner ? along : 1 - along) * gradient);
    }
    ++count;
  }

  GLR_INLINE void close() {}
  GLR_OUT_OF_LINE void advance(const Chord& chord) { collector.advance(chord); }
};

class DistanceSearch {
 public:
  static constexpr double kNone = 1e300;

  struct Found {
    double distance = kNone;
    double bound;  // What the view was zoomed for.
    int group, index;
    int side, corner;
    float along;
    Vector2 direction;  // From the point to the shape.
  };

  GLR_INLINE DistanceSearch(const GroupTable& table, const Extents& extents, int image, Point point)
      : table_(table), extents_(extents), image_(image), point_(point) {}

  // The first round measures only the shape that looks nearest, which rules out most others.
  GLR_INLINE Found find() const {
    Found best;
    int likely_group = -1, likely_index = 0;
    GLR_ROLLED for (int round = 0; round < 2; ++round) {
      double least_gap = kNone;
      for (int number = 0; number < table_.count; ++number) {
        const ShapeGroup& group = table_.groups[number];
        const Extent* shapes = extents_of(group);
        for (int index = 0; index < group.shape_count; ++index) {
          const double limit = round == 0 ? least_gap : best.distance;
          if (index % kChunkShapes == 0 && !(gap_to(chunk_of(group, index)) < limit)) {
            index += kChunkShapes - 1;
            continue;
          }
          const double gap = gap_to(shapes[index]);
          if (!(gap < limit) || !is_drawn(group, index)) continue;
          if (round == 0) {
            least_gap = gap;
            likely_group = number;
            likely_index = index;
          } else if (number != likely_group || index != likely_index) {
            measure(number, index, best);
          }
        }
      }
      if (round == 0 && likely_group >= 0) measure(likely_group, likely_index, best);
    }
    return best;
  }

  GLR_INLINE void pull(const Found& found, float gradient, const GroupGradient& result) const {
    const ShapeReader reader = read(found.group, found.index, found.bound);
    Collector<0> collector(reader, result);
    const auto scale = static_cast<float>(gradient * found.bound / kPixels);
    PullNearestEdge sink{collector, found.side, found.corner, found.along, scale * found.direction};
    trace(reader, sink);
    collector.finish();
  }

 private:
  static constexpr float kPixels = 4096;  // That the bound on the distance is zoomed to.

  GLR_INLINE const Extent* extents_of(const ShapeGroup& group) const {
    return extents_.of_shapes[group.is_surveyed ? 0 : image_] + group.first_chunk * kChunkShapes;
  }

  GLR_INLINE const Extent& chunk_of(const ShapeGroup& group, int index) const {
    return extents_
        .of_chunks[group.is_surveyed ? 0 : image_][group.first_chunk + index / kChunkShapes];
  }

  // No more than the distance.
  GLR_INLINE double gap_to(const Extent& extent) const {
    if (extent.is_empty()) return kNone;
    const double reach = larger(extent.scene_reach, extent.pixel_reach);
    const auto beyond = [&](double low, double high, double value) {
      const double gap = (low - value > value - high ? low - value : value - high) - reach;
      return gap > 0 ? gap : 0;
    };
    const double x = beyond(extent.left, extent.right, point_.x),
                 y = beyond(extent.top, extent.bottom, point_.y);
    return sqrt(x * x + y * y);
  }

  GLR_INLINE bool is_drawn(const ShapeGroup& group, int index) const {
    return group.valid(image_, index) && group.count_points(image_, index) > 0 &&
           !group.has_no_width(image_, index);
  }

  GLR_INLINE ShapeReader read(int group, int index, double bound) const {
    const double scale = kPixels / bound;
    return {table_.groups[group],
            image_,
            index,
            {{scale, 0, -scale * point_.x, 0, scale, -scale * point_.y}},
            /*has_no_pixels=*/true};
  }

  template <class Sink>
  static GLR_INLINE void trace(const ShapeReader& reader, Sink& sink) {
    Tracer<Sink>(reader, {{0, 0, 0, 0}, kPixels}, 1, sink).trace(0, reader.count, 0, 0);
  }

  GLR_OUT_OF_LINE void measure(int group, int index, Found& best) const {
    const Extent& extent = extents_of(table_.groups[group])[index];
    const double own_size = (extent.right - extent.left) + (extent.bottom - extent.top) +
                            4.0 * larger(extent.scene_reach, extent.pixel_reach);
    const double size = own_size > 0 ? own_size : 1;
    // At a closer zoom, float32 would round the stroke's sides by more than the tolerance.
    const double closest = 1e-4 * size;
    double bound = fmax(fmin(best.distance, gap_to(extent) + size), closest);
    GLR_ROLLED for (;;) {
      const ShapeReader reader = read(group, index, bound);
      NearestEdge edge(reader);
      trace(reader, edge);
      if (!edge.is_finite || edge.squared == kNone) return;
      const double pixels = sqrt(edge.squared), distance = pixels * bound / kPixels;
      const bool is_in = is_inside(edge.winding, reader.is_even_odd());
      const bool is_straight = !reader.is_stroke && reader.group.kind != ShapeKind::kPaths;
      if (!is_straight && pixels < (is_in ? 1 : kPixels / 4) && bound > closest) {
        bound = fmax(distance + 2 * bound / kPixels, closest);
        continue;
      }
      if (is_in || pixels == 0) {
        best.distance = 0;
      } else if (distance < best.distance) {
        const Vector2 direction = rounded({edge.nearest.x / pixels, edge.nearest.y / pixels});
        best = {distance, bound, group, index, edge.side, edge.corner, edge.along, direction};
      }
      return;
    }
  }

  const GroupTable& table_;
  const Extents& extents_;
  int image_;
  Point point_;
};

// Grid: (points, 1, images).
struct MeasureDistances {
  GroupTable table;
  Extents extents;
  Batch<const Point> points;
  Batch<float> distances;

  GLR_INLINE void operator()(int index, int, int image) const {
    const Point point = points[image][index];
    const bool is_finite = fabs(point.x) + fabs(point.y) < 1e150;
    distances[image][index] =
        is_finite ? static_cast<float>(DistanceSearch(table, extents, image, point).find().distance)
                  : nanf("");
  }
};
GLR_KERNEL(MeasureDistances)

struct MeasureDistancesBackward {
  GroupTable table;
  Extents extents;
  Batch<const Point> points;
  Batch<const float> distances, incoming;
  const GroupGradient* results;
  StridedSums<double> points_gradient;

  GLR_INLINE void operator()(int index, int, int image) const {
    const float distance = distances[image][index], gradient = incoming[image][index];
    if (distance == 0 || !is_finite(distance) || gradient == 0) return;
    const DistanceSearch search(table, extents, image, points[image][index]);
    const DistanceSearch::Found found = search.find();
    if (found.distance == 0 || found.distance == DistanceSearch::kNone) return;
    points_gradient.add(-gradient * found.direction.x, image, index, 0);
    points_gradient.add(-gradient * found.direction.y, image, index, 1);
    if (results[found.group].moves_edges()) search.pull(found, gradient, results[found.group]);
  }
};
GLR_KERNEL(MeasureDistancesBackward)

}  // namespace glr::shapes::kernels
