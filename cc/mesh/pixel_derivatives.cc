#include "cuda_kernels/mesh/pixel_derivatives.h"

#include "cc/mesh/triangles.h"

namespace glr::mesh {

using namespace op;

namespace {

using kernels::Adder;

struct PixelDerivativesInputs : OnGeometry {
  Input<float> attributes{this, "attributes", "B A C",
                          "give a single value for each vertex as attributes[..., None]"};
  Triangles attribute_triangles{this, "attribute_triangles", "A"};
  Input<uint32_t> triangle_id{this, "triangle_id", "B H W"};

  kernels::AttributeLookup lookup() const {
    return {attributes.batch(), extent("C"), attribute_triangles.topology(), image_size(),
            triangle_id.batch()};
  }
};

struct PixelDerivatives final : PixelDerivativesInputs {
  Output<float> derivatives{this, "derivatives", "B H W C 2"};

  void run(const Device& device) const override {
    kernels::AttributeLookup checked = lookup();
    checked.topology = attribute_triangles.checked(device);
    launch(device, pixels(),
           kernels::DifferentiateAttributes{geometry(), checked,
                                            derivatives.batch<kernels::Slopes>()});
  }
};
GLR_OPERATION(PixelDerivatives, "pixel_derivatives");

struct PixelDerivativesGradient final : PixelDerivativesInputs {
  Input<float> derivatives_gradient{this, "derivatives_gradient", "B H W C 2"};
  Gradient<> positions_gradient{this, positions};
  Gradient<> attributes_gradient{this, attributes};
  Wanted wanted{this};

  void run(const Device& device) const override {
    const auto blocks = kernels::Blocks::of(pixels());
    const auto scatter = [&](Adder<float> to_positions, Adder<float> to_attributes) {
      launch(device, blocks.grid(extent("B")),
             kernels::ScatterDerivativeGradient{
                 geometry(),
                 lookup(),
                 blocks,
                 derivatives_gradient.batch<kernels::Slopes>(),
                 {positions_gradient.batch<kernels::Vector4>(), to_positions},
                 attributes_gradient.batch(),
                 to_attributes});
    };
    Summation(*this, device)
        .run(scatter, zeroed(device, positions_gradient), zeroed(device, attributes_gradient));
  }
};
GLR_OPERATION(PixelDerivativesGradient, "the gradient of pixel_derivatives");

}  // namespace
}  // namespace glr::mesh
