// Each vertex less the mean of its neighbours: the sum of its edges' differences, over their count.
// Vertices at one place count as one, and so do edges between the same places.
#pragma once

#include "cuda_kernels/mesh/lighting/weld.h"

namespace glr::mesh::kernels {

using namespace glr::kernels;

// Its arrays for vertices are set at their leaders.
struct MeshGraph {
  Topology topology;
  Batch<uint32_t> leaders;
  Batch<uint32_t> twins, degrees;  // They start as zeros,
  Batch<uint32_t> edges;           // like this hash table of 1 + a corner where an edge starts.
  uint32_t edge_mask;

  // The lower leader comes first. False for padding, and for an edge with no length.
  GLR_INLINE bool find_ends(int image, uint32_t corner, uint32_t& a, uint32_t& b) const {
    Corners corners;
    if (!topology.find(image, corner / 3, corners)) return false;
    const auto leader = [&](uint32_t i) GLR_INLINED {
      return leaders[image][i == 0   ? corners.vertex[0]
                            : i == 1 ? corners.vertex[1]
                                     : corners.vertex[2]];
    };
    a = leader(corner % 3), b = leader((corner + 1) % 3);
    if (a > b) exchange(a, b);
    return a != b;
  }
};

// Grid: (the larger of the vertex and corner counts, 1, images).
struct ListEdges : MeshGraph {
  GLR_INLINE void operator()(int item, int, int image) const {
    const auto index = static_cast<uint32_t>(item);
    if (index < topology.vertex_count) atomic_count(twins[image] + leaders[image][index]);
    uint32_t a, b;
    if (!find_ends(image, index, a, b)) return topology.report(image, index / 3);
    const uint32_t hash = (a * 0x9E3779B1u ^ b) * 0x85EBCA6Bu;
    for (uint32_t slot = hash ^ hash >> 15;; ++slot) {
      const uint32_t held = atomic_claim(edges[image] + (slot & edge_mask), index + 1);
      if (held == 0) break;
      if (uint32_t c, d; find_ends(image, held - 1, c, d) && c == a && d == b) return;
    }
    atomic_count(degrees[image] + a);
    atomic_count(degrees[image] + b);
  }
};
GLR_KERNEL(ListEdges)

// Grid: (the slots of the table, 1, images).
struct SumDifferences : MeshGraph {
  Batch<const Vector3> values;
  VertexSums<Vector3> sums;

  GLR_INLINE void operator()(int slot, int, int image) const {
    uint32_t a, b;
    const uint32_t held = edges[image][slot];
    if (held == 0 || !find_ends(image, held - 1, a, b)) return;
    const Vector3 difference = values[image][a] - values[image][b];
    sums.add(image, a, difference);
    sums.add(image, b, -difference);
  }
};
GLR_KERNEL(SumDifferences)

// The first step of the gradient. Grid: (vertices, 1, images).
struct SumAtLeaders : MeshGraph {
  Batch<const Vector3> values;
  VertexSums<Vector3> sums;

  GLR_INLINE void operator()(int vertex, int, int image) const {
    const uint32_t leader = leaders[image][vertex], degree = degrees[image][leader];
    if (degree > 0) sums.add(image, leader, 1 / static_cast<float>(degree) * values[image][vertex]);
  }
};
GLR_KERNEL(SumAtLeaders)

// Each vertex takes a share of its leader's sum. Grid: (vertices, 1, images).
struct ShareOutSums {
  Batch<const uint32_t> leaders, counts;
  Batch<const Vector3> sums;
  VertexSums<Vector3> result;

  GLR_INLINE void operator()(int vertex, int, int image) const {
    const uint32_t leader = leaders[image][vertex], count = counts[image][leader];
    if (count > 0) result.add(image, vertex, 1 / static_cast<float>(count) * sums[image][leader]);
  }
};
GLR_KERNEL(ShareOutSums)

}  // namespace glr::mesh::kernels
