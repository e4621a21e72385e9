// Trees of boxes, over a mesh's triangles or an image's slots, and the way through them.
//
// The items are sorted along a Hilbert curve, and each node takes the next four of the level below.
// So a tree needs no links: the children of node i are the nodes 4i + 1 to 4i + 4.
#pragma once

#include "cuda_kernels/core/team.h"
#include "cuda_kernels/core/vectors.h"

namespace glr::mesh::kernels {

using namespace glr::kernels;

// An empty one has NaN for its centre, and so fails every test.
struct Cuboid {
  Vector3 centre, half;

  static GLR_INLINE Cuboid empty() {
    const float nan = float_of(0x7FC00000u);
    return {{nan, nan, nan}, {0, 0, 0}};
  }

  GLR_INLINE bool exists() const { return is_finite(centre); }
};

// Collects points and boxes.
class Hull {
 public:
  GLR_INLINE void include(const Vector3& p) {
    low_ = {smaller(p.x, low_.x), smaller(p.y, low_.y), smaller(p.z, low_.z)};
    high_ = {larger(p.x, high_.x), larger(p.y, high_.y), larger(p.z, high_.z)};
  }

  GLR_INLINE void include(const Cuboid& box) {
    include(box.centre - box.half);
    include(box.centre + box.half);
  }

  // It has room for the rounding of whatever is measured against it.
  GLR_INLINE Cuboid box() const {
    if (!(low_.x <= high_.x)) return Cuboid::empty();
    const float room = 4e-7f * larger(size_of(low_), size_of(high_));
    return {0.5f * (low_ + high_), 0.5f * (high_ - low_) + Vector3{room, room, room}};
  }

 private:
  Vector3 low_ = {3e38f, 3e38f, 3e38f}, high_ = {-3e38f, -3e38f, -3e38f};
};

// The values that an affine function takes in a box.
struct Range {
  float centre, half;

  GLR_INLINE Range(const Vector4& function, const Cuboid& box)
      : centre(dot(first_three(function), box.centre) + function.w),
        half(dot(magnitudes(first_three(function)), box.half)) {}

  GLR_INLINE float least() const { return centre - half; }
  GLR_INLINE float most() const { return centre + half; }
  GLR_INLINE bool comes_within(float distance) const { return fabsf(centre) <= half + distance; }
};

// The boxes of a node's children, side by side.
struct alignas(16) TreeNode {
  float values[6][4];

  GLR_INLINE Cuboid child(int i) const {
    return {{values[0][i], values[1][i], values[2][i]}, {values[3][i], values[4][i], values[5][i]}};
  }

  GLR_INLINE void set(int i, const Cuboid& box) {
    const float own[] = {box.centre.x, box.centre.y, box.centre.z,
                         box.half.x,   box.half.y,   box.half.z};
    for (int k = 0; k < 6; ++k) values[k][i] = own[k];
  }

  GLR_INLINE Cuboid box() const {
    Hull hull;
    for (int i = 0; i < 4; ++i) hull.include(child(i));
    return hull.box();
  }

  // A bit for each child that the probe meets.
  template <class Probe>
  GLR_INLINE uint32_t met_by(const Probe& probe) const {
    const TreeNode copy = *this;
    uint32_t met[4];
    for (int i = 0; i < 4; ++i) met[i] = probe.meets(copy.child(i));
    return met[0] | met[1] << 1 | met[2] << 2 | met[3] << 3;
  }
};

struct BoxTree {
  Batch<TreeNode> nodes;
  Batch<const uint64_t> keys;  // In order. Their last bits are the items.
  uint32_t item_mask;
  uint32_t first_lowest;  // The nodes from this one on have items for children.
};

// Yields the items whose boxes a probe meets. The probe may narrow on the way.
//
// Neighbouring probes meet much the same boxes, so a convoy goes through all that any of them
// meets. Its lanes then never wait for each other, and read the same memory.
class TreeWalk {
 public:
  // A lane that is not `active` only keeps up.
  template <class Probe>
  GLR_INLINE TreeWalk(const Convoy& convoy, const BoxTree& tree, int image, const Probe& probe,
                      bool active)
      : convoy_(convoy),
        nodes_(tree.nodes[image]),
        keys_(tree.keys[image]),
        item_mask_(tree.item_mask),
        first_lowest_(tree.first_lowest) {
    enter(probe, active);
  }

  template <class Probe>
  GLR_INLINE bool next(const Probe& probe, bool active) {
    while (met_ != 0) {
      for (; (met_ & 15) == 0; met_ >>= 4) node_ = (node_ - 1) / 4;
      child_ = lowest_bit(static_cast<uint32_t>(met_));
      met_ &= met_ - 1;
      if (node_ >= first_lowest_) return true;
      node_ = 4 * node_ + 1 + child_;
      enter(probe, active);
    }
    return false;
  }

  GLR_INLINE uint32_t item() const {
    return static_cast<uint32_t>(keys_[4 * (node_ - first_lowest_) + child_]) & item_mask_;
  }

  // Whether this lane's probe has met the item.
  GLR_INLINE bool is_own() const { return own_ >> child_ & 1; }

 private:
  template <class Probe>
  GLR_INLINE void enter(const Probe& probe, bool active) {
    own_ = active ? entry_of(nodes_, node_).met_by(probe) : 0;
    met_ = met_ << 4 | convoy_.united(own_);
  }

  Convoy convoy_;
  const TreeNode* nodes_;
  const uint64_t* keys_;
  uint32_t item_mask_, first_lowest_;
  uint32_t node_ = 0, own_;
  int child_ = 0;
  uint64_t met_ = 0;  // The children that are still to come, four bits for each level.
};

// Gives each warp a compact patch of samples, for a kernel whose threads walk in convoys.
struct SamplePatch {
  static constexpr int kWidth = 8, kHeight = 4;

  int row, column;

  GLR_INLINE SamplePatch(int x, int y)
      : row(y * kHeight + x / kWidth % kHeight),
        column(x / (kWidth * kHeight) * kWidth + x % kWidth) {}

  GLR_INLINE bool lies_in(ImageSize size) const { return row < size.height && column < size.width; }

  static GLR_INLINE Grid grid_for(Grid samples) {
    return {tiles_of(samples, kWidth).x * kWidth * kHeight, tiles_of(samples, kHeight).y,
            samples.z};
  }
};

// What stands in a slot, in view or not.
struct alignas(16) Standing {
  Rows<3> to_world;
  int part;
};

// Of one slice. Their images count from its first.
struct SceneTrees {
  BoxTree slots;
  Batch<const Standing> standings;
  const BoxTree* parts;
};

}  // namespace glr::mesh::kernels
