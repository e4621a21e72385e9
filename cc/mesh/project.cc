// Projects vertices, as an operation of its own. Stored models hold it.

#include "cuda_kernels/mesh/project.h"

#include "cc/mesh/triangles.h"

namespace glr::mesh {

using namespace op;

namespace {

using kernels::Adder;
using kernels::Matrix4;
using kernels::Vector3;
using kernels::Vector4;

struct ProjectInputs : Operation {
  Input<float> vertices{this, "vertices", "B V 3"};
  Input<float> view{this, "view", "B 4 4"};
  Input<float> projection{this, "projection", "B 4 4"};
  DepthRangeChoice depth_range{this};

  kernels::SeenVertices seen() const {
    return {vertices.batch<Vector3>(), view.batch<Matrix4>(), projection.batch<Matrix4>(),
            depth_range.get()};
  }
};

struct Project final : ProjectInputs {
  Output<float> positions{this, "positions", "B V 4"};
  Output<float> distances{this, "distances", "B V 1"};  // Along the view axis.

  void run(const Device& device) const override {
    launch(device, {extent("V"), 1, extent("B")},
           kernels::ProjectVertices{seen(), positions.batch<Vector4>(), distances.batch()});
  }
};
GLR_OPERATION(Project, "render_mesh");

struct ProjectGradient final : ProjectInputs {
  Optional<float> positions_gradient{this, "positions_gradient", "B V 4"};
  Optional<float> distances_gradient{this, "distances_gradient", "B V 1"};
  Gradient<> vertices_gradient{this, vertices};
  Gradient<> view_gradient{this, view};
  Gradient<> projection_gradient{this, projection};
  Given given{this};
  Wanted wanted{this};

  void run(const Device& device) const override {
    const auto scatter = [&](Adder<float> to_vertices, Adder<float> to_view,
                             Adder<float> to_projection) {
      const kernels::ScatterProjectionGradient kernel{
          seen(),
          extent("V"),
          positions_gradient.batch<Vector4>(),
          distances_gradient.batch(),
          {vertices_gradient.batch<Vector3>(), to_vertices},
          {view_gradient.batch<Vector4>(), to_view},
          {projection_gradient.batch<Vector4>(), to_projection}};
      launch(device, kernel.blocks().grid(extent("B")), kernel);
    };
    Summation(*this, device)
        .run(scatter, zeroed(device, vertices_gradient), zeroed(device, view_gradient),
             zeroed(device, projection_gradient));
  }
};
GLR_OPERATION(ProjectGradient, "the gradient of render_mesh");

}  // namespace
}  // namespace glr::mesh
