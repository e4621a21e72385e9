#include "cuda_kernels/rasterize.h"

#include "cc/gl/rasterizer.h"
#include "cc/ops/mesh.h"

namespace glr::ops {
namespace {

using kernels::Vector3;
using kernels::Vector4;

enum class Engine { kAuto, kGl };

struct Rasterize final : Operation {
  Input<float> positions{this, "positions", "B V 4",
                         "append w = 1, or use render_mesh with a camera"};
  Triangles triangles{this};
  // Empty. Its shape carries the size, where shape inference and XLA can both see it.
  Input<float> size{this, "size", "0 H W"};
  Choice<gl::Cull> cull{this, "cull", {"none", "back", "front"}};
  Choice<Engine> engine{this, "engine", {"auto", "gl"}};
  Output<uint32_t> triangle_id{this, "triangle_id", "B H W"};
  Output<float> barycentrics{this, "barycentrics", "B H W 3"};
  Output<float> depth{this, "depth", "B H W"};

  void check() const override {
    constexpr int kLongestSide = 32768;
    if (std::max(extent("H"), extent("W")) > kLongestSide) {
      throw Error(Code::kInvalidArgument, "size must be at most ", kLongestSide, " a side, got (",
                  extent("H"), ", ", extent("W"), "); render the image in tiles");
    }
    if (extent("T") > gl::kMostTriangles) {
      throw Error(Code::kInvalidArgument, "triangles must number at most ", gl::kMostTriangles,
                  ", got ", extent("T"), "; split the mesh");
    }
  }

  void run(const Device& device) const override {
    triangles.check_indices(device);
    gl::rasterize(device,
                  {extent("B"), positions.batch<Vector4>(), triangles.topology(),
                   kernels::ImageSize{extent("H"), extent("W")}, cull.get()},
                  {triangle_id.batch(), barycentrics.batch<Vector3>(), depth.batch()});
  }
};
GLR_OPERATION(Rasterize, "rasterize");

struct RasterizeGradient final : Operation {
  Input<float> positions{this, "positions", "B V 4"};
  Triangles triangles{this};
  Input<uint32_t> triangle_id{this, "triangle_id", "B H W"};
  Input<float> barycentrics_gradient{this, "barycentrics_gradient", "B H W 3"};
  Input<float> depth_gradient{this, "depth_gradient", "B H W"};
  Gradient<> positions_gradient{this, positions};

  void run(const Device& device) const override {
    const kernels::ImageSize size{extent("H"), extent("W")};
    launch(device, {size.width, kernels::runs_in(size.height), extent("B")},
           kernels::ScatterPositionGradient{
               positions.batch<Vector4>(), triangles.topology(), size, triangle_id.batch(),
               barycentrics_gradient.batch<Vector3>(), depth_gradient.batch(),
               positions_gradient.zeroed<Vector4>(device)});
  }
};
GLR_OPERATION(RasterizeGradient, "the gradient of rasterize");

}  // namespace
}  // namespace glr::ops
