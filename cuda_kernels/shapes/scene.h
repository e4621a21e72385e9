// A 2D scene once every shape has become an outline: closed polygons, in pixels.
// cc/shapes/shaders/scene.glsl reads the same records.
#pragma once

#include "cuda_kernels/core/vectors.h"

namespace glr::shapes::kernels {

using namespace glr::kernels;

struct alignas(16) Rectangle {
  float left, top, right, bottom;

  static GLR_INLINE Rectangle empty() { return {3e38f, 3e38f, -3e38f, -3e38f}; }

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

// Half-open ranges of pixels and channels. All zero for a shape that draws nothing.
struct alignas(16) Footprint {
  uint16_t left, top, right, bottom;
  int first_channel, end_channel;

  GLR_INLINE bool meets(const Footprint& other) const {
    return (top < other.bottom) & (bottom > other.top) & (left < other.right) &
           (right > other.left) & (first_channel < other.end_channel) &
           (end_channel > other.first_channel);
  }
};

enum class Blend : int { kOver, kAdd, kMax };

struct alignas(16) Shape {
  // A tight box: x is dot(axis, point), and y is cross(axis, point).
  Rectangle turned_bounds;
  Vector2 axis;
  float opacity;
  // The winding number inside, 1 or -1, if the outline is known not to overlap itself. Else 0.
  int orientation;
  int first_vertex;
  int edge_count;
  int first_color;
  int first_channel;
  int channel_count;
  Blend blend;
  int even_odd;
  float coarseness;  // What its curves were flattened with.

  GLR_INLINE bool is_inside(int winding) const { return (even_odd ? winding & 1 : winding) != 0; }
};

constexpr int kBlockEdges = 8;
constexpr int kRunBlocks = 16;

// The bounds of kBlockEdges edges. Each kRunBlocks-th block also has those of its whole run.
struct Block {
  Rectangle own;
  Rectangle run;
};

// Each contour ends with its first vertex again, and a NaN vertex stands between contours.
struct Outline {
  const Vector2* vertices;
  const Block* blocks;
  int edge_count;

  // Calls visit(a, b) for every edge that meets `area`, and for some near it.
  template <class Visit>
  GLR_INLINE void for_edges_near(const Rectangle& area, const Visit& visit) const {
    for (int block = 0; block * kBlockEdges < edge_count; ++block) {
      if (block % kRunBlocks == 0 && !blocks[block].run.meets(area)) {
        block += kRunBlocks - 1;
      } else if (blocks[block].own.meets(area)) {
        const int end = least((block + 1) * kBlockEdges, edge_count);
        for (int edge = block * kBlockEdges; edge < end; ++edge) {
          if (is_edge(edge)) visit(vertices[edge], vertices[edge + 1]);
        }
      }
    }
  }

  GLR_INLINE bool is_edge(int edge) const {
    const float sum = vertices[edge].x + vertices[edge + 1].x;
    return sum == sum;
  }
};

// Shapes stand in painting order.
struct Scene {
  int shape_count;
  Batch<Footprint> footprints;
  Batch<Shape> shapes;
  Batch<Vector2> vertices;
  Batch<Block> blocks;
  Batch<float> colors;

  GLR_INLINE Outline outline(int image, const Shape& shape) const {
    return {vertices[image] + shape.first_vertex, blocks[image] + shape.first_vertex / kBlockEdges,
            shape.edge_count};
  }
};

// The gradient of what a Scene holds.
struct SceneGradient {
  Batch<Vector2> vertices;
  Batch<float> colors;
  Batch<float> opacities;
};

// An array of [image][i][j][k] in which any axis may be shared, with a stride of 0.
template <class T>
struct Strided {
  T* data;
  int64_t strides[4];

  // Also where the later axes are empty.
  GLR_INLINE T* row(int image, int i) const { return data + image * strides[0] + i * strides[1]; }

  GLR_INLINE T& operator()(int image, int i, int j = 0, int k = 0) const {
    return data[image * strides[0] + i * strides[1] + j * strides[2] + k * strides[3]];
  }
};

}  // namespace glr::shapes::kernels
