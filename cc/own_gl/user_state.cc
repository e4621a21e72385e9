#include "cc/own_gl/user_state.h"

// Many of these calls fail where there is nothing to undo. Their errors are discarded.

namespace glr::own_gl {

using namespace gl;

namespace {

// An attribute stack holds the initial state twice, in case the code pops once too often.
void save(GLenum depth, PFNGLPUSHATTRIBPROC push) {
  for (int level = integer(depth); level < 2; ++level) push(GL_ALL_ATTRIB_BITS);
}

void restore(GLenum depth, PFNGLPOPATTRIBPROC pop) {
  int level = integer(depth);
  do pop();
  while (--level > 1);
}

// An exception may have come between any pair of calls.
void end_what_was_begun() {
  glEnd();
  if (integer(GL_LIST_INDEX)) glEndList();
  glEnd();
  glDebugMessageCallback(nullptr, nullptr);
  glEndConditionalRender();
  glEndTransformFeedback();
  for (const GLenum query :
       {GL_SAMPLES_PASSED, GL_ANY_SAMPLES_PASSED, GL_ANY_SAMPLES_PASSED_CONSERVATIVE,
        GL_PRIMITIVES_GENERATED, GL_TRANSFORM_FEEDBACK_PRIMITIVES_WRITTEN, GL_TIME_ELAPSED}) {
    glEndQuery(query);
  }
  if (integer(GL_RENDER_MODE) != GL_RENDER) glRenderMode(GL_RENDER);
}

void unbind_objects() {
  glUseProgram(0);
  glBindProgramPipeline(0);
  glBindVertexArray(0);
  glBindFramebuffer(GL_FRAMEBUFFER, 0);
  glBindRenderbuffer(GL_RENDERBUFFER, 0);
  glBindTransformFeedback(GL_TRANSFORM_FEEDBACK, 0);
  const int units = integer(GL_MAX_COMBINED_TEXTURE_IMAGE_UNITS);
  glBindTextures(0, units, nullptr);
  glBindSamplers(0, units, nullptr);
  glBindImageTextures(0, integer(GL_MAX_IMAGE_UNITS), nullptr);
  constexpr GLenum kIndexed[][2] = {
      {GL_UNIFORM_BUFFER, GL_MAX_UNIFORM_BUFFER_BINDINGS},
      {GL_SHADER_STORAGE_BUFFER, GL_MAX_SHADER_STORAGE_BUFFER_BINDINGS},
      {GL_ATOMIC_COUNTER_BUFFER, GL_MAX_ATOMIC_COUNTER_BUFFER_BINDINGS},
      {GL_TRANSFORM_FEEDBACK_BUFFER, GL_MAX_TRANSFORM_FEEDBACK_BUFFERS}};
  for (const auto& [target, count] : kIndexed) {
    glBindBuffersBase(target, 0, integer(count), nullptr);
    glBindBuffer(target, 0);
  }
  for (const GLenum target :
       {GL_ARRAY_BUFFER, GL_ELEMENT_ARRAY_BUFFER, GL_COPY_READ_BUFFER, GL_COPY_WRITE_BUFFER,
        GL_DISPATCH_INDIRECT_BUFFER, GL_DRAW_INDIRECT_BUFFER, GL_PIXEL_PACK_BUFFER,
        GL_PIXEL_UNPACK_BUFFER, GL_QUERY_BUFFER, GL_TEXTURE_BUFFER}) {
    glBindBuffer(target, 0);
  }
}

void reset_matrix(GLenum mode, GLenum depth) {
  glMatrixMode(mode);
  for (int level = integer(depth); level > 1; --level) glPopMatrix();
  glLoadIdentity();
}

void reset_matrices() {
  for (int unit = integer(GL_MAX_TEXTURE_COORDS) - 1; unit >= 0; --unit) {
    glActiveTexture(GL_TEXTURE0 + unit);
    reset_matrix(GL_TEXTURE, GL_TEXTURE_STACK_DEPTH);
  }
  reset_matrix(GL_PROJECTION, GL_PROJECTION_STACK_DEPTH);
  reset_matrix(GL_MODELVIEW, GL_MODELVIEW_STACK_DEPTH);
}

// What the attribute stacks do not cover, or not on every driver.
void reset_newer_state() {
  for (const GLenum feature :
       {GL_DEBUG_OUTPUT, GL_DEPTH_CLAMP, GL_FRAMEBUFFER_SRGB, GL_PRIMITIVE_RESTART,
        GL_PRIMITIVE_RESTART_FIXED_INDEX, GL_PROGRAM_POINT_SIZE, GL_RASTERIZER_DISCARD,
        GL_SAMPLE_MASK, GL_SAMPLE_SHADING, GL_TEXTURE_CUBE_MAP_SEAMLESS}) {
    glDisable(feature);
  }
  glClipControl(GL_LOWER_LEFT, GL_NEGATIVE_ONE_TO_ONE);
  glProvokingVertex(GL_LAST_VERTEX_CONVENTION);
  glPatchParameteri(GL_PATCH_VERTICES, 3);
  glClampColor(GL_CLAMP_VERTEX_COLOR, GL_TRUE);
  glClampColor(GL_CLAMP_FRAGMENT_COLOR, GL_FIXED_ONLY);
  glClampColor(GL_CLAMP_READ_COLOR, GL_FIXED_ONLY);
}

GLenum clean_up(const Context& context) {
  context.make_current();
  const GLenum error = glGetError();
  end_what_was_begun();
  unbind_objects();
  restore(GL_CLIENT_ATTRIB_STACK_DEPTH, glPopClientAttrib);
  restore(GL_ATTRIB_STACK_DEPTH, glPopAttrib);
  reset_matrices();
  reset_newer_state();
  discard_errors();
  return error;
}

}  // namespace

GLenum isolate(const Context& context, const std::function<void()>& code) {
  save(GL_ATTRIB_STACK_DEPTH, glPushAttrib);
  save(GL_CLIENT_ATTRIB_STACK_DEPTH, glPushClientAttrib);
  check("saving the state");
  try {
    code();
  } catch (...) {
    clean_up(context);
    throw;
  }
  return clean_up(context);
}

}  // namespace glr::own_gl
