#include "cc/ops/visibility.h"

#include "cuda_kernels/visibility.h"

namespace glr::ops {
namespace {

using kernels::FinishTiles;

void draw_into_claims(const Device& device, const kernels::Visibility& visibility, int images) {
  const auto triangles = static_cast<int>(visibility.geometry.topology.triangle_count);
  launch(device, {triangles, 1, images}, kernels::DrawSmallTriangles{visibility},
         device.is_gpu() ? Effort::kLight : Effort::kHeavy);
  if (!visibility.has_middling()) return;
  const Crew crew(device, images, triangles);
  crew.launch(device, images,
              kernels::DrawMiddlingTriangles{visibility, kernels::Patch::kSide / crew.lanes,
                                             static_cast<uint32_t>(crew.workers)});
}

}  // namespace

void rasterize_with_kernels(const Operation& operation, const Device& device,
                            const kernels::MeshBatch& meshes,
                            const kernels::FragmentBatch& fragments) {
  const int64_t pixels = meshes.size.offset(meshes.size.height, 0);
  const int64_t triangles = meshes.geometry.topology.triangle_count;
  const bool is_few = triangles <= (device.is_gpu() ? FinishTiles::kPage : 16),
             peels = meshes.behind.exists();
  const int64_t each =
      8 * pixels * (!is_few + peels) + int64_t{sizeof(kernels::Listed)} * triangles + 1;
  // A GPU wants all images at once. The CPU wants few enough to reuse memory that it has cached.
  const int64_t budget = device.is_gpu() ? 256 << 20 : 2 << 20;
  const auto step = static_cast<int>(std::clamp<int64_t>(budget / each, 1, meshes.images));

  kernels::Visibility visibility{{}, meshes.size, meshes.cull, {}, {}, {}, {}};
  kernels::Batch<uint64_t> peeled{};
  int64_t zeros = 0;
  const auto lay_out = [&](Carver& carver) {
    if (!is_few) {
      carver.place(visibility.claims, pixels);
      zeros = carver.place(visibility.lengths, 1);
      carver.place(visibility.lists, triangles);
    }
    if (peels) carver.place(peeled, pixels);
  };
  if (!is_few || peels) operation.carve_scratch(device, step, lay_out);
  visibility.peeled = peeled;

  for (int first = 0; first < meshes.images; first += std::min(step, meshes.images - first)) {
    const kernels::MeshBatch slice = meshes.slice(first, step);
    const kernels::Grid grid{slice.size.width, slice.size.height, slice.images};
    visibility.geometry = slice.geometry;
    fill_with_zeros(device, visibility.claims.data, zeros);
    if (peels)
      launch(device, grid,
             kernels::RestoreClaims{slice.geometry, slice.size, slice.behind, peeled});
    if (!is_few) draw_into_claims(device, visibility, slice.images);
    launch_teams(device, tiles_of(grid, FinishTiles::kSide),
                 FinishTiles{visibility, {slice.geometry, slice.size, fragments.from(first)}});
  }
}

}  // namespace glr::ops
