#include "cc/mesh/visibility.h"

#include "cc/mesh/triangles.h"
#include "cuda_kernels/mesh/raster/visibility.h"

namespace glr::mesh {

using namespace op;

namespace {

using kernels::MeshBatch;
using kernels::Visibility;

// A CPU thread that has an image to itself needs no atomic operations, and keeps it in its cache.
template <class Mesh>
void draw_an_image_on_each_thread(const MeshBatch<Mesh>& meshes, const Visibility& visibility) {
  parallel_for(meshes.images, 1, [&](int64_t begin, int64_t end) {
    const kernels::DrawSmallTriangles<Mesh> kernel{meshes.geometry, visibility, 0, 0};
    for (auto image = static_cast<int>(begin); image < end; ++image) {
      std::fill_n(visibility.claims[image], visibility.claims.stride(), 0);
      *visibility.lengths[image] = {};
      run_natively([&] {
        for (uint32_t id = 0, count = kernel.geometry.count(image); id < count; ++id)
          kernel.template draw<true>(image, id, 0, 1);
      });
    }
  });
}

// `zeros` is the size of the claims and the lengths.
template <class Mesh>
void draw_small_triangles(const Device& device, const MeshBatch<Mesh>& meshes,
                          const Visibility& visibility, int64_t zeros) {
  if (!device.is_gpu() && meshes.images >= count_threads())
    return draw_an_image_on_each_thread(meshes, visibility);
  fill_with_zeros(device, visibility.claims.data, zeros);
  const uint32_t triangles = meshes.geometry.most_triangles(),
                 pixels = meshes.size.height * meshes.size.width;
  // The more pixels for each triangle, the more threads: 2 from 3 pixels, and 8 from 48.
  int sharing = 0;
  while (device.is_gpu() && sharing < 3 && pixels / triangles >= 3u << 2 * sharing) ++sharing;
  const uint32_t sweep = triangles_at_once(device, meshes.geometry, meshes.images);
  launch(device, {static_cast<int>(sweep << sharing), 1, meshes.images},
         kernels::DrawSmallTriangles<Mesh>{meshes.geometry, visibility, sharing, sweep},
         device.is_gpu() ? Effort::kLight : Effort::kHeavy);
}

template <class Mesh>
void work_through_lists(const Device& device, const MeshBatch<Mesh>& meshes,
                        const Visibility& visibility) {
  // Without middling triangles there is rarely much to do, and idle workers take time too.
  const auto triangles = static_cast<int>(meshes.geometry.most_triangles());
  const bool is_busy = !visibility.is_few() && visibility.has_middling();
  const Crew crew(device, meshes.images,
                  is_busy ? triangles : std::min(triangles / 32, 2048 / meshes.images));
  crew.launch(
      device, meshes.images,
      kernels::WorkThroughLists<Mesh>{meshes.geometry, visibility, crew.lanes, crew.workers});
}

// A GPU wants all images at once. The CPU wants few enough to reuse memory that it has cached, but
// one for each thread.
int images_at_once(const Device& device, int images, int64_t bytes_each) {
  const int64_t fit = (device.is_gpu() ? 256 << 20 : 2 << 20) / bytes_each;
  const int threads = device.is_gpu() || images < count_threads() ? 1 : count_threads();
  return static_cast<int>(std::min<int64_t>(std::max<int64_t>(fit / threads, 1) * threads, images));
}

}  // namespace

template <class Mesh, class Writer>
void rasterize_with_kernels(const Operation& operation, const Device& device,
                            const MeshBatch<Mesh>& meshes, const Writer& writer) {
  using FinishTiles = kernels::FinishTiles<Writer>;
  const int64_t pixels = meshes.size.offset(meshes.size.height, 0);
  const uint32_t triangles = meshes.geometry.most_triangles(),
                 room = meshes.geometry.list_room(meshes.size);
  const bool is_few = triangles <= (device.is_gpu() ? FinishTiles::kPage : 16),
             peels = meshes.behind.exists();
  Visibility visibility{};
  visibility.far_depth = meshes.geometry.far_depth;
  visibility.size = meshes.size;
  visibility.cull = meshes.cull;
  visibility.list_size = room;
  visibility.most_large = std::min(room, std::max(4096u, room / 32));
  visibility.most_middling = room == triangles ? room : room - visibility.most_large;
  kernels::Batch<uint64_t> peeled{};
  int64_t zeros = 0;
  const auto lay_out = [&](Carver& carver) {
    if (!is_few) {
      carver.place(visibility.claims, pixels);
      zeros = carver.place(visibility.lengths, 1);
    }
    carver.place(visibility.lists, room + 1);  // Never empty.
    carver.place(visibility.planes, visibility.most_large);
    if (peels) carver.place(peeled, pixels);
  };
  Carver one_image(nullptr, 1);
  lay_out(one_image);
  const int step = images_at_once(device, meshes.images, one_image.bytes());
  operation.carve_scratch(device, step, lay_out);
  visibility.peeled = peeled;

  for (int first = 0; first < meshes.images; first += std::min(step, meshes.images - first)) {
    const MeshBatch<Mesh> slice = meshes.slice(first, step);
    const kernels::Grid grid{slice.size.width, slice.size.height, slice.images};
    if constexpr (!Mesh::kIsPlaced) {
      if (peels)
        launch(device, grid,
               kernels::RestoreClaims{slice.geometry, slice.size, slice.behind, peeled});
    }
    if (!is_few) draw_small_triangles(device, slice, visibility, zeros);
    work_through_lists(device, slice, visibility);
    launch_teams(device, tiles_of(grid, FinishTiles::kSide),
                 FinishTiles{visibility, writer.from(first)});
  }
}

template void rasterize_with_kernels(const Operation&, const Device&,
                                     const MeshBatch<kernels::Geometry>&,
                                     const kernels::FragmentWriter&);
template void rasterize_with_kernels(const Operation&, const Device&,
                                     const MeshBatch<kernels::PlacedMeshes>&,
                                     const kernels::IdWriter&);

}  // namespace glr::mesh
