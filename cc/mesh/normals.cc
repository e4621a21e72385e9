// The normals of these operations are weighted by area, and not normalized.

#include "cuda_kernels/mesh/lighting/normals.h"

#include "cc/mesh/triangles.h"
#include "cuda_kernels/mesh/lighting/weld.h"

namespace glr::mesh {

using namespace op;

namespace {

using kernels::Adder;
using kernels::Vector3;

struct NormalsInputs : Operation {
  Input<float> vertices{this, "vertices", "B V 3"};
  Triangles triangles{this};

  kernels::Grid grid(const char* letter) const { return {extent(letter), 1, extent("B")}; }

  kernels::FaceLookup weld(const Device& device, const kernels::Topology& topology) const {
    const int count = extent("V"), images = static_cast<int>(vertices.images);
    int64_t slots = 1;
    while (slots < 2 * int64_t{count}) slots *= 2;
    const auto leaders = scratch<uint32_t>(device, images, count);
    launch(device, {count, 1, images},
           kernels::WeldVertices{vertices.batch<Vector3>(),
                                 zeroed_scratch<uint32_t>(device, images, slots),
                                 static_cast<uint32_t>(slots - 1), leaders});
    return {vertices.batch<Vector3>(), topology, leaders};
  }
};

struct VertexNormals final : NormalsInputs {
  Output<float> normals{this, "normals", "B V 3"};

  void run(const Device& device) const override {
    const kernels::FaceLookup faces = weld(device, triangles.checked(device));
    const int64_t images = extent("B"), count = extent("V");
    const auto sums = zeroed_scratch<kernels::Vector4>(device, images, count);
    const auto scatter = [&](Adder<float> add) {
      launch(device, grid("T"), kernels::ScatterFaceNormals{faces, {sums, add}});
    };
    Summation(*this, device)
        .run(scatter, Totals<float>{reinterpret_cast<float*>(sums.data), 4 * images * count});
    launch(device, grid("V"),
           kernels::TakeLeadersNormals{faces.leaders, sums, normals.batch<Vector3>()});
  }
};
GLR_OPERATION(VertexNormals, "render_mesh");

struct VertexNormalsGradient final : NormalsInputs {
  Input<float> normals_gradient{this, "normals_gradient", "B V 3"};
  Gradient<> vertices_gradient{this, vertices};

  void run(const Device& device) const override {
    const kernels::FaceLookup faces = weld(device, triangles.topology());
    const int64_t images = extent("B"), count = extent("V");
    const auto pooled = zeroed_scratch<Vector3>(device, images, count);
    const auto pool = [&](Adder<float> add) {
      launch(
          device, grid("V"),
          kernels::AddToLeaders{faces.leaders, normals_gradient.batch<Vector3>(), {pooled, add}});
    };
    Summation(*this, device)
        .run(pool, Totals<float>{reinterpret_cast<float*>(pooled.data), 3 * images * count});
    sum_into(vertices_gradient, *this, device, grid("T"), [&](Adder<float> add) {
      return kernels::ScatterFaceNormalGradient{
          faces, pooled, {vertices_gradient.batch<Vector3>(), add}};
    });
  }
};
GLR_OPERATION(VertexNormalsGradient, "the gradient of render_mesh");

struct CornerNormalsInputs : NormalsInputs {
  Input<float> crease_cosine{this, "crease_cosine", "B 1"};

  void check() const override { triangles.check_count(); }

  kernels::Grid corners() const { return {3 * extent("T"), 1, extent("B")}; }

  kernels::Fans link_fans(const Device& device, const kernels::Topology& topology) const {
    const kernels::Fans fans{weld(device, topology), crease_cosine.batch(),
                             zeroed_scratch<kernels::Fans::Head>(device, extent("B"), extent("V")),
                             scratch<uint32_t>(device, extent("B"), corners().x)};
    launch(device, grid("T"), kernels::LinkFans{fans});
    return fans;
  }
};

struct CornerNormals final : CornerNormalsInputs {
  Output<float> normals{this, "normals", "B T 3 3"};

  void run(const Device& device) const override {
    const kernels::Fans fans = link_fans(device, triangles.checked(device));
    launch(device, corners(), kernels::GatherCornerNormals{fans, normals.batch<Vector3>()});
  }
};
GLR_OPERATION(CornerNormals, "render_mesh");

struct CornerNormalsGradient final : CornerNormalsInputs {
  Input<float> normals_gradient{this, "normals_gradient", "B T 3 3"};
  Gradient<> vertices_gradient{this, vertices};

  void run(const Device& device) const override {
    const kernels::Fans fans = link_fans(device, triangles.topology());
    sum_into(vertices_gradient, *this, device, corners(), [&](Adder<float> add) {
      return kernels::ScatterCornerNormalGradient{
          fans, normals_gradient.batch<Vector3>(), {vertices_gradient.batch<Vector3>(), add}};
    });
  }
};
GLR_OPERATION(CornerNormalsGradient, "the gradient of render_mesh");

}  // namespace
}  // namespace glr::mesh
