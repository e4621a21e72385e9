// From the gradient of a Scene to those of the tensors that it was built from.
#pragma once

#include "cuda_kernels/shapes/outline/collector.h"
#include "cuda_kernels/shapes/outline/outline.h"
#include "cuda_kernels/shapes/paint/ramp_gradient.h"

namespace glr::shapes::kernels {

using namespace glr::kernels;

// Zeros the part of a gradient that is in use, which is little of its room. Grid: (spans, 1, 1).
struct ClearVertexGradients {
  PlacedScene placed;
  Vector2* vertices;

  GLR_INLINE void operator()(int number, int, int) const {
    if (!placed.has_span(number)) return;
    const Span& span = placed.scene.spans[number];
    Vector2* own = vertices + span.first_block * kBlockEdges;
    for (int i = 0, last = span.edge_count; i <= last; ++i) own[i] = {0, 0};
  }
};
GLR_KERNEL(ClearVertexGradients)

// It traces each span again, and reads the gradient of each vertex where TraceSpans put the vertex.
// Grid: (spans, 1, layers).
struct GatherOutlineGradient {
  PlacedScene placed;
  const Vector2* incoming;
  const GroupGradient* results;
  int layers;

  template <class AnyCollector>
  struct Reader {
    AnyCollector& collector;
    const Vector2* incoming;
    int last, forward_count;

    GLR_INLINE void place(int, int, Vector2) {}
    GLR_INLINE void advance(const Chord& chord) { collector.advance(chord); }

    // Where the sides share a vertex, it is side 0's.
    GLR_INLINE void follow(int side, int number, const Corner& corner, int age, float weight) {
      if (number > last || (side && last - number < forward_count)) return;
      collector.follow(corner, age, weight * entry_of(incoming, side ? last - number : number));
    }
  };

  GLR_INLINE void operator()(int number, int, int layer) const {
    if (!placed.has_span(number, layer, layers)) return;
    const Span& span = placed.scene.spans[number];
    const Shape& shape = placed.scene.shapes[span.shape];
    if (shape.right == 0 || span.edge_count == 0 || !results[shape.group].moves_edges()) return;
    span.needs_care ? gather_with_care(span, shape) : gather<Unclipped, 0>(span, shape);
  }

  GLR_OUT_OF_LINE void gather_with_care(const Span& span, const Shape& shape) const {
    gather<Clipper, 1>(span, shape);
  }

  template <template <class> class AnyClipper, int kOldest>
  GLR_INLINE void gather(Span span, const Shape& shape) const {
    using Sink = Reader<Collector<kOldest>>;
    const ShapeReader reader = placed.reader(shape);
    Collector<kOldest> collector(reader, entry_of(results, shape.group));
    Sink sink{collector, incoming + span.first_block * kBlockEdges, span.edge_count,
              span.forward_count};
    AnyClipper<Sink> clipper(reader, placed.size, sink);
    placed.trace(reader, span, clipper);
    collector.finish();
  }
};
GLR_KERNEL(GatherOutlineGradient)

// Grid: (shapes, 1, 1).
struct GatherPaintGradient {
  PlacedScene placed;
  const float* incoming;
  const GroupGradient* results;

  GLR_INLINE void operator()(int place, int, int) const {
    if (!placed.has_shape(place) || placed.scene.shapes[place].right == 0) return;
    const Shape& shape = placed.scene.shapes[place];
    const ShapeGroup& group = placed.table.groups[shape.group];
    const GroupGradient& result = results[shape.group];
    const int image = placed.first_image + shape.image;
    const float* own = incoming + shape.first_paint;
    result.opacity.add_crowded(own[0], image, shape.index);
    if (shape.is_ramp) return gather_ramp(group, image, shape.index, own + 1, result);
    for (int k = 0; k < group.color_count; ++k) {
      result.color.add_crowded(own[1 + k], image, shape.index, k);
    }
  }
};
GLR_KERNEL(GatherPaintGradient)

}  // namespace glr::shapes::kernels
