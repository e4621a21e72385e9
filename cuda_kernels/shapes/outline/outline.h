// Builds the outlines of a Scene, a span to a thread, and enters the shapes into the bins.
#pragma once

#include "cuda_kernels/shapes/outline/clipper.h"
#include "cuda_kernels/shapes/outline/orientation.h"
#include "cuda_kernels/shapes/outline/placement.h"

namespace glr::shapes::kernels {

using namespace glr::kernels;

// What the kernels after PlaceShapes start from. Their grids are as large as the room.
struct PlacedScene {
  GroupTable table;
  Scene scene;
  const Needs* taken;
  ImageSize size;
  int first_image;

  // Vertices are multiples of its inverse, so that integers can tell exactly where edges cross. It
  // is the largest power of two for which the product of two edges fits into 62 bits.
  GLR_INLINE float grid() const {
    const float reach = static_cast<float>(most(size.width, size.height)) + 2 * kFrameMargin;
    return float_of(bits_of(1.2e9f / reach) & 0x7F800000u);
  }

  GLR_INLINE bool has_span(int span) const {
    return static_cast<uint64_t>(span) < taken->spans && scene.spans[span].room > 0;
  }

  // Fills and strokes take different ways through a Tracer, so a GPU has a layer of threads for
  // each.
  GLR_INLINE bool has_span(int span, int layer, int layers) const {
    if (!has_span(span)) return false;
    const Shape& shape = scene.shapes[scene.spans[span].shape];
    const ShapeGroup& group = table.groups[shape.group];
    return layers == 1 || group.is_stroke(first_image + shape.image, shape.index) == (layer == 0);
  }

  GLR_INLINE bool has_shape(int place) const {
    return static_cast<uint64_t>(place) < taken->shapes && scene.shapes[place].span_count > 0;
  }

  GLR_INLINE ShapeReader reader(const Shape& shape) const {
    const ShapeGroup& group = table.groups[shape.group];
    const int image = first_image + shape.image;
    return {group, image, shape.index, Affine::of(group.transform, image)};
  }

  template <class AnyClipper>
  GLR_INLINE void trace(const ShapeReader& reader, const Span& span, AnyClipper& clipper) const {
    const View view = {{0, 0, static_cast<float>(size.width), static_cast<float>(size.height)}, 2};
    const int end = least(span.first_point + points_per_span(reader.kind), reader.count);
    Tracer<AnyClipper>(reader, view, span.coarseness, clipper)
        .trace(span.first_point, end, span.contour_first, span.contour_end);
  }
};

// Grid: (spans, 1, layers).
struct TraceSpans {
  PlacedScene placed;
  int layers;

  // Side 1 fills the room from its end, and so stands in the order in which it runs.
  struct Writer {
    Vector2* vertices;
    int room;
    float grid, step;

    GLR_INLINE void follow(int, int, const Corner&, int, float) {}
    GLR_INLINE void advance(const Chord&) {}

    GLR_INLINE void place(int side, int number, Vector2 v) {
      if (number < room)
        vertices[side ? room - 1 - number : number] = {step * rintf(grid * v.x),
                                                       step * rintf(grid * v.y)};
    }
  };

  struct Traced {
    int forward_count, back_count;
    float coarseness;

    GLR_INLINE bool fits(const Span& span) const { return forward_count + back_count < span.room; }
  };

  GLR_INLINE void operator()(int number, int, int layer) const {
    if (!placed.has_span(number, layer, layers)) return;
    const Scene& scene = placed.scene;
    Span span = scene.spans[number];
    Shape& shape = scene.shapes[span.shape];
    const ShapeReader reader = placed.reader(shape);
    Writer writer{scene.vertices + span.first_block * kBlockEdges, span.room, placed.grid(),
                  1 / placed.grid()};
    Unclipped<Writer> plain(reader, placed.size, writer);
    span.coarseness = 1;
    placed.trace(reader, span, plain);
    Traced traced = {plain.vertex_count(0), plain.vertex_count(1), 1};
    span.needs_care = !plain.is_within() || !traced.fits(span);
    if (span.needs_care) traced = trace_with_care(number, writer);
    if (!traced.fits(span)) return atomic_or(&shape.traits, Shape::kNotDrawn);
    span.coarseness = traced.coarseness;
    span.forward_count = static_cast<uint16_t>(traced.forward_count);
    span.edge_count = most(join_sides(writer, traced.forward_count, traced.back_count) - 1, 0);
    measure(span, shape, writer.vertices);
    scene.spans[number] = span;
  }

  // Curves and arcs that outgrow their room are flattened again, more coarsely.
  GLR_OUT_OF_LINE Traced trace_with_care(int number, Writer writer) const {
    Span span = placed.scene.spans[number];
    const ShapeReader reader = placed.reader(placed.scene.shapes[span.shape]);
    GLR_ROLLED for (span.coarseness = 1;; span.coarseness *= 1.5f) {
      Clipper<Writer> clipper(reader, placed.size, writer);
      placed.trace(reader, span, clipper);
      if (!clipper.is_finite()) return {span.room, 0, 0};
      const Traced traced = {clipper.vertex_count(0), clipper.vertex_count(1), span.coarseness};
      if (traced.fits(span) || span.coarseness >= CentreLine::kCoarsest) return traced;
    }
  }

  // Moves side 1 up to side 0, and returns the number of vertices.
  static GLR_INLINE int join_sides(const Writer& writer, int count, int other_count) {
    if (other_count == 0) return count;
    Vector2* vertices = writer.vertices;
    const Vector2* other = vertices + writer.room - other_count;
    const bool do_meet = vertices[count - 1].x == other->x && vertices[count - 1].y == other->y;
    if (!do_meet) vertices[count++] = {nanf(""), nanf("")};
    for (int i = do_meet; i < other_count; ++i) vertices[count++] = other[i];
    return count;
  }

  GLR_INLINE void measure(Span& span, Shape& shape, const Vector2* vertices) const {
    const Vector2 axis = shape.axis;
    span.bounds = span.turned_bounds = Rectangle::empty();
    int lowest = 0;
    bool is_one_chain = true;
    for (int first = 0; first < span.edge_count; first += kBlockEdges) {
      Rectangle bounds = Rectangle::empty();
      for (int i = first; i <= least(first + kBlockEdges, span.edge_count); ++i) {
        const Vector2 v = vertices[i], turned = {dot(axis, v), cross(axis, v)};
        if (turned.x < span.turned_bounds.left) lowest = i;
        is_one_chain &= v.x == v.x;
        bounds.include(v);
        span.turned_bounds.include(turned);
      }
      span.bounds.include(bounds);
      placed.scene.blocks[span.first_block + first / kBlockEdges] = {
          bounds, 0, 0, least(kBlockEdges, span.edge_count - first)};
    }
    if (shape.span_count > 1 || !is_one_chain || span.edge_count == 0) return;
    const int orientation =
        orient_monotone(vertices, span.edge_count, axis, lowest % span.edge_count);
    if (orientation == 0) return;
    shape.traits = Shape::kSettled | (orientation > 0 ? Shape::kHasForward : Shape::kHasBackward);
  }
};
GLR_KERNEL(TraceSpans)

// Grid: (shapes, 1, 1).
struct BinShapes {
  PlacedScene placed;

  GLR_INLINE void operator()(int place, int, int) const {
    if (!placed.has_shape(place)) return;
    const Scene& scene = placed.scene;
    Shape& shape = scene.shapes[place];
    if (shape.traits & Shape::kNotDrawn) return;
    Span* spans = scene.spans + shape.first_span;
    Rectangle bounds = Rectangle::empty(), turned = bounds;
    for (int first = 0; first < shape.span_count; first += kBundleSpans) {
      Rectangle bundle = Rectangle::empty();
      for (int i = first; i < least(first + kBundleSpans, shape.span_count); ++i) {
        bundle.include(spans[i].bounds);
        turned.include(spans[i].turned_bounds);
      }
      bounds.include(spans[first].bundle = bundle);
      const int second = first - first % kSheafSpans + 1;
      if (second == first + 1 && second < shape.span_count) spans[second].bundle = bundle;
      if (second < first) spans[second].bundle.include(bundle);
    }

    // An edge on the border between two pixels has a gradient from both.
    const auto pixel = [](float value, int limit) {
      return static_cast<uint16_t>(clamp(value, 0, static_cast<float>(limit)));
    };
    const ImageSize size = placed.size;
    const uint16_t left = pixel(bounds.left - 1e-2f, size.width),
                   top = pixel(bounds.top - 1e-2f, size.height),
                   right = pixel(bounds.right + 1, size.width),
                   bottom = pixel(bounds.bottom + 1, size.height);
    if (left >= right || top >= bottom) return;
    const float noise =
        1e-2f + 1e-6f * (larger(-turned.left, turned.right) + larger(-turned.top, turned.bottom));
    shape.turned_bounds = {turned.left - noise, turned.top - noise, turned.right + noise,
                           turned.bottom + noise};
    shape.left = left;
    shape.top = top;
    shape.right = right;
    shape.bottom = bottom;

    const ShapeGroup& group = placed.table.groups[shape.group];
    const int order = group.first_shape + shape.index * group.shape_step, image = shape.image;
    const Bins& bins = scene.bins;
    scene.places[image][order] = place + 1;
    for (int x = left / bins.tile_side; x * bins.tile_side < right; ++x) {
      atomic_or(bins.column(image, x) + order / 32, 1u << order % 32);
    }
    for (int y = top / bins.tile_side; y * bins.tile_side < bottom; ++y) {
      atomic_or(bins.row(image, y) + order / 32, 1u << order % 32);
    }
  }
};
GLR_KERNEL(BinShapes)

}  // namespace glr::shapes::kernels
