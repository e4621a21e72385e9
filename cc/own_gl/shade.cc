#include <cmath>
#include <sstream>

#include "cc/mesh/triangles.h"
#include "cc/own_gl/raw_images.h"
#include "cc/own_gl/shader_pass.h"

namespace glr::own_gl {

using namespace op;

namespace {

struct ElementChoice : Choice<Element> {
  ElementChoice(Operation* owner, const char* name)
      : Choice(owner, name, {"float32", "float16", "uint8", "int32", "uint32"}) {}
};

// One input and one output of the program, which are unrelated. Where there are fewer of either,
// the rest have no name.
struct Slot : RawImage {
  using RawImage::RawImage;

  Input<uint8_t> data{owner, "data", "B Y X C E"};
  Text input_name{owner, "input_name"};
  Choice<Role> role{owner, "role", {"none", "attribute", "uniform", "texture"}};
  ElementChoice input_type{owner, "input_type"};
  Choice<Filter> filter{owner, "filter", {"linear", "nearest", "mipmap"}};
  Choice<Wrap> wrap{owner, "wrap", {"clamp", "repeat", "mirror", "zero"}};

  Text output_name{owner, "output_name"};
  ElementChoice output_type{owner, "output_type"};
  Text background{owner, "background"};  // Up to four numbers, between spaces. The rest are 0.

  ShaderInput input() const {
    if (data.extent(-1) != bytes_of(input_type.get())) {
      throw Error(Code::kInvalidArgument, "the data of '", input_name.get(), "' is not ",
                  name_of(input_type.get()), ": it has shape ", to_string(data.shape));
    }
    return {role.get(),         input_name.get(),
            input_type.get(),   {data.extent(-4), data.extent(-3), data.extent(-2)},
            data.batch<char>(), filter.get(),
            wrap.get()};
  }

  ShaderOutput output(kernels::ImageSize size, bool is_planar) const {
    ShaderOutput result{output_name.get(), output_type.get(), tensor(is_planar), {}};
    const kernels::ImageTensor& found = result.tensor;
    if (found.size.height != size.height || found.size.width != size.width || found.channels < 1 ||
        found.channels > 4 || found.picture.pixel_bytes != bytes_of(result.element)) {
      throw Error(Code::kInvalidArgument, "the output '", result.name,
                  "' must be 1 to 4 channels of ", size.height, " x ", size.width, " ",
                  name_of(result.element), ", got ", to_string(like.shape));
    }
    std::istringstream numbers(background.get());
    for (double& number : result.background) {
      std::string word;
      if (!(numbers >> word)) break;
      number = parse(word);
    }
    return result;
  }

  double parse(const std::string& word) const {
    const double infinity = INFINITY;
    const std::map<std::string, double> special{
        {"inf", infinity}, {"-inf", -infinity}, {"nan", NAN}};
    const Element type = output_type.get();
    const bool is_float = type <= Element::kUint8;
    if (is_float && special.count(word)) return special.at(word);
    std::istringstream text(word);
    text.imbue(std::locale::classic());
    double number;
    const double least = type == Element::kInt32 ? INT32_MIN : 0;
    if (text >> number && text.eof() &&
        (is_float || (number >= least && number <= least + UINT32_MAX))) {
      return number;
    }
    throw Error(Code::kInvalidArgument, "the background of '", output_name.get(), "' must fit ",
                name_of(type), ", got ", word);
  }
};

// The sources are compiled as they are. Each uniform that is no sampler must lie in a block, and
// the vertex shader must negate y. tf_glrender/_glsl arranges both.
struct Shade final : Operation {
  using Operation::Operation;

  List<Slot> slots{this};
  // K is 0 to take the vertices in order.
  Input<uint32_t> indices{this, "indices", "B T K"};
  // Both are empty. Their shapes carry the size and the number of vertices.
  Input<float> size{this, "size", "0 H W"};
  Input<float> vertices{this, "vertices", "0 V"};
  Text vertex_source{this, "vertex_source"};
  Text fragment_source{this, "fragment_source"};
  Choice<Primitive> primitive{
      this, "primitive", {"triangles", "triangle_strip", "lines", "line_strip", "points"}};
  Choice<mesh::kernels::Cull> cull{this, "cull", {"none", "back", "front"}};
  Choice<bool> depth_test{this, "depth_test", {"false", "true"}};
  Choice<Blending> blend{this, "blend", {"none", "over", "premultiplied", "add", "max", "min"}};
  Choice<int> samples{this, "samples", {"1", "2", "4", "8", "16"}};
  Choice<bool> fills_image{this, "fills_image", {"false", "true"}};
  Choice<bool> planar{this, "planar", {"false", "true"}};
  // The same picture from a compute shader, which stores the i-th output in image unit i. Or empty.
  Text compute_source{this, "compute_source"};

  void check() const override {
    check_size(image_size());
    const int corners = indices.extent(-1);
    const int wanted = primitive.get() == Primitive::kTriangles ? 3
                       : primitive.get() == Primitive::kLines   ? 2
                                                                : 0;
    if ((corners != 0 && corners != wanted) || int64_t{indices.extent(-2)} * corners > INT32_MAX) {
      throw Error(Code::kInvalidArgument,
                  "indices must be [T,3] for triangles or [L,2] for lines, "
                  "and fewer than 2^31 in all, got ",
                  to_string(indices.shape));
    }
    job();
  }

  ShaderJob job() const {
    ShaderJob job{vertex_source.get(),
                  fragment_source.get(),
                  compute_source.get(),
                  extent("B"),
                  image_size(),
                  {},
                  {},
                  extent("V"),
                  indices.batch(),
                  indices.extent(-2),
                  indices.extent(-1),
                  primitive.get(),
                  cull.get(),
                  depth_test.get(),
                  blend.get(),
                  1 << samples.get(),
                  fills_image.get()};
    for (const Slot& slot : slots) {
      if (slot.role.get() != Role::kNone) job.inputs.push_back(slot.input());
      if (!slot.output_name.get().empty() || slot.like.extent(-1) > 0) {
        job.outputs.push_back(slot.output(image_size(), planar.get()));
      }
    }
    return job;
  }

  void run(const Device& device) const override {
    ShaderJob checked = job();
    checked.bad_index = mesh::check_vertex_indices(*this, device, indices, extent("V"));
    shade(device, checked);
  }
};
GLR_OPERATION(Shade, "shader");

}  // namespace
}  // namespace glr::own_gl
