#include "cc/own_gl/compute_route.h"

#include <cstdlib>
#include <cstring>

namespace glr::own_gl {

using namespace gl;

namespace {

// The threads of a group, as in full_screen_head.comp.glsl.
constexpr int kGroupWidth = 16, kGroupHeight = 8;

GLuint bits_of(double number, Element element) {
  if (element == Element::kInt32 || element == Element::kUint32) {
    return static_cast<GLuint>(static_cast<int64_t>(number));
  }
  const auto narrow = static_cast<float>(number);
  GLuint bits;
  std::memcpy(&bits, &narrow, sizeof bits);
  return bits;
}

// A pixel that is discarded stores its background itself, since a clear is as slow as a draw.
void set_backgrounds(const ShaderJob& job, const UserProgram& program) {
  if (program.backgrounds_location < 0) return;
  std::vector<GLuint> bits;
  for (const ShaderOutput& output : job.outputs) {
    for (const double number : output.background) bits.push_back(bits_of(number, output.element));
  }
  glProgramUniform4uiv(program.program.name(), program.backgrounds_location, job.outputs.size(),
                       bits.data());
}

}  // namespace

Route chosen_route() {
  constexpr char kVariable[] = "TF_GLRENDER_SHADE_ROUTE";
  const char* value = std::getenv(kVariable);
  if (!value || !*value) return Route::kFaster;
  if (std::strcmp(value, "compute") == 0) return Route::kCompute;
  if (std::strcmp(value, "fragment") == 0) return Route::kFragment;
  throw Error(Code::kInvalidArgument, kVariable, " must be 'compute' or 'fragment', got '", value,
              "'; unset it to take the faster route");
}

void dispatch(const ShaderJob& job, const UserProgram& program, const ShaderInputs& inputs,
              const std::vector<const Target*>& targets, int images) {
  program.program.use();
  set_backgrounds(job, program);
  for (int image = 0; image < images; ++image) {
    inputs.bind(/*vertex_array=*/0, image);
    for (size_t unit = 0; unit < targets.size(); ++unit) {
      glBindImageTexture(unit, targets[unit]->name(), 0, /*layered=*/GL_FALSE, image, GL_WRITE_ONLY,
                         Target::texel_format(targets[unit]->shape().format).internal);
    }
    check("preparing to draw");
    glDispatchCompute((job.size.width + kGroupWidth - 1) / kGroupWidth,
                      (job.size.height + kGroupHeight - 1) / kGroupHeight, 1);
  }
  // CUDA, a read-back or another job's framebuffer comes next, and no bit is named for the first.
  glMemoryBarrier(GL_ALL_BARRIER_BITS);
  // A binding would keep a deleted texture alive.
  glBindImageTextures(0, targets.size(), nullptr);
}

}  // namespace glr::own_gl
