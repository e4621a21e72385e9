// A scene as the kernels see it: its meshes, the tree that places them, its lights and its camera.
#pragma once

#include "cuda_kernels/mesh/lighting/shadow_planes.h"
#include "cuda_kernels/mesh/lighting/surroundings.h"
#include "cuda_kernels/mesh/rays/box_tree.h"
#include "cuda_kernels/mesh/scene/part.h"
#include "cuda_kernels/mesh/scene/placed_meshes.h"

namespace glr::mesh::kernels {

using namespace glr::kernels;

// A mesh, or a group of instances, each of which shows one of the group's items.
struct Node {
  int part;  // Negative for a group.
  int slots;
  int first_item, items;  // In the tree's list.
  int instances;
  Batch<const uint32_t> index;  // Null if each item is its own instance.
  const uint32_t* starts;       // Each instance's first slot, or null if all have as many.
  Field transforms, colors;

  GLR_INLINE int instance_at(int slot, int& first_slot) const {
    int low = 0;
    if (!starts) {
      low = slot / (slots / instances);
      first_slot = low * (slots / instances);
      return low;
    }
    for (int rest = instances; rest > 1; rest -= rest / 2) {
      if (starts[low + rest / 2] <= static_cast<uint32_t>(slot)) low += rest / 2;
    }
    first_slot = static_cast<int>(starts[low]);
    return low;
  }
};

struct Tree {
  const Node* nodes;
  const int* items;
  int root;
  BadValue bad_index;

  // Calls visit(depth, group, instance) on the way down to a slot. Returns its part, or -1.
  template <class Visit>
  GLR_INLINE int walk(int image, int slot, const Visit& visit) const {
    const Node* node = nodes + root;
    for (int depth = 0; node->part < 0; ++depth) {
      int first_slot;
      const int instance = node->instance_at(slot, first_slot);
      const uint32_t item = node->index.data ? node->index[image][instance] : instance;
      if (item >= static_cast<uint32_t>(node->items)) {
        bad_index.report_index(item, item, item, node->items);
        return -1;
      }
      visit(depth, *node, instance);
      node = nodes + items[node->first_item + item];
      if (first_slot < 0 || first_slot > slot || slot - first_slot >= node->slots) return -1;
      slot -= first_slot;
    }
    return node->part;
  }
};

// What shading needs of an image's camera.
struct Viewpoint {
  // Its gradient has the rows of the first three, in this order.
  static constexpr int kEye = 0, kDepth = 1, kForNormals = 2, kRows = 5;

  Vector4 eye;  // Homogeneous. It lies at infinity for an orthographic camera.
  Vector4 depth;
  Rows<3> for_normals;
  Rows<4> to_clip;
};

struct Scene {
  // The images come in slices. Fields hold them all, and the other arrays just this slice's.
  int first_image;
  ImageSize size;
  int channels;
  int slots;
  int layers;  // The surfaces that a sample may show: the blended ones, and one more.

  const Part* parts;
  Tree tree;
  const Light* lights;
  int light_count;
  bool is_lit;
  bool is_rich;  // Whether it has PbrMaterials, spots, environments or shadows.
  Field view, projection, background, origin;
  const ReflectanceTable* reflectance;
  ShadowPlanes shadows;
  SceneTrees trees;

  PlacedMeshes placed;
  Batch<const Viewpoint> viewpoints;
  Batch<const Vector4> tints;  // The instances' colours, [slot][group of channels], or null.
  RowSums placement_sums, viewpoint_sums, tint_sums;
  bool has_moving_instances;  // Whether any transforms want their gradient.

  GLR_INLINE int64_t tint_at(int64_t slot, int first) const {
    return slot * ((channels + kChannelGroup - 1) / kChannelGroup) + first / kChannelGroup;
  }

  // Passes on the gradient of a triangle's corners: in clip space, and in its mesh's own.
  GLR_INLINE void add_to_corners(const Tally& tally, int image, uint32_t id, uint32_t slot,
                                 const Corners& corners, const Vector3 (&point)[3],
                                 const Vector4 (&of_clip)[3], const Vector3 (&of_point)[3]) const {
    const Placement& placement = placed.placements[image][slot];
    if (const RowSums& sums = entry_of(parts, placement.part).vertices.sums; sums.is_wanted()) {
      const Rows<4> to_clip = placement.to_clip.read();
      Vector3 terms[3];
      for (int i = 0; i < 3; ++i) terms[i] = of_point[i] + to_clip.pull_back(of_clip[i]);
      const uint32_t* const vertex = corners.vertex;
      tally.add_vectors<3>(sums, first_image + image, id, {vertex[0], vertex[1], vertex[2]}, terms);
    }
    if (!placement_sums.is_wanted()) return;
    Rows<4> of_matrix = {};
    for (int i = 0; i < 3; ++i) {
      const float g[] = {of_clip[i].x, of_clip[i].y, of_clip[i].z, of_clip[i].w};
      for (int row = 0; row < 4; ++row) of_matrix.row[row] += g[row] * extended(point[i], 1);
    }
    tally.add_rows(placement_sums, image, int64_t{slot} * Placement::kRows, of_matrix);
  }
};

// Where the gradient of a scene's boundaries goes. It stands where PositionSums may.
struct PlacedSums {
  Scene scene;
  Adder<float> adder;
  bool is_wanted;

  GLR_INLINE void add(int image, uint32_t id, const Corners& found, const float (&share)[3],
                      const Vector4& g) const {
    const Run run = scene.placed.run_of(image, id);
    Corners corners;
    Vector3 point[3];
    Vector4 of_clip[3];
    for (int i = 0; i < 3; ++i) {
      corners.vertex[i] = found.vertex[i] - run.first_vertex;
      point[i] = read_only(scene.placed.placements[image][run.slot].vertices[corners.vertex[i]]);
      of_clip[i] = share[i] * g;
    }
    scene.add_to_corners(Tally(adder, 0), image, id, run.slot, corners, point, of_clip, {});
  }
};

}  // namespace glr::mesh::kernels
