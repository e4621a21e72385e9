#include "cc/mesh/visibility.h"

#include "cc/device/launch.h"
#include "cuda_kernels/mesh/raster/visibility.h"

namespace glr::mesh {

using namespace op;

namespace {

using kernels::FinishTiles;

int count_triangles(const kernels::Visibility& visibility) {
  return static_cast<int>(visibility.geometry.topology.triangle_count);
}

// A CPU thread that has an image to itself needs no atomic operations, and keeps it in its cache.
void draw_an_image_on_each_thread(const kernels::Visibility& visibility, int images) {
  parallel_for(images, 1, [&](int64_t begin, int64_t end) {
    const kernels::DrawSmallTriangles kernel{visibility, 0};
    for (auto image = static_cast<int>(begin); image < end; ++image) {
      std::fill_n(visibility.claims[image], visibility.claims.stride(), 0);
      *visibility.lengths[image] = {};
      run_natively([&] {
        for (int id = 0, count = count_triangles(visibility); id < count; ++id)
          kernel.draw<true>(image, id, 0, 1);
      });
    }
  });
}

// `zeros` is the size of the claims and the lengths.
void draw_small_triangles(const Device& device, const kernels::Visibility& visibility, int images,
                          int64_t zeros) {
  if (!device.is_gpu() && images >= count_threads())
    return draw_an_image_on_each_thread(visibility, images);
  fill_with_zeros(device, visibility.claims.data, zeros);
  const int triangles = count_triangles(visibility),
            pixels = visibility.size.height * visibility.size.width;
  // The more pixels for each triangle, the more threads: 2 from 3 pixels, and 8 from 48.
  int sharing = 0;
  while (device.is_gpu() && sharing < 3 && pixels / triangles >= 3 << 2 * sharing) ++sharing;
  launch(device, {triangles << sharing, 1, images},
         kernels::DrawSmallTriangles{visibility, sharing},
         device.is_gpu() ? Effort::kLight : Effort::kHeavy);
}

void work_through_lists(const Device& device, const kernels::Visibility& visibility, int images) {
  // Without middling triangles there is rarely much to do, and idle workers take time too.
  const int triangles = count_triangles(visibility);
  const bool is_busy = !visibility.is_few() && visibility.has_middling();
  const Crew crew(device, images, is_busy ? triangles : std::min(triangles / 32, 2048 / images));
  crew.launch(device, images, kernels::WorkThroughLists{visibility, crew.lanes, crew.workers});
}

// A GPU wants all images at once. The CPU wants few enough to reuse memory that it has cached, but
// one for each thread.
int images_at_once(const Device& device, int images, int64_t bytes_each) {
  const int64_t fit = (device.is_gpu() ? 256 << 20 : 2 << 20) / bytes_each;
  const int threads = device.is_gpu() || images < count_threads() ? 1 : count_threads();
  return static_cast<int>(std::min<int64_t>(std::max<int64_t>(fit / threads, 1) * threads, images));
}

}  // namespace

void rasterize_with_kernels(const Operation& operation, const Device& device,
                            const kernels::MeshBatch& meshes,
                            const kernels::FragmentBatch& fragments) {
  const int64_t pixels = meshes.size.offset(meshes.size.height, 0);
  const int64_t triangles = meshes.geometry.topology.triangle_count;
  const bool is_few = triangles <= (device.is_gpu() ? FinishTiles::kPage : 16),
             peels = meshes.behind.exists();
  const int64_t most_large = std::min(triangles, std::max<int64_t>(4096, triangles / 32));
  kernels::Visibility visibility{
      {}, meshes.size, meshes.cull, {}, {}, {}, {}, static_cast<uint32_t>(most_large), {}};
  kernels::Batch<uint64_t> peeled{};
  int64_t zeros = 0;
  const auto lay_out = [&](Carver& carver) {
    if (!is_few) {
      carver.place(visibility.claims, pixels);
      zeros = carver.place(visibility.lengths, 1);
    }
    carver.place(visibility.lists, triangles + 1);  // Never empty.
    carver.place(visibility.planes, most_large);
    if (peels) carver.place(peeled, pixels);
  };
  Carver one_image(nullptr, 1);
  lay_out(one_image);
  const int step = images_at_once(device, meshes.images, one_image.bytes());
  operation.carve_scratch(device, step, lay_out);
  visibility.peeled = peeled;

  for (int first = 0; first < meshes.images; first += std::min(step, meshes.images - first)) {
    const kernels::MeshBatch slice = meshes.slice(first, step);
    const kernels::Grid grid{slice.size.width, slice.size.height, slice.images};
    visibility.geometry = slice.geometry;
    if (peels)
      launch(device, grid,
             kernels::RestoreClaims{slice.geometry, slice.size, slice.behind, peeled});
    if (!is_few) draw_small_triangles(device, visibility, slice.images, zeros);
    work_through_lists(device, visibility, slice.images);
    launch_teams(device, tiles_of(grid, FinishTiles::kSide),
                 FinishTiles{visibility, {slice.geometry, slice.size, fragments.from(first)}});
  }
}

}  // namespace glr::mesh
