// Operations on the boundaries in an image. L counts the peeled layers that it was made from.

#include "cc/mesh/boundaries.h"

namespace glr::mesh {

using namespace op;

namespace {

using kernels::Adder;
using kernels::Geometry;
using kernels::Vector4;

struct EdgeInputs : OnGeometry {
  Input<uint32_t> triangle_id{this, "fragments", "B L H W"};
  Input<float> image{this, "image", "B H W C", "give a single channel as image[..., None]"};
  DepthRangeChoice depth_range{this};

  void check() const override {
    constexpr int kMostLayers = 1024;
    if (extent("L") > kMostLayers) {
      throw Error(Code::kInvalidArgument, "fragments must have at most ", kMostLayers,
                  " layers, got ", extent("L"));
    }
    if (int64_t{extent("H")} * extent("W") > 1 << 30) {
      throw Error(Code::kInvalidArgument, "image must have at most 2^30 pixels, got shape ",
                  to_string(image.shape));
    }
    triangles.check_count();
  }

  kernels::CrossingMap<Geometry> find_crossings(const Device& device) const {
    return mesh::find_crossings<Geometry>(
        *this, device,
        {extent("B"), geometry(depth_range.get()), image_size(), extent("L"), triangle_id.batch(),
         image.batch(), extent("C")});
  }
};

kernels::PositionSums sums_of(const Gradient<>& positions_gradient, const Adder<float>& adder) {
  return {{positions_gradient.batch<Vector4>(), adder}, adder.is_wanted()};
}

// The backward pass of edge_gradients, whose forward pass does nothing.
struct BoundaryGradient final : EdgeInputs {
  Input<float> image_gradient{this, "image_gradient", "B H W C"};
  Gradient<> positions_gradient{this, positions};

  void run(const Device& device) const override {
    const auto map = find_crossings(device);
    const auto scatter = [&](Adder<float> add) {
      pull_back_boundaries(device, extent("B"), map, image_gradient.batch(),
                           sums_of(positions_gradient, add));
    };
    Summation(*this, device).run(scatter, zeroed(device, positions_gradient));
  }
};
GLR_OPERATION(BoundaryGradient, "edge_gradients");

struct Antialias final : EdgeInputs {
  Output<float> result{this, "result", "B H W C"};

  void run(const Device& device) const override {
    launch(device, pixels(),
           kernels::BlendAcrossBoundaries<Geometry>{find_crossings(device), result.batch()});
  }
};
GLR_OPERATION(Antialias, "antialias");

struct AntialiasGradient final : EdgeInputs {
  Input<float> result_gradient{this, "result_gradient", "B H W C"};
  Gradient<> positions_gradient{this, positions};
  Gradient<> image_gradient{this, image};
  Wanted wanted{this};

  void run(const Device& device) const override {
    const auto map = find_crossings(device);
    const bool is_copied = image.images == extent("B") && result_gradient.images == image.images;
    if (is_copied && image_gradient.is_wanted) {
      copy(device, image_gradient.data, result_gradient.data, image_gradient.bytes());
    } else {
      zeroed(device, image_gradient);
    }
    const auto scatter = [&](Adder<float> to_image, Adder<float> to_positions) {
      launch(device, pixels(),
             kernels::ScatterBlendGradient<Geometry>{map, result_gradient.batch(), is_copied,
                                                     image_gradient.batch(), to_image,
                                                     sums_of(positions_gradient, to_positions)});
    };
    Summation(*this, device)
        .run(scatter, totals_of(image_gradient, 0, extent("B")),
             zeroed(device, positions_gradient));
  }
};
GLR_OPERATION(AntialiasGradient, "the gradient of antialias");

}  // namespace
}  // namespace glr::mesh
