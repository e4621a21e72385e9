// Operations on the boundaries in an image. L counts the peeled layers that it was made from.

#include "cc/mesh/triangles.h"
#include "cuda_kernels/mesh/edges/antialias.h"
#include "cuda_kernels/mesh/edges/edge_gradients.h"
#include "cuda_kernels/mesh/edges/find_crossings.h"

namespace glr::mesh {

using namespace op;

namespace {

using kernels::Adder;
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

  // In one allocation, of which only the start needs zeros and little of the rest is ever touched.
  kernels::CrossingMap blank_map(const Device& device, kernels::Batch<uint32_t>& applicants) const {
    const kernels::ImageSize size = image_size();
    const int64_t images = extent("B"), pairs = 2 * size.offset(size.height, 0);
    const int words_per_row = (size.width - 1) / kernels::PairBits::kColumnsPerWord + 1;
    const kernels::Geometry mesh = geometry(depth_range.get());
    kernels::CrossingMap map{
        mesh,        size, extent("L"),         triangle_id.batch(), image.batch(),
        extent("C"), {},   {{}, words_per_row}, {{}, words_per_row}, {},
        {}};
    int64_t zeros = 0;
    void* memory = carve_scratch(device, images, [&](Carver& carver) {
      carver.place(map.counts, 1);
      carver.place(map.marked.words, int64_t{size.height} * words_per_row);
      zeros = carver.place(map.open.words, int64_t{size.height} * words_per_row);
      carver.place(map.pairs, pairs);
      carver.place(map.records, map.layers * pairs);
      carver.place(applicants, extent("T"));
    });
    fill_with_zeros(device, memory, zeros);
    return map;
  }

  kernels::CrossingMap find_crossings(const Device& device) const {
    const int images = extent("B"), count = extent("T");
    kernels::Batch<uint32_t> applicants;
    const kernels::CrossingMap map = blank_map(device, applicants);
    launch_teams(device, tiles_of(pixels(), kernels::MarkPairs::kSide), kernels::MarkPairs{map});
    launch(device, {count, 1, images}, kernels::ListApplicants{map, applicants});
    const Crew crew(device, images, int64_t{3} * count);
    crew.launch(device, images,
                kernels::ApplyForContours{map, applicants, crew.lanes, crew.workers});
    return map;
  }
};

// The backward pass of edge_gradients, whose forward pass does nothing.
struct BoundaryGradient final : EdgeInputs {
  Input<float> image_gradient{this, "image_gradient", "B H W C"};
  Gradient<> positions_gradient{this, positions};

  void run(const Device& device) const override {
    const kernels::CrossingMap map = find_crossings(device);
    const Crew crew(device, extent("B"), map.size.offset(map.size.height, 0) / 16);
    const auto scatter = [&](Adder<float> add) {
      crew.launch(device, extent("B"),
                  kernels::ScatterBoundaryGradient{map,
                                                   image_gradient.batch(),
                                                   {positions_gradient.batch<Vector4>(), add},
                                                   crew.lanes,
                                                   crew.workers});
    };
    Summation(*this, device).run(scatter, zeroed(device, positions_gradient));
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
  Wanted wanted{this};

  void run(const Device& device) const override {
    const kernels::CrossingMap map = find_crossings(device);
    const bool is_copied = image.images == extent("B") && result_gradient.images == image.images;
    if (is_copied && image_gradient.is_wanted) {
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
}  // namespace glr::mesh
