// What operations on triangle meshes share.
#pragma once

#include "cc/op/summation.h"
#include "cuda_kernels/mesh/triangle.h"

namespace glr::mesh {

// On the host, throws if a line or a triangle has an index past the last vertex. On a GPU that
// would stall the stream, so there the kernels skip it, and report it to what this returns.
kernels::BadValue check_vertex_indices(const op::Operation& operation, const Device& device,
                                       const op::Input<uint32_t>& indices, int vertex_count);

// Throws if their corners cannot be counted in an int.
void check_triangle_count(int64_t count);

// How many of an image's triangles get threads at once. Of placed meshes, a GPU may not know more
// than a loose bound.
template <class Mesh>
uint32_t triangles_at_once(const Device& device, const Mesh& geometry, int images) {
  const uint32_t all = geometry.most_triangles();
  if (!Mesh::kIsPlaced || !device.is_gpu() || all == 0) return all;
  const uint32_t sweeps = (all - 1) / std::max((1 << 22) / images, 1024) + 1;
  return (all - 1) / sweeps + 1;
}

struct DepthRangeChoice : op::Choice<kernels::DepthRange> {
  explicit DepthRangeChoice(op::Operation* owner)
      : Choice(owner, "depth_range", {"full", "half"}) {}
};

// An input of triangles. `vertices` is the letter for the number of vertices that they index.
class Triangles : public op::Input<uint32_t> {
 public:
  explicit Triangles(op::Operation* owner, const char* name = "triangles",
                     const char* vertices = "V")
      : Input(owner, name, "B T 3", "split quads and polygons into triangles"),
        owner_(*owner),
        vertices_(vertices) {}

  kernels::Topology topology() const;

  void check_count() const { check_triangle_count(owner_.extent("T")); }

  // The topology, after `check_vertex_indices`.
  kernels::Topology checked(const Device& device) const;

 private:
  const op::Operation& owner_;
  const char* vertices_;
};

// An operation whose first inputs are a mesh in clip space.
struct OnGeometry : op::Operation {
  op::Input<float> positions{this, "positions", "B V 4",
                             "append w = 1, or use render_mesh with a camera"};
  Triangles triangles{this};

  kernels::Geometry geometry(kernels::DepthRange range = kernels::DepthRange::kFull) const {
    return {positions.batch<kernels::Vector4>(), triangles.topology(),
            range == kernels::DepthRange::kFull ? 1.0f : 0.0f};
  }
};

}  // namespace glr::mesh
