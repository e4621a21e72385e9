#include "cc/mesh/normals.h"

#include "cuda_kernels/mesh/lighting/weld.h"

namespace glr::mesh {

using namespace op;
using kernels::Adder;

NormalMaker::NormalMaker(const Operation& operation, const Device& device,
                         const std::vector<NormalsRequest>& requests)
    : operation_(operation), device_(device) {
  if (requests.empty()) return;
  for (const NormalsRequest& request : requests) meshes_.push_back({request, {}, {}, {}, {}, {}});
  int64_t zeros = 0;
  void* memory = operation.carve_scratch(device, 1, [&](Carver& carver) {
    for (Mesh& mesh : meshes_) {
      if (!mesh.crease_cosine.data) carver.place(mesh.sums, mesh.images, mesh.rows());
    }
    sums_.count = carver.bytes() / int64_t{sizeof(float)};
    for (Mesh& mesh : meshes_) {
      carver.place(mesh.table, mesh.vertex_images,
                   kernels::table_slots_for(mesh.topology.vertex_count));
      if (mesh.crease_cosine.data)
        carver.place(mesh.heads, mesh.images, mesh.topology.vertex_count);
    }
    zeros = carver.bytes();
    for (Mesh& mesh : meshes_) {
      carver.place(mesh.leaders, mesh.vertex_images, mesh.topology.vertex_count);
      if (mesh.crease_cosine.data) carver.place(mesh.next, mesh.images, mesh.rows());
    }
  });
  sums_.data = static_cast<float*>(memory);
  fill_with_zeros(device, memory, zeros);

  PointJobs<kernels::WeldVertices> weld;
  PointJobs<kernels::LinkFans> link;
  for (const Mesh& mesh : meshes_) {
    const auto mask =
        static_cast<uint32_t>(kernels::table_slots_for(mesh.topology.vertex_count) - 1);
    weld.add({mesh.vertices, mesh.table, mask, mesh.leaders}, mesh.topology.vertex_count,
             mesh.vertex_images);
    if (mesh.crease_cosine.data) link.add({mesh.fans()}, mesh.topology.triangle_count, mesh.images);
  }
  weld.launch(device);
  link.launch(device);
}

void NormalMaker::make(const std::vector<kernels::Batch<kernels::Vector3>>& normals) const {
  const auto scatter = [&](Adder<float> adder) {
    PointJobs<kernels::ScatterFaceNormals> jobs;
    for (const Mesh& mesh : meshes_) {
      if (mesh.crease_cosine.data) continue;
      jobs.add({mesh.faces(), {mesh.sums, adder}}, mesh.topology.triangle_count, mesh.images);
    }
    jobs.launch(device_);
  };
  Summation(operation_, device_).run(scatter, sums_);
  PointJobs<kernels::TakeLeadersNormals> of_vertices;
  PointJobs<kernels::GatherCornerNormals> of_corners;
  for (size_t i = 0; i < meshes_.size(); ++i) {
    const Mesh& mesh = meshes_[i];
    if (mesh.crease_cosine.data) {
      of_corners.add({mesh.fans(), normals[i]}, mesh.rows(), mesh.images);
    } else {
      of_vertices.add({mesh.leaders, mesh.sums, normals[i]}, mesh.rows(), mesh.images);
    }
  }
  of_vertices.launch(device_);
  of_corners.launch(device_);
}

void NormalMaker::pull_back(const std::vector<kernels::PaddedVectors>& of_normals,
                            const std::vector<kernels::RowSums>& of_vertices,
                            const SumPool& pool) const {
  const auto is_wanted = [](const kernels::RowSums& sums) { return sums.is_wanted(); };
  if (std::none_of(of_vertices.begin(), of_vertices.end(), is_wanted)) return;
  const auto add_to_leaders = [&](Adder<float> adder) {
    PointJobs<kernels::AddToLeaders> jobs;
    for (size_t i = 0; i < meshes_.size(); ++i) {
      const Mesh& mesh = meshes_[i];
      if (mesh.crease_cosine.data || !of_vertices[i].is_wanted()) continue;
      jobs.add({mesh.leaders, of_normals[i], {mesh.sums, adder}}, mesh.rows(), mesh.images);
    }
    jobs.launch(device_);
  };
  const auto add_to_vertices = [&](Adder<float> adder) {
    PointJobs<kernels::ScatterFaceNormalGradient> from_leaders;
    PointJobs<kernels::ScatterCornerNormalGradient> from_corners;
    for (size_t i = 0; i < meshes_.size(); ++i) {
      const Mesh& mesh = meshes_[i];
      const kernels::VertexTally result{of_vertices[i], adder};
      if (!result.sums.is_wanted()) continue;
      if (mesh.crease_cosine.data) {
        from_corners.add({mesh.fans(), of_normals[i], result}, mesh.rows(), mesh.images);
      } else {
        from_leaders.add({mesh.faces(), mesh.sums, result}, mesh.topology.triangle_count,
                         mesh.images);
      }
    }
    from_leaders.launch(device_);
    from_corners.launch(device_);
  };
  fill_with_zeros(device_, sums_.data, sums_.count * int64_t{sizeof(float)});
  Summation summation(operation_, device_);
  summation.run(add_to_leaders, sums_);
  summation.run(add_to_vertices, pool.totals());
}

}  // namespace glr::mesh
