// Shapes and paints as the user gave them. tf_glrender/_shapes/ says what each array means.
#pragma once

#include "cuda_kernels/core/sums.h"
#include "cuda_kernels/core/vectors.h"

namespace glr::shapes::kernels {

using namespace glr::kernels;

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

  GLR_INLINE bool is_batched() const { return strides[0] != 0; }
};

enum class ShapeKind : int { kBoxes, kPolygons, kPolylines, kPaths };
enum class Blend : int { kOver, kAdd, kMax, kUnion };
enum class Mode : uint32_t { kNonZero, kEvenOdd, kPixelStroke, kSceneStroke };
enum class Cap : uint32_t { kButt, kRound, kSquare };
enum class Join : uint32_t { kMiter, kRound, kBevel };
enum class RampKind : uint32_t { kSolid, kLinear, kRadial };
enum class Spread : uint32_t { kPad, kReflect, kRepeat };

// A ramp is what users call a gradient, a word that here always means a derivative.
struct Ramps {
  int stop_count;                 // 0 for a group of plain colours.
  Strided<const uint32_t> style;  // RampKind and Spread.
  Strided<const double> start, end;
  Strided<const float> start_radius, end_radius;
  Strided<const double> frame;
  Strided<const float> offsets;  // Null for even ones.
  Strided<const float> opacities;
  Strided<const float> colors;
};

// Shapes of one kind. Each has `lengths` points of its row, from `firsts` on. So padded shapes have
// a row each, and ragged ones share a flat list.
struct ShapeGroup {
  ShapeKind kind;
  Blend blend;
  int shape_count, point_count, color_count;
  int channels;  // Of what it is painted on.
  // In the painting order, shape i is first_shape + i * shape_step.
  int first_shape, shape_step;
  int first_chunk;
  int spare_vertices;  // What the room of each span gets for curves and round corners.
  bool is_surveyed;    // Whether all images share its extents.

  Strided<const double> points;    // A box is one point with 5 coordinates.
  Strided<const uint32_t> firsts;  // Null for zeros.
  Strided<const uint32_t> lengths;
  Strided<const uint8_t> starts;  // 1 at the first point of a contour, or 2 if it is closed.
  Strided<const bool> closed;
  Strided<const bool> valid;
  Strided<const uint32_t> channel;
  Strided<const float> color;
  Strided<const float> opacity;
  Strided<const float> width;     // At each point.
  Strided<const uint32_t> style;  // Mode, Cap and Join.
  Strided<const float> miter_limit;
  Strided<const float> pen;
  Strided<const double> transform;
  Ramps ramps;

  GLR_INLINE int first_point(int image, int index) const {
    return firsts.data ? bounded(firsts(image, index), point_count) : 0;
  }

  GLR_INLINE int count_points(int image, int index) const {
    return bounded(lengths(image, index), point_count - first_point(image, index));
  }

  GLR_INLINE bool is_stroke(int image, int index) const {
    return kind >= ShapeKind::kPolylines &&
           static_cast<Mode>(style(image, index, 0)) >= Mode::kPixelStroke;
  }

  GLR_INLINE bool has_no_width(int image, int index) const {
    return is_stroke(image, index) && !width.strides[2] && !(width(image, index) > 0);
  }

 private:
  static GLR_INLINE int bounded(uint32_t value, int limit) {
    return least(most(static_cast<int>(value), 0), limit);
  }
};

// Shapes are handed to threads in chunks, none of which spans two groups.
constexpr int kChunkShapes = 32;

struct GroupTable {
  const ShapeGroup* groups;
  int count;

  GLR_INLINE int group_of(int chunk) const {
    int low = 0;
    for (int high = count - 1; low < high;) {
      const int middle = (low + high + 1) / 2;
      groups[middle].first_chunk <= chunk ? low = middle : high = middle - 1;
    }
    return low;
  }
};

template <class Real>
struct StridedSums {
  Strided<Real> at;
  Adder<Real> adder;

  GLR_INLINE bool is_wanted() const { return adder.is_wanted(); }

  GLR_INLINE void add(Real value, int image, int i, int j = 0, int k = 0) const {
    if (is_wanted()) adder(const_cast<Real&>(entry_of(&at(image, i, j, k))), value);
  }

  GLR_INLINE void add_crowded(Real value, int image, int i, int j = 0, int k = 0) const {
    if (is_wanted()) adder.crowded(at(image, i, j, k), value);
  }
};

struct RampsGradient {
  StridedSums<double> start, end, frame;
  StridedSums<float> start_radius, end_radius, offsets, opacities, colors;
};

struct GroupGradient {
  StridedSums<double> points, transform;
  StridedSums<float> color, opacity, width, pen;
  RampsGradient ramps;

  GLR_INLINE bool moves_edges() const {
    return points.is_wanted() || transform.is_wanted() || width.is_wanted() || pen.is_wanted();
  }
};

// From one plane to another: two rows that act on (x, y, 1).
struct Affine {
  double at[6];

  static GLR_INLINE Affine of(const Strided<const double>& transform, int image) {
    Affine result;
    for (int i = 0; i < 6; ++i) result.at[i] = transform(image, i / 3, i % 3);
    return result;
  }

  GLR_INLINE Point operator*(Point p) const {
    return {product_plus(at[0], p.x, product_plus(at[1], p.y, at[2])),
            product_plus(at[3], p.x, product_plus(at[4], p.y, at[5]))};
  }

  GLR_INLINE Matrix2 linear() const {
    return {static_cast<float>(at[0]), static_cast<float>(at[1]), static_cast<float>(at[3]),
            static_cast<float>(at[4])};
  }
};

GLR_INLINE Vector2 rounded(Point p) { return {static_cast<float>(p.x), static_cast<float>(p.y)}; }
GLR_INLINE Vector2 step_between(Point a, Point b) { return rounded({b.x - a.x, b.y - a.y}); }

// The same bits wherever it is inlined, which threads that share a vertex rely on.
GLR_INLINE Vector2 repeatably(const Matrix2& m, Vector2 v) {
  return {product_plus(m.xx, v.x, unfused(m.xy, v.y)), product_plus(m.yx, v.x, unfused(m.yy, v.y))};
}

GLR_INLINE float squared_length(Vector2 v) { return product_plus(v.x, v.x, unfused(v.y, v.y)); }

}  // namespace glr::shapes::kernels
