// Finds what stands in each slot of each image, and numbers the triangles of those in view.
#pragma once

#include "cuda_kernels/mesh/scene/transforms.h"

namespace glr::mesh::kernels {

using namespace glr::kernels;

// Grid: (vertices / kVertices, 1, images).
struct MeasureBounds {
  static constexpr int kVertices = 16;

  Batch<const Vector3> vertices;
  int64_t count;
  Batch<Bounds> bounds;

  GLR_INLINE void operator()(int64_t lot, int, int image) const {
    Bounds own = {};
    for (int64_t i = lot * kVertices; i < (lot + 1) * kVertices && i < count; ++i) {
      const Vector3 v = read_only(vertices[image][i]);
      if (is_in_range(v)) own.include(v);
    }
    own.add_to(*bounds[image]);
  }
};
GLR_POINT_JOBS(MeasureBounds)

// Zero for a slot that is empty or out of view.
struct alignas(8) SlotSize {
  uint32_t triangles, vertices;
};

// Grid: (slots + 1, 1, images). The last point of each image is its camera's.
struct PlaceSlots {
  Scene scene;
  Batch<Placement> placements;
  Batch<SlotSize> sizes;
  Batch<Vector4> tints;
  Batch<Viewpoint> viewpoints;

  GLR_INLINE void operator()(int slot, int, int image) const {
    const CameraMatrices camera(scene, scene.first_image + image);
    if (slot < scene.slots) {
      sizes[image][slot] = place(image, slot, camera);
    } else {
      *viewpoints[image] = {Eye(camera.to_clip()).rounded(), -1 * camera.view.row(2),
                            NormalMatrix(camera.view).matrix.rows<3>(), camera.to_clip().rows<4>()};
    }
  }

  GLR_INLINE SlotSize place(int image, int slot, const CameraMatrices& camera) const {
    const int whole = scene.first_image + image;
    int outermost = 0;
    const int index = scene.tree.walk(whole, slot, [&](int depth, const Node&, int instance) {
      if (depth == 0) outermost = instance;
    });
    if (index < 0) return {};
    const Part& part = scene.parts[index];
    const Transform to_world = transform_of(scene.tree, whole, slot);
    const Rows<4> to_clip = (camera.to_clip() * to_world).rows<4>();
    for (const Vector4& row : to_clip.row) {
      if (!is_finite(row)) return {};
    }
    if (part.bounds.data && lies_outside(*part.bounds[whole], to_clip)) return {};
    const NormalMatrix normals(to_world);
    if (normals.is_singular()) return {};
    placements[image][slot] = {to_clip,
                               to_world.rows<3>(),
                               normals.matrix.rows<3>(),
                               reinterpret_cast<const Vector3*>(part.vertices.values[whole]),
                               part.triangles[whole],
                               part.vertex_count,
                               index,
                               outermost,
                               normals.determinant < 0,
                               static_cast<signed char>(part.cull == Cull::kNone   ? 0
                                                        : part.cull == Cull::kBack ? -1
                                                                                   : 1)};
    for (int first = 0; tints.data && first < scene.channels; first += kChannelGroup)
      tints[image][scene.tint_at(slot, first)] = tint_of(scene.tree, whole, slot, first);
    return {part.triangle_count, part.vertex_count};
  }

  // Whether a box lies beyond one plane of the view, by more than any rounding.
  static GLR_INLINE bool lies_outside(const Bounds& box, const Rows<4>& to_clip) {
    const Vector4 &x = to_clip.row[0], &y = to_clip.row[1], &z = to_clip.row[2],
                  &w = to_clip.row[3];
    const Vector4 planes[] = {w + x, w + -1 * x, w + y, w + -1 * y, w + z, -1 * z};
    bool is_outside = false;
    for (const Vector4& plane : planes) {
      const float slopes[] = {plane.x, plane.y, plane.z};
      float highest = plane.w, size = fabsf(plane.w);
      for (int axis = 0; axis < 3; ++axis) {
        const float term = fabsf(slopes[axis]) *
                           Bounds::decode((slopes[axis] > 0 ? box.high : box.negated_low)[axis]);
        highest += term;
        size += fabsf(term);
      }
      is_outside |= highest < -1e-5f * size;
    }
    return is_outside;
  }
};
GLR_KERNEL(PlaceSlots)

// Each lane of a team takes a stretch of the slots. Grid: (1, 1, images).
struct ListRuns {
  struct Totals {
    uint64_t triangles, vertices;
    uint32_t runs;
  };

  struct Memory {
    Totals before[kGpuTeamSize];
  };

  int slots;
  Batch<const SlotSize> sizes;
  Batch<Run> runs;
  Batch<PlacedCounts> counts;
  BadValue too_many;

  GLR_INLINE void operator()(const Team& team, int, int, int image) const {
    Totals* const before = static_cast<Memory*>(team.memory)->before;
    const int each = most(slots / Team::kSize + 1, 8), stretches = (slots + each - 1) / each;
    team.for_each(stretches,
                  [&](int i) { before[i] = go_through<false>(image, i * each, each, {}); });
    team.sync();
    if (team.lane() == 0) {
      Totals sum = {};
      for (int i = 0; i < stretches; ++i) {
        const Totals own = before[i];
        before[i] = sum;
        sum = {sum.triangles + own.triangles, sum.vertices + own.vertices, sum.runs + own.runs};
      }
      *counts[image] = {
          capped(sum.triangles), capped(sum.vertices), sum.runs,
          static_cast<float>(sum.runs) / larger(static_cast<float>(sum.triangles), 1)};
      if (sum.triangles > kMostPlacedTriangles) too_many.report(0, kMostPlacedTriangles);
    }
    team.sync();
    team.for_each(stretches, [&](int i) { go_through<true>(image, i * each, each, before[i]); });
  }

  template <bool kWrites>
  GLR_INLINE Totals go_through(int image, int first, int count, Totals sum) const {
    for (int slot = first; slot < first + least(count, slots - first); ++slot) {
      const SlotSize size = sizes[image][slot];
      if (size.triangles == 0) continue;
      if constexpr (kWrites) {
        runs[image][sum.runs] = {capped(sum.triangles), capped(sum.triangles + size.triangles),
                                 capped(sum.vertices), static_cast<uint32_t>(slot)};
      }
      sum = {sum.triangles + size.triangles, sum.vertices + size.vertices, sum.runs + 1};
    }
    return sum;
  }

  static GLR_INLINE uint32_t capped(uint64_t count) {
    return count < kMostPlacedTriangles ? static_cast<uint32_t>(count) : kMostPlacedTriangles;
  }
};
GLR_TEAM_KERNEL(ListRuns)

}  // namespace glr::mesh::kernels
