// The `compute` engine for meshes: finds the nearest triangle at each pixel.
//
// A triangle takes one of three routes, by the size of its box:
// - A small one is drawn by the threads that set it up, with an atomic maximum for each pixel.
// - A middling one is listed, and then drawn in the same way by 32 threads.
// - A large one is listed, set up, and then offered to each tile, which draws it in registers. It
//   is large enough that those offers cost less than visiting its pixels would.
// In a mesh of few triangles, all count as large. Where large ones outnumber the room for their
// planes, the rest count as middling. That list has room for every triangle, unless instances
// multiply them: if it then spills, all are looked at again. Depth and then index decide, so
// neither the route nor the order matters.
#pragma once

#include "cuda_kernels/core/team.h"
#include "cuda_kernels/mesh/raster/peel.h"
#include "cuda_kernels/mesh/raster/triangle_setup.h"
#include "cuda_kernels/mesh/scene/placed_meshes.h"

namespace glr::mesh::kernels {

using namespace glr::kernels;

// A triangle at a pixel, as a number that is larger for the one in front. 0 is the background.
struct Claim {
  uint64_t bits;

  static GLR_INLINE Claim of(float nearness, uint32_t id) {
    return {uint64_t{bits_of(nearness)} << 32 | ~id};
  }
  GLR_INLINE float nearness() const { return float_of(static_cast<uint32_t>(bits >> 32)); }
  GLR_INLINE uint32_t id() const { return ~static_cast<uint32_t>(bits); }
};

struct Listed {
  uint32_t id;
  uint16_t left, top, right, bottom;

  static GLR_INLINE Listed of(uint32_t id, const Box& box) {
    const auto narrow = [](int value) { return static_cast<uint16_t>(value); };
    return {id, narrow(box.left), narrow(box.top), narrow(box.right), narrow(box.bottom)};
  }
};

struct ListLengths {
  uint32_t middling, large;
};

struct Visibility {
  float far_depth;
  ImageSize size;
  Cull cull;
  Batch<uint64_t> claims;  // They start as zeros, like the lengths. Null for a mesh of few.
  Batch<ListLengths> lengths;
  Batch<Listed> lists;   // The large from the start, and the middling from the end.
  Batch<Planes> planes;  // Of the large.
  uint32_t list_size, most_large, most_middling;
  Batch<const uint64_t> peeled;  // Claims that all others must lie behind, or null.

  GLR_INLINE float near_plane() const { return 1 + far_depth; }  // As a nearness.
  GLR_INLINE bool is_few() const { return !claims.data; }
  GLR_INLINE uint32_t count_large(int image) const {
    const uint32_t count = is_few() ? most_large : lengths[image]->large;
    return count < most_large ? count : most_large;
  }

  GLR_INLINE int largest_middling_area() const { return size.height * size.width / 256; }
  GLR_INLINE bool has_middling() const {
    return largest_middling_area() > TriangleSetup::kLargestSmall * TriangleSetup::kLargestSmall;
  }

  // Of a triangle that is not small.
  GLR_INLINE bool is_large(const TriangleSetup& triangle) const {
    return !triangle.is_snapped() || !has_middling() ||
           triangle.box.width() * triangle.box.height() > largest_middling_area();
  }

  // kIsAlone: no other thread draws into this image.
  template <bool kIsAlone = false>
  GLR_INLINE void draw(int image, uint32_t id, const DepthPlane& plane, int row, int first_column,
                       int end_column, int step) const {
    const int start = row * size.width;
    const float of_row = plane.along_row(row);
    for (int column = first_column; column < end_column; column += step) {
      const float nearness = plane.at(of_row, plane.along_column(column));
      if (bits_of(nearness) > bits_of(near_plane())) continue;  // Also if it is negative.
      const uint64_t claim = Claim::of(nearness, id).bits;
      if (peeled.data && claim >= peeled[image][start + column]) continue;
      uint64_t* const held = claims[image] + (start + column);
      if constexpr (kIsAlone) {
        *held = *held > claim ? *held : claim;
      } else {
        atomic_max_blindly(held, claim);
      }
    }
  }
};

// Neighbouring threads may share a triangle, and take turns along its rows. Their atomic operations
// then reach memory together. Grid: (sweep << sharing, 1, images).
template <class Mesh>
struct DrawSmallTriangles {
  Mesh geometry;
  Visibility visibility;
  int sharing;
  uint32_t sweep;  // All of a Geometry's triangles. Those of placed meshes may take several.

  GLR_INLINE void operator()(int thread, int, int image) const {
    for (uint32_t id = thread >> sharing; id < geometry.count(image); id += sweep) {
      draw<false>(image, id, thread & ((1 << sharing) - 1), 1 << sharing);
      if constexpr (!Mesh::kIsPlaced) break;
    }
  }

  template <bool kIsAlone>
  GLR_INLINE void draw(int image, uint32_t id, int lane, int lanes) const {
    const Visibility& v = visibility;
    TriangleSetup triangle;
    if (!triangle.find_box(geometry, v.size, image, id)) return;
    if (triangle.is_small()) {
      triangle.for_each_span(v.cull, v.size, [&](int row, int first, int end) GLR_INLINED {
        v.draw<kIsAlone>(image, id, triangle.depth, row, first + lane, end, lanes);
      });
    } else if (lane == 0) {
      add_to_a_list(image, Listed::of(id, triangle.box), v.is_large(triangle));
    }
  }

  GLR_INLINE void add_to_a_list(int image, const Listed& entry, bool is_large) const {
    const Visibility& v = visibility;
    ListLengths& lengths = *v.lengths[image];
    if (const uint32_t place = is_large ? atomic_count(&lengths.large) : ~0u;
        place < v.most_large) {
      v.lists[image][place] = entry;
    } else if (const uint32_t back = atomic_count(&lengths.middling); back < v.most_middling) {
      v.lists[image][v.list_size - 1 - back] = entry;
    }
  }
};
GLR_FOR_BOTH_MESHES(GLR_KERNEL_FOR, DrawSmallTriangles, 5, 4)

// Sets up the large triangles, a lane each. Then draws the middling ones, a worker each, whose
// lanes share the columns of each patch. Grid: (lanes, workers, images).
template <class Mesh>
struct WorkThroughLists {
  Mesh geometry;
  Visibility visibility;
  int lanes, workers;

  GLR_INLINE void operator()(int lane, int worker, int image) const {
    const Visibility& v = visibility;
    const uint32_t thread = worker * lanes + lane, threads = workers * lanes;
    for (uint32_t item = thread; item < v.count_large(image); item += threads) {
      const uint32_t id = v.is_few() ? item : v.lists[image][item].id;
      TriangleSetup triangle;
      const bool is_drawn =
          triangle.find_box(geometry, v.size, image, id) && triangle.finish(v.cull, v.size);
      v.lists[image][item] = Listed::of(id, is_drawn ? triangle.box : Box{});
      if (is_drawn) v.planes[image][item] = triangle;
    }
    if (v.is_few()) return;
    // After a spill, each lane takes triangles of its own.
    const ListLengths lengths = *v.lengths[image];
    const bool has_spilled = Mesh::kIsPlaced && lengths.middling > v.most_middling;
    const uint32_t end = has_spilled ? geometry.count(image) : lengths.middling;
    for (uint32_t item = has_spilled ? thread : worker; item < end;
         item += has_spilled ? threads : workers) {
      const uint32_t id = has_spilled ? item : v.lists[image][v.list_size - 1 - item].id;
      TriangleSetup triangle;
      if (!triangle.find_box(geometry, v.size, image, id)) continue;
      if (has_spilled &&
          (triangle.is_small() || (lengths.large <= v.most_large && v.is_large(triangle)))) {
        continue;
      }
      if (triangle.finish(v.cull, v.size))
        draw(triangle, image, id, has_spilled ? 0 : lane, has_spilled ? 1 : lanes);
    }
  }

  GLR_INLINE void draw(const TriangleSetup& triangle, int image, uint32_t id, int lane,
                       int step) const {
    const Box box = triangle.box;
    for (int top = box.top; top < box.bottom; top += Patch::kSide) {
      for (int left = box.left; left < box.right; left += Patch::kSide) {
        const Patch patch(triangle, static_cast<int>(id), top, left);
        if (!patch.may_cover_any()) continue;
        for (int column = lane; column < least(Patch::kSide, box.right - left); column += step) {
          for (int row = 0; row < least(Patch::kSide, box.bottom - top); ++row) {
            if (!patch.covers(row, column)) continue;
            visibility.draw(image, id, patch.depth, top + row, left + column, left + column + 1, 1);
          }
        }
      }
    }
  }
};
GLR_FOR_BOTH_MESHES(GLR_KERNEL_FOR, WorkThroughLists, 5, 4)

// Draws the large triangles, and writes the fragments. Grid: (tiles across, tiles down, images).
template <class Writer>
struct FinishTiles {
  static constexpr int kSide = Patch::kSide, kPage = 256;
  // Each lane keeps kRows x kColumns pixels.
  static constexpr int kLanesAcross = Team::kSize < kSide ? Team::kSize : kSide;
  static constexpr int kColumns = kSide / kLanesAcross, kRows = kSide * kLanesAcross / Team::kSize;

  struct Memory {
    Patch patches[kPage];
    float nearest[kPage];
    uint32_t count;
    uint32_t cover;  // The bits of a nearness behind which the whole tile is hidden.
  };

  // As int, the ids of the background and of no triangle at all order rightly.
  struct Pixels {
    float nearness[kRows][kColumns];
    int id[kRows][kColumns];
  };

  Visibility visibility;
  Writer writer;

  GLR_INLINE void operator()(const Team& team, int x, int y, int image) const {
    const Visibility& v = visibility;
    const int top = y * kSide, left = x * kSide;
    const int own_top = team.lane() / kLanesAcross * kRows, own_left = team.lane() % kLanesAcross;
    const int rows = v.size.height - top - own_top, columns = v.size.width - left - own_left;
    const auto read = [&](Batch<const uint64_t> claims, Pixels& pixels) GLR_INLINED {
      for (int i = 0; i < kRows; ++i) {
        for (int j = 0; j < kColumns; ++j) {
          const Claim claim{
              claims.data && i < rows && j < columns
                  ? claims[image][v.size.offset(top + own_top + i, left + own_left + j)]
                  : 0};
          pixels.nearness[i][j] = claim.nearness();
          pixels.id[i][j] = static_cast<int>(claim.id() & 0x7FFFFFFF);
        }
      }
    };
    Pixels nearest;
    read(v.claims, nearest);

    Memory& memory = *static_cast<Memory*>(team.memory);
    const auto listed = static_cast<int>(v.count_large(image));
    for (int first = 0; first < listed; first += kPage) {
      if (team.lane() == 0) {
        memory.count = 0;
        if (first == 0) memory.cover = 0;
      }
      team.sync();
      team.for_each(least(kPage, listed - first), [&](int item) {
        const Listed entry = v.lists[image][first + item];
        if (entry.left < left + kSide && entry.right > left && entry.top < top + kSide &&
            entry.bottom > top) {
          offer(memory, Patch(v.planes[image][first + item], static_cast<int>(entry.id), top, left),
                top, left);
        }
      });
      team.sync();
      const auto draw_all = [&](const auto& is_allowed) GLR_INLINED {
        for (uint32_t i = 0; i < memory.count; ++i) {
          if (memory.nearest[i] < float_of(memory.cover)) continue;
          draw(memory.patches[i], top, left, own_top, own_left, is_allowed, nearest);
        }
      };
      if (v.peeled.data) {
        Pixels front;
        read(v.peeled, front);
        draw_all([&](int i, int j, float nearness, int id) GLR_INLINED {
          return comes_before(front.nearness[i][j], front.id[i][j], nearness, id);
        });
      } else {
        const float near_plane = v.near_plane();
        draw_all([=](int, int, float nearness, int) GLR_INLINED { return nearness <= near_plane; });
      }
      team.sync();
    }
    for (int i = 0; i < kRows; ++i) {
      if (i < rows)
        writer.write_run(image, top + own_top + i, left + own_left, columns, nearest.id[i]);
    }
  }

  static GLR_INLINE bool comes_before(float nearness, int id, float other, int other_id) {
    return (nearness > other) | ((nearness == other) & (id < other_id));
  }

  GLR_INLINE void offer(Memory& memory, const Patch& patch, int top, int left) const {
    if (!patch.may_cover_any()) return;
    const uint32_t place = Team::count(memory.count);
    const float nearest = patch.extreme_nearness(top, left, true),
                farthest = patch.extreme_nearness(top, left, false);
    memory.patches[place] = patch;
    memory.nearest[place] = nearest;
    const bool is_unclipped = (farthest > 0) & (nearest <= visibility.near_plane());
    if (patch.covers_all() && is_unclipped && !visibility.peeled.data)
      Team::raise(memory.cover, bits_of(farthest));
  }

  template <class Allowed>
  static GLR_INLINE void draw(const Patch patch, int top, int left, int own_top, int own_left,
                              const Allowed& is_allowed, Pixels& nearest) {
    for (int i = 0; i < kRows; ++i) {
      const float of_row = patch.depth.along_row(top + own_top + i);
      for (int j = 0; j < kColumns; ++j) {
        const float own = patch.depth.at(of_row, patch.depth.along_column(left + own_left + j));
        const bool wins = patch.covers(own_top + i, own_left + j) &
                          is_allowed(i, j, own, patch.id) &
                          comes_before(own, patch.id, nearest.nearness[i][j], nearest.id[i][j]);
        nearest.nearness[i][j] = wins ? own : nearest.nearness[i][j];
        nearest.id[i][j] = wins ? patch.id : nearest.id[i][j];
      }
    }
  }
};

using FinishFragmentTiles = FinishTiles<FragmentWriter>;
using FinishIdTiles = FinishTiles<IdWriter>;
GLR_TEAM_KERNEL(FinishFragmentTiles)
GLR_TEAM_KERNEL(FinishIdTiles)

// The claims of an earlier layer, with the depths that this engine gave its triangles.
// Grid: (columns, rows, images).
struct RestoreClaims {
  Geometry geometry;
  ImageSize size;
  Layer layer;
  Batch<uint64_t> claims;

  GLR_INLINE void operator()(int column, int row, int image) const {
    const int64_t pixel = size.offset(row, column);
    uint32_t id = layer.triangle_id[image][pixel];
    float nearness = id == kNoTriangle ? 0 : 1 - layer.depth[image][pixel];
    TriangleSetup triangle;
    if (layer.is_of(geometry, size, image, row, column) &&
        triangle.find_box(geometry, size, image, id) && triangle.finish(Cull::kNone, size)) {
      nearness =
          triangle.depth.at(triangle.depth.along_row(row), triangle.depth.along_column(column));
    } else {
      id = kNoTriangle;
    }
    claims[image][pixel] = Claim::of(clamp(nearness, 0, 2), id).bits;
  }
};
GLR_KERNEL(RestoreClaims)

}  // namespace glr::mesh::kernels
