#include "cc/gl/context.h"

#include <glad/egl.h>

#include <algorithm>
#include <cstring>
#include <future>

#include "cc/gl/loader.h"
#include "cc/gl/objects.h"

namespace glr::gl {
namespace {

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
Context::Handle::Handle(const EglDevice& device, Profile profile)
    : display(eglGetPlatformDisplayEXT(EGL_PLATFORM_DEVICE_EXT, device.handle, nullptr)) {
  check_egl(display != EGL_NO_DISPLAY, "eglGetPlatformDisplayEXT");
  if (!device.is_nvidia) shield_others_from_mesa();
  check_egl(eglInitialize(display, nullptr, nullptr), "eglInitialize");
  check_egl(eglBindAPI(EGL_OPENGL_API), "eglBindAPI");
  const EGLint mask = profile == Profile::kCore ? EGL_CONTEXT_OPENGL_CORE_PROFILE_BIT
                                                : EGL_CONTEXT_OPENGL_COMPATIBILITY_PROFILE_BIT;
  // clang-format off
  const EGLint attributes[] = {EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY, EGL_LOSE_CONTEXT_ON_RESET,
                               EGL_CONTEXT_MAJOR_VERSION, 4,
                               EGL_CONTEXT_MINOR_VERSION, 5,
                               EGL_CONTEXT_OPENGL_PROFILE_MASK, mask,
                               EGL_NONE};
  // clang-format on
  context = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, attributes);
  if (context != EGL_NO_CONTEXT) return;
  // Without the first attribute a reset leaves wrong pictures in silence, but some drivers lack it.
  const EGLint error = eglGetError();
  const bool is_lacking = error == EGL_BAD_ATTRIBUTE || error == EGL_BAD_MATCH;
  if (!is_lacking) throw egl_error("eglCreateContext", error);
  context = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, attributes + 2);
  check_egl(context != EGL_NO_CONTEXT, "eglCreateContext");
}

Context::Handle::~Handle() {
  eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
  eglDestroyContext(display, context);
}

Context::Context(const EglDevice& device, Profile profile) : handle_(device, profile) {
  make_current();
  load_gl();
  require_extension("GL_ARB_shader_viewport_layer_array");
  limits_.side = std::min({integer(GL_MAX_TEXTURE_SIZE), integer(GL_MAX_FRAMEBUFFER_WIDTH),
                           integer(GL_MAX_FRAMEBUFFER_HEIGHT)});
  limits_.layers =
      std::min(integer(GL_MAX_ARRAY_TEXTURE_LAYERS), integer(GL_MAX_FRAMEBUFFER_LAYERS));
  limits_.samples =
      std::min({integer(GL_MAX_COLOR_TEXTURE_SAMPLES), integer(GL_MAX_DEPTH_TEXTURE_SAMPLES),
                integer(GL_MAX_INTEGER_SAMPLES)});
  GLint64 storage_bytes = 0;
  glGetInteger64v(GL_MAX_SHADER_STORAGE_BLOCK_SIZE, &storage_bytes);
  limits_.storage_bytes = std::min<int64_t>(storage_bytes, INT32_MAX);

  // A core profile draws nothing without a vertex array. This one goes with the context.
  if (profile == Profile::kCore) glCreateVertexArrays(1, &vertex_array_);
  check("starting a context");
}

void Context::make_current() const {
  check_egl(eglBindAPI(EGL_OPENGL_API), "eglBindAPI");
  if (eglGetCurrentContext() == handle_.context) return;
  check_egl(eglMakeCurrent(handle_.display, EGL_NO_SURFACE, EGL_NO_SURFACE, handle_.context),
            "eglMakeCurrent");
}

void Context::leave() const {
  glFinish();
  eglMakeCurrent(handle_.display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
}

std::string probe(const EglDevice& device) {
  const auto describe = [&] {
    const Context context(device);
    const std::string name =
        concatenate(text(glGetString(GL_RENDERER)), ", OpenGL ", text(glGetString(GL_VERSION)));
    check("naming the renderer");
    return name;
  };
  return std::async(std::launch::async, describe).get();
}

}  // namespace glr::gl
