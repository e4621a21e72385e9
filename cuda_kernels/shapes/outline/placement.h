// Gives each shape in view its records, and the room for its outline. Where they lie depends on the
// order of the threads, but nothing that is drawn does.
#pragma once

#include "cuda_kernels/core/bad_values.h"
#include "cuda_kernels/shapes/outline/extents.h"
#include "cuda_kernels/shapes/outline/shape_reader.h"
#include "cuda_kernels/shapes/paint/ramp.h"

namespace glr::shapes::kernels {

using namespace glr::kernels;

// How many of each of a Scene's records.
struct Needs {
  uint64_t shapes, spans, blocks, paints;

  GLR_INLINE Needs operator+(const Needs& more) const {
    return {shapes + more.shapes, spans + more.spans, blocks + more.blocks, paints + more.paints};
  }

  GLR_INLINE bool fits(const Needs& room) const {
    return shapes <= room.shapes && spans <= room.spans && blocks <= room.blocks &&
           paints <= room.paints;
  }
};

// A span is one curve, or enough lines that most shapes are one span.
GLR_INLINE int points_per_span(ShapeKind kind) { return kind == ShapeKind::kPaths ? 3 : 48; }

// Clipping can make 3 vertices of one, and a stroke's point can need 7. Curves and round corners
// take what they need of the rest.
GLR_INLINE int blocks_for_span(const ShapeGroup& group, bool is_stroke, int points) {
  const int vertices = is_stroke                            ? 10 * points + group.spare_vertices
                       : group.kind == ShapeKind::kPaths    ? group.spare_vertices * 2 / 3
                       : group.kind == ShapeKind::kPolygons ? 4 * points + 8
                                                            : 16;
  return (vertices + kBlockEdges - 1) / kBlockEdges;
}

GLR_INLINE Needs needs_of(const ShapeGroup& group, bool is_stroke, int points) {
  const int each = points_per_span(group.kind), whole = points / each, rest = points % each;
  const int64_t blocks = int64_t{whole} * blocks_for_span(group, is_stroke, each) +
                         (rest ? blocks_for_span(group, is_stroke, rest) : 0);
  const int64_t floats = group.ramps.stop_count
                             ? Ramp::count_floats(group.ramps.stop_count, group.color_count)
                             : group.color_count;
  return {1, static_cast<uint64_t>(whole + (rest > 0)), static_cast<uint64_t>(blocks),
          static_cast<uint64_t>(1 + floats)};
}

struct BadShapeValues {
  BadValue length, channel;
};

// Grid: (lanes, chunks, images). With no `scene`, it only adds to the needs of each image.
struct PlaceShapes {
  GroupTable table;
  Extents extents;
  ImageSize size;
  int first_image, lanes;
  BadShapeValues bad;
  Batch<Needs> taken;
  Needs room;
  Scene scene;

  GLR_INLINE void operator()(int lane, int chunk, int own_image) const {
    const int number = table.group_of(chunk), image = first_image + own_image;
    const ShapeGroup& group = table.groups[number];
    const Affine transform = Affine::of(group.transform, image);
    if (group.is_surveyed && !extents.of_chunks[0][chunk].may_show(transform, size)) return;
    for (; lane < kChunkShapes; lane += lanes) {
      const int index = (chunk - group.first_chunk) * kChunkShapes + lane;
      const bool is_shown = index < group.shape_count && is_drawn(group, image, index) &&
                            extents.of(group, image, index).may_show(transform, size);
      const Needs needs = is_shown ? needs_of(group, group.is_stroke(image, index),
                                              group.count_points(image, index))
                                   : Needs{};
      Needs& all = *taken[own_image];
      const Needs at = {atomic_take_together(&all.shapes, needs.shapes),
                        atomic_take_together(&all.spans, needs.spans),
                        atomic_take_together(&all.blocks, needs.blocks),
                        atomic_take_together(&all.paints, needs.paints)};
      if (is_shown && scene.shapes) {
        place(ShapeReader(group, image, index, transform), number, at, needs);
      }
    }
  }

  GLR_INLINE bool is_drawn(const ShapeGroup& group, int image, int index) const {
    if (!group.valid(image, index)) return false;
    const uint32_t length = group.lengths(image, index), channel = group.channel(image, index);
    if (length > static_cast<uint32_t>(group.point_count))
      bad.length.report(length, group.point_count);
    const auto first = static_cast<int>(channel);
    if (length > 0 && (first < 0 || first > group.channels - group.color_count))
      bad.channel.report(channel, group.channels);
    return is_finite(group.opacity(image, index)) && first >= 0 && first < group.channels &&
           group.count_points(image, index) > 0 && !group.has_no_width(image, index);
  }

  GLR_INLINE void place(const ShapeReader& reader, int number, const Needs& at,
                        const Needs& needs) const {
    // Only ragged shapes that share their points can outgrow the room.
    if (!(at + needs).fits(room)) {
      if (at.shapes < room.shapes) scene.shapes[at.shapes] = {};
      for (uint64_t i = at.spans; i < at.spans + needs.spans && i < room.spans; ++i) {
        scene.spans[i] = {};
      }
      return;
    }
    const ShapeGroup& group = reader.group;
    const int image = reader.image, index = reader.index;
    Shape shape = {};
    shape.first_channel = static_cast<int>(group.channel(image, index));
    shape.end_channel = least(shape.first_channel + group.color_count, group.channels);
    shape.axis = axis_of(reader);
    shape.first_paint = static_cast<int>(at.paints);
    shape.first_span = static_cast<int>(at.spans);
    shape.span_count = static_cast<int>(needs.spans);
    shape.blend = group.blend;
    shape.even_odd = reader.is_even_odd();
    shape.image = image - first_image;
    shape.group = number;
    shape.index = index;
    shape.is_ramp = group.ramps.stop_count > 0;
    scene.shapes[at.shapes] = shape;

    float* paint = scene.paints + at.paints;
    paint[0] = group.opacity(image, index);
    if (shape.is_ramp) {
      write_ramp(group, image, index, paint + 1);
    } else {
      for (int k = 0; k < group.color_count; ++k) paint[1 + k] = group.color(image, index, k);
    }

    const int each = points_per_span(group.kind);
    Span span = {};
    span.first_block = static_cast<int>(at.blocks);
    span.shape = static_cast<int>(at.shapes);
    for (int i = 0; i < shape.span_count; ++i, span.first_point += each) {
      while (span.contour_end <= span.first_point) {
        span.contour_end = reader.end_of_contour(span.contour_first = span.contour_end);
      }
      const int points = least(each, reader.count - span.first_point);
      const int blocks = blocks_for_span(group, reader.is_stroke, points);
      span.room = static_cast<uint16_t>(kBlockEdges * blocks);
      scene.spans[shape.first_span + i] = span;
      span.first_block += blocks;
    }
  }

  // Halfway round a ribbon lies its other end.
  static GLR_INLINE Vector2 axis_of(const ShapeReader& reader) {
    const int count = reader.count;
    const int far = reader.is_stroke ? count - 1 : count > 4 ? count / 2 : least(1, count - 1);
    const Vector2 chord = reader.linear * step_between(reader.locate(0), reader.locate(far));
    const float span = length(chord);
    return span > 1e-6f && span < 1e18f ? (1 / span) * chord : Vector2{1, 0};
  }
};
GLR_KERNEL(PlaceShapes)

}  // namespace glr::shapes::kernels
