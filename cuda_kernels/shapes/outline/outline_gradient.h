// From the gradient of a Scene to those of the tensors that it was built from. It traces each
// outline again, and reads the gradient of each vertex where BuildOutlines wrote the vertex.
#pragma once

#include "cuda_kernels/core/sums.h"
#include "cuda_kernels/shapes/outline/outline.h"

namespace glr::shapes::kernels {

using namespace glr::kernels;

struct NodeGradient {
  Vector2 pixel;
  Vector2 in_pen;  // Through the directions of its segments, in the space where the pen is round.
};

template <class Real>
struct StridedSums {
  Strided<Real> at;
  Adder<Real> add;

  GLR_INLINE void add_crowded(Real value, int image, int i, int j = 0) const {
    add.crowded(at(image, i, j), value);
  }
};

struct GroupGradient {
  StridedSums<double> points;
  StridedSums<float> color;
  StridedSums<float> opacity;
  StridedSums<float> width;
  StridedSums<double> transform;
};

// Grid: (shapes, 1, images).
struct GatherOutlineGradient {
  ShapeGroup group;
  Placement placement;
  Scene scene;
  Batch<Node> nodes;
  Batch<NodeGradient> node_gradients;
  SceneGradient incoming;
  GroupGradient result;
  ImageSize size;

  // A vertex is node + from_pen * (radius * offset).
  struct Collector {
    const ShapeReader& reader;
    const Vector2* incoming;
    NodeGradient* nodes;
    float radius;
    float radius_gradient = 0;
    Matrix2 linear_gradient = {};  // Through from_pen, which holds it for a width in scene units.

    GLR_INLINE void separate(int) {}

    GLR_INLINE void place(int, Vector2) {}

    GLR_INLINE void follow(int vertex, const Contour& contour, const Corner& corner, float weight) {
      const Vector2 g = weight * incoming[vertex];
      if (g.x == 0 && g.y == 0) return;
      nodes[corner.node].pixel = nodes[corner.node].pixel + g;
      if (!reader.is_stroke) return;
      const Vector2 in_pen = reader.from_pen.transposed() * g;
      const float outward = dot(in_pen, corner.offset);
      const float turning = radius * cross(corner.offset, in_pen);
      const float spreading = radius * outward * corner.spread;
      radius_gradient += outward;
      turn(contour, corner.before, (1 - corner.share) * turning - spreading);
      turn(contour, corner.after, corner.share * turning + spreading);
      if (reader.mode != Mode::kSceneStroke) return;
      const Vector2 arm = reader.pen * (radius * corner.offset);
      const Matrix2& sum = linear_gradient;
      linear_gradient = {sum.xx + g.x * arm.x, sum.xy + g.x * arm.y, sum.yx + g.y * arm.x,
                         sum.yy + g.y * arm.y};
    }

    // Passes the gradient of a segment's angle to its two ends.
    GLR_INLINE void turn(const Contour& contour, int segment, float angle_gradient) {
      if (contour.count == 1) return;
      const Node& node = contour.nodes[segment];
      const Vector2 pull = (angle_gradient / node.length) * quarter_turn(node.direction);
      nodes[segment].in_pen = nodes[segment].in_pen - pull;
      nodes[contour.next(segment)].in_pen = nodes[contour.next(segment)].in_pen + pull;
    }
  };

  GLR_INLINE void operator()(int index, int, int image) const {
    const int at = placement.first_shape + index;
    if (scene.footprints[image][at].right == 0) return;
    const Shape shape = scene.shapes[image][at];
    const ShapeReader reader(group, image, index);
    const int first_node = placement.first_node + index * placement.node_room;
    Collector collector{reader, incoming.vertices[image] + shape.first_vertex,
                        node_gradients[image] + first_node, 0.5f * group.width(image, index)};
    Clipper<Collector> clipper(reader, reader.is_stroke ? collector.radius : 0, size, collector);
    Tracer<Clipper<Collector>> tracer(group, image, index, reader, shape.coarseness, clipper);
    double transform[6] = {};
    const auto gather = [&](const Contour& contour) {
      for (int node = 0; node < contour.count; ++node) collector.nodes[node] = {};
      tracer.trace(contour);
      for (int node = 0; node < contour.count; ++node) {
        pass_on(reader, contour, contour.nodes[node], collector.nodes[node], image, index,
                transform);
      }
    };
    reader.for_each_contour(nodes[image] + first_node, placement.node_room, shape.coarseness,
                            gather);

    const Matrix2& linear = collector.linear_gradient;
    const float through_pen[6] = {linear.xx, linear.xy, 0, linear.yx, linear.yy, 0};
    for (int i = 0; i < 6; ++i) {
      result.transform.add_crowded(transform[i] + through_pen[i], image, i / 3, i % 3);
    }
    result.width.add_crowded(0.5f * collector.radius_gradient, image, index);
    result.opacity.add_crowded(incoming.opacities[image][at], image, index);
    for (int k = 0; k < shape.channel_count; ++k) {
      result.color.add_crowded(incoming.colors[image][shape.first_color + k], image, index, k);
    }
  }

  GLR_INLINE void pass_on(const ShapeReader& reader, const Contour& contour, const Node& node,
                          const NodeGradient& gradient, int image, int index,
                          double (&transform)[6]) const {
    // A contour that drew nothing may hold NaN.
    if (gradient.pixel.x == 0 && gradient.pixel.y == 0 && gradient.in_pen.x == 0 &&
        gradient.in_pen.y == 0)
      return;
    // A pen measured in pixels is round in pixels, so the transform also turns its segments.
    const bool in_scene = reader.mode == Mode::kSceneStroke;
    const Vector2 pixel = in_scene ? gradient.pixel : gradient.pixel + gradient.in_pen;
    Vector2 g = reader.linear.transposed() * pixel;
    if (in_scene) g = g + reader.to_pen.transposed() * gradient.in_pen;

    const Point point = reader.locate(contour, node.source, node.time);
    const double homogeneous[3] = {point.x, point.y, 1};
    for (int i = 0; i < 6; ++i) transform[i] += (i < 3 ? pixel.x : pixel.y) * homogeneous[i % 3];

    double* total = &result.points.at(image, index);
    const Adder<double>& add = result.points.add;
    if (group.kind != ShapeKind::kBoxes) {
      return reader.for_each_source(contour, node.source, node.time,
                                    [&](int source, double weight) {
                                      add(total[2 * source], weight * g.x);
                                      add(total[2 * source + 1], weight * g.y);
                                    });
    }
    const double* box = &group.points(image, index);
    const Vector2 corner = ShapeReader::box_corner(node.source);
    const Point heading = reader.heading;
    const double along = heading.x * g.x + heading.y * g.y,
                 across = heading.x * g.y - heading.y * g.x;
    const double parts[5] = {g.x, g.y, corner.x * along, corner.y * across,
                             corner.x * box[2] * across - corner.y * box[3] * along};
    for (int i = 0; i < 5; ++i) add(total[i], parts[i]);
  }
};
GLR_KERNEL(GatherOutlineGradient)

}  // namespace glr::shapes::kernels
