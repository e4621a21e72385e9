// The boundaries between each pixel of an image and its right and lower neighbours.
// find_crossings.h fills it in.
#pragma once

#include "cuda_kernels/mesh/edges/crossing.h"
#include "cuda_kernels/mesh/scene/scene.h"

namespace glr::mesh::kernels {

using namespace glr::kernels;

// An image's values on the line through a pair: before it, at its two pixels, and after it.
struct Profile {
  const float *before, *first, *second, *after;  // A missing one is its neighbour again.

  GLR_INLINE bool differs(int64_t c) const { return read_only(first[c]) != read_only(second[c]); }

  // Across a seam the image may be smooth, and then the gradient inside the triangles is all there
  // is. It counts as jumping if it changes far more between the pair than on either side.
  GLR_INLINE bool stands_out(int64_t c) const {
    const float a = read_only(first[c]), b = read_only(second[c]);
    const float beside = larger(fabsf(a - read_only(before[c])), fabsf(read_only(after[c]) - b));
    // A smooth image is flat on one side wherever it turns round, so one side proves less.
    const int sides = (before != first) + (after != second);
    return (sides > 0) & (fabsf(a - b) > (sides == 2 ? 8 : 256) * beside + 1e-5f * fabsf(a));
  }

  GLR_INLINE bool jumps(int64_t c, bool is_certain) const {
    return is_certain ? differs(c) : stands_out(c);
  }
};

// A bit for each pair.
struct PairBits {
  static constexpr int kColumnsPerWord = 16;

  Batch<uint32_t> words;
  int words_per_row;

  GLR_INLINE uint32_t* word(int image, int row, int column) const {
    return words[image] + row * words_per_row + static_cast<uint32_t>(column) / kColumnsPerWord;
  }
  static GLR_INLINE int bit(int column) { return 2 * (column & (kColumnsPerWord - 1)); }

  GLR_INLINE void set(int image, const Pair& pair) const {
    atomic_or(word(image, pair.row, pair.column), 1u << (bit(pair.column) + pair.is_vertical));
  }
  GLR_INLINE bool has(int image, const Pair& pair) const {
    return read_only(*word(image, pair.row, pair.column)) >> (bit(pair.column) + pair.is_vertical) &
           1;
  }
};

// One layer's boundary in a pair. At a contour, it also says which edges may carry the front
// surface further, and holds the one that carries it farthest.
struct alignas(16) Record {
  static constexpr uint64_t kNone = 0, kSettled = 1;  // Any other `best` is an application.

  uint64_t best;
  float nearest;
  uint32_t window;  // The upper halves of two floats: the window's extent in depth, and its slope.

  // From the top: how far the edge is, whether its triangle goes on from there, two facts of the
  // front surface that all applications repeat, and the triangle.
  static GLR_INLINE uint64_t application(float at, bool goes_on, bool front_is_first,
                                         bool is_clockwise, uint32_t id) {
    const auto place = static_cast<uint32_t>((clamp(at, -0.5f, 2) + 1) * (1 << 26));
    return uint64_t{place << 3 | goes_on << 2 | front_is_first << 1 | is_clockwise} << 32 | ~id;
  }

  static GLR_INLINE Record open(const Crossing& crossing) {
    const Crossing::Window w = crossing.window();
    const Span& front = crossing.front;
    // Rounding must not narrow the window.
    const float extent = (w.farthest - w.nearest) * 1.008f + fabsf(w.slope) * 0.008f;
    // An edge finds its own place with other rounding, so this first application stays short.
    return {application(front.end - 1.0f / 16, false, crossing.front_is_first, front.is_clockwise(),
                        front.id),
            w.nearest, (bits_of(extent) & 0xFFFF0000u) | bits_of(w.slope) >> 16};
  }

  GLR_INLINE bool is_open() const { return best > kSettled; }
  GLR_INLINE uint32_t id() const { return ~static_cast<uint32_t>(best); }
  GLR_INLINE bool front_is_first() const { return best >> 33 & 1; }
  GLR_INLINE bool is_clockwise() const { return best >> 32 & 1; }

  GLR_INLINE bool admits(float at, float depth) const {
    return depth >= nearest &&
           depth - nearest < float_of(window & 0xFFFF0000u) + at * float_of(window << 16);
  }
};

struct CrossingCounts {
  uint32_t pairs, small_triangles, large_triangles;
};

template <class Mesh>
struct CrossingMap {
  Mesh geometry;
  ImageSize size;
  int layers;
  Batch<const uint32_t> triangle_id;  // [layer][row][column], the nearest layer first.
  Batch<const float> values;          // The image.
  int64_t channels;

  // These three start as zeros.
  Batch<CrossingCounts> counts;
  PairBits marked;  // Where some layer may have a boundary.
  PairBits open;    // Where some layer has a contour.

  Batch<uint32_t> pairs;  // The marked ones, as 2 * pixel + is_vertical, in no fixed order.
  Batch<Record> records;  // [layer][row][column][is_vertical]. Set only for marked pairs.

  GLR_INLINE int64_t index_of(int layer, int row, int column) const {
    return layer * size.offset(size.height, 0) + size.offset(row, column);
  }

  GLR_INLINE uint32_t id_at(int image, int layer, int row, int column) const {
    return read_only(triangle_id[image][index_of(layer, row, column)]);
  }

  GLR_INLINE bool ids_differ(int image, int layer, const Pair& pair) const {
    return id_at(image, layer, pair.row, pair.column) !=
           id_at(image, layer, pair.second_row(), pair.second_column());
  }

  GLR_INLINE Record& record(int image, int layer, const Pair& pair) const {
    return records[image][2 * index_of(layer, pair.row, pair.column) + pair.is_vertical];
  }

  GLR_INLINE Pair marked_pair(int image, uint32_t item) const {
    const uint32_t code = pairs[image][item], width = size.width;
    return {static_cast<int>(code / 2 / width), static_cast<int>(code / 2 % width), code % 2 == 1};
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
    const bool has_before = place > 0 && read_only(ids[-step]) != kNoTriangle;
    const bool has_after = place + 2 < (pair.is_vertical ? size.height : size.width) &&
                           read_only(ids[2 * step]) != kNoTriangle;
    const float* first = values[image] + size.offset(pair.row, pair.column) * channels;
    const float* second = first + step * channels;
    return {has_before ? first - step * channels : first, first, second,
            has_after ? second + step * channels : second};
  }

  // Finds the nearest layer that is certain of a boundary, or else the nearest with any. Returns
  // that layer, or -1.
  GLR_INLINE int find(int image, const Pair& pair, Crossing& crossing) const {
    if (!pair.lies_in(size) || !marked.has(image, pair)) return -1;
    int doubtful = -1;
    for (int turn = 0; turn < layers + (doubtful >= 0); ++turn) {
      const int layer = turn < layers ? turn : doubtful;
      const Record found = record(image, layer, pair);
      if (found.best == Record::kNone) continue;
      load(image, layer, pair, crossing);
      if (found.is_open() && found.id() != crossing.front.id)
        crossing.continue_with(geometry, image, found.id());
      if (crossing.kind == Crossing::kNothing) continue;
      if (crossing.is_certain() || layers == 1 || turn == layers) return layer;
      if (doubtful < 0) doubtful = layer;
    }
    return -1;
  }
};

}  // namespace glr::mesh::kernels
