// Finds which pieces of an outline lie between its inside and its outside. Signed areas of those
// alone give the exact coverage, and only they have a gradient.
//
// An edge has some winding number w on one side, and w + 1 on the other. A ray finds w once for
// each chain of a thread, and from there w changes only where other edges cross. All of that is
// decided in integers, so the pieces of all threads close up. Where edges touch without crossing,
// or cross too often, the shape is marked as tangled, and is painted by a slower route.
#pragma once

#include "cuda_kernels/core/team.h"
#include "cuda_kernels/shapes/outline/outline.h"

namespace glr::shapes::kernels {

using namespace glr::kernels;

struct ExactEdge {
  int x, y, across, down;

  GLR_INLINE ExactEdge(Vector2 a, Vector2 b, float grid)
      : x(static_cast<int>(grid * a.x)),
        y(static_cast<int>(grid * a.y)),
        across(static_cast<int>(grid * b.x) - x),
        down(static_cast<int>(grid * b.y) - y) {}

  // Where another edge's ends lie. The winding number is higher on the negative side.
  GLR_INLINE int64_t side_of_start(const ExactEdge& other) const {
    return int64_t{across} * (other.y - y) - int64_t{down} * (other.x - x);
  }

  GLR_INLINE int64_t turn_to(const ExactEdge& other) const {
    return int64_t{across} * other.down - int64_t{down} * other.across;
  }

  GLR_INLINE bool leads_to(const ExactEdge& other) const {
    return (x + across == other.x) & (y + down == other.y);
  }

  GLR_INLINE bool is_point() const { return (across | down) == 0; }
};

class BlockBoundary {
 public:
  GLR_INLINE BlockBoundary(const Outline& outline, float grid) : outline_(outline), grid_(grid) {}

  // Returns the shape's traits, as far as these edges show them. Each call takes the next block.
  GLR_INLINE uint32_t find(int first, int count, Block& block, Vector2* cuts) {
    uint32_t cut_counts = 0, orientations = 0, traits = 0;
    int pieces = 0, cut_count = 0;
    neighbour_count_ = work_ = 0;
    list_neighbours(first, count, block.bounds);
    for (int i = 0; i < count; ++i) {
      const int edge = first + i;
      const Vector2 a = outline_.vertices[edge], b = outline_.vertices[edge + 1];
      is_known_ &= Outline::is_edge(a, b);
      if (!Outline::is_edge(a, b) || (a.x == b.x && a.y == b.y)) {
        orientations |= 1u << 2 * pieces++;
        continue;
      }
      find_crossings(edge, a, b);
      if (!is_known_ && !is_tangled_) winding_ = winding_at_start(edge, a, b);
      if (is_tangled_ || work_ > kMostWork) return Shape::kTangled;
      is_known_ = true;
      int orientation = orientation_at(winding_);
      traits |= orientation > 0   ? Shape::kHasForward
                : orientation < 0 ? Shape::kHasBackward
                                  : Shape::kHasHidden;
      orientations |= static_cast<uint32_t>(orientation + 1) << 2 * pieces++;
      for (int k = 0; k < crossing_count_; ++k) {
        winding_ += crossings_[k].change;
        if (orientation_at(winding_) == orientation) continue;
        if (cut_count == Block::kMostCuts) return Shape::kTangled;
        cuts[cut_count++] =
            meeting(least(edge, crossings_[k].edge), most(edge, crossings_[k].edge));
        cut_counts += 1u << 4 * i;
        orientation = orientation_at(winding_);
        orientations |= static_cast<uint32_t>(orientation + 1) << 2 * pieces++;
        traits |= Shape::kHasHidden;
      }
    }
    block.cut_counts = cut_counts;
    block.orientations = orientations;
    return traits;
  }

 private:
  static constexpr int kMostCrossings = 64, kMostNeighbours = 64;
  static constexpr float kNoise = 0.01f;     // In pixels, of turning the farthest vertex.
  static constexpr int kMostWork = 1 << 14;  // Edges looked at.

  struct Crossing {
    double time;
    int edge;
    short change;
    bool is_early;  // Before the middle.
  };

  GLR_INLINE int orientation_at(int winding) const {
    return int{is_inside(winding + 1, outline_.even_odd)} -
           int{is_inside(winding, outline_.even_odd)};
  }

  static GLR_INLINE bool are_on_one_side(int64_t a, int64_t b) {
    return ((a > 0) & (b > 0)) | ((a < 0) & (b < 0));
  }

  // Lists the edges that come near the block's, in a box that is turned along it. That leaves out
  // even the other side of a thin stroke, and the block's own edges if they only move forward.
  GLR_INLINE void list_neighbours(int first, int count, const Rectangle& bounds) {
    const Vector2* vertices = outline_.vertices;
    const Vector2 origin = {bounds.left, bounds.top},
                  chord = vertices[first + count] - vertices[first];
    const float span = length(chord);
    const Vector2 axis = span > 1e-6f ? (1 / span) * chord : Vector2{1, 0};
    const auto turned = [&](Vector2 v) {
      return Vector2{dot(axis, v - origin), cross(axis, v - origin)};
    };
    Rectangle box = Rectangle::empty();
    const float noise = 1e-6f * (bounds.right - bounds.left + bounds.bottom - bounds.top);
    bool moves_forward = true;
    for (int i = 0; i <= count; ++i) {
      const Vector2 v = turned(vertices[first + i]);
      moves_forward &= v.x > box.right + noise;
      box.include(v);
    }
    box = {box.left - kNoise, box.top - kNoise, box.right + kNoise, box.bottom + kNoise};
    const auto sides_of = [&](Vector2 v) {
      return int{!(v.x >= box.left)} | !(v.x <= box.right) << 1 | !(v.y >= box.top) << 2 |
             !(v.y <= box.bottom) << 3;
    };
    outline_.for_blocks_near(bounds, [&](int start, int end) GLR_INLINED {
      if ((start == first && moves_forward) || neighbour_count_ > kMostNeighbours) return;
      int before = sides_of(turned(vertices[start]));
      for (int edge = start; edge < end; ++edge) {
        const int after = sides_of(turned(vertices[edge + 1]));
        neighbours_[neighbour_count_] = edge;
        neighbour_count_ += !(before & after);
        before = after;
      }
    });
  }

  GLR_INLINE void find_crossings(int edge, Vector2 a, Vector2 b) {
    const Rectangle area = Rectangle::around(a, b);
    const ExactEdge own(a, b, grid_);
    crossing_count_ = 0;
    const auto compare = [&](int index, Vector2 c, Vector2 d) GLR_INLINED {
      ++work_;
      if (!Rectangle::around(c, d).meets(area) | (index == edge) | !Outline::is_edge(c, d)) return;
      const ExactEdge other(c, d, grid_);
      const int64_t turn = own.turn_to(other);
      if (own.leads_to(other) | other.leads_to(own)) {
        const int64_t onward = int64_t{own.across} * other.across + int64_t{own.down} * other.down;
        is_tangled_ |= turn == 0 && onward < 0;
        return;
      }
      const int64_t start = own.side_of_start(other), from = other.side_of_start(own);
      const int64_t to = from - turn;
      if (are_on_one_side(start, start + turn) | are_on_one_side(from, to) | other.is_point())
        return;
      if (start == 0 || start + turn == 0 || from == 0 || to == 0 ||
          crossing_count_ == kMostCrossings) {
        is_tangled_ = true;
        return;
      }
      const Crossing found = {static_cast<double>(from) / static_cast<double>(turn), index,
                              static_cast<short>(from > 0 ? 1 : -1), (from > 0) != (from + to > 0)};
      int at = crossing_count_++;
      for (; at > 0 && crossings_[at - 1].time > found.time; --at)
        crossings_[at] = crossings_[at - 1];
      crossings_[at] = found;
    };
    if (neighbour_count_ > kMostNeighbours) return outline_.for_edges_near(area, compare);
    // Most lie clearly on one side. Passing over them without a branch is several times as fast.
    const Vector2 step = b - a;
    const float noise = kNoise * (fabsf(step.x) + fabsf(step.y));
    uint64_t near = 0;
    for (int i = 0; i < neighbour_count_; ++i) {
      const Vector2* ends = outline_.vertices + neighbours_[i];
      const Vector2 c = ends[0] - a, d = ends[1] - a;
      const float side_c = cross(step, c), side_d = cross(step, d);
      const float along_c = dot(step, c), along_d = dot(step, d);
      const float gap =
          larger(larger(smaller(side_c, side_d), -larger(side_c, side_d)),
                 larger(smaller(along_c, along_d) - dot(step, step), -larger(along_c, along_d)));
      near |= uint64_t{gap <= noise} << i;
    }
    for (; near; near &= near - 1) {
      const int index = neighbours_[lowest_bit(near)];
      compare(index, outline_.vertices[index], outline_.vertices[index + 1]);
    }
  }

  // The ray goes left from the middle of the edge, and passes just below any vertex at that height.
  GLR_INLINE int winding_at_start(int edge, Vector2 a, Vector2 b) {
    const ExactEdge own(a, b, grid_);
    const int64_t twice_y = 2 * int64_t{own.y} + own.down;
    const float y = 0.5f * (a.y + b.y);
    int winding = -int{own.down < 0 || (own.down == 0 && own.across < 0)};
    const Rectangle area = {-3e38f, y - 1e-2f, larger(a.x, b.x), y + 1e-2f};
    outline_.for_edges_near(area, [&](int index, Vector2 c, Vector2 d) GLR_INLINED {
      ++work_;
      if ((smaller(c.y, d.y) > area.bottom) | (larger(c.y, d.y) < area.top) | (index == edge))
        return;
      const ExactEdge other(c, d, grid_);
      if ((2 * int64_t{other.y} <= twice_y) == (2 * (int64_t{other.y} + other.down) <= twice_y))
        return;
      const int64_t side = 2 * other.side_of_start(own) + other.turn_to(own);
      is_tangled_ |= side == 0;
      if ((side < 0) == (other.down > 0)) winding += other.down > 0 ? 1 : -1;
    });
    for (int k = 0; k < crossing_count_; ++k) {
      is_tangled_ |= crossings_[k].time == 0.5;
      if (crossings_[k].is_early) winding -= crossings_[k].change;
    }
    return winding;
  }

  // Both edges ask for it in the same order, and so get the same point.
  GLR_INLINE Vector2 meeting(int first, int second) const {
    const Vector2* vertices = outline_.vertices;
    const ExactEdge own(vertices[first], vertices[first + 1], grid_);
    const ExactEdge other(vertices[second], vertices[second + 1], grid_);
    const double time =
        static_cast<double>(other.side_of_start(own)) / static_cast<double>(own.turn_to(other));
    return (1 / grid_) * rounded({rint(own.x + time * own.across), rint(own.y + time * own.down)});
  }

  const Outline outline_;
  const float grid_;
  Crossing crossings_[kMostCrossings];
  int neighbours_[kMostNeighbours + kBlockEdges + 1];
  int crossing_count_ = 0, neighbour_count_ = 0;
  int work_ = 0;
  int winding_ = 0;
  bool is_known_ = false, is_tangled_ = false;
};

// Grid: (spans * lanes, 1, 1).
struct FindBoundaries {
  PlacedScene placed;
  int lanes;

  GLR_INLINE void operator()(int thread, int, int) const {
    if (!placed.has_span(thread / lanes)) return;
    const Scene& scene = placed.scene;
    const Span& span = scene.spans[thread / lanes];
    Shape& shape = scene.shapes[span.shape];
    if (shape.right == 0) return;
    BlockBoundary boundary(scene.outline(shape), placed.grid());
    const int blocks = (span.edge_count + kBlockEdges - 1) / kBlockEdges, lane = thread % lanes;
    for (int i = lane * blocks / lanes; i < (lane + 1) * blocks / lanes; ++i) {
      const uint32_t known = atomic_load(&shape.traits);
      if (known & (Shape::kSettled | Shape::kTangled)) return;
      const int block = span.first_block + i;
      const uint32_t traits =
          boundary.find(block * kBlockEdges, least(kBlockEdges, span.edge_count - i * kBlockEdges),
                        scene.blocks[block], scene.cuts + int64_t{block} * Block::kMostCuts);
      if (traits & ~known) atomic_or(&shape.traits, traits);
    }
  }
};
GLR_KERNEL(FindBoundaries)

}  // namespace glr::shapes::kernels
