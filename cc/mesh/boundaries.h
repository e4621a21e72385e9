// Finds the boundaries in an image of either kind of mesh, and passes their gradient on.
#pragma once

#include "cc/mesh/triangles.h"
#include "cuda_kernels/mesh/edges/antialias.h"
#include "cuda_kernels/mesh/edges/edge_gradients.h"
#include "cuda_kernels/mesh/edges/find_crossings.h"

namespace glr::mesh {

// About what `find_crossings` takes for each pixel of a layer. Little of it is ever touched.
inline constexpr int kCrossingBytes = 2 * (sizeof(kernels::Record) + sizeof(uint32_t));

template <class Mesh>
struct DrawnImage {
  int images;
  Mesh geometry;
  kernels::ImageSize size;
  int layers;
  kernels::Batch<const uint32_t> triangle_id;
  kernels::Batch<const float> values;
  int64_t channels;
};

template <class Mesh>
kernels::CrossingMap<Mesh> find_crossings(const op::Operation& operation, const Device& device,
                                          const DrawnImage<Mesh>& drawn) {
  const auto& [images, geometry, size, layers, triangle_id, values, channels] = drawn;
  const int64_t pairs = 2 * size.offset(size.height, 0);
  const int words_per_row = (size.width - 1) / kernels::PairBits::kColumnsPerWord + 1;
  const int64_t words = int64_t{size.height} * words_per_row;
  const kernels::PairBits bits{{}, words_per_row};
  kernels::CrossingMap<Mesh> map{geometry, size, layers, triangle_id, values, channels,
                                 {},       bits, bits,   {},          {}};
  const uint32_t triangles = geometry.most_triangles(), room = geometry.list_room(size);
  kernels::Applicants applicants{{}, std::min(2 * room, triangles), room};
  int64_t zeros = 0;
  void* memory = operation.carve_scratch(device, images, [&](op::Carver& carver) {
    carver.place(map.counts, 1);
    carver.place(map.marked.words, words);
    zeros = carver.place(map.open.words, words);
    carver.place(map.pairs, pairs);
    carver.place(map.records, map.layers * pairs);
    carver.place(applicants.ids, applicants.size);
  });
  fill_with_zeros(device, memory, zeros);

  using Mark = kernels::MarkPairs<Mesh>;
  launch_teams(device, kernels::tiles_of({size.width, size.height, images}, Mark::kSide),
               Mark{map});
  const uint32_t sweep = triangles_at_once(device, geometry, images);
  launch(device, {static_cast<int>(sweep), 1, images},
         kernels::ListApplicants<Mesh>{map, applicants, sweep});
  const Crew crew(device, images, int64_t{3} * triangles);
  crew.launch(device, images,
              kernels::ApplyForContours<Mesh>{map, applicants, crew.lanes, crew.workers});
  return map;
}

template <class Mesh>
void pull_back_boundaries(const Device& device, int images, const kernels::CrossingMap<Mesh>& map,
                          kernels::Batch<const float> image_gradient,
                          const typename Mesh::Sums& sums) {
  const Crew crew(device, images, map.size.offset(map.size.height, 0) / 16);
  crew.launch(
      device, images,
      kernels::ScatterBoundaryGradient<Mesh>{map, image_gradient, sums, crew.lanes, crew.workers});
}

}  // namespace glr::mesh
