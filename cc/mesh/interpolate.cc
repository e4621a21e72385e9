#include "cuda_kernels/mesh/interpolate.h"

#include "cc/mesh/triangles.h"

namespace glr::mesh {

using namespace op;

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
    kernels::AttributeLookup checked = lookup();
    checked.topology = triangles.checked(device);
    kernels::Grid grid = pixels();
    grid.y = (grid.y - 1) / kernels::BlendAttributes::kRows + 1;
    launch(device, grid,
           kernels::BlendAttributes{checked, barycentrics.batch<Vector3>(), image.batch()});
  }
};
GLR_OPERATION(Interpolate, "interpolate");

struct InterpolateGradient final : InterpolateInputs {
  Input<float> image_gradient{this, "image_gradient", "B H W C"};
  Gradient<> attributes_gradient{this, attributes};
  Gradient<> barycentrics_gradient{this, barycentrics};
  Wanted wanted{this};

  void run(const Device& device) const override {
    const int images = extent("B");
    const kernels::Batch<Vector3> of_weights = barycentrics_gradient.is_wanted
                                                   ? barycentrics_gradient.batch<Vector3>()
                                                   : kernels::Batch<Vector3>{};
    const bool in_one_pass =
        attributes_gradient.is_wanted && barycentrics.images == images && extent("C") > 0;
    if (attributes_gradient.is_wanted) {
      const auto blocks = kernels::Blocks::of(pixels());
      sum_into(attributes_gradient, *this, device, blocks.grid(images),
               [&](kernels::Adder<float> add) {
                 return kernels::ScatterAttributeGradient{
                     lookup(),
                     blocks,
                     barycentrics.batch<Vector3>(),
                     image_gradient.batch(),
                     in_one_pass ? of_weights : kernels::Batch<Vector3>{},
                     attributes_gradient.batch(),
                     add};
               });
    }
    if (in_one_pass || !of_weights.data) return;
    const auto own = static_cast<int>(barycentrics.images);
    launch(device, {extent("W"), extent("H"), own},
           kernels::GatherBarycentricGradient{lookup(), image_gradient.batch(),
                                              own == 1 ? images : 1, of_weights});
  }
};
GLR_OPERATION(InterpolateGradient, "the gradient of interpolate");

}  // namespace
}  // namespace glr::mesh
