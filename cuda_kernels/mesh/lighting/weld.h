// Finds the vertices that lie at the same place, such as the two sides of a texture's seam.
#pragma once

#include "cuda_kernels/core/jobs.h"
#include "cuda_kernels/mesh/triangle.h"

namespace glr::mesh::kernels {

using namespace glr::kernels;

// For a hash table that is at most half full.
GLR_INLINE int64_t table_slots_for(int64_t items) {
  int64_t slots = 1;
  while (slots < 2 * items) slots *= 2;
  return slots;
}

// Gives each vertex a leader: one of those at its place, the same for all of them. Which one it is
// differs from run to run. Grid: (vertices, 1, images).
struct WeldVertices {
  Batch<const Vector3> vertices;
  Batch<uint32_t> table;  // A hash table of 1 + vertex. It starts as zeros, and never fills up.
  uint32_t table_mask;
  Batch<uint32_t> leaders;

  GLR_INLINE void operator()(int vertex, int, int image) const {
    leaders[image][vertex] = find_leader(static_cast<uint32_t>(vertex), image);
  }

  GLR_INLINE uint32_t find_leader(uint32_t vertex, int image) const {
    const Vector3 place = vertices[image][vertex];
    if (!is_finite(place)) return vertex;
    for (uint32_t slot = mix(mix(mix(0, place.x), place.y), place.z);; ++slot) {
      const uint32_t held = atomic_claim(table[image] + (slot & table_mask), vertex + 1);
      if (held == 0) return vertex;
      const Vector3 other = vertices[image][held - 1];
      if (other.x == place.x && other.y == place.y && other.z == place.z) return held - 1;
    }
  }

  static GLR_INLINE uint32_t mix(uint32_t hash, float coordinate) {
    hash ^= coordinate == 0 ? 0 : bits_of(coordinate);  // Also for -0.
    for (int round = 0; round < 3; ++round) hash = (hash ^ hash >> 15) * 0x9E3779B1u;
    return hash ^ hash >> 15;
  }
};
GLR_POINT_JOBS(WeldVertices)

}  // namespace glr::mesh::kernels
