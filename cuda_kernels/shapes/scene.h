// Some images of a 2D scene, once every shape in view has become an outline, in pixels.
// cc/shapes/shaders/scene.glsl reads the same records.
//
// An outline is a closed set of directed edges, in no particular order. A few points of a shape
// make a span of them, so that one thread can build each span without the others.
#pragma once

#include "cuda_kernels/shapes/groups.h"

namespace glr::shapes::kernels {

using namespace glr::kernels;

struct alignas(16) Rectangle {
  float left, top, right, bottom;

  static GLR_INLINE Rectangle empty() { return {3e38f, 3e38f, -3e38f, -3e38f}; }

  static GLR_INLINE Rectangle around(Vector2 a, Vector2 b) {
    return {smaller(a.x, b.x), smaller(a.y, b.y), larger(a.x, b.x), larger(a.y, b.y)};
  }

  // A NaN changes nothing.
  GLR_INLINE void include(Vector2 v) {
    *this = {smaller(v.x, left), smaller(v.y, top), larger(v.x, right), larger(v.y, bottom)};
  }

  GLR_INLINE void include(const Rectangle& other) {
    *this = {smaller(other.left, left), smaller(other.top, top), larger(other.right, right),
             larger(other.bottom, bottom)};
  }

  GLR_INLINE bool meets(const Rectangle& other) const {
    return (top <= other.bottom) & (bottom >= other.top) & (left <= other.right) &
           (right >= other.left);
  }
};

struct alignas(16) Shape {
  // What is known of its edges.
  static constexpr uint32_t kHasForward = 1, kHasBackward = 2, kHasHidden = 4;
  static constexpr uint32_t kTangled = 8;    // The blocks do not say which are boundary.
  static constexpr uint32_t kSettled = 16;   // No edge needs to be compared with the others.
  static constexpr uint32_t kNotDrawn = 32;  // It has a vertex that is not finite.

  // A tight box: x is dot(axis, point), and y is cross(axis, point).
  Rectangle turned_bounds;
  uint16_t left, top, right, bottom;  // Half-open, like the channels. Zeros if it draws nothing.
  int first_channel, end_channel;
  Vector2 axis;
  uint32_t traits;
  int first_paint;  // Its opacity, and then its colour or its ramp.
  int first_span, span_count;
  Blend blend;
  int even_odd;
  int image, group, index;  // Where it came from.
  int is_ramp;

  // The winding number inside, 1 or -1, if all of its edges are boundary. Else 0.
  GLR_INLINE int orientation() const {
    const uint32_t known = traits & (kSettled - 1);
    return int{known == kHasForward} - int{known == kHasBackward};
  }

  GLR_INLINE bool is_tangled() const { return traits & kTangled; }
};

GLR_INLINE bool is_inside(int winding, bool even_odd) {
  return (even_odd ? winding & 1 : winding) != 0;
}

constexpr int kBlockEdges = 8;
constexpr int kBundleSpans = 32, kSheafSpans = 1024;

// Its vertices are chains, with a NaN vertex between one and the next.
struct alignas(16) Span {
  Rectangle bounds;
  // The first span of each bundle has that bundle's bounds, and the second of each sheaf the
  // sheaf's.
  Rectangle bundle;
  int first_block, edge_count;
  uint16_t room;                // For vertices.
  uint16_t forward_count : 15;  // Of those that come before the second side of a stroke.
  uint16_t needs_care : 1;      // It leaves the frame, or its room.
  int shape;
  Rectangle turned_bounds;
  int first_point;
  int contour_first, contour_end;  // Of the contour that this point belongs to.
  float coarseness;                // What its curves were flattened with.
};

// kBlockEdges edges. Where the outline overlaps itself, other edges cut them into pieces, each of
// which has an orientation like a whole shape's, or 0 if it is hidden inside.
struct alignas(16) Block {
  static constexpr int kMostCuts = 12;

  Rectangle bounds;
  uint64_t orientations;  // Two bits for each piece, plus 1.
  uint32_t cut_counts;    // Four bits for each edge.
  int edge_count;         // Fewer at the end of a span.
};

struct Outline {
  static constexpr bool kIsOneOutline = true;

  const Span* spans;
  const Block* blocks;
  const Vector2* vertices;
  int span_count;
  bool even_odd;

  template <class Visit>
  GLR_INLINE void for_spans_near(const Rectangle& area, const Visit& visit) const {
    for (int span = 0; span < span_count; ++span) {
      const bool starts_bundle =
          span % kBundleSpans == 0 && span + 1 < span_count && span_count > kBundleSpans;
      if (starts_bundle && span % kSheafSpans == 0 && !spans[span + 1].bundle.meets(area)) {
        span += kSheafSpans - 1;
      } else if (starts_bundle && !spans[span].bundle.meets(area)) {
        span += kBundleSpans - 1;
      } else if (spans[span].bounds.meets(area)) {
        visit(spans[span].first_block * kBlockEdges, spans[span].edge_count);
      }
    }
  }

  // Calls visit(first edge, end of its edges) for a lane's share of the blocks that meet `area`.
  template <int kLanes = 1, class Visit>
  GLR_INLINE void for_blocks_near(const Rectangle& area, int lane, const Visit& visit) const {
    for_spans_near(area, [&](int first, int count) GLR_INLINED {
      const int end = first + count;
      const Block* block = blocks + first / kBlockEdges + lane;
      for (first += lane * kBlockEdges; first < end; first += kLanes * kBlockEdges) {
        if (block->bounds.meets(area)) visit(first, least(first + kBlockEdges, end));
        block += kLanes;
      }
    });
  }

  // Calls visit(edge, a, b) for every edge that meets `area`, and for some near it.
  template <class Visit>
  GLR_INLINE void for_edges_near(const Rectangle& area, const Visit& visit) const {
    for_blocks_near(area, 0, [&](int first, int end) GLR_INLINED {
      Vector2 b = vertices[first];
      for (int edge = first; edge < end; ++edge) {
        const Vector2 a = b;
        b = vertices[edge + 1];
        if (is_edge(a, b)) visit(edge, a, b);
      }
    });
  }

  // As a region, it is the union of one outline.
  template <class Visit>
  GLR_INLINE void for_outlines_near(const Rectangle&, const Visit& visit) const {
    visit(*this);
  }

  static GLR_INLINE bool is_edge(Vector2 a, Vector2 b) { return a.x + b.x == a.x + b.x; }
};

// Half-open, in painting order.
struct ShapeRange {
  int first, end;

  GLR_INLINE int first_word() const { return first / 32; }
  GLR_INLINE int end_word() const { return first < end ? (end - 1) / 32 + 1 : first / 32; }
};

// The shapes whose bounds meet one tile, as bits.
struct TileBits {
  const uint32_t *of_column, *of_row;
  ShapeRange range;

  GLR_INLINE uint32_t word(int index) const {
    const int before = most(range.first - 32 * index, 0),
              after = most(32 * index + 32 - range.end, 0);
    return of_column[index] & of_row[index] & (~0u << before) & (~0u >> after);
  }

  GLR_INLINE bool any() const {
    for (int index = range.first_word(); index < range.end_word(); ++index) {
      if (word(index)) return true;
    }
    return false;
  }
};

// Each column and each row of tiles has a bit for each shape. That keeps the painting order with no
// sorting, and takes memory that is known beforehand.
struct Bins {
  Batch<uint32_t> bits;
  int words;  // Of one column or row.
  int columns;
  int tile_side;

  GLR_INLINE uint32_t* column(int image, int x) const { return bits[image] + int64_t{x} * words; }
  GLR_INLINE uint32_t* row(int image, int y) const { return column(image, columns + y); }

  GLR_INLINE TileBits of(int image, int x, int y, ShapeRange range) const {
    return {column(image, x), row(image, y), range};
  }
};

struct Scene {
  Bins bins;
  Batch<int> places;  // For each shape that is in the bins, where its record is, plus 1.
  Shape* shapes;
  Span* spans;
  Block* blocks;
  Vector2* vertices;
  Vector2* cuts;  // Block::kMostCuts for each block.
  float* paints;

  GLR_INLINE int place_of(int image, int order) const { return places[image][order] - 1; }

  GLR_INLINE Outline outline(const Shape& shape) const {
    return {spans + shape.first_span, blocks, vertices, shape.span_count, shape.even_odd != 0};
  }

  // Calls visit(from, to, orientation) for the pieces of an edge that are boundary. The shape must
  // not be tangled. All points are relative to `origin`.
  template <class Visit>
  GLR_INLINE void for_pieces(int orientation, int edge, Vector2 a, Vector2 b, Vector2 origin,
                             const Visit& visit) const {
    uint32_t codes = orientation + 1;
    int count = 0;
    const Vector2* cut = cuts;
    if (orientation == 0) {
      const Block& block = blocks[edge / kBlockEdges];
      const int shift = edge % kBlockEdges * 4;
      const int earlier = (block.cut_counts & ((1u << shift) - 1)) * 0x11111111u >> 28;
      count = block.cut_counts >> shift & 15;
      codes = static_cast<uint32_t>(block.orientations >> (shift / 2 + 2 * earlier));
      cut += int64_t{edge / kBlockEdges} * Block::kMostCuts + earlier;
    }
    GLR_ROLLED for (; count >= 0; --count, codes >>= 2) {
      const Vector2 to = count ? *cut++ - origin : b;
      if ((codes & 3) != 1) visit(a, to, static_cast<int>(codes & 3) - 1);
      a = to;
    }
  }
};

// Which parts of a Scene's gradient are wanted.
struct Wishes {
  bool outlines, paints;
};

// The gradient of what a Scene holds. Both arrays are added to by one Adder.
struct SceneGradient {
  Vector2* vertices;
  float* paints;
  Adder<float> add;
};

}  // namespace glr::shapes::kernels
