#include "cc/gl/objects.h"

#include "cc/base/error.h"

namespace glr::gl {
namespace {

Error context_lost(const char* activity) {
  return Error(Code::kInternal, "the GL context was lost while ", activity,
               "; restart the process");
}

}  // namespace

void check(const char* activity) {
  const GLenum error = glGetError();
  if (error == GL_NO_ERROR) return;
  discard_errors();
  if (error == GL_OUT_OF_MEMORY) {
    throw Error(Code::kResourceExhausted, "GL ran out of memory while ", activity,
                "; render a smaller size, or ", kLeaveGpuMemory);
  }
  if (error == GL_CONTEXT_LOST) throw context_lost(activity);
  throw Error(Code::kInternal, "GL error 0x", std::hex, error, " while ", activity, "; ",
              kRunDoctor);
}

void check_not_reset() {
  if (glGetGraphicsResetStatus() != GL_NO_ERROR) throw context_lost("drawing");
}

void discard_errors() {
  // GL has one flag for each of its eight errors. A lost context reports for ever.
  for (int flag = 0; flag < 8 && glGetError() != GL_NO_ERROR; ++flag) {
  }
}

void draw_arrays(GLenum mode, int vertices) {
  check("preparing to draw");
  glDrawArrays(mode, 0, vertices);
}

void draw_elements(GLenum mode, int indices, int64_t offset) {
  check("preparing to draw");
  glDrawElements(mode, indices, GL_UNSIGNED_INT, reinterpret_cast<const void*>(offset));
}

int integer(GLenum name) {
  GLint value = 0;
  glGetIntegerv(name, &value);
  return value;
}

void check_complete(GLuint framebuffer) {
  const GLenum status = glCheckNamedFramebufferStatus(framebuffer, GL_DRAW_FRAMEBUFFER);
  check("creating a render target");
  if (status == GL_FRAMEBUFFER_COMPLETE) return;
  throw Error(Code::kResourceExhausted, "GL cannot draw into this target (status 0x", std::hex,
              status, "); render a smaller size");
}

Object Object::buffer() {
  GLuint name = 0;
  glCreateBuffers(1, &name);
  return {name, [](GLuint doomed) { glDeleteBuffers(1, &doomed); }};
}

Object Object::texture(GLenum target) {
  GLuint name = 0;
  glCreateTextures(target, 1, &name);
  return {name, [](GLuint doomed) { glDeleteTextures(1, &doomed); }};
}

Object Object::texture_view() {
  GLuint name = 0;
  glGenTextures(1, &name);
  return {name, [](GLuint doomed) { glDeleteTextures(1, &doomed); }};
}

Object Object::sampler() {
  GLuint name = 0;
  glCreateSamplers(1, &name);
  return {name, [](GLuint doomed) { glDeleteSamplers(1, &doomed); }};
}

Object Object::framebuffer() {
  GLuint name = 0;
  glCreateFramebuffers(1, &name);
  return {name, [](GLuint doomed) { glDeleteFramebuffers(1, &doomed); }};
}

Object Object::vertex_array() {
  GLuint name = 0;
  glCreateVertexArrays(1, &name);
  return {name, [](GLuint doomed) { glDeleteVertexArrays(1, &doomed); }};
}

Object Object::shader(GLenum stage) { return {glCreateShader(stage), glDeleteShader}; }

Object Object::program() { return {glCreateProgram(), glDeleteProgram}; }

}  // namespace glr::gl
