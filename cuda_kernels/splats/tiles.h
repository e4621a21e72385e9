// Which Gaussians each tile of an image has to look at, in the order of depth.
//
// A list for each tile would have a length that only the data decides. So the Gaussians are sorted
// once, and dealt into at most 256 cells of many tiles, where most have just one or two entries. A
// tile picks its own from its cell's list. The lists have a fixed room, and take the nearest
// Gaussians that fit. A tile that is not yet opaque at the end of its list goes on through the
// sorted rest, so none is ever dropped.
#pragma once

#include "cuda_kernels/core/bins.h"
#include "cuda_kernels/splats/footprint.h"

namespace glr::kernels::splats {

constexpr int kTileSide = 16;

// The first and last column and row that a Gaussian may reach, a byte each, in Tiling's units.
struct TileBox {
  uint32_t bits;

  GLR_INLINE int left() const { return bits & 0xFF; }
  GLR_INLINE int right() const { return bits >> 8 & 0xFF; }
  GLR_INLINE int top() const { return bits >> 16 & 0xFF; }
  GLR_INLINE int bottom() const { return bits >> 24; }

  GLR_INLINE bool holds(int column, int row) const {
    return (left() <= column) & (column <= right()) & (top() <= row) & (row <= bottom());
  }
};

struct Tiling {
  ImageSize size;
  int unit_shift = 4;  // From pixels to units. One is a tile, unless a side has over 256 of those.
  int column_shift = 3, row_shift = 2;  // From units to cells.
  int cell_columns;

  GLR_INLINE explicit Tiling(ImageSize size) : size(size) {
    while ((most(size.width, size.height) - 1) >> unit_shift > 0xFF) ++unit_shift;
    const auto cells = [&](int side, int shift) {
      return ((side - 1) >> (unit_shift + shift)) + 1;
    };
    while (cells(size.width, column_shift) * cells(size.height, row_shift) > kBins) {
      ++(row_shift < column_shift ? row_shift : column_shift);
    }
    cell_columns = cells(size.width, column_shift);
  }

  GLR_INLINE int cell_at(int column, int row) const {
    return (row >> row_shift) * cell_columns + (column >> column_shift);
  }

  // Around the pixels whose centres lie in a rectangle, or kUnseen if none does.
  GLR_INLINE uint32_t box_of(Vector2 centre, Vector2 reach) const {
    const float left = larger(ceilf(centre.x - reach.x - 0.5f), 0);
    const float right = smaller(floorf(centre.x + reach.x - 0.5f), size.width - 1);
    const float top = larger(ceilf(centre.y - reach.y - 0.5f), 0);
    const float bottom = smaller(floorf(centre.y + reach.y - 0.5f), size.height - 1);
    if (!(left <= right && top <= bottom)) return Footprint::kUnseen;
    const auto unit = [&](float pixel) { return static_cast<uint32_t>(pixel) >> unit_shift; };
    return unit(left) | unit(right) << 8 | unit(top) << 16 | unit(bottom) << 24;
  }
};

struct alignas(16) ListHeader {
  uint32_t starts[kBins + 1];
  uint32_t seen;    // How many Gaussians are sorted,
  uint32_t listed;  // and how many of those are in the cells' lists.
  uint32_t unused;
};

// What the forward pass keeps for the backward one. It gets there as a tensor, which could hold
// anything, so every place that is read from it is bounded.
struct Lists {
  int gaussians;
  int room;  // For the entries of one image's cells.
  Batch<ListHeader> headers;
  Batch<Splat> splats;
  Batch<Keyed> entries;  // Each is a box and a Gaussian: first the sorted ones, then the cells'.
};

// Gives a value to all that may stay unused. Grid: (room or 1, 1, images).
struct ClearLists {
  Lists lists;

  GLR_INLINE void operator()(int place, int, int image) const {
    if (place == 0) lists.headers[image]->unused = 0;
    if (place < lists.room) lists.entries[image][lists.gaussians + place] = {};
  }
};

// Puts each sorted Gaussian's box in the place of its depth. Grid: (gaussians or 1, 1, images).
struct AttachBoxes {
  Lists lists;
  Batch<const uint32_t> seen;

  GLR_INLINE void operator()(int rank, int, int image) const {
    if (rank == 0) lists.headers[image]->seen = *seen[image];
    if (rank >= static_cast<int>(*seen[image])) return;
    Keyed& entry = lists.entries[image][rank];
    entry.key = lists.splats[image][entry.index].footprint.box;
  }
};

struct ByCell {
  Batch<const Keyed> items;
  Batch<const uint32_t> counts;
  Tiling tiling;

  GLR_INLINE int count(int image) const { return *counts[image]; }

  template <class Visit>
  GLR_INLINE void for_bins(Keyed item, const Visit& visit) const {
    const TileBox box{item.key};
    const int first = box.left() >> tiling.column_shift, last = box.right() >> tiling.column_shift;
    GLR_ROLLED
    for (int row = box.top() >> tiling.row_shift; row <= box.bottom() >> tiling.row_shift; ++row) {
      GLR_ROLLED
      for (int column = first; column <= last; ++column) visit(row * tiling.cell_columns + column);
    }
  }
};

// Counts each chunk's entries, in each cell and in all. Grid: (chunks, 1, images).
struct CountCells {
  using Memory = CountBins<ByCell>::Memory;

  CountBins<ByCell> count;
  Batch<uint32_t> entries_of_chunks;

  GLR_INLINE void operator()(const Team& team, int chunk, int, int image) const {
    count(team, chunk, 0, image);
    if (team.lane() >= Team::kNeighbours) return;
    const uint32_t* counts = static_cast<Memory*>(team.memory)->counts;
    const uint32_t total =
        scan<uint32_t>(team, kBins, [&](int bin) { return counts[bin]; }, [](int, uint32_t) {});
    if (team.lane() + 1 == Team::kNeighbours) entries_of_chunks[image][chunk] = total;
  }
};

// Finds how many whole chunks the lists have room for. Grid: (1, 1, images).
struct ChooseListed {
  struct Memory {};

  Lists lists;
  BinCounts bins;
  Batch<const uint32_t> entries_of_chunks;

  GLR_INLINE void operator()(const Team& team, int, int, int image) const {
    if (team.lane() >= Team::kNeighbours) return;
    ListHeader& header = *lists.headers[image];
    const auto entries = [&](int chunk) { return entries_of_chunks[image][chunk]; };
    const uint64_t room = lists.room;
    const uint64_t total =
        scan<uint64_t>(team, bins.chunks, entries, [&](int chunk, uint64_t before) {
          if (before <= room && before + entries(chunk) > room)
            header.listed = chunk * bins.chunk_size;
        });
    if (team.lane() + 1 == Team::kNeighbours && total <= room) header.listed = header.seen;
  }
};

using FillCells = FillBins<ByCell>;
GLR_KERNEL(ClearLists)
GLR_KERNEL(AttachBoxes)
GLR_TEAM_KERNEL(CountCells)
GLR_TEAM_KERNEL(ChooseListed)
GLR_TEAM_KERNEL(FillCells)

}  // namespace glr::kernels::splats
