#include "cc/own_gl/egl_images.h"

#include <glad/egl.h>

#include "cc/gl/resources.h"
#include "cc/own_gl/user_drawing.h"

namespace glr::own_gl {

using namespace gl;

namespace {

// Mesa crashes on attaching a stale handle. Labelling is the one harmless call that looks it up.
bool is_alive(void* image) {
  constexpr EGLenum kObjectImage = 0x33B4;
  const auto label = reinterpret_cast<EGLint (*)(EGLDisplay, EGLenum, void*, void*)>(
      eglGetProcAddress("eglLabelObjectKHR"));
  return !label || label(eglGetCurrentDisplay(), kObjectImage, image, nullptr) == EGL_SUCCESS;
}

HostImage read(void* image) {
  const auto attach =
      reinterpret_cast<void (*)(GLenum, void*)>(eglGetProcAddress("glEGLImageTargetTexture2DOES"));
  if (!attach) throw Error(Code::kFailedPrecondition, "this GL driver lacks GL_OES_EGL_image");
  const Object texture = Object::texture(GL_TEXTURE_2D);
  glBindTexture(GL_TEXTURE_2D, texture.name());
  if (is_alive(image)) attach(GL_TEXTURE_2D, image);
  const bool is_attached = glGetError() == GL_NO_ERROR;
  const auto property = [&](GLenum name) {
    GLint value = 0;
    glGetTextureLevelParameteriv(texture.name(), 0, name, &value);
    return value;
  };
  const int bits = property(GL_TEXTURE_RED_SIZE), kind = property(GL_TEXTURE_RED_TYPE);
  if (!is_attached || !(kind == GL_FLOAT ? bits == 16 || bits == 32
                                         : kind == GL_UNSIGNED_NORMALIZED && bits == 8)) {
    throw Error(Code::kInvalidArgument,
                "image must be a live EGLImage of the EGL device that draws for CPU tensors, with "
                "uint8, float16 or float32 channels");
  }
  const int channels = property(GL_TEXTURE_BLUE_SIZE) ? 4 : property(GL_TEXTURE_GREEN_SIZE) ? 2 : 1;
  HostImage result{property(GL_TEXTURE_HEIGHT), property(GL_TEXTURE_WIDTH), channels, bits / 8, {}};
  check("measuring an EGLImage");
  const TexelFormat format = format_of(channels, result.element_bytes);
  result.bytes.resize(size_t{1} * result.height * result.width * format.bytes);
  glPixelStorei(GL_PACK_ALIGNMENT, 1);
  read_back(texture.name(), format, 1, {result.height, result.width}, result.bytes.data());
  return result;
}

}  // namespace

HostImage read_egl_image(void* image) {
  HostImage result;
  call_for_user(Device::kHost, [&] { result = read(image); });
  return result;
}

}  // namespace glr::own_gl
