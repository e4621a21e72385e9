#include "cc/mesh/triangles.h"

#include <algorithm>

#include "cc/op/bad_values.h"

namespace glr::mesh {

using namespace op;

kernels::BadValue check_vertex_indices(const Operation& operation, const Device& device,
                                       const Input<uint32_t>& indices, int vertex_count) {
  if (device.is_gpu()) return watch_for(Bad::kIndex, operation);
  const int64_t total = count_elements(indices.shape);
  const uint32_t* all = indices.batch().data;
  const int corners = indices.extent(-1), each = indices.extent(-2);
  for (int64_t first = 0; first < total; first += corners) {
    const uint32_t highest = std::max({all[first], all[first + 1], all[first + corners - 1]});
    const bool is_padding = highest > INT32_MAX;
    if (highest < static_cast<uint32_t>(vertex_count) || is_padding) continue;
    const char* kind = corners == 2 ? "line" : "triangle";
    throw Error(
        Code::kInvalidArgument, kind, "s must index the ", vertex_count, " vertices, got ", highest,
        " in ", kind, " ", first / corners % each,
        total > int64_t{corners} * each ? concatenate(" of image ", first / corners / each) : "",
        "; count from 0, and pad with -1");
  }
  return {};
}

kernels::Topology Triangles::topology() const {
  return {batch<kernels::Corners>(), static_cast<uint32_t>(owner_.extent("T")),
          static_cast<uint32_t>(owner_.extent(vertices_))};
}

kernels::Topology Triangles::checked(const Device& device) const {
  kernels::Topology result = topology();
  result.bad_index = check_vertex_indices(owner_, device, *this, owner_.extent(vertices_));
  return result;
}

void check_triangle_count(int64_t count) {
  if (count <= kernels::kMostTriangles) return;
  throw Error(Code::kInvalidArgument, "triangles must number at most ", kernels::kMostTriangles,
              ", got ", count, "; split the mesh");
}

}  // namespace glr::mesh
