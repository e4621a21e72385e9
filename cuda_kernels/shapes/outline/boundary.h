// Finds which pieces of an outline lie between its inside and its outside. Signed areas of those
// alone give the exact coverage, and only they have a gradient.
//
// An edge has some winding number w on one side, and w + 1 on the other. A ray finds w once for
// each chain of a squad, and from there w changes only where other edges cross. All of that is
// decided in integers, so the pieces of all squads close up. Where edges touch without crossing,
// or cross too often, the shape is marked as tangled, and is painted by a slower route.
#pragma once

#include "cuda_kernels/core/squad.h"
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

// Each lane of a squad has one edge of the block.
class BlockBoundary {
 public:
  GLR_INLINE BlockBoundary(const Outline& outline, float grid) : outline_(outline), grid_(grid) {}

  // Returns the shape's traits, as far as this lane's edges show them. Each call takes the next
  // block.
  GLR_INLINE uint32_t find(int first, int count, Block& block, Vector2* cuts) {
    const Vector2* vertices = outline_.vertices + first;
    const auto is_gap = [&](int i) { return !Outline::is_edge(vertices[i], vertices[i + 1]); };
    const uint32_t gaps = squad_.vote(count, is_gap);
    const uint32_t lines = ~gaps & squad_.vote(count, [&](int i) {
      return (vertices[i].x != vertices[i + 1].x) | (vertices[i].y != vertices[i + 1].y);
    });
    neighbour_count_ = work_ = 0;
    list_neighbours(first, count, block.bounds);
    if (Squad::kSize > 1 && lines >> squad_.lane() & 1) find_crossings(first + squad_.lane());
    Pieces pieces;
    for (int i = 0; i < count; ++i) {
      is_known_ &= !(gaps >> i & 1);
      if (!(lines >> i & 1)) {
        if (squad_.owns(i)) pieces.add(i, 0);
        continue;
      }
      if (Squad::kSize == 1) find_crossings(first + i);
      if (!is_known_) winding_ = winding_at_middle(first + i);
      if (squad_.owns(i)) cut(first + i, i, pieces, cuts);
      if (squad_.any(is_tangled_ || work_ > kMostWork)) return Shape::kTangled;
      winding_ = squad_.from_owner(i, winding_);
      pieces.cut_count = squad_.from_owner(i, pieces.cut_count);
      is_known_ = true;
    }
    const uint32_t cut_counts = squad_.sum(pieces.cut_counts);
    const uint64_t orientations = squad_.sum(pieces.orientations);
    if (squad_.lane() == 0) {
      block.cut_counts = cut_counts;
      block.orientations = orientations;
    }
    return pieces.traits;
  }

 private:
  static constexpr int kMostCrossings = 64, kMostNeighbours = 64;
  static constexpr float kNoise = 0.01f;  // In pixels, of turning the farthest vertex.
  static constexpr int kMostWork = (1 << 14) / Squad::kSize;  // Edges that a lane looks at.

  struct Crossing {
    double time;
    int edge;
    short change;
    bool is_early;  // Before the middle.
  };

  // As in a Block, for one lane's edges.
  struct Pieces {
    uint64_t orientations = 0;
    uint32_t cut_counts = 0, traits = 0;
    int cut_count = 0;  // Of all lanes so far.

    GLR_INLINE void add(int i, int orientation) {
      orientations |= static_cast<uint64_t>(orientation + 1) << 2 * (i + cut_count);
    }
  };

  // Takes the winding number to the end of the block's edge i. If it was not known, it is the one
  // at the middle.
  GLR_INLINE void cut(int edge, int i, Pieces& pieces, Vector2* cuts) {
    for (int k = 0; !is_known_ && k < crossing_count_; ++k) {
      is_tangled_ |= crossings_[k].time == 0.5;
      if (crossings_[k].is_early) winding_ -= crossings_[k].change;
    }
    int orientation = orientation_at(winding_);
    pieces.traits |= orientation > 0   ? Shape::kHasForward
                     : orientation < 0 ? Shape::kHasBackward
                                       : Shape::kHasHidden;
    pieces.add(i, orientation);
    for (int k = 0; k < crossing_count_; ++k) {
      winding_ += crossings_[k].change;
      if (orientation_at(winding_) == orientation) continue;
      is_tangled_ |= pieces.cut_count == Block::kMostCuts;
      if (is_tangled_) return;
      cuts[pieces.cut_count++] =
          meeting(least(edge, crossings_[k].edge), most(edge, crossings_[k].edge));
      pieces.cut_counts += 1u << 4 * i;
      pieces.add(i, orientation = orientation_at(winding_));
      pieces.traits |= Shape::kHasHidden;
    }
  }

  // As the outline's, with a lane for each block of a span.
  template <class Visit>
  GLR_INLINE void for_blocks_near(const Rectangle& area, const Visit& visit) const {
    if constexpr (Squad::kSize == 1) return outline_.for_blocks_near(area, 0, visit);
    outline_.for_spans_near(area, [&](int first, int count) GLR_INLINED {
      for (const int end = first + count; first < end; first += Squad::kSize * kBlockEdges) {
        const Block* blocks = outline_.blocks + first / kBlockEdges;
        uint32_t near = squad_.vote((end - first - 1) / kBlockEdges + 1,
                                    [&](int i) { return blocks[i].bounds.meets(area); });
        for (; near; near &= near - 1) {
          const int start = first + lowest_bit(near) * kBlockEdges;
          visit(start, least(start + kBlockEdges, end));
        }
      }
    });
  }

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
    for_blocks_near(bounds, [&](int start, int end) GLR_INLINED {
      if ((start == first && moves_forward) || neighbour_count_ > kMostNeighbours) return;
      int before = sides_of(turned(vertices[start + least(squad_.lane(), end - start)]));
      uint32_t near = squad_.vote(end - start, [&](int i) GLR_INLINED {
        const int after = sides_of(turned(vertices[start + i + 1])), common = before & after;
        before = after;
        return !common;
      });
      for (; near; near &= near - 1) neighbours_[neighbour_count_++] = start + lowest_bit(near);
    });
  }

  GLR_INLINE void find_crossings(int edge) {
    const Vector2 a = outline_.vertices[edge], b = outline_.vertices[edge + 1];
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
  GLR_INLINE int winding_at_middle(int edge) {
    const Vector2 a = outline_.vertices[edge], b = outline_.vertices[edge + 1];
    const ExactEdge own(a, b, grid_);
    const int64_t twice_y = 2 * int64_t{own.y} + own.down;
    const float y = 0.5f * (a.y + b.y);
    int winding = 0;
    const Rectangle area = {-3e38f, y - 1e-2f, larger(a.x, b.x), y + 1e-2f};
    const auto pass = [&](int index) GLR_INLINED {
      const Vector2 c = outline_.vertices[index], d = outline_.vertices[index + 1];
      ++work_;
      if ((smaller(c.y, d.y) > area.bottom) | (larger(c.y, d.y) < area.top) | (index == edge) |
          !Outline::is_edge(c, d))
        return;
      const ExactEdge other(c, d, grid_);
      if ((2 * int64_t{other.y} <= twice_y) == (2 * (int64_t{other.y} + other.down) <= twice_y))
        return;
      const int64_t side = 2 * other.side_of_start(own) + other.turn_to(own);
      is_tangled_ |= side == 0;
      if ((side < 0) == (other.down > 0)) winding += other.down > 0 ? 1 : -1;
    };
    for_blocks_near(area, [&](int first, int end) GLR_INLINED {
      squad_.for_each(end - first, [&](int i) GLR_INLINED { pass(first + i); });
    });
    return squad_.sum(winding) - int{own.down < 0 || (own.down == 0 && own.across < 0)};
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

  const Squad squad_ = {};
  const Outline outline_;
  const float grid_;
  Crossing crossings_[kMostCrossings];
  int neighbours_[kMostNeighbours + kBlockEdges + 1];
  int crossing_count_ = 0, neighbour_count_ = 0;
  int work_ = 0;
  int winding_ = 0;
  bool is_known_ = false, is_tangled_ = false;
};

// Grid: (spans * squads * a squad's size, 1, 1).
struct FindBoundaries {
  PlacedScene placed;
  int squads;

  GLR_INLINE void operator()(int thread, int, int) const {
    const int number = thread / Squad::kSize / squads, own = thread / Squad::kSize % squads;
    if (!placed.has_span(number)) return;
    const Scene& scene = placed.scene;
    const Span& span = scene.spans[number];
    Shape& shape = scene.shapes[span.shape];
    if (shape.right == 0) return;
    BlockBoundary boundary(scene.outline(shape), placed.grid());
    const int blocks = (span.edge_count + kBlockEdges - 1) / kBlockEdges;
    for (int i = own * blocks / squads; i < (own + 1) * blocks / squads; ++i) {
      const uint32_t known = atomic_load(&shape.traits);
      if (Squad().any(known & (Shape::kSettled | Shape::kTangled))) return;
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
