// The normals of one mesh, as operations of their own. Only stored models hold those of corners.

#include "cc/mesh/normals.h"
#include "cc/mesh/triangles.h"

namespace glr::mesh {

using namespace op;

namespace {

using kernels::Vector3;

struct NormalsInputs : Operation {
  Input<float> vertices{this, "vertices", "B V 3"};
  Triangles triangles{this};

  NormalMaker maker(const Device& device, const kernels::Topology& topology,
                    kernels::Batch<const float> crease_cosine) const {
    return {*this,
            device,
            {{vertices.batch<Vector3>(), vertices.images, topology, extent("B"), crease_cosine}}};
  }

  void pull_back(const Device& device, kernels::Batch<const float> crease_cosine,
                 const Input<float>& of_normals, const Gradient<>& of_vertices) const {
    SumPool pool;
    const kernels::RowSums sums = pool.reserve(vertices.images, extent("V"), 3);
    pool.allocate(*this, device);
    maker(device, triangles.topology(), crease_cosine)
        .pull_back({{of_normals.batch(), 3}}, {sums}, pool);
    pool.deliver(device, {{sums, &of_vertices}});
  }
};

struct VertexNormals final : NormalsInputs {
  Output<float> normals{this, "normals", "B V 3"};

  void run(const Device& device) const override {
    maker(device, triangles.checked(device), {}).make({normals.batch<Vector3>()});
  }
};
GLR_OPERATION(VertexNormals, "normals");

struct VertexNormalsGradient final : NormalsInputs {
  Input<float> normals_gradient{this, "normals_gradient", "B V 3"};
  Gradient<> vertices_gradient{this, vertices};

  void run(const Device& device) const override {
    pull_back(device, {}, normals_gradient, vertices_gradient);
  }
};
GLR_OPERATION(VertexNormalsGradient, "the gradient of normals");

struct CornerNormalsInputs : NormalsInputs {
  Input<float> crease_cosine{this, "crease_cosine", "B 1"};

  void check() const override { triangles.check_count(); }
};

struct CornerNormals final : CornerNormalsInputs {
  Output<float> normals{this, "normals", "B T 3 3"};

  void run(const Device& device) const override {
    maker(device, triangles.checked(device), crease_cosine.batch())
        .make({normals.batch<Vector3>()});
  }
};
GLR_OPERATION(CornerNormals, "render_mesh");

struct CornerNormalsGradient final : CornerNormalsInputs {
  Input<float> normals_gradient{this, "normals_gradient", "B T 3 3"};
  Gradient<> vertices_gradient{this, vertices};

  void run(const Device& device) const override {
    pull_back(device, crease_cosine.batch(), normals_gradient, vertices_gradient);
  }
};
GLR_OPERATION(CornerNormalsGradient, "the gradient of render_mesh");

}  // namespace
}  // namespace glr::mesh
