// The normals of any number of meshes, in a few launches. They are weighted by area, and not unit.
#pragma once

#include <vector>

#include "cc/op/sum_pool.h"
#include "cuda_kernels/mesh/lighting/normals.h"

namespace glr::mesh {

struct NormalsRequest {
  kernels::Batch<const kernels::Vector3> vertices;
  int64_t vertex_images;
  kernels::Topology topology;
  int64_t images;
  kernels::Batch<const float> crease_cosine;  // For corners' normals, or null for vertices'.

  int64_t rows() const {
    return crease_cosine.data ? 3 * int64_t{topology.triangle_count} : topology.vertex_count;
  }
};

class NormalMaker {
 public:
  // Finds which faces meet where.
  NormalMaker(const op::Operation& operation, const Device& device,
              const std::vector<NormalsRequest>& requests);

  // Each of these lists has an item for each request.
  void make(const std::vector<kernels::Batch<kernels::Vector3>>& normals) const;
  void pull_back(const std::vector<kernels::PaddedVectors>& of_normals,
                 const std::vector<kernels::RowSums>& of_vertices, const op::SumPool& pool) const;

 private:
  struct Mesh : NormalsRequest {
    kernels::Batch<kernels::Vector4> sums;  // At the leaders.
    kernels::Batch<uint32_t> table, leaders, next;
    kernels::Batch<kernels::Fans::Head> heads;

    kernels::FaceLookup faces() const { return {vertices, topology, leaders}; }
    kernels::Fans fans() const { return {faces(), crease_cosine, heads, next}; }
  };

  const op::Operation& operation_;
  Device device_;
  std::vector<Mesh> meshes_;
  op::Totals<float> sums_{};  // Of all meshes.
};

}  // namespace glr::mesh
