#include "cuda_kernels/interpolate.h"

#include "cc/ops/mesh.h"

namespace glr::ops {
namespace {

using kernels::Vector3;

struct InterpolateInputs : Operation {
  Input<float> attributes{this, "attributes", "B V C",
                          "give a single value for each vertex as attributes[..., None]"};
  Triangles triangles{this};
  Input<uint32_t> triangle_id{this, "triangle_id", "B H W"};
  Input<float> barycentrics{this, "barycentrics", "B H W 3"};

  kernels::AttributeLookup lookup() const {
    return {attributes.batch(), extent("C"), triangles.topology(), image_size(),
            triangle_id.batch()};
  }
};

struct Interpolate final : InterpolateInputs {
  Output<float> image{this, "image", "B H W C"};

  void run(const Device& device) const override {
    triangles.check_indices(device);
    launch(device, pixels(),
           kernels::BlendAttributes{lookup(), barycentrics.batch<Vector3>(), image.batch()});
  }
};
GLR_OPERATION(Interpolate, "interpolate");

struct InterpolateGradient final : InterpolateInputs {
  Input<float> image_gradient{this, "image_gradient", "B H W C"};
  Gradient<> attributes_gradient{this, attributes};
  Gradient<> barycentrics_gradient{this, barycentrics};

  void run(const Device& device) const override {
    const int images = extent("B"), height = extent("H"), width = extent("W");
    sum_into(attributes_gradient, *this, device, in_whole_runs(pixels()),
             [&](kernels::Adder<float> add) {
               return kernels::ScatterAttributeGradient{lookup(), barycentrics.batch<Vector3>(),
                                                        image_gradient.batch(),
                                                        attributes_gradient.batch(), add};
             });
    const bool shared = barycentrics.images == 1;
    launch(device, {width, height, shared ? 1 : images},
           kernels::GatherBarycentricGradient{lookup(), image_gradient.batch(), shared ? images : 1,
                                              barycentrics_gradient.batch<Vector3>()});
  }
};
GLR_OPERATION(InterpolateGradient, "the gradient of interpolate");

}  // namespace
}  // namespace glr::ops
