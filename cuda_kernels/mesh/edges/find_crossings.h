// Fills in a CrossingMap.
//
// The triangle at a pixel centre need not be the one whose edge is the contour: near the outline of
// a fine mesh, many slivers lie between. So where a contour may be, every edge between the two
// centres applies, and the one that carries the front surface farthest wins. Nothing depends on
// which triangles share vertices.
//
// Few pairs and few triangles take part, so each step lists them for the next, whose threads then
// all have work.
#pragma once

#include "cuda_kernels/core/team.h"
#include "cuda_kernels/mesh/edges/crossing_map.h"

namespace glr::mesh::kernels {

using namespace glr::kernels;

// Grid: (tiles across, tiles down, images).
template <class Mesh>
struct MarkPairs {
  static constexpr int kSide = 32;

  struct Memory {
    uint16_t pairs[2 * kSide * kSide];
    uint32_t count;
  };

  CrossingMap<Mesh> map;

  GLR_INLINE void operator()(const Team& team, int x, int y, int image) const {
    Memory& memory = *static_cast<Memory*>(team.memory);
    const auto pair_of = [&](uint32_t pixel, bool is_vertical) {
      return Pair{y * kSide + static_cast<int>(pixel / kSide),
                  x * kSide + static_cast<int>(pixel % kSide), is_vertical};
    };
    if (team.lane() == 0) memory.count = 0;
    team.sync();
    team.for_all<kSide * kSide>([&](int pixel) {
      const Pair across = pair_of(pixel, false);
      if (across.row >= map.size.height || across.column >= map.size.width) return;
      const int right = across.column + 1 < map.size.width,
                down = across.row + 1 < map.size.height ? map.size.width : 0;
      bool differs[2] = {};
      for (int layer = 0; layer < map.layers; ++layer) {
        const uint32_t* ids =
            map.triangle_id[image] + map.index_of(layer, across.row, across.column);
        differs[0] |= read_only(ids[0]) != read_only(ids[right]);
        differs[1] |= read_only(ids[0]) != read_only(ids[down]);
      }
      for (int axis = 0; axis < 2; ++axis) {
        if (differs[axis])
          memory.pairs[Team::count(memory.count)] = static_cast<uint16_t>(2 * pixel + axis);
      }
    });
    team.sync();
    team.for_each(static_cast<int>(memory.count), [&](int item) {
      mark(image, pair_of(memory.pairs[item] / 2, memory.pairs[item] % 2));
    });
  }

  GLR_INLINE void mark(int image, const Pair& pair) const {
    bool is_marked = false;
    for (int layer = 0; layer < map.layers; ++layer) {
      const Record record = examine(image, layer, pair);
      is_marked |= record.best != Record::kNone;
      if (is_marked || layer + 1 < map.layers) map.record(image, layer, pair) = record;
      if (record.is_open()) map.open.set(image, pair);
    }
    if (!is_marked) return;
    map.marked.set(image, pair);
    map.pairs[image][atomic_count(&map.counts[image]->pairs)] =
        2 * static_cast<uint32_t>(map.size.offset(pair.row, pair.column)) + pair.is_vertical;
  }

  GLR_INLINE Record examine(int image, int layer, const Pair& pair) const {
    if (!map.ids_differ(image, layer, pair)) return {};
    const Profile profile = map.profile(image, layer, pair);
    bool differs = false, stands_out = false;
    for (int64_t c = 0; c < map.channels; ++c) {
      differs |= profile.differs(c);
      stands_out |= profile.stands_out(c);
    }
    if (!differs) return {};
    Crossing crossing;
    map.load(image, layer, pair, crossing);
    if (crossing.kind == Crossing::kContour) return Record::open(crossing);
    return {crossing.is_certain() || stands_out ? Record::kSettled : Record::kNone, 0, 0};
  }
};
GLR_FOR_BOTH_MESHES(GLR_TEAM_KERNEL_FOR, MarkPairs, 5, 4)

// A point in the image, where pixel centres have whole x and y. Two triangles must find the same
// one for a vertex that they share.
struct ImagePoint {
  float x, y, depth;

  static GLR_INLINE ImagePoint of(const Vector4& p, ImageSize size) {
    const float inverse = quotient(1, p.w), width = 0.5f * static_cast<float>(size.width),
                height = 0.5f * static_cast<float>(size.height);
    return {unfused(unfused(p.x, inverse), width) + (width - 0.5f),
            (height - 0.5f) - unfused(unfused(p.y, inverse), height), p.z * inverse};
  }
};

// The triangles that may cross a contour: the small from the start, and the large from the end.
struct Applicants {
  Batch<uint32_t> ids;
  uint32_t size;
  uint32_t room;  // For each kind. Only instances can fill it.

  GLR_INLINE uint32_t& at(int image, bool is_large, uint32_t place) const {
    return ids[image][is_large ? size - 1 - place : place];
  }
  GLR_INLINE uint32_t listed(uint32_t count) const { return count < room ? count : room; }
};

// Walks the edges of the listed triangles through the rows and columns of centres. A worker's lanes
// share an edge of a large triangle. An edge of a small one gets as many lanes as can be spared.
// Grid: (lanes, workers, images).
template <class Mesh>
struct ApplyForContours {
  CrossingMap<Mesh> map;
  Applicants applicants;
  int lanes, workers;

  struct Walker {
    int image;
    uint32_t id;
    int first_line, line_step;
    bool is_clockwise;
  };

  GLR_INLINE void operator()(int lane, int worker, int image) const {
    const CrossingCounts counts = *map.counts[image];
    for (uint32_t item = worker; item < 3 * applicants.listed(counts.large_triangles);
         item += workers) {
      follow({image, applicants.at(image, true, item / 3), lane, lanes, false}, item % 3);
    }
    const uint32_t edges = 3 * applicants.listed(counts.small_triangles),
                   thread = worker * lanes + lane;
    int sharing = 0;
    while (2 << sharing <= lanes && edges <= static_cast<uint32_t>(workers * lanes) >> sharing >> 1)
      ++sharing;
    for (uint32_t item = thread >> sharing; item < edges; item += workers * lanes >> sharing) {
      follow({image, applicants.at(image, false, item / 3), lane & ((1 << sharing) - 1),
              1 << sharing, false},
             item % 3);
    }
  }

  GLR_INLINE void follow(Walker walker, uint32_t edge) const {
    Corners corners;
    Vector4 corner[3];
    if (!map.geometry.find(walker.image, walker.id, corners, corner)) return;
    walker.is_clockwise = winding(corner[0], corner[1], corner[2]) < 0;
    Vector4 a = edge == 0 ? corner[0] : edge == 1 ? corner[1] : corner[2];
    Vector4 b = edge == 0 ? corner[1] : edge == 1 ? corner[2] : corner[0];
    // From the same end for both of the edge's triangles, so that they tie exactly.
    if (a.x != b.x ? a.x > b.x : a.y != b.y ? a.y > b.y : a.w > b.w) {
      const Vector4 first = a;
      a = b;
      b = first;
      edge = 3;
    }
    if (!clip(a, b)) return;
    const ImagePoint from = ImagePoint::of(a, map.size), to = ImagePoint::of(b, map.size);
    const bool inside_is_right = walker.is_clockwise != (edge == 3);
    walk(walker, false, from, to, inside_is_right == (to.y < from.y));
    walk(walker, true, {from.y, from.x, from.depth}, {to.y, to.x, to.depth},
         inside_is_right == (to.x > from.x));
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
      if (at_a < 0) from = larger(from, quotient(at_a, at_a - at_b));
      if (at_b < 0) to = smaller(to, quotient(at_a, at_a - at_b));
    }
    const Vector4 start = a, d = {b.x - a.x, b.y - a.y, b.z - a.z, b.w - a.w};
    const auto at = [&](float t) {
      return Vector4{start.x + unfused(t, d.x), start.y + unfused(t, d.y), start.z + t * d.z,
                     start.w + unfused(t, d.w)};
    };
    a = at(from);
    b = at(to);
    return from < to && a.w > 0 && b.w > 0;
  }

  // Here the lines have whole y, and the pairs lie along x. `opens`: the triangle is at larger x.
  GLR_INLINE void walk(const Walker& walker, bool is_vertical, const ImagePoint& a,
                       const ImagePoint& b, bool opens) const {
    const auto lines = static_cast<float>(is_vertical ? map.size.width : map.size.height);
    const auto length = static_cast<float>(is_vertical ? map.size.height : map.size.width);
    const auto first = static_cast<int>(ceilf(clamp(smaller(a.y, b.y), 0, lines)));
    const float last = smaller(larger(a.y, b.y), lines - 1), per_line = quotient(1, b.y - a.y);
    for (int line = first + walker.first_line; static_cast<float>(line) <= last;
         line += walker.line_step) {
      const float share = (static_cast<float>(line) - a.y) * per_line;
      const float x = a.x + unfused(share, b.x - a.x);
      if (!(x > -1 && x < length)) continue;
      // An edge within snapping distance of a centre may belong to the pair on either side.
      for (int place = static_cast<int>(larger(x - kSnap, 0));
           static_cast<float>(place) <= smaller(x + kSnap, length - 2); ++place) {
        const Pair pair = is_vertical ? Pair{place, line, true} : Pair{line, place, false};
        if (!map.open.has(walker.image, pair)) continue;
        apply(walker, pair, x - static_cast<float>(place), a.depth + share * (b.depth - a.depth),
              opens);
      }
    }
  }

  GLR_INLINE void apply(const Walker& walker, const Pair& pair, float from_first, float depth,
                        bool opens) const {
    for (int layer = 0; layer < map.layers; ++layer) {
      Record& shared = map.record(walker.image, layer, pair);
      const Record record = {atomic_load(&shared.best), shared.nearest, shared.window};
      const bool is_first = record.front_is_first();
      const float at = is_first ? from_first : 1 - from_first;
      // A triangle that faces the other way may have been culled.
      if (!record.is_open() || record.is_clockwise() != walker.is_clockwise ||
          !record.admits(at, depth))
        continue;
      const uint64_t own =
          Record::application(at, opens == is_first, is_first, walker.is_clockwise, walker.id);
      if (own > record.best) atomic_max_blindly(&shared.best, own);
    }
  }
};
GLR_FOR_BOTH_MESHES(GLR_KERNEL_FOR, ApplyForContours, 5, 4)

// Grid: (sweep, 1, images).
template <class Mesh>
struct ListApplicants {
  static constexpr float kLargestSmall = 40;

  CrossingMap<Mesh> map;
  Applicants applicants;
  uint32_t sweep;  // All of a Geometry's triangles. Those of placed meshes may take several.

  enum Kind { kNone, kSmall, kLarge };

  GLR_INLINE void operator()(int first, int, int image) const {
    for (uint32_t id = first; id < map.geometry.count(image); id += sweep) {
      if (const Kind kind = classify(image, id); kind != kNone) enter(image, id, kind == kLarge);
      if constexpr (!Mesh::kIsPlaced) break;
    }
  }

  // A triangle that finds no room applies at once.
  GLR_INLINE void enter(int image, uint32_t id, bool is_large) const {
    CrossingCounts& counts = *map.counts[image];
    const uint32_t place = is_large ? atomic_count(&counts.large_triangles)
                                    : atomic_count_together(&counts.small_triangles);
    if (place < applicants.room) {
      applicants.at(image, is_large, place) = id;
    } else if constexpr (Mesh::kIsPlaced) {
      const ApplyForContours<Mesh> alone{map, applicants, 1, 1};
      GLR_ROLLED for (int edge = 0; edge < 3; ++edge) alone.follow({image, id, 0, 1, false}, edge);
    }
  }

  GLR_INLINE Kind classify(int image, uint32_t id) const {
    Corners corners;
    Vector4 corner[3];
    if (!map.geometry.find(image, id, corners, corner)) return kNone;
    if (!is_finite(corner[0]) || !is_finite(corner[1]) || !is_finite(corner[2])) return kNone;
    const int in_front = (corner[0].w > 0) + (corner[1].w > 0) + (corner[2].w > 0);
    if (in_front == 0 || (in_front < 3 && !has_area(corner[0], corner[1], corner[2]))) return kNone;
    if (in_front == 3) {
      const ImagePoint a = ImagePoint::of(corner[0], map.size),
                       b = ImagePoint::of(corner[1], map.size),
                       c = ImagePoint::of(corner[2], map.size);
      const float left = larger(smaller(a.x, smaller(b.x, c.x)) - kSnap, 0),
                  top = larger(smaller(a.y, smaller(b.y, c.y)) - kSnap, 0);
      const float right =
          smaller(larger(a.x, larger(b.x, c.x)) + kSnap, static_cast<float>(map.size.width - 1));
      const float bottom =
          smaller(larger(a.y, larger(b.y, c.y)) + kSnap, static_cast<float>(map.size.height - 1));
      if (!(left <= right && top <= bottom) || is_too_thin(a, b, c)) return kNone;
      if (larger(right - left, bottom - top) < kLargestSmall) {
        const auto whole = [](float value) { return static_cast<int>(value); };
        const bool meets_a_line = ceilf(left) <= right || ceilf(top) <= bottom;
        return meets_a_line &&
                       has_contour(image, whole(left), whole(top), whole(right), whole(bottom))
                   ? kSmall
                   : kNone;
      }
    }
    return kLarge;
  }

  // Rounding could then swap the order of its edges. Its neighbours carry the surface on.
  GLR_INLINE bool is_too_thin(const ImagePoint& a, const ImagePoint& b, const ImagePoint& c) const {
    const float x1 = b.x - a.x, y1 = b.y - a.y, x2 = c.x - a.x, y2 = c.y - a.y;
    const float rounding =
        1e-4f + 3e-7f * static_cast<float>(most(map.size.width, map.size.height));
    return fabsf(x1 * y2 - y1 * x2) <= rounding * (fabsf(x1) + fabsf(y1) + fabsf(x2) + fabsf(y2));
  }

  GLR_INLINE bool has_contour(int image, int left, int top, int right, int bottom) const {
    constexpr int kColumns = PairBits::kColumnsPerWord;
    uint32_t found = 0;
    for (int column = left; column <= right; column = (column | (kColumns - 1)) + 1) {
      const int last = least(right, column | (kColumns - 1));
      const uint32_t mask = ~0u << PairBits::bit(column) & ~0u >> (30 - PairBits::bit(last));
      const uint32_t* word = map.open.word(image, top, column);
      for (int row = top; row <= bottom; ++row, word += map.open.words_per_row)
        found |= read_only(*word) & mask;
    }
    return found != 0;
  }
};
GLR_FOR_BOTH_MESHES(GLR_KERNEL_FOR, ListApplicants, 8, 4)

}  // namespace glr::mesh::kernels
