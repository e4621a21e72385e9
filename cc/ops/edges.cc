// Operations on the boundaries in an image. L counts the peeled layers that it was made from.

#include <cmath>

#include "cc/ops/mesh.h"
#include "cuda_kernels/antialias.h"
#include "cuda_kernels/edge_gradients.h"

namespace glr::ops {
namespace {

using kernels::Adder;
using kernels::Vector4;

struct EdgeInputs : OnGeometry {
  Input<uint32_t> triangle_id{this, "fragments", "B L H W"};
  Input<float> image{this, "image", "B H W C", "give a single channel as image[..., None]"};

  void check() const override {
    constexpr int kMostLayers = 1024;
    if (extent("L") > kMostLayers) {
      throw Error(Code::kInvalidArgument, "fragments must have at most ", kMostLayers,
                  " layers, got ", extent("L"));
    }
  }

  kernels::CrossingMap find_crossings(const Device& device) const {
    const kernels::Grid grid = pixels();
    const int layers = extent("L"), count = extent("T");
    const kernels::CrossingMap map{
        geometry(),
        image_size(),
        layers,
        triangle_id.batch(),
        image.batch(),
        extent("C"),
        scratch<uint64_t>(device, grid.z, int64_t{2} * layers * grid.x * grid.y)};
    launch(device, grid, kernels::MarkPairs{map});
    // Few triangles are likely to be large, and would leave most of a GPU idle.
    const double side = std::max(grid.x, grid.y) / std::sqrt(count + 1.0);
    const int parts = device.is_gpu() ? static_cast<int>(std::clamp(side, 1.0, 256.0)) : 1;
    launch(device, {count, layers * parts, grid.z}, kernels::ApplyForContours{map, parts});
    return map;
  }
};

// The backward pass of edge_gradients, whose forward pass does nothing.
struct BoundaryGradient final : EdgeInputs {
  Input<float> image_gradient{this, "image_gradient", "B H W C"};
  Gradient<> positions_gradient{this, positions};

  void run(const Device& device) const override {
    const kernels::CrossingMap map = find_crossings(device);
    sum_into(positions_gradient, *this, device, pixels(), [&](Adder<float> add) {
      return kernels::ScatterBoundaryGradient{
          map, image_gradient.batch(), {positions_gradient.batch<Vector4>(), add}};
    });
  }
};
GLR_OPERATION(BoundaryGradient, "edge_gradients");

struct Antialias final : EdgeInputs {
  Output<float> result{this, "result", "B H W C"};

  void run(const Device& device) const override {
    launch(device, pixels(),
           kernels::BlendAcrossBoundaries{find_crossings(device), result.batch()});
  }
};
GLR_OPERATION(Antialias, "antialias");

struct AntialiasGradient final : EdgeInputs {
  Input<float> result_gradient{this, "result_gradient", "B H W C"};
  Gradient<> positions_gradient{this, positions};
  Gradient<> image_gradient{this, image};

  void run(const Device& device) const override {
    const kernels::CrossingMap map = find_crossings(device);
    const bool is_copied = image.images == extent("B") && result_gradient.images == image.images;
    if (is_copied) {
      copy(device, image_gradient.data, result_gradient.data, image_gradient.bytes());
    } else {
      zeroed(device, image_gradient);
    }
    const auto scatter = [&](Adder<float> to_image, Adder<float> to_positions) {
      launch(device, pixels(),
             kernels::ScatterBlendGradient{map,
                                           result_gradient.batch(),
                                           is_copied,
                                           image_gradient.batch(),
                                           to_image,
                                           {positions_gradient.batch<Vector4>(), to_positions}});
    };
    Summation(*this, device)
        .run(scatter, totals_of(image_gradient, 0, extent("B")),
             zeroed(device, positions_gradient));
  }
};
GLR_OPERATION(AntialiasGradient, "the gradient of antialias");

}  // namespace
}  // namespace glr::ops
