#include "cc/gl/context.h"

#include <glad/egl.h>

#include <algorithm>
#include <cstring>
#include <future>

#include "cc/gl/loader.h"
#include "cc/gl/objects.h"

namespace glr::gl {
namespace {

int integer(GLenum name) {
  GLint value = 0;
  glGetIntegerv(name, &value);
  return value;
}

const char* text(const GLubyte* value) { return value ? reinterpret_cast<const char*>(value) : ""; }

void require_extension(const char* name) {
  for (int i = integer(GL_NUM_EXTENSIONS) - 1; i >= 0; --i) {
    if (std::strcmp(text(glGetStringi(GL_EXTENSIONS, i)), name) == 0) return;
  }
  throw Error(Code::kFailedPrecondition, text(glGetString(GL_RENDERER)), " lacks ", name,
              "; update the GL driver");
}

}  // namespace

// The display is never terminated: every other user of the device in this process shares it.
Context::Handle::Handle(const EglDevice& device)
    : display(eglGetPlatformDisplayEXT(EGL_PLATFORM_DEVICE_EXT, device.handle, nullptr)) {
  check_egl(display != EGL_NO_DISPLAY, "eglGetPlatformDisplayEXT");
  check_egl(eglInitialize(display, nullptr, nullptr), "eglInitialize");
  check_egl(eglBindAPI(EGL_OPENGL_API), "eglBindAPI");
  // clang-format off
  const EGLint attributes[] = {EGL_CONTEXT_MAJOR_VERSION, 4,
                               EGL_CONTEXT_MINOR_VERSION, 5,
                               EGL_CONTEXT_OPENGL_PROFILE_MASK, EGL_CONTEXT_OPENGL_CORE_PROFILE_BIT,
                               EGL_NONE};
  // clang-format on
  context = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, attributes);
  check_egl(context != EGL_NO_CONTEXT, "eglCreateContext");
}

Context::Handle::~Handle() {
  eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
  eglDestroyContext(display, context);
}

Context::Context(const EglDevice& device) : handle_(device) {
  check_egl(eglMakeCurrent(handle_.display, EGL_NO_SURFACE, EGL_NO_SURFACE, handle_.context),
            "eglMakeCurrent");
  load_gl();
  require_extension("GL_ARB_shader_viewport_layer_array");
  limits_.side = std::min({integer(GL_MAX_TEXTURE_SIZE), integer(GL_MAX_FRAMEBUFFER_WIDTH),
                           integer(GL_MAX_FRAMEBUFFER_HEIGHT)});
  limits_.layers =
      std::min(integer(GL_MAX_ARRAY_TEXTURE_LAYERS), integer(GL_MAX_FRAMEBUFFER_LAYERS));
  GLint64 storage_bytes = 0;
  glGetInteger64v(GL_MAX_SHADER_STORAGE_BLOCK_SIZE, &storage_bytes);
  limits_.storage_bytes = std::min<int64_t>(storage_bytes, INT32_MAX);

  // A core profile draws nothing without a vertex array. This one stays bound, so that deleting a
  // buffer detaches it, and goes with the context.
  GLuint vertex_array = 0;
  glCreateVertexArrays(1, &vertex_array);
  glBindVertexArray(vertex_array);
  check("starting a context");
}

std::string probe(const EglDevice& device) {
  const auto describe = [&] {
    const Context context(device);
    return concatenate(text(glGetString(GL_RENDERER)), ", OpenGL ", text(glGetString(GL_VERSION)));
  };
  return std::async(std::launch::async, describe).get();
}

}  // namespace glr::gl
