// Finds what lies behind cut-outs and blended surfaces.
//
// Either engine has found each sample's nearest triangle. Where that may be seen through, the trees
// give those behind it. They are tested as the `compute` engine draws them, so that a shared edge
// gives a sample to just one of two triangles.
#pragma once

#include "cuda_kernels/mesh/raster/visibility.h"
#include "cuda_kernels/mesh/scene/surface.h"

namespace glr::mesh::kernels {

using namespace glr::kernels;

// The line of sight through a sample, with room for snapping.
struct SightLine {
  Vector4 x, y, z, w;
  Vector2 room;
  float hidden_from;  // A nearness.

  GLR_INLINE SightLine(const Rows<4>& to_clip, ImageSize size, int row, int column,
                       float hidden_from)
      : x(to_clip.row[0] + -device_x(size, column) * to_clip.row[3]),
        y(to_clip.row[1] + -device_y(size, row) * to_clip.row[3]),
        z(to_clip.row[2]),
        w(to_clip.row[3]),
        room{0x1p-5f / static_cast<float>(size.width), 0x1p-5f / static_cast<float>(size.height)},
        hidden_from(hidden_from) {}

  GLR_INLINE bool meets(const Cuboid& box) const {
    const float farthest = Range(w, box).most();
    return Range(x, box).comes_within(room.x * farthest) &
           Range(y, box).comes_within(room.y * farthest) & (farthest > 0) &
           (Range(z + 0.999f * hidden_from * w, box).least() <= 0);
  }
};

// The nearest blended surfaces. Those with no alpha are kept only while there is room, for the sake
// of their gradient.
class BlendedSurfaces {
 public:
  GLR_INLINE explicit BlendedSurfaces(int room) : room_(room) {
    GLR_ROLLED for (int i = 0; i < room; ++i) keys_[i] = 0;
  }

  GLR_INLINE void offer(Claim claim, bool has_alpha) {
    int weakest = 0;
    GLR_ROLLED for (int i = 1; i < room_; ++i) weakest = keys_[i] < keys_[weakest] ? i : weakest;
    const uint64_t key = claim.bits | (has_alpha ? kHasAlpha : 0);
    if (room_ > 0 && key > keys_[weakest]) keys_[weakest] = key;
  }

  GLR_INLINE void drop_behind(Claim solid) {
    GLR_ROLLED for (int i = 0; i < room_; ++i) {
      if ((keys_[i] & ~kHasAlpha) < solid.bits) keys_[i] = 0;
    }
  }

  // The nearest that lies behind a claim, or the background's.
  GLR_INLINE Claim next_behind(Claim front) const {
    Claim found = {0};
    GLR_ROLLED for (int i = 0; i < room_; ++i) {
      const uint64_t own = keys_[i] & ~kHasAlpha;
      if (own < front.bits && own > found.bits) found.bits = own;
    }
    return found;
  }

 private:
  static constexpr uint64_t kHasAlpha = uint64_t{1} << 63;

  int room_;
  uint64_t keys_[kMostBlendedLayers];
};

// Lists each sample's blended surfaces from the front, and then the one that hides the rest.
// Grid: that of the patches.
struct FindLayers {
  Scene scene;
  Cull cull;
  Batch<uint32_t> seen;  // [layer][row][column]. The first layer is given.

  GLR_INLINE void operator()(int x, int y, int image) const {
    const SamplePatch patch(x, y);
    if (!patch.lies_in(scene.size)) return;
    const int row = patch.row, column = patch.column;
    const int64_t plane = scene.size.offset(scene.size.height, 0);
    uint32_t* const ids = seen[image] + scene.size.offset(row, column);
    int count = 1;
    if (Hit hit; hit.find(scene, image, ids[0]) && examine(hit, image, row, column) != kSolid) {
      BlendedSurfaces blended(scene.layers - 1);
      const Claim solid = look_through(image, row, column, blended);
      Claim last = {~uint64_t{0}};
      for (count = 0; (last = blended.next_behind(last)).bits; ++count)
        ids[count * plane] = last.id();
      ids[count++ * plane] = solid.id();
    }
    for (; count < scene.layers; ++count) ids[count * plane] = kNoTriangle;
  }

  enum Kind { kSolid, kCutAway, kBlended, kClear };

  GLR_INLINE Kind examine(const Hit& hit, int image, int row, int column) const {
    const SurfacePoint point(scene, hit, image, row, column);
    if (!point.has(Part::kMasked | Part::kBlended)) return kSolid;
    const AlphaPoint own = point.for_alpha();
    const float alpha = own.alpha();
    if (point.has(Part::kMasked)) return alpha >= own.cutoff() ? kSolid : kCutAway;
    return alpha > 0 ? kBlended : kClear;
  }

  GLR_INLINE Claim look_through(int image, int row, int column, BlendedSurfaces& blended) const {
    SightLine line(scene.viewpoints[image]->to_clip.read(), scene.size, row, column, 0);
    Claim solid = {0};
    const Convoy convoy;
    for (TreeWalk slots(convoy, scene.trees.slots, image, line, true); slots.next(line, true);) {
      const uint32_t slot = slots.item();
      const Run run = scene.placed.search(image, slot, &Run::slot);
      if (run.slot != slot) continue;
      const Placement& placement = scene.placed.placements[image][slot];
      SightLine own(placement.to_clip.read(), scene.size, row, column, line.hidden_from);
      TreeWalk walk(convoy, entry_of(scene.trees.parts, placement.part), image, own,
                    slots.is_own());
      while (walk.next(own, slots.is_own())) {
        if (!walk.is_own()) continue;
        const uint32_t id = run.first_triangle + walk.item();
        const Claim claim = claim_of(image, id, row, column);
        Hit hit;
        if (claim.bits <= solid.bits || !hit.find(scene, image, id)) continue;
        if (const Kind kind = examine(hit, image, row, column); kind == kSolid) {
          solid = claim;
          own.hidden_from = line.hidden_from = claim.nearness();
          blended.drop_behind(solid);
        } else if (kind != kCutAway) {
          blended.offer(claim, kind == kBlended);
        }
      }
    }
    return solid;
  }

  GLR_INLINE Claim claim_of(int image, uint32_t id, int row, int column) const {
    TriangleSetup triangle;
    if (!triangle.find_box(scene.placed, scene.size, image, id)) return {0};
    const Box box = triangle.box;
    if (row < box.top || row >= box.bottom || column < box.left || column >= box.right ||
        !triangle.finish(cull, scene.size) || !Patch(triangle, 0, row, column).covers(0, 0)) {
      return {0};
    }
    const DepthPlane& depth = triangle.depth;
    const float nearness = depth.at(depth.along_row(row), depth.along_column(column));
    return bits_of(nearness) <= bits_of(1) ? Claim::of(nearness, id) : Claim{0};
  }
};
GLR_KERNEL_FOR(2, FindLayers)

}  // namespace glr::mesh::kernels
