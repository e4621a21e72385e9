#include "cc/own_gl/user_drawing.h"

#include <cstring>
#include <deque>
#include <utility>

#include "cc/gl/lease.h"
#include "cc/gl/threads.h"
#include "cc/own_gl/user_state.h"

namespace glr::own_gl {

using namespace gl;

namespace {

// A copy of part of the staging buffer. The code may map, rewrite or delete it, and finds it to be
// of the tensor's exact size, while the registered buffer stays out of its reach.
struct LentBuffer {
  LentBuffer(const Buffer* staged, int64_t offset, int64_t bytes) {
    glNamedBufferData(buffer.name(), bytes, nullptr, GL_STATIC_COPY);
    if (bytes > 0) glCopyNamedBufferSubData(staged->name(), buffer.name(), offset, 0, bytes);
    check("copying a tensor into a buffer");
  }

  Object buffer = Object::buffer();
};

// Marks an object that the code can reach. If it is deleted there, it is not deleted again.
class Loan : Pinned {
 public:
  Loan(Object& object, GLenum kind) : object_(object), kind_(kind) {
    glObjectLabel(kind, object.name(), -1, kLabel);
    check("labelling an object");
  }

  ~Loan() { end(); }

  // Whether the object is still there.
  bool end() {
    if (std::exchange(has_ended_, true)) return true;
    char label[sizeof kLabel] = "";
    glGetObjectLabel(kind_, object_.name(), sizeof label, nullptr, label);
    const GLenum error = glGetError();
    const bool is_there = error ? error != GL_INVALID_VALUE : std::strcmp(label, kLabel) == 0;
    if (!is_there) object_.disown();
    return is_there;
  }

 private:
  static constexpr char kLabel[] = "tf_glrender";

  Object& object_;
  GLenum kind_;
  bool has_ended_ = false;
};

class Slices : Pinned {
 public:
  Slices(Lease& lease, const UserDrawing& drawing) : lease_(lease), drawing_(drawing) {
    lease.check_samples(drawing.samples);
    const auto [height, width] = drawing.result.size;
    Target::Shape shape{1, height, width, Target::Format::kColors};
    int64_t bytes_each = Target::bytes_for(shape, lease.device());
    for (const TensorBytes& tensor : drawing.tensors) bytes_each += tensor.data.stride();
    shape.layers = lease.images_per_slice(drawing.images, bytes_each, lease.limits().layers);
    target_ = &lease.target(shape);
    depth_ = &lease.texture({height, width, kDepthAndStencil, drawing.samples});
    if (drawing.samples > 1) {
      samples_ =
          &lease.texture({height, width, Target::texel_format(shape.format), drawing.samples});
    }
    for (const TensorBytes& tensor : drawing.tensors) {
      offsets_.push_back(bytes_);
      bytes_ += (bytes_of(tensor, shape.layers) + 255) / 256 * 256;
    }
    if (bytes_ > 0) staged_ = &lease.buffer(bytes_);
  }

  void run() {
    const kernels::ImageSize size = drawing_.result.size;
    for (int first = 0, count; first < drawing_.images; first += count) {
      count = std::min(target_->shape().layers, drawing_.images - first);
      stage(first, count);
      lease_.draw([&] {
        for (int image = 0; image < count; ++image) {
          draw(image);
          if (samples_) resolve(image);
        }
      });
      launch(lease_.device(), {size.width, size.height, count},
             kernels::DownloadImage{lease_.read(*target_, count), /*is_upside_down=*/true,
                                    drawing_.result.from(first)});
    }
  }

 private:
  static int64_t bytes_of(const TensorBytes& tensor, int images) {
    return tensor.bytes + (images - 1) * tensor.data.stride();
  }

  void stage(int first, int images) {
    if (!staged_) return;
    auto* staged = static_cast<char*>(lease_.write(*staged_, bytes_));
    for (size_t i = 0; i < offsets_.size(); ++i) {
      const TensorBytes& tensor = drawing_.tensors[i];
      copy(lease_.device(), staged + offsets_[i], tensor.data[first], bytes_of(tensor, images));
    }
  }

  void draw(int image) const {
    std::deque<LentBuffer> buffers;
    std::vector<unsigned> names;
    for (size_t i = 0; i < offsets_.size(); ++i) {
      const TensorBytes& tensor = drawing_.tensors[i];
      buffers.emplace_back(staged_, offsets_[i] + image * tensor.data.stride(), tensor.bytes);
      names.push_back(buffers.back().buffer.name());
    }
    Object framebuffer = Object::framebuffer();
    std::deque<Loan> loans;
    for (LentBuffer& each : buffers) loans.emplace_back(each.buffer, GL_BUFFER);
    loans.emplace_back(framebuffer, GL_FRAMEBUFFER);
    Loan color(samples_ ? samples_->object() : target_->object(), GL_TEXTURE);
    Loan depth(depth_->object(), GL_TEXTURE);
    const GLenum error = isolate(lease_.context(), [&] {
      bind_and_clear(framebuffer.name(), image);
      drawing_.draw(names);
    });
    if (!color.end() || !depth.end()) {
      throw Error(Code::kInvalidArgument,
                  "draw deleted an attachment of the framebuffer that it "
                  "was given; delete only the objects that it has made");
    }
    if (error == GL_NO_ERROR) return;
    throw Error(Code::kInvalidArgument, "draw left GL error 0x", std::hex, error,
                " behind; turn PyOpenGL's error checking on to find the call");
  }

  void bind_and_clear(GLuint framebuffer, int image) const {
    const GLfloat zeros[4] = {};
    if (samples_) {
      glNamedFramebufferTexture(framebuffer, GL_COLOR_ATTACHMENT0, samples_->name(), 0);
    } else {
      glNamedFramebufferTextureLayer(framebuffer, GL_COLOR_ATTACHMENT0, target_->name(), 0, image);
    }
    glNamedFramebufferTexture(framebuffer, GL_DEPTH_STENCIL_ATTACHMENT, depth_->name(), 0);
    check_complete(framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    glViewport(0, 0, target_->shape().width, target_->shape().height);
    glScissor(0, 0, target_->shape().width, target_->shape().height);
    glClearBufferfv(GL_COLOR, 0, zeros);
    glClearBufferfi(GL_DEPTH_STENCIL, 0, 1, 0);
    check("clearing a render target");
  }

  // Through framebuffers of its own, since the code may have changed the one that it was given.
  void resolve(int image) const {
    const auto [height, width] = drawing_.result.size;
    const Object drawn = Object::framebuffer(), resolved = Object::framebuffer();
    glNamedFramebufferTexture(drawn.name(), GL_COLOR_ATTACHMENT0, samples_->name(), 0);
    glNamedFramebufferTextureLayer(resolved.name(), GL_COLOR_ATTACHMENT0, target_->name(), 0,
                                   image);
    glBlitNamedFramebuffer(drawn.name(), resolved.name(), 0, 0, width, height, 0, 0, width, height,
                           GL_COLOR_BUFFER_BIT, GL_NEAREST);
    check("resolving samples");
  }

  Lease& lease_;
  const UserDrawing& drawing_;
  Target* target_;
  Texture* depth_;
  Texture* samples_ = nullptr;  // Where the colours are drawn, if a pixel has several.
  Buffer* staged_ = nullptr;
  std::vector<int64_t> offsets_;
  int64_t bytes_ = 0;
};

}  // namespace

void draw_for_user(const Device& device, const UserDrawing& drawing) {
  run_for_user(device, [&](Lease& lease) { Slices(lease, drawing).run(); });
}

void call_for_user(int ordinal, const std::function<void()>& code) {
  run_for_user({ordinal}, [&](Lease& lease) { isolate(lease.context(), code); });
}

}  // namespace glr::own_gl
