// glr.meshes.laplacian.

#include "cuda_kernels/mesh/laplacian.h"

#include "cc/device/jobs.h"
#include "cc/mesh/triangles.h"

namespace glr::mesh {

using namespace op;

namespace {

using kernels::Adder;
using kernels::Batch;
using kernels::MeshGraph;
using kernels::Vector3;

struct LaplacianInputs : Operation {
  Input<float> vertices{this, "vertices", "B V 3"};
  Triangles triangles{this};

  void check() const override {
    constexpr int kMost = 1 << 28;
    if (extent("T") > kMost)
      throw Error(Code::kInvalidArgument, "a mesh may have 2^28 triangles, got ", extent("T"));
  }

  MeshGraph find_graph(const Device& device, const kernels::Topology& topology) const {
    const int images = extent("B"), count = extent("V"), corners = 3 * extent("T");
    const int64_t places = kernels::table_slots_for(count),
                  edges = kernels::table_slots_for(2 * extent("T"));  // They have 4 for 3 corners.
    MeshGraph graph{topology, {}, {}, {}, {}, static_cast<uint32_t>(edges - 1)};
    Batch<uint32_t> table;
    int64_t zeros = 0;
    void* memory = carve_scratch(device, images, [&](Carver& carver) {
      carver.place(table, places);
      carver.place(graph.twins, count);
      carver.place(graph.degrees, count);
      zeros = carver.place(graph.edges, edges);
      carver.place(graph.leaders, count);
    });
    fill_with_zeros(device, memory, zeros);
    PointJobs<kernels::WeldVertices> weld;
    weld.add({vertices.batch<Vector3>(), table, static_cast<uint32_t>(places - 1), graph.leaders},
             count, images);
    weld.launch(device);
    launch(device, {std::max(count, corners), 1, images}, kernels::ListEdges{graph});
    return graph;
  }

  // Returns the sums that a Kernel makes of some values.
  template <class Kernel>
  Batch<Vector3> sum(const Device& device, const MeshGraph& graph, int64_t points,
                     Batch<const Vector3> values) const {
    const int images = extent("B");
    const Batch<Vector3> sums = zeroed_scratch<Vector3>(device, images, extent("V"));
    const auto scatter = [&](Adder<float> adder) {
      launch(device, {static_cast<int>(points), 1, images}, Kernel{graph, values, {sums, adder}});
    };
    Summation(*this, device)
        .run(scatter, Totals<float>{&sums.data->x, int64_t{3} * images * extent("V")});
    return sums;
  }

  void finish(const Device& device, const MeshGraph& graph, Batch<const Vector3> values,
              Batch<const uint32_t> counts, const Output<float>& result) const {
    const Batch<Vector3> sums =
        sum<kernels::SumDifferences>(device, graph, graph.edge_mask + 1, values);
    sum_into(result, *this, device, {extent("V"), 1, extent("B")}, [&](Adder<float> adder) {
      return kernels::ShareOutSums{graph.leaders, counts, sums, {result.batch<Vector3>(), adder}};
    });
  }
};

struct Laplacian final : LaplacianInputs {
  Output<float> offsets{this, "offsets", "B V 3"};

  void run(const Device& device) const override {
    const MeshGraph graph = find_graph(device, triangles.checked(device));
    finish(device, graph, vertices.batch<Vector3>(), graph.degrees, offsets);
  }
};
GLR_OPERATION(Laplacian, "laplacian");

// Vertices at one place get equal shares, so that smoothing opens no seam.
struct LaplacianGradient final : LaplacianInputs {
  Input<float> offsets_gradient{this, "offsets_gradient", "B V 3"};
  Gradient<> vertices_gradient{this, vertices};

  void run(const Device& device) const override {
    const MeshGraph graph = find_graph(device, triangles.topology());
    const Batch<Vector3> scaled =
        sum<kernels::SumAtLeaders>(device, graph, extent("V"), offsets_gradient.batch<Vector3>());
    finish(device, graph, scaled, graph.twins, vertices_gradient);
  }
};
GLR_OPERATION(LaplacianGradient, "the gradient of laplacian");

}  // namespace
}  // namespace glr::mesh
