#include "cc/own_gl/gl_function.h"

#include <atomic>

#include "cc/own_gl/raw_images.h"
#include "cc/own_gl/user_drawing.h"

namespace glr::own_gl {

using namespace op;

namespace {

std::atomic<void (*)(const DrawRequest&)> draw_handler{nullptr};

struct RawTensor {
  explicit RawTensor(Operation* owner) : data(owner, "data", "B U V W X Y Z E") {}

  Input<uint8_t> data;
};

struct GlFunction final : Operation {
  using Operation::Operation;

  List<RawTensor> tensors{this};
  RawImage result{this};
  // Empty. As an attribute, each ticket would leave a kernel in TensorFlow's eager cache.
  Input<float> ticket{this, "ticket", "0 N"};
  Text process{this, "process"};
  Choice<bool> planar{this, "planar", {"false", "true"}};
  Choice<int> samples{this, "samples", {"1", "2", "4", "8", "16"}};

  bool is_stateful() const override { return true; }

  void check() const override {
    const kernels::ImageTensor image = result.tensor(planar.get());
    check_size(image.size);
    if (const int bytes = image.picture.pixel_bytes;
        image.channels != 4 || bytes == 3 || bytes > 4) {
      throw Error(Code::kInvalidArgument, "the image must have 4 channels of 1, 2 or 4 bytes, got ",
                  to_string(result.like.shape));
    }
    if (!draw_handler) {
      throw Error(Code::kFailedPrecondition, "it needs the Python process that traced it");
    }
  }

  void run(const Device& device) const override {
    DrawRequest request{process.get(), extent("N"), {}, {}};
    UserDrawing drawing{
        extent("B"), 1 << samples.get(), {}, result.tensor(planar.get()), [&](const auto& buffers) {
          request.buffers = buffers;
          (*draw_handler)(request);
        }};
    for (const auto& [data] : tensors) {
      drawing.tensors.push_back({data.batch<char>(), data.bytes() / data.images});
      request.shapes.emplace_back(data.shape.end() - 7, data.shape.end() - 1);
    }
    draw_for_user(device, drawing);
  }
};
GLR_OPERATION(GlFunction, "gl_function");

}  // namespace

void set_draw_handler(void (*handler)(const DrawRequest&)) { draw_handler = handler; }

}  // namespace glr::own_gl
