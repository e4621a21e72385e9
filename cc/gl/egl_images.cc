#include "cc/gl/egl_images.h"

#include <glad/egl.h>

#include "cc/base/counters.h"
#include "cc/gl/objects.h"
#include "cc/gl/user_drawing.h"

namespace glr::gl {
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
  if (!is_attached ||
      !(kind == GL_FLOAT ? bits >= 16 : kind == GL_UNSIGNED_NORMALIZED && bits == 8)) {
    throw Error(Code::kInvalidArgument,
                "image must be a live EGLImage of the EGL device that draws for CPU tensors, with "
                "uint8, float16 or float32 channels");
  }
  const int channels = property(GL_TEXTURE_BLUE_SIZE) ? 4 : property(GL_TEXTURE_GREEN_SIZE) ? 2 : 1;
  HostImage result{property(GL_TEXTURE_HEIGHT), property(GL_TEXTURE_WIDTH), channels, bits / 8, {}};
  check("measuring an EGLImage");
  const int row_bytes = result.width * channels * result.element_bytes;
  result.bytes.resize(size_t{1} * result.height * row_bytes);
  glPixelStorei(GL_PACK_ALIGNMENT, 1);
  // GL takes a byte count as an int, so the rows are read in bands that fit one.
  const int band = INT32_MAX / row_bytes;
  for (int64_t row = 0; row < result.height; row += band) {
    const auto rows = static_cast<int>(std::min<int64_t>(band, result.height - row));
    glGetTextureSubImage(texture.name(), 0, 0, row, 0, result.width, rows, 1,
                         channels == 4   ? GL_RGBA
                         : channels == 2 ? GL_RG
                                         : GL_RED,
                         bits == 8    ? GL_UNSIGNED_BYTE
                         : bits == 16 ? GL_HALF_FLOAT
                                      : GL_FLOAT,
                         rows * row_bytes, result.bytes.data() + row * row_bytes);
  }
  check("reading an EGLImage");
  counters.host_copy_bytes += result.bytes.size();
  return result;
}

}  // namespace

HostImage read_egl_image(void* image) {
  HostImage result;
  call_for_user(Device::kHost, [&] { result = read(image); });
  return result;
}

}  // namespace glr::gl
