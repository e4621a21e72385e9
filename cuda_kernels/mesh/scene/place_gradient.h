// From the gradients of placements and viewpoints to those of the instances and the camera.
#pragma once

#include "cuda_kernels/mesh/scene/place.h"

namespace glr::mesh::kernels {

using namespace glr::kernels;

// Grid: as for PlaceSlots.
struct PullBackSlots {
  Scene scene;
  Batch<const SlotSize> sizes;
  Adder<float> adder;

  GLR_INLINE void operator()(int slot, int, int image) const {
    const bool is_camera = slot == scene.slots;
    if (!is_camera && sizes[image][slot].triangles == 0 && !casts_a_shadow(image, slot)) return;
    const Tally tally(adder, image + slot / 32, scene.channels);
    if (!is_camera && scene.tint_sums.is_wanted()) to_colors(tally, image, slot);
    if (!(is_camera ? scene.viewpoint_sums : scene.placement_sums).is_wanted()) return;

    const int whole = scene.first_image + image;
    const CameraMatrices camera(scene, whole);
    Transform of_view = {};
    const Transform of_clip = is_camera ? from_viewpoint(image, camera, of_view)
                                        : from_placement(tally, image, slot, camera);
    of_view += camera.projection.transposed() * of_clip;
    Transform of_projection = of_clip * camera.view.transposed();
    for (int j = 0; j < 4; ++j) {
      of_projection.at[2][j] *= 0.5;
      of_projection.at[3][j] -= of_projection.at[2][j];
    }
    const Rows<4> view = of_view.rows<4>(), projection = of_projection.rows<4>();
    // A camera that is not finite has drawn nothing.
    if (!is_finite(camera.to_clip().row(3))) return;
    tally.add_rows(scene.view.sums, whole, 0, view);
    tally.add_rows(scene.projection.sums, whole, 0, projection);
  }

  GLR_INLINE bool casts_a_shadow(int image, int slot) const {
    bool has_gradient = false;
    for (int i = 0; scene.shadows.count > 0 && scene.has_moving_instances && i < 3; ++i) {
      const int64_t row = int64_t{slot} * Placement::kRows + Placement::kToWorld + i;
      has_gradient |= !is_zero(scene.placement_sums.total(adder.totals, image, row));
    }
    return has_gradient;
  }

  GLR_INLINE Transform read(const RowSums& sums, int image, int64_t first_row, int rows) const {
    Transform matrix = {};
    for (int i = 0; i < rows; ++i)
      matrix.set_row(i, sums.total(adder.totals, image, first_row + i));
    return matrix;
  }

  // Both return the gradient of the camera's two matrices multiplied.
  GLR_INLINE Transform from_viewpoint(int image, const CameraMatrices& camera,
                                      Transform& of_view) const {
    const RowSums& sums = scene.viewpoint_sums;
    of_view = NormalMatrix(camera.view).pull_back(read(sums, image, Viewpoint::kForNormals, 3));
    Transform of_depth = {};
    of_depth.set_row(2, -1 * sums.total(adder.totals, image, Viewpoint::kDepth));
    of_view += of_depth;
    const Transform to_clip = camera.to_clip();
    return Eye(to_clip).pull_back(to_clip, sums.total(adder.totals, image, Viewpoint::kEye));
  }

  GLR_INLINE Transform from_placement(const Tally& tally, int image, int slot,
                                      const CameraMatrices& camera) const {
    const int whole = scene.first_image + image;
    const auto part_of = [&](int row, int rows) GLR_INLINED {
      return read(scene.placement_sums, image, int64_t{slot} * Placement::kRows + row, rows);
    };
    const Transform to_world = transform_of(scene.tree, whole, slot);
    const Transform of_clip = part_of(Placement::kToClip, 4);
    Transform of_world = camera.to_clip().transposed() * of_clip;
    of_world += part_of(Placement::kToWorld, 3);
    of_world += NormalMatrix(to_world).pull_back(part_of(Placement::kForNormals, 3));
    scene.tree.walk(whole, slot, [&](int depth, const Node& group, int instance) GLR_INLINED {
      if (!group.transforms.sums.is_wanted()) return;
      const Transform own = transform_of(scene.tree, whole, slot, 0, depth).transposed() *
                            of_world *
                            transform_of(scene.tree, whole, slot, depth + 1).transposed();
      tally.add_rows(group.transforms.sums, whole, 4 * int64_t{instance}, own.rows<3>());
    });
    return of_clip * to_world.transposed();
  }

  GLR_INLINE void to_colors(const Tally& tally, int image, int slot) const {
    const int whole = scene.first_image + image;
    for (int first = 0; first < scene.channels; first += kChannelGroup) {
      const Vector4 g = scene.tint_sums.total(adder.totals, image, slot, first);
      scene.tree.walk(whole, slot, [&](int depth, const Node& group, int instance) GLR_INLINED {
        if (!group.colors.sums.is_wanted()) return;
        tally.add(group.colors.sums, whole, instance,
                  weighted(g, tint_of(scene.tree, whole, slot, first, depth)), first);
      });
    }
  }
};
GLR_KERNEL(PullBackSlots)

}  // namespace glr::mesh::kernels
