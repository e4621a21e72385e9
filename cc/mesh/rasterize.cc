#include "cuda_kernels/mesh/raster/rasterize.h"

#include "cc/mesh/gl_rasterizer.h"
#include "cc/mesh/triangles.h"
#include "cc/mesh/visibility.h"
#include "cc/op/engines.h"

namespace glr::mesh {

using namespace op;

namespace {

using kernels::Vector3;
using kernels::Vector4;

struct RasterizeArguments : OnGeometry {
  // Empty. Its shape carries the size, where shape inference and XLA can both see it.
  Input<float> size{this, "size", "0 H W"};
  Choice<kernels::Cull> cull{this, "cull", {"none", "back", "front"}};
  Choice<Engine> engine{this, "engine", {"auto", "gl", "compute"}};
  Output<uint32_t> triangle_id{this, "triangle_id", "B H W"};
  Output<float> barycentrics{this, "barycentrics", "B H W 3"};
  Output<float> depth{this, "depth", "B H W"};

  void check() const override {
    check_size(image_size());
    triangles.check_count();
  }

  void draw(const Device& device, kernels::DepthRange range, const kernels::Layer& front) const {
    kernels::MeshBatch<kernels::Geometry> meshes{extent("B"), geometry(range), image_size(),
                                                 cull.get(), front};
    meshes.geometry.topology = triangles.checked(device);
    const kernels::FragmentWriter fragments{
        meshes.geometry,
        meshes.size,
        {triangle_id.batch(), barycentrics.batch<Vector3>(), depth.batch()}};
    run_on_engine(
        engine.get(), device, [&] { rasterize_with_gl(device, meshes, fragments); },
        [&] { rasterize_with_kernels(*this, device, meshes, fragments); });
  }
};

struct Rasterize final : RasterizeArguments {
  DepthRangeChoice depth_range{this};

  void run(const Device& device) const override { draw(device, depth_range.get(), {}); }
};
GLR_OPERATION(Rasterize, "rasterize");

// Its gradient is Rasterize's.
struct RasterizeBehind final : RasterizeArguments {
  Input<uint32_t> behind_triangle_id{this, "behind_triangle_id", "B H W"};
  Input<float> behind_depth{this, "behind_depth", "B H W"};

  void run(const Device& device) const override {
    draw(device, kernels::DepthRange::kFull, {behind_triangle_id.batch(), behind_depth.batch()});
  }
};
GLR_OPERATION(RasterizeBehind, "rasterize");

struct RasterizeGradient final : OnGeometry {
  Input<uint32_t> triangle_id{this, "triangle_id", "B H W"};
  Optional<float> barycentrics_gradient{this, "barycentrics_gradient", "B H W 3"};
  Optional<float> depth_gradient{this, "depth_gradient", "B H W"};
  Gradient<> positions_gradient{this, positions};
  Given given{this};

  void run(const Device& device) const override {
    const auto blocks = kernels::Blocks::of(pixels());
    sum_into(positions_gradient, *this, device, blocks.grid(extent("B")),
             [&](kernels::Adder<float> add) {
               return kernels::ScatterPositionGradient{geometry(),
                                                       blocks,
                                                       triangle_id.batch(),
                                                       barycentrics_gradient.batch<Vector3>(),
                                                       depth_gradient.batch(),
                                                       {positions_gradient.batch<Vector4>(), add}};
             });
  }
};
GLR_OPERATION(RasterizeGradient, "the gradient of rasterize");

}  // namespace
}  // namespace glr::mesh
