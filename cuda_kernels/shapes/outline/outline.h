// Builds the records of a Scene, one shape to a thread.
#pragma once

#include "cuda_kernels/core/bad_values.h"
#include "cuda_kernels/shapes/outline/clipper.h"
#include "cuda_kernels/shapes/outline/orientation.h"

namespace glr::shapes::kernels {

using namespace glr::kernels;

// Where a group's shapes lie in a Scene. Each has the same room, so that no count has to be known.
struct Placement {
  int first_shape, first_vertex, first_node, first_color;
  int vertex_room, node_room;
};

struct BadShapeValues {
  BadValue length, channel;
};

// Grid: (shapes, 1, images).
struct BuildOutlines {
  ShapeGroup group;
  Placement placement;
  Scene scene;
  Batch<Node> nodes;
  ImageSize size;
  int channels;
  BadShapeValues bad;

  struct Writer {
    Vector2* vertices;
    int room;
    bool is_one_contour = true;
    Rectangle bounds = Rectangle::empty();

    GLR_INLINE void follow(int, const Contour&, const Corner&, float) {}

    GLR_INLINE void place(int vertex, Vector2 v) {
      bounds.include(v);
      if (vertex < room) vertices[vertex] = v;
    }

    GLR_INLINE void separate(int vertex) {
      is_one_contour = false;
      if (vertex < room) vertices[vertex] = {nanf(""), nanf("")};
    }
  };

  GLR_INLINE void operator()(int index, int, int image) const {
    scene.footprints[image][placement.first_shape + index] = build(index, image);
  }

  GLR_INLINE Footprint build(int index, int image) const {
    if (!group.valid(image, index)) return {};
    Shape shape;
    shape.opacity = group.opacity(image, index);
    const uint32_t channel = group.channel(image, index);
    report_bad_values(image, index);
    if (!is_finite(shape.opacity) || channel >= static_cast<uint32_t>(channels)) return {};
    const ShapeReader reader(group, image, index);
    const float radius = reader.is_stroke ? 0.5f * group.width(image, index) : 0;
    if (reader.is_stroke && !(radius > 0)) return {};

    // Curves and arcs that outgrow their room are flattened again, more coarsely. At the last
    // coarseness each has one or two chords, which always fit.
    shape.first_vertex = placement.first_vertex + index * placement.vertex_room;
    Vector2* vertices = scene.vertices[image] + shape.first_vertex;
    Node* own_nodes = nodes[image] + placement.first_node + index * placement.node_room;
    const Writer blank{vertices, placement.vertex_room};
    Writer writer = blank;
    for (shape.coarseness = 1;; shape.coarseness *= 1.5f, writer = blank) {
      Clipper<Writer> clipper(reader, radius, size, writer);
      Tracer<Clipper<Writer>> tracer(group, image, index, reader, shape.coarseness, clipper);
      const bool fits = reader.for_each_contour(own_nodes, placement.node_room, shape.coarseness,
                                                [&](const Contour& each) { tracer.trace(each); });
      shape.edge_count = clipper.vertex_count() - 1;
      if (!clipper.is_finite() || shape.coarseness > 2048) return {};
      if (fits && shape.edge_count < placement.vertex_room) break;
    }

    // An edge on the border between two pixels has a gradient from both.
    const auto pixel = [](float value, int limit) {
      return static_cast<uint16_t>(clamp(value, 0, static_cast<float>(limit)));
    };
    const Rectangle& bounds = writer.bounds;
    shape.first_channel = static_cast<int>(channel);
    shape.channel_count = least(group.color_count, channels - shape.first_channel);
    const Footprint footprint = {pixel(bounds.left - 1e-2f, size.width),
                                 pixel(bounds.top - 1e-2f, size.height),
                                 pixel(bounds.right + 1, size.width),
                                 pixel(bounds.bottom + 1, size.height),
                                 shape.first_channel,
                                 shape.first_channel + shape.channel_count};
    if (footprint.left >= footprint.right || footprint.top >= footprint.bottom) return {};

    measure(shape, vertices, writer.is_one_contour);
    bound_blocks(vertices, shape.edge_count,
                 scene.blocks[image] + shape.first_vertex / kBlockEdges);
    if (shape.orientation == 0 && writer.is_one_contour) {
      shape.orientation = orient_untangled(scene.outline(image, shape));
    }
    shape.first_color = placement.first_color + index * group.color_count;
    for (int k = 0; k < shape.channel_count; ++k) {
      scene.colors[image][shape.first_color + k] = group.color(image, index, k);
    }
    shape.blend = group.blend;
    shape.even_odd = reader.mode == Mode::kEvenOdd;
    scene.shapes[image][placement.first_shape + index] = shape;
    return footprint;
  }

  GLR_INLINE void report_bad_values(int image, int index) const {
    const uint32_t length = group.lengths(image, index), channel = group.channel(image, index);
    if (length > static_cast<uint32_t>(group.point_count))
      bad.length.report(length, group.point_count);
    const auto first = static_cast<int>(channel);
    if (length > 0 && (first < 0 || first > channels - group.color_count))
      bad.channel.report(channel, channels);
  }

  static GLR_INLINE void measure(Shape& shape, const Vector2* vertices, bool is_one_contour) {
    // Halfway round a stroke or a ribbon lies its other end.
    const int count = shape.edge_count;
    const Vector2 chord = vertices[count > 4 ? count / 2 : 1] - vertices[0];
    const float span = length(chord);
    shape.axis = span > 1e-6f ? (1 / span) * chord : Vector2{1, 0};
    Rectangle bounds = Rectangle::empty();
    int lowest = 0;
    for (int index = 0; index < count; ++index) {
      const Vector2 v = {dot(shape.axis, vertices[index]), cross(shape.axis, vertices[index])};
      if (v.x < bounds.left) lowest = index;
      bounds.include(v);
    }
    const float noise =
        1e-2f + 1e-6f * (larger(-bounds.left, bounds.right) + larger(-bounds.top, bounds.bottom));
    shape.turned_bounds = {bounds.left - noise, bounds.top - noise, bounds.right + noise,
                           bounds.bottom + noise};
    shape.orientation = is_one_contour ? orient_monotone(vertices, count, shape.axis, lowest) : 0;
  }

  static GLR_INLINE void bound_blocks(const Vector2* vertices, int edge_count, Block* blocks) {
    Rectangle run = Rectangle::empty();
    for (int block = (edge_count - 1) / kBlockEdges; block >= 0; --block) {
      Rectangle own = Rectangle::empty();
      const int last = least((block + 1) * kBlockEdges, edge_count);
      for (int index = block * kBlockEdges; index <= last; ++index) own.include(vertices[index]);
      run.include(own);
      blocks[block] = {own, run};
      if (block % kRunBlocks == 0) run = Rectangle::empty();
    }
  }
};
GLR_KERNEL(BuildOutlines)

}  // namespace glr::shapes::kernels
