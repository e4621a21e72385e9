#include "cuda_kernels/vertex_normals.h"

#include "cc/ops/mesh.h"

namespace glr::ops {
namespace {

using kernels::Vector3;

struct VertexNormalsInputs : Operation {
  Input<float> vertices{this, "vertices", "B V 3"};
  Triangles triangles{this};

  kernels::FaceLookup faces() const { return {vertices.batch<Vector3>(), triangles.topology()}; }
  kernels::Grid grid() const { return {extent("T"), 1, extent("B")}; }
};

// The normals are weighted by area, and not normalized.
struct VertexNormals final : VertexNormalsInputs {
  Output<float> normals{this, "normals", "B V 3"};

  void run(const Device& device) const override {
    triangles.check_indices(device);
    launch(device, grid(), kernels::ScatterFaceNormals{faces(), normals.zeroed<Vector3>(device)});
  }
};
GLR_OPERATION(VertexNormals, "render_mesh");

struct VertexNormalsGradient final : VertexNormalsInputs {
  Input<float> normals_gradient{this, "normals_gradient", "B V 3"};
  Gradient<> vertices_gradient{this, vertices};

  void run(const Device& device) const override {
    launch(device, grid(),
           kernels::ScatterFaceNormalGradient{faces(), normals_gradient.batch<Vector3>(),
                                              vertices_gradient.zeroed<Vector3>(device)});
  }
};
GLR_OPERATION(VertexNormalsGradient, "the gradient of render_mesh");

}  // namespace
}  // namespace glr::ops
