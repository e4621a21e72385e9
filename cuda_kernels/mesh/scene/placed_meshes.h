// A scene's meshes as each image shows them. No vertex is stored in clip space: kernels transform
// the three that they need, so an instance costs memory for its matrices alone.
//
// A slot is one place in the scene's tree where a mesh may stand. An image's triangles are numbered
// through the slots that its camera may see.
#pragma once

#include "cuda_kernels/mesh/triangle.h"

namespace glr::mesh::kernels {

using namespace glr::kernels;

// What an image may show, after instancing. Loops over ids need some room above it.
constexpr uint32_t kMostPlacedTriangles = 2000000000;

// What one sample may show.
constexpr int kMostBlendedLayers = 16;

struct alignas(16) Placement {
  // Its gradient has the rows of these three, in this order.
  static constexpr int kToClip = 0, kToWorld = 4, kForNormals = 7, kRows = 10;

  Rows<4> to_clip;
  Rows<3> to_world;
  Rows<3> for_normals;  // A positive multiple of the inverse transpose of `to_world`.
  const Vector3* vertices;
  const Corners* triangles;
  uint32_t vertex_count;
  int part;
  int instance;  // In the outermost group.
  bool is_mirrored;
  signed char culled;  // The sign of det [x y w] for the faces that its material leaves out, or 0.
};

// A slot that is in view.
struct alignas(16) Run {
  uint32_t first_triangle, end_triangle, first_vertex, slot;
};

struct alignas(16) PlacedCounts {
  uint32_t triangles, vertices, runs;
  float runs_per_triangle;
};

GLR_INLINE Vector4 to_clip_space(const Rows<4>& matrix, const Vector3& point) {
  return extended(matrix.times_point(point), matrix.at_point(3, point));
}

struct PlacedSums;

// It stands where a Geometry may.
struct PlacedMeshes {
  using Sums = PlacedSums;

  static constexpr bool kIsPlaced = true;
  static constexpr float far_depth = 0;  // Scenes use the half range.

  Batch<const Placement> placements;  // One for each slot, but set only for those in view.
  Batch<const Run> runs;
  Batch<const PlacedCounts> counts;
  uint32_t triangle_bound, vertex_bound;  // No image has more.
  uint32_t distinct_triangles;
  BadValue bad_index;

  GLR_INLINE uint32_t most_triangles() const { return triangle_bound; }
  GLR_INLINE uint32_t most_vertices() const { return vertex_bound; }
  GLR_INLINE uint32_t count(int image) const { return counts[image]->triangles; }

  // How many entries a list of triangles gets. Those that it cannot hold take a slower route.
  GLR_INLINE uint32_t list_room(ImageSize size) const {
    const uint32_t room = distinct_triangles + 16384 + size.height * size.width / 8;
    return room < triangle_bound ? room : triangle_bound;
  }

  // The run that holds a triangle or a vertex, which must exist.
  GLR_INLINE Run search(int image, uint32_t index, uint32_t Run::* first) const {
    const Run* found = runs[image];
    GLR_ROLLED for (uint32_t rest = counts[image]->runs; rest > 1; rest -= rest / 2) {
      if (found[rest / 2].*first <= index) found += rest / 2;
    }
    return *found;
  }

  // The first guess is right where all meshes are of a size.
  GLR_INLINE Run run_of(int image, uint32_t id) const {
    const PlacedCounts all = *counts[image];
    const auto guess = static_cast<int>((static_cast<float>(id) + 0.5f) * all.runs_per_triangle);
    const Run run = runs[image][least(guess, static_cast<int>(all.runs) - 1)];
    const bool is_right = (id >= run.first_triangle) & (id < run.end_triangle);
    return is_right ? run : search(image, id, &Run::first_triangle);
  }

  // Finds a triangle in its own mesh. False for the background, for padding, for an index past the
  // end, and for a vertex that is out of range.
  GLR_INLINE bool locate(int image, uint32_t id, Run& run, Corners& corners,
                         Vector3 (&point)[3]) const {
    if (id >= count(image)) return false;
    run = run_of(image, id);
    const Placement& placement = placements[image][run.slot];
    const Topology topology{{placement.triangles, 0}, ~0u, placement.vertex_count};
    if (!topology.find(0, id - run.first_triangle, corners)) return false;
    for (int i = 0; i < 3; ++i) point[i] = read_only(placement.vertices[corners.vertex[i]]);
    return is_in_range(point[0]) & is_in_range(point[1]) & is_in_range(point[2]);
  }

  // The corners count through the image's vertices. A mirrored triangle has two of them exchanged,
  // so that it keeps its front.
  GLR_INLINE bool find(int image, uint32_t id, Corners& corners, Vector4 (&corner)[3]) const {
    Run run;
    Corners own;
    Vector3 point[3];
    if (!locate(image, id, run, own, point)) return false;
    const Placement& placement = placements[image][run.slot];
    const Rows<4> to_clip = placement.to_clip.read();
    for (int i = 0; i < 3; ++i) {
      corners.vertex[i] = run.first_vertex + own.vertex[i];
      corner[i] = to_clip_space(to_clip, point[i]);
    }
    if (placement.is_mirrored) {
      exchange(corners.vertex[1], corners.vertex[2]);
      exchange(corner[1], corner[2]);
    }
    return !placement.culled || !(placement.culled * winding(corner[0], corner[1], corner[2]) > 0);
  }

  // For a triangle that `find` has refused.
  GLR_INLINE void report(int image, uint32_t id) const {
    if (!bad_index.is_wanted() || id >= count(image)) return;
    const Run run = run_of(image, id);
    const Placement& placement = placements[image][run.slot];
    Topology{{placement.triangles, 0}, ~0u, placement.vertex_count, bad_index}.report(
        0, id - run.first_triangle);
  }

  GLR_INLINE Vector4 position(int image, uint32_t vertex) const {
    if (vertex >= counts[image]->vertices) return {};
    const Run run = search(image, vertex, &Run::first_vertex);
    const Placement& placement = placements[image][run.slot];
    return to_clip_space(placement.to_clip.read(), placement.vertices[vertex - run.first_vertex]);
  }

  GLR_INLINE PlacedMeshes from(int image) const {
    PlacedMeshes rest = *this;
    rest.placements = placements.from(image);
    rest.runs = runs.from(image);
    rest.counts = counts.from(image);
    return rest;
  }
};

// Publishes a kernel that is a template of a `Mesh`, for both kinds, each with its blocks at once.
#define GLR_FOR_BOTH_MESHES(PUBLISH, Name, of_geometry, of_placed) \
  using Name##OfGeometry = Name<Geometry>;                         \
  using Name##OfPlaced = Name<PlacedMeshes>;                       \
  PUBLISH(of_geometry, Name##OfGeometry)                           \
  PUBLISH(of_placed, Name##OfPlaced)

}  // namespace glr::mesh::kernels
