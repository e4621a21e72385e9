#include "cc/ops/visibility.h"

#include "cuda_kernels/visibility.h"

namespace glr::ops {
namespace {

using kernels::FinishTiles;
using kernels::Patch;

void draw(const Device& device, const kernels::Visibility& visibility, int images,
          const kernels::FragmentBatch& fragments) {
  const auto triangles = static_cast<int>(visibility.geometry.topology.triangle_count);
  launch(device, {triangles, 1, images}, kernels::DrawSmallTriangles{visibility},
         device.is_gpu() ? Effort::kLight : Effort::kHeavy);
  if (visibility.has_middling()) {
    const int lanes = device.is_gpu() ? Patch::kSide : 1;
    const int workers = std::min(triangles, device.is_gpu() ? std::max(8192 / images, 8) : 1024);
    launch(device, {lanes, workers, images},
           kernels::DrawMiddlingTriangles{visibility, Patch::kSide / lanes,
                                          static_cast<uint32_t>(workers)},
           device.is_gpu() ? Effort::kLight : Effort::kHeavy);
  }
  const kernels::ImageSize size = visibility.size;
  const kernels::Grid tiles{(size.width - 1) / Patch::kSide + 1,
                            (size.height - 1) / Patch::kSide + 1, images};
  const FinishTiles finish{visibility, {visibility.geometry, size, fragments}};
  if (device.is_gpu()) {
    launch_teams_on_gpu(device, tiles, finish, sizeof(FinishTiles::Memory));
  } else {
    launch_teams_on_host(tiles, finish, sizeof(FinishTiles::Memory));
  }
}

}  // namespace

void rasterize_with_kernels(const Operation& operation, const Device& device,
                            const kernels::MeshBatch& meshes,
                            const kernels::FragmentBatch& fragments) {
  const int64_t pixels = meshes.size.offset(meshes.size.height, 0);
  const int64_t triangles = meshes.geometry.topology.triangle_count;
  const int64_t zeros_each =
      pixels * int64_t{sizeof(uint64_t)} + int64_t{sizeof(kernels::ListLengths)};
  const int64_t each = zeros_each + triangles * int64_t{sizeof(kernels::Listed)};
  // A GPU wants all images at once. The CPU wants few enough to reuse memory that it has cached.
  const int64_t budget = device.is_gpu() ? 256 << 20 : 2 << 20;
  const auto step = static_cast<int>(std::clamp<int64_t>(budget / each, 1, meshes.images));

  auto* const claims = static_cast<uint64_t*>(operation.scratch(device, step * each));
  auto* const lengths = reinterpret_cast<kernels::ListLengths*>(claims + step * pixels);
  auto* const lists = reinterpret_cast<kernels::Listed*>(lengths + step);
  const auto peeled = meshes.behind.exists() ? operation.scratch<uint64_t>(device, step, pixels)
                                             : kernels::Batch<uint64_t>{};
  for (int first = 0; first < meshes.images; first += std::min(step, meshes.images - first)) {
    const kernels::MeshBatch slice = meshes.slice(first, step);
    fill_with_zeros(device, claims, step * zeros_each);
    if (slice.behind.exists()) {
      launch(device, {slice.size.width, slice.size.height, slice.images},
             kernels::RestoreClaims{slice.geometry, slice.size, slice.behind, peeled});
    }
    draw(device,
         {slice.geometry,
          slice.size,
          slice.cull,
          {claims, pixels},
          {lengths, 1},
          {lists, triangles},
          peeled},
         slice.images, fragments.from(first));
  }
}

}  // namespace glr::ops
