// Builds BoxTrees: the items' boxes, their keys, and after a sort the nodes, level by level.
#pragma once

#include "cuda_kernels/mesh/scene/transforms.h"

namespace glr::mesh::kernels {

using namespace glr::kernels;

// The items of one tree in each image.
struct TreeItems {
  Batch<Cuboid> boxes;
  Batch<Bounds> centres;  // They start as zeros.

  GLR_INLINE void set(int image, int64_t item, const Cuboid& box) const {
    boxes[image][item] = box;
    if (!box.exists()) return;
    Bounds own = {};
    own.include(box.centre);
    own.add_to(*centres[image]);
  }
};

// Grid: (triangles, 1, images).
struct BoxTriangles {
  const Part* part;
  int first_image;
  TreeItems items;

  GLR_INLINE void operator()(int64_t triangle, int, int image) const {
    Corners corners;
    Vector3 point[3];
    Hull hull;
    if (entry_of(part).find(first_image + image, static_cast<uint32_t>(triangle), corners, point)) {
      for (const Vector3& each : point) hull.include(each);
    }
    items.set(image, triangle, hull.box());
  }
};
GLR_POINT_JOBS(BoxTriangles)

// Grid: (slots, 1, images).
struct BoxSlots {
  Scene scene;
  Batch<Standing> standings;
  TreeItems items;

  GLR_INLINE void operator()(int slot, int, int image) const {
    items.set(image, slot, stand(image, slot));
  }

  GLR_INLINE Cuboid stand(int image, int slot) const {
    const int whole = scene.first_image + image;
    const int part = scene.tree.walk(whole, slot, [](int, const Node&, int) {});
    if (part < 0) return Cuboid::empty();
    const Transform to_world = transform_of(scene.tree, whole, slot);
    if (NormalMatrix(to_world).is_singular()) return Cuboid::empty();
    const Rows<3> rows = to_world.rows<3>();
    standings[image][slot] = {rows, part};
    const Cuboid own = scene.trees.parts[part].nodes[image]->box();
    const Range x(rows.row[0], own), y(rows.row[1], own), z(rows.row[2], own);
    const Vector3 low = {x.least(), y.least(), z.least()}, high = {x.most(), y.most(), z.most()};
    if (!is_in_range(low) || !is_in_range(high)) return Cuboid::empty();
    Hull hull;
    hull.include(low);
    hull.include(high);
    return hull.box();
  }
};
GLR_KERNEL(BoxSlots)

// A key is an item's place along the curve, in all the bits that its index leaves.
// Grid: (items, 1, images).
struct MakeTreeKeys {
  TreeItems items;
  int item_bits;
  Batch<uint64_t> keys;

  GLR_INLINE void operator()(int64_t item, int, int image) const {
    const int bits = (64 - item_bits) / 3;
    const Cuboid box = items.boxes[image][item];
    const Bounds all = *items.centres[image];
    const float centre[] = {box.centre.x, box.centre.y, box.centre.z};
    float side = 1e-30f;
    for (int axis = 0; axis < 3; ++axis)
      side = larger(Bounds::decode(all.high[axis]) + Bounds::decode(all.negated_low[axis]), side);
    uint32_t cell[3];
    for (int axis = 0; axis < 3; ++axis) {
      const float share =
          clamp((centre[axis] + Bounds::decode(all.negated_low[axis])) / side, 0, 1);
      cell[axis] = static_cast<uint32_t>(share * static_cast<float>((1 << bits) - 1));
    }
    const uint64_t place = box.exists() ? along_curve(cell, bits) : ~uint64_t{0};
    keys[image][item] = place << item_bits | static_cast<uint64_t>(item);
  }

  // Skilling's construction. Each octant turns and mirrors the finer bits, and the bits that result
  // are a Gray code of the place.
  static GLR_INLINE uint64_t along_curve(uint32_t (&cell)[3], int bits) {
    uint64_t place = 0;
    GLR_ROLLED for (int bit = bits - 1; bit >= 0; --bit) {
      const uint32_t finer = (1u << bit) - 1;
      for (uint32_t& coordinate : cell) {
        const uint32_t is_set = coordinate >> bit & 1;
        const uint32_t exchanged = is_set ? 0 : (cell[0] ^ coordinate) & finer;
        coordinate ^= exchanged;
        cell[0] ^= is_set ? finer : exchanged;
        place = place << 1 | ((place & 1) ^ is_set);
      }
    }
    return place;
  }
};
GLR_POINT_JOBS(MakeTreeKeys)

// Grid: (four for each node of a level, 1, images).
struct FillTreeLevel {
  BoxTree tree;
  Batch<const Cuboid> items;
  uint32_t first_node;
  int64_t children;  // Of the whole level.

  GLR_INLINE void operator()(int64_t child, int, int image) const {
    TreeNode* const nodes = tree.nodes[image];
    const Cuboid box = child >= children ? Cuboid::empty()
                       : first_node == tree.first_lowest
                           ? items[image][tree.keys[image][child] & tree.item_mask]
                           : nodes[4 * int64_t{first_node} + 1 + child].box();
    nodes[first_node + child / 4].set(static_cast<int>(child % 4), box);
  }
};
GLR_POINT_JOBS(FillTreeLevel)

}  // namespace glr::mesh::kernels
