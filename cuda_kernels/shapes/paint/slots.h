// The coverage of a few shapes in one tile, each in a slot of the team's memory.
//
// Some lanes of each slot look for the blocks of edges that matter. Shapes differ widely in how
// many those are, so they go into a queue, from which the whole team takes an edge to a lane.
#pragma once

#include "cuda_kernels/shapes/paint/canvas.h"
#include "cuda_kernels/shapes/paint/edge_walk.h"
#include "cuda_kernels/shapes/paint/row_sweep.h"

namespace glr::shapes::kernels {

using namespace glr::kernels;

struct Slot {
  int order, place;  // Of the shape.
  int first_channel, end_channel;
  int first_paint;
  float opacity;
  Blend blend;
  bool even_odd, is_ramp, is_tangled;
  signed char orientation;
};

template <class Tiling>
class Slots {
 public:
  static constexpr int kSide = Tiling::kSide, kCount = Tiling::kSlots, kLanes = Tiling::kSlotLanes;
  static constexpr uint32_t kQueueRoom = 256;
  using Mask = typename Tiling::Mask;

  struct Memory {
    Mask touched[kCount][kSide];
    Mask solid[kCount][kSide];  // The pixels that are wholly inside.
    uint32_t cells[kCount][kSide][kSide + 1];
    Slot slots[kCount];
    uint32_t queue[kQueueRoom], queued;  // Each is block * kCount + slot.
  };

  // The team must meet before it calls anything else.
  GLR_INLINE Slots(const Team& team, const Scene& scene, Vector2 origin, int height, bool antialias,
                   Memory& memory)
      : memory(memory),
        origin(origin),
        team_(team),
        scene_(scene),
        height_(height),
        antialias_(antialias) {
    if (team.lane() == 0) memory.queued = 0;
  }

  // Calls visit(slot, lane) for the lanes of the first `count` slots.
  template <class Visit>
  GLR_INLINE void for_lanes(int count, const Visit& visit) const {
    team_.for_each(count * kLanes, [&](int item) { visit(item / kLanes, item % kLanes); });
  }

  template <class Visit>
  GLR_INLINE void for_rows(int count, const Visit& visit) const {
    team_.for_each(count * kSide, [&](int item) { visit(item / kSide, item % kSide); });
  }

  GLR_INLINE void clear(int count) const {
    for_rows(count, [&](int slot, int row) {
      memory.touched[slot][row] = 0;
      for (uint32_t& cell : memory.cells[slot][row]) cell = 0;
    });
  }

  GLR_INLINE void clear_touched(int count) const {
    for_rows(count, [&](int slot, int row) {
      for (Mask& rest = memory.touched[slot][row]; rest; rest &= rest - 1) {
        memory.cells[slot][row][lowest_bit(rest)] = 0;
      }
    });
  }

  GLR_INLINE Outline outline_of(int slot) const {
    return scene_.outline(scene_.shapes[memory.slots[slot].place]);
  }

  // Adds the shapes' differences to their cells, which must be clear. A gradient also needs the
  // pixels touched that an edge crosses without leaving any coverage.
  template <bool kForGradient>
  GLR_INLINE void add_outlines(int count) const {
    for_lanes(count, [&](int slot, int lane) {
      if (!needs_sweep(slot)) return;
      const Shape& shape = scene_.shapes[memory.slots[slot].place];
      const int top = static_cast<int>(origin.y), end = least(shape.bottom - top, height_);
      for (int row = most(shape.top - top, 0) + lane; row < end; row += kLanes) {
        const Vector2 corner = origin + Vector2{0, static_cast<float>(row)};
        RowSweep<kSide, Mask, Outline>::run(outline_of(slot), true, corner, row_of(slot, row));
      }
    });
    // Pieces differ widely in their rows too, so each lane holds one back for all to work on.
    Piece held = {};
    const auto add_piece = [&](const Piece& piece) GLR_INLINED {
      if (kLanes == 1) {
        for (int i = 0; i < piece.count_rows(); ++i) add_row(memory, piece, i);
      } else {
        if (held.count_rows() > 0) add_rows(memory, held);
        held = piece;
      }
    };
    const auto add_held = [&] {
      team_.share_out(held, held.count_rows(),
                      [&](const Piece& piece, int i) GLR_INLINED { add_row(memory, piece, i); });
      held = {};
    };
    const auto add = [&](int slot, int edge, Vector2 a, Vector2 b) GLR_INLINED {
      const bool is_swept = needs_sweep(slot);
      if (kForGradient && (is_swept || !antialias_ || a.x == b.x || a.y == b.y)) touch(slot, a, b);
      if (is_swept || a.y == b.y) return;
      if (!antialias_) return add_winding(Slope(a, b), slot);
      scene_.for_pieces(memory.slots[slot].orientation, edge, a, b, origin,
                        [&](Vector2 from, Vector2 to, int orientation) GLR_INLINED {
                          add_piece(piece_of(Slope(from, to), orientation, slot));
                        });
    };
    for_edges(count, /*from_the_left=*/true, add, add_held);
  }

  // Calls visit(slot, edge, a, b) for the edges near the tile, relative to it. Those left of it
  // matter to the winding number in it. After every lane has had one, neighbours call in_step().
  // The team must meet between two calls.
  template <class Visit, class InStep>
  GLR_INLINE void for_edges(int count, bool from_the_left, const Visit& visit,
                            const InStep& in_step) const {
    const auto area_of = [&](int slot) {
      return edges_area<kSide>(origin, from_the_left && !needs_sweep(slot));
    };
    const auto offer = [&](int slot, const Rectangle& area, int edge) GLR_INLINED {
      const Vector2 a = scene_.vertices[edge], b = scene_.vertices[edge + 1];
      if (Outline::is_edge(a, b) & Rectangle::around(a, b).meets(area))
        visit(slot, edge, a - origin, b - origin);
    };
    for_lanes(count, [&](int slot, int lane) {
      const Rectangle area = area_of(slot);
      outline_of(slot).template for_blocks_near<kLanes>(area, lane, [&](int first, int end) {
        if (const uint32_t at = kLanes == 1 ? kQueueRoom : Team::count(memory.queued);
            at < kQueueRoom) {
          memory.queue[at] = first / kBlockEdges * kCount + slot;
        } else {
          GLR_ROLLED for (int edge = first; edge < end; ++edge) offer(slot, area, edge);
        }
      });
    });
    if constexpr (kLanes > 1) {
      team_.sync();
      const unsigned items = least(memory.queued, kQueueRoom) * kBlockEdges;
      team_.for_each((items + 31) / 32 * 32, [&](unsigned item) {
        const uint32_t entry = item < items ? memory.queue[item / kBlockEdges] : 0;
        const int block = entry / kCount, slot = entry % kCount, edge = item % kBlockEdges;
        if (item < items && edge < scene_.blocks[block].edge_count)
          offer(slot, area_of(slot), block * kBlockEdges + edge);
        in_step();
      });
      team_.sync();
      if (team_.lane() == 0) memory.queued = 0;
    }
  }

  // Sums a row's differences, and calls visit(column, cell, coverage) where either is not 0.
  template <class Visit>
  GLR_INLINE void sum_row(int slot, int row, const Visit& visit) const {
    const Mask touched = memory.touched[slot][row];
    if (!touched) return;
    uint32_t* cells = memory.cells[slot][row];
    const int last = highest_bit(touched);
    const bool antialias = antialias_;
    uint32_t sum = 0;
    for (int column = lowest_bit(touched); column < kSide; ++column) {
      sum += cells[column];
      if ((column > last) & (sum == 0)) {
        cells[column] = 0;
        break;
      }
      visit(column, cells[column],
            antialias ? coverage_of(sum)
                      : static_cast<float>(
                            is_inside(static_cast<int>(sum), memory.slots[slot].even_odd)));
    }
  }

  // Puts the coverage into the cells, as the bits of a float.
  template <bool kForGradient>
  GLR_INLINE void sum(int count) const {
    for_rows(count, [&](int slot, int row) {
      Mask covered = 0, solid = 0;
      sum_row(slot, row, [&](int column, uint32_t& cell, float coverage) {
        cell = bits_of(coverage);
        covered |= static_cast<Mask>(coverage > 0) << column;
        solid |= static_cast<Mask>(coverage == 1) << column;
      });
      if constexpr (kForGradient) {
        memory.touched[slot][row] |= covered;
        memory.solid[slot][row] = antialias_ ? solid : 0;
      }
    });
  }

  Memory& memory;
  const Vector2 origin;

 private:
  // Of boundary, as far as it lies between the tile's top and bottom.
  struct Piece {
    Vector2 anchor;
    float run, top, bottom;
    short slot, sign;

    GLR_INLINE int count_rows() const {
      return top < bottom ? static_cast<int>(ceilf(bottom)) - static_cast<int>(top) : 0;
    }
  };

  GLR_INLINE Piece piece_of(const Slope& slope, int orientation, int slot) const {
    return {slope.anchor,
            slope.run,
            larger(slope.top.y, 0),
            smaller(slope.bottom.y, static_cast<float>(height_)),
            static_cast<short>(slot),
            static_cast<short>(orientation * slope.direction)};
  }

  static GLR_INLINE void add_row(Memory& memory, const Piece& piece, int i) {
    const int row = static_cast<int>(piece.top) + i;
    const auto row_top = static_cast<float>(row);
    const float top = larger(piece.top, row_top), bottom = smaller(piece.bottom, row_top + 1);
    const auto x_at = [&](float y) { return piece.anchor.x + (y - piece.anchor.y) * piece.run; };
    CellRow<kSide, Mask>{memory.cells[piece.slot][row], memory.touched[piece.slot][row]}.add(
        x_at(top), top - row_top, x_at(bottom), bottom - row_top, piece.sign);
  }

  static GLR_OUT_OF_LINE void add_rows(Memory& memory, Piece piece) {
    for (int i = 0; i < piece.count_rows(); ++i) add_row(memory, piece, i);
  }

  GLR_INLINE bool needs_sweep(int slot) const {
    return antialias_ && memory.slots[slot].is_tangled;
  }

  GLR_INLINE CellRow<kSide, Mask> row_of(int slot, int row) const {
    return {memory.cells[slot][row], memory.touched[slot][row]};
  }

  GLR_INLINE void touch(int slot, Vector2 a, Vector2 b) const {
    EdgeIntegral<kSide> edge(a, b);
    if (!edge.clip()) return;
    edge.stretch().for_each_pixel(kSide, kSide, [&](int row, int column, float, float, float) {
      Team::set_bits(memory.touched[slot][row], static_cast<Mask>(Mask{1} << column));
    });
  }

  // Without antialiasing, cells count the winding at pixel centres, by the top-left rule.
  GLR_INLINE void add_winding(const Slope& slope, int slot) const {
    const float end = smaller(slope.bottom.y, static_cast<float>(height_));
    for (float y = ceilf(larger(slope.top.y, 0) - 0.5f) + 0.5f; y < end; ++y) {
      const float column = larger(ceilf(slope.x_at(y) - 0.5f), 0);
      if (column >= kSide) continue;
      row_of(slot, static_cast<int>(y)).add_at(static_cast<int>(column), slope.direction);
    }
  }

  const Team& team_;
  const Scene& scene_;
  int height_;
  bool antialias_;
};

}  // namespace glr::shapes::kernels
