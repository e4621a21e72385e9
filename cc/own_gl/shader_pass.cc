#include "cc/own_gl/shader_pass.h"

#include "cc/gl/threads.h"
#include "cc/mesh/gl_rasterizer.h"
#include "cc/own_gl/compute_route.h"
#include "cc/own_gl/loop_guard.h"
#include "cc/own_gl/shader_inputs.h"

namespace glr::own_gl {

using namespace gl;

namespace {

Target::Format format_for(Element element) {
  return element == Element::kInt32    ? Target::Format::kInts
         : element == Element::kUint32 ? Target::Format::kUnsignedInts
                                       : Target::Format::kColors;
}

// Where one output is drawn.
struct Canvas {
  const ShaderOutput& output;
  int location;
  Target* target = nullptr;
  Texture* samples = nullptr;

  GLenum attachment() const { return GL_COLOR_ATTACHMENT0 + location; }

  template <class Number>
  void clear(void (*clear_buffer)(GLenum, GLint, const Number*)) const {
    Number values[4];
    std::copy(output.background.begin(), output.background.end(), values);
    clear_buffer(GL_COLOR, location, values);
  }

  void clear() const {
    if (output.element == Element::kInt32) return clear(glClearBufferiv);
    output.element == Element::kUint32 ? clear(glClearBufferuiv) : clear(glClearBufferfv);
  }
};

int location_of(const UserProgram& program, const ShaderOutput& output) {
  for (const Variable& variable : program.outputs) {
    if (variable.name != output.name) continue;
    if (format_for(variable.element) == format_for(output.element) &&
        variable.rows == output.tensor.channels) {
      return variable.location;
    }
    throw Error(Code::kInvalidArgument, "the output '", output.name, "' has ", variable.rows,
                " channels of ", name_of(variable.element), ", not ", output.tensor.channels,
                " of ", name_of(output.element), "; declare it only once");
  }
  throw Error(Code::kInvalidArgument, "the fragment shader never writes '", output.name,
              "'; write it, or leave it out with outputs=");
}

// The factors are set even without blending: those of the 2D painter forbid several outputs.
void set_blending(Blending blending) {
  if (blending != Blending::kNone) glEnable(GL_BLEND);
  glBlendEquation(blending == Blending::kMax   ? GL_MAX
                  : blending == Blending::kMin ? GL_MIN
                                               : GL_FUNC_ADD);
  const GLenum behind = blending == Blending::kAdd ? GL_ONE : GL_ONE_MINUS_SRC_ALPHA;
  glBlendFuncSeparate(blending == Blending::kOver ? GL_SRC_ALPHA : GL_ONE, behind, GL_ONE, behind);
}

// The vertex shader mirrors the image, which swaps the rows of a point.
void set_state(const ShaderJob& job) {
  glViewport(0, 0, job.size.width, job.size.height);
  glDepthRange(0, 1);
  glDepthFunc(GL_LESS);
  if (job.tests_depth) glEnable(GL_DEPTH_TEST);
  mesh::set_culling(job.cull);
  glEnable(GL_PROGRAM_POINT_SIZE);
  glPointParameteri(GL_POINT_SPRITE_COORD_ORIGIN, GL_LOWER_LEFT);
  set_blending(job.blending);
}

class Pass : Pinned {
 public:
  Pass(Lease& lease, const ShaderJob& job, const UserPrograms::Found& programs)
      : lease_(lease),
        job_(job),
        is_computed_(programs.computing),
        program_(is_computed_ ? *programs.computing : programs.drawing),
        inputs_(job, program_, lease.limits()) {
    lease.check_samples(job.samples);
    for (const ShaderOutput& output : job.outputs) {
      canvases_.push_back({output, location_of(programs.drawing, output)});
    }
  }

  void run() {
    const int step = acquire();
    for (int first = 0, count; first < job_.images; first += count) {
      count = std::min(step, job_.images - first);
      inputs_.stage(lease_, first, count);
      lease_.draw([&] {
        std::optional<LoopGuard> loop_guard;
        if (program_.has_loop_guard) loop_guard.emplace();
        is_computed_ ? compute(count) : draw(count);
        if (loop_guard) loop_guard->check();
      });
      for (const Canvas& canvas : canvases_) {
        launch(lease_.device(), {job_.size.width, job_.size.height, count},
               kernels::DownloadImage{lease_.read(*canvas.target, count), /*is_upside_down=*/false,
                                      canvas.output.tensor.from(first)});
      }
    }
  }

 private:
  // Returns the images of a slice.
  int acquire() {
    const auto [height, width] = job_.size;
    const int64_t target_bytes =
        Target::bytes_for({1, height, width, Target::Format::kColors}, lease_.device());
    const int step = lease_.images_per_slice(
        job_.images, inputs_.bytes_each(lease_.device()) + target_bytes * canvases_.size(),
        lease_.limits().layers);
    for (Canvas& canvas : canvases_) {
      const Target::Format format = format_for(canvas.output.element);
      canvas.target = &lease_.target({step, height, width, format});
      if (job_.samples == 1) continue;
      canvas.samples = &lease_.texture({height, width, Target::texel_format(format), job_.samples});
    }
    if (job_.tests_depth) depth_ = &lease_.texture({height, width, kDepthAndStencil, job_.samples});
    inputs_.acquire(lease_, step);
    return step;
  }

  void compute(int images) const {
    std::vector<const Target*> targets;
    for (const Canvas& canvas : canvases_) targets.push_back(canvas.target);
    dispatch(job_, program_, inputs_, targets, images);
  }

  void draw(int images) const {
    const Object drawn = Object::framebuffer();
    const Object vertex_array = Object::vertex_array();
    glBindVertexArray(vertex_array.name());
    std::vector<GLenum> attachments;
    for (const Canvas& canvas : canvases_) {
      attachments.resize(std::max<size_t>(attachments.size(), canvas.location + 1), GL_NONE);
      attachments[canvas.location] = canvas.attachment();
    }
    glNamedFramebufferDrawBuffers(drawn.name(), attachments.size(), attachments.data());
    if (depth_)
      glNamedFramebufferTexture(drawn.name(), GL_DEPTH_STENCIL_ATTACHMENT, depth_->name(), 0);
    glBindFramebuffer(GL_DRAW_FRAMEBUFFER, drawn.name());
    program_.program.use();
    set_state(job_);
    for (int image = 0; image < images; ++image) {
      inputs_.bind(vertex_array.name(), image);
      attach(drawn, image);
      for (const Canvas& canvas : canvases_) {
        if (!job_.fills_image) canvas.clear();
      }
      if (depth_) glClearBufferfi(GL_DEPTH_STENCIL, 0, 1, 0);
      draw_primitives(image);
      if (job_.samples > 1) resolve(drawn, image);
    }
  }

  void attach(const Object& drawn, int image) const {
    for (const Canvas& canvas : canvases_) {
      if (canvas.samples) {
        glNamedFramebufferTexture(drawn.name(), canvas.attachment(), canvas.samples->name(), 0);
      } else {
        glNamedFramebufferTextureLayer(drawn.name(), canvas.attachment(), canvas.target->name(), 0,
                                       image);
      }
    }
    if (image == 0) check_complete(drawn.name());
  }

  void draw_primitives(int image) const {
    constexpr GLenum kModes[] = {GL_TRIANGLES, GL_TRIANGLE_STRIP, GL_LINES, GL_LINE_STRIP,
                                 GL_POINTS};
    const GLenum mode = kModes[static_cast<int>(job_.primitive)];
    if (job_.corners == 0) {
      draw_arrays(mode, job_.vertex_count);
    } else if (job_.vertex_count > 0 && job_.primitive_count > 0) {
      draw_elements(mode, job_.primitive_count * job_.corners, inputs_.index_offset(image));
    }
  }

  void resolve(const Object& drawn, int image) const {
    const auto [height, width] = job_.size;
    const Object resolved = Object::framebuffer();
    for (const Canvas& canvas : canvases_) {
      glNamedFramebufferTextureLayer(resolved.name(), GL_COLOR_ATTACHMENT0, canvas.target->name(),
                                     0, image);
      glNamedFramebufferReadBuffer(drawn.name(), canvas.attachment());
      glBlitNamedFramebuffer(drawn.name(), resolved.name(), 0, 0, width, height, 0, 0, width,
                             height, GL_COLOR_BUFFER_BIT, GL_NEAREST);
    }
  }

  Lease& lease_;
  const ShaderJob& job_;
  bool is_computed_;
  const UserProgram& program_;
  ShaderInputs inputs_;
  std::vector<Canvas> canvases_;
  Texture* depth_ = nullptr;
};

}  // namespace

void shade(const Device& device, const ShaderJob& job) {
  const Route route = chosen_route();
  run(device, [&](Lease& lease) {
    const auto programs =
        lease.kept<UserPrograms>().get(job.vertex, job.fragment, job.compute, route);
    // A compute shader drops what only unwanted outputs need, and would excuse its absence.
    if (programs.computing) ShaderInputs(job, programs.drawing, lease.limits());
    Pass(lease, job, programs).run();
  });
}

}  // namespace glr::own_gl
