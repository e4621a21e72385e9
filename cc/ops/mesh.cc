#include "cc/ops/mesh.h"

#include <algorithm>

namespace glr::ops {

kernels::Topology Triangles::topology() const {
  return {batch<kernels::Corners>(), static_cast<uint32_t>(owner_.extent("T")),
          static_cast<uint32_t>(owner_.extent(vertices_))};
}

void Triangles::check_count() const {
  if (owner_.extent("T") <= kernels::kMostTriangles) return;
  throw Error(Code::kInvalidArgument, "triangles must number at most ", kernels::kMostTriangles,
              ", got ", owner_.extent("T"), "; split the mesh");
}

void Triangles::check_indices(const Device& device) const {
  if (device.is_gpu()) return;
  const kernels::Topology all = topology();
  for (int image = 0; image < images; ++image) {
    for (uint32_t id = 0; id < all.triangle_count; ++id) {
      const uint32_t* vertex = all.triangles[image][id].vertex;
      const uint32_t highest = std::max({vertex[0], vertex[1], vertex[2]});
      const bool is_padding = highest > INT32_MAX;
      if (highest < all.vertex_count || is_padding) continue;
      throw Error(Code::kInvalidArgument, "triangles must index the ", all.vertex_count,
                  " vertices, got ", highest, " in triangle ", id,
                  images > 1 ? concatenate(" of image ", image) : "",
                  "; count from 0, and pad with -1");
    }
  }
}

}  // namespace glr::ops
