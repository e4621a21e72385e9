// Finds the boundary, if there is one, between each pixel and its right and lower neighbours.
//
// The triangle at a pixel centre need not be the one whose edge is the contour: near the outline of
// a fine mesh, many slivers lie between. So where a contour may be, every triangle with an edge
// between the two centres applies, and the one that carries the front surface farthest wins.
// Nothing depends on which triangles share vertices.
#pragma once

#include "cuda_kernels/crossing.h"

namespace glr::kernels {

// An image's values on the line through a pair: before it, at its two pixels, and after it.
struct Profile {
  const float *before, *first, *second, *after;  // A missing one is its neighbour again.

  GLR_INLINE bool differs(int64_t c) const { return first[c] != second[c]; }

  // Across a seam the image may be smooth, and then the gradient inside the triangles is all there
  // is. It counts as jumping if it changes far more between the pair than on either side.
  GLR_INLINE bool stands_out(int64_t c) const {
    const float beside = larger(fabsf(first[c] - before[c]), fabsf(after[c] - second[c]));
    // A smooth image is flat on one side wherever it turns round, so one side proves less.
    const int sides = (before != first) + (after != second);
    return sides > 0 &&
           fabsf(first[c] - second[c]) > (sides == 2 ? 8 : 256) * beside + 1e-5f * fabsf(first[c]);
  }

  GLR_INLINE bool jumps(int64_t c, bool is_certain) const {
    return is_certain ? differs(c) : stands_out(c);
  }
};

struct CrossingMap {
  // What a slot holds. An application is more: 1 + the bits of the triangle's end, then its id.
  static constexpr uint64_t kNone = 0, kSettled = 1, kOpen = 2;

  Geometry geometry;
  ImageSize size;
  int layers;
  Batch<const uint32_t> triangle_id;  // [layer][row][column], the nearest layer first.
  Batch<const float> values;          // The image.
  int64_t channels;
  Batch<uint64_t> slots;  // [layer][row][column][is_vertical]. Set only where the two ids differ.

  GLR_INLINE int64_t index_of(int layer, int row, int column) const {
    return layer * size.offset(size.height, 0) + size.offset(row, column);
  }

  GLR_INLINE uint32_t id_at(int image, int layer, int row, int column) const {
    return triangle_id[image][index_of(layer, row, column)];
  }

  // Null if both pixels show the same triangle.
  GLR_INLINE uint64_t* slot_of(int image, int layer, const Pair& pair) const {
    const int64_t index = index_of(layer, pair.row, pair.column);
    const uint32_t* first = triangle_id[image] + index;
    if (first[0] == first[pair.is_vertical ? size.width : 1]) return nullptr;
    return slots[image] + 2 * index + pair.is_vertical;
  }

  // As far as the two pixels' own triangles tell.
  GLR_INLINE void load(int image, int layer, const Pair& pair, Crossing& crossing) const {
    crossing.load(geometry, size, image, pair, id_at(image, layer, pair.row, pair.column),
                  id_at(image, layer, pair.second_row(), pair.second_column()));
  }

  GLR_INLINE Profile profile(int image, int layer, const Pair& pair) const {
    const int64_t step = pair.is_vertical ? size.width : 1;
    const int place = pair.is_vertical ? pair.row : pair.column;
    const uint32_t* ids = triangle_id[image] + index_of(layer, pair.row, pair.column);
    const bool has_before = place > 0 && ids[-step] != kNoTriangle;
    const bool has_after =
        place + 2 < (pair.is_vertical ? size.height : size.width) && ids[2 * step] != kNoTriangle;
    const float* first = values[image] + size.offset(pair.row, pair.column) * channels;
    const float* second = first + step * channels;
    return {has_before ? first - step * channels : first, first, second,
            has_after ? second + step * channels : second};
  }

  // The next two are for when the kernels below have run.
  GLR_INLINE bool is_smooth(int image, const Pair& pair) const {
    for (int layer = 0; layer < layers; ++layer) {
      const uint64_t* slot = slot_of(image, layer, pair);
      if (slot && *slot != kNone) return false;
    }
    return true;
  }

  // Finds the nearest layer that is certain of a boundary, or else
  // the nearest with any. Returns that layer, or -1.
  GLR_INLINE int find(int image, const Pair& pair, Crossing& crossing) const {
    if (!pair.lies_in(size)) return -1;
    int doubtful = -1;
    for (int turn = 0; turn < layers + (doubtful >= 0); ++turn) {
      const int layer = turn < layers ? turn : doubtful;
      const uint64_t* slot = slot_of(image, layer, pair);
      if (!slot || *slot == kNone) continue;
      load(image, layer, pair, crossing);
      if (*slot > kOpen) crossing.continue_with(geometry, image, ~static_cast<uint32_t>(*slot));
      if (crossing.kind == Crossing::kNothing) continue;
      if (crossing.is_certain() || layers == 1 || turn == layers) return layer;
      if (doubtful < 0) doubtful = layer;
    }
    return -1;
  }
};

// Grid: (columns, rows, images).
struct MarkPairs {
  CrossingMap map;

  GLR_INLINE void operator()(int column, int row, int image) const {
    for (int layer = 0; layer < map.layers; ++layer) {
      for (int axis = 0; axis < 2; ++axis) {
        const Pair pair{row, column, axis == 1};
        if (!pair.lies_in(map.size)) continue;
        if (uint64_t* slot = map.slot_of(image, layer, pair)) *slot = mark(image, layer, pair);
      }
    }
  }

  GLR_INLINE uint64_t mark(int image, int layer, const Pair& pair) const {
    const Profile profile = map.profile(image, layer, pair);
    bool differs = false, stands_out = false;
    for (int64_t c = 0; c < map.channels; ++c) {
      differs |= profile.differs(c);
      stands_out |= profile.stands_out(c);
    }
    if (!differs) return CrossingMap::kNone;
    Crossing crossing;
    map.load(image, layer, pair, crossing);
    if (crossing.kind == Crossing::kContour) return CrossingMap::kOpen;
    return crossing.is_certain() || stands_out ? CrossingMap::kSettled : CrossingMap::kNone;
  }
};
GLR_KERNEL(MarkPairs)

// Walks each edge through the rows and columns of centres. Several threads may share a triangle.
// Grid: (triangles, layers * parts, images).
struct ApplyForContours {
  CrossingMap map;
  int parts;

  // A point of an edge: pixel centres have whole x and y.
  struct Point {
    float x, y, depth;
  };

  struct Walker {
    int image, layer, part;
    uint32_t id;
  };

  GLR_INLINE void operator()(int triangle_id, int lane, int image) const {
    const Walker walker{image, lane / parts, lane % parts, static_cast<uint32_t>(triangle_id)};
    Corners corners;
    Vector4 corner[3];
    if (!map.geometry.find(image, walker.id, corners, corner)) return;
    if (!is_finite(corner[0]) || !is_finite(corner[1]) || !is_finite(corner[2])) return;
    for (int edge = 0; edge < 3; ++edge) {
      Vector4 a = corner[0], b = corner[1];
      corner[0] = corner[1];
      corner[1] = corner[2];
      corner[2] = a;
      if (!clip(a, b)) continue;
      const Point from = project(a), to = project(b);
      walk(walker, false, from, to);
      walk(walker, true, {from.y, from.x, from.depth}, {to.y, to.x, to.depth});
    }
  }

  // Cuts an edge down to the view volume.
  static GLR_INLINE bool clip(Vector4& a, Vector4& b) {
    const auto is_inside = [](const Vector4& p) {
      return larger(fabsf(p.x), larger(fabsf(p.y), fabsf(p.z))) < p.w;
    };
    if (is_inside(a) && is_inside(b)) return true;
    const float of_a[3] = {a.x, a.y, a.z}, of_b[3] = {b.x, b.y, b.z};
    float from = 0, to = 1;
    for (int plane = 0; plane < 6; ++plane) {
      const float sign = plane % 2 ? -1 : 1;
      const float at_a = a.w + sign * of_a[plane / 2], at_b = b.w + sign * of_b[plane / 2];
      if (at_a < 0 && at_b < 0) return false;
      if (at_a < 0) from = larger(from, at_a / (at_a - at_b));
      if (at_b < 0) to = smaller(to, at_a / (at_a - at_b));
    }
    const Vector4 d = {b.x - a.x, b.y - a.y, b.z - a.z, b.w - a.w};
    b = {a.x + to * d.x, a.y + to * d.y, a.z + to * d.z, a.w + to * d.w};
    a = {a.x + from * d.x, a.y + from * d.y, a.z + from * d.z, a.w + from * d.w};
    return from < to && a.w > 0 && b.w > 0;
  }

  GLR_INLINE Point project(const Vector4& p) const {
    const float inverse = 1 / p.w;
    return {(p.x * inverse + 1) * 0.5f * static_cast<float>(map.size.width) - 0.5f,
            (1 - p.y * inverse) * 0.5f * static_cast<float>(map.size.height) - 0.5f, p.z * inverse};
  }

  // Here the lines have whole y, and the pairs lie along x.
  GLR_INLINE void walk(const Walker& walker, bool is_vertical, const Point& a,
                       const Point& b) const {
    const auto lines = static_cast<float>(is_vertical ? map.size.width : map.size.height);
    const auto length = static_cast<float>(is_vertical ? map.size.height : map.size.width);
    const auto first = static_cast<int>(ceilf(clamp(smaller(a.y, b.y), 0, lines)));
    const float last = smaller(larger(a.y, b.y), lines - 1);
    for (int line = first + walker.part; static_cast<float>(line) <= last; line += parts) {
      const float share = (static_cast<float>(line) - a.y) / (b.y - a.y);
      const float x = a.x + share * (b.x - a.x);
      // An edge that passes a centre within snapping distance may belong to the pair on either
      // side.
      if (!(x > -1 && x < length)) continue;
      for (int place = static_cast<int>(larger(x - kSnap, 0));
           static_cast<float>(place) <= smaller(x + kSnap, length - 2); ++place) {
        const Pair pair = is_vertical ? Pair{place, line, true} : Pair{line, place, false};
        uint64_t* slot = map.slot_of(walker.image, walker.layer, pair);
        if (!slot || atomic_load(slot) < CrossingMap::kOpen) continue;
        apply(walker, pair, x - static_cast<float>(place), a.depth + share * (b.depth - a.depth),
              slot);
      }
    }
  }

  GLR_INLINE void apply(const Walker& walker, const Pair& pair, float from_first, float depth,
                        uint64_t* slot) const {
    Crossing crossing;
    map.load(walker.image, walker.layer, pair, crossing);
    if (!crossing.may_hold(crossing.front_is_first ? from_first : 1 - from_first, depth)) return;
    const float reached = crossing.front.end;
    const bool is_positive = crossing.front.determinant > 0;
    Span& own = crossing.front;
    own.load(map.geometry, walker.image, walker.id);
    // A triangle that faces the other way may have been culled.
    if (!own.exists || (own.determinant > 0) != is_positive || (own.ends && own.end <= reached))
      return;
    const uint64_t reach = 1 + bits_of(own.ends ? own.end : 2);
    atomic_max(slot, reach << 32 | static_cast<uint32_t>(~walker.id));
  }
};
GLR_KERNEL(ApplyForContours)

}  // namespace glr::kernels
