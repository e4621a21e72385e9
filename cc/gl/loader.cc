#include "cc/gl/loader.h"

#include <dlfcn.h>
#include <glad/egl.h>
#include <glad/gl.h>
#include <link.h>

#include <cstring>
#include <string>

#include "cc/base/error.h"
#include "cc/base/library.h"

namespace glr::gl {
namespace {

bool has_global_llvm() { return dlsym(RTLD_DEFAULT, "_ZN4llvm11raw_ostream5writeEPKcm"); }

std::string& library_with_llvm = *new std::string;

}  // namespace

// Some TensorFlow builds export their own LLVM globally, and llvmpipe crashes if it binds to that
// one. Loading Mesa first, with RTLD_DEEPBIND, binds it to its own. This is done only where it is
// needed, because it also hides a preloaded malloc from Mesa.
void shield_mesa_from_global_llvm() {
  if (!has_global_llvm()) return;
  constexpr int kFlags = RTLD_NOW | RTLD_LOCAL | RTLD_DEEPBIND;
  void* mesa = dlopen("libEGL_mesa.so.0", kFlags);
  link_map* loaded = nullptr;
  if (!mesa || dlinfo(mesa, RTLD_DI_LINKMAP, &loaded) != 0) return;
  // From Mesa 24.2 on the driver came in with the line above, and this file may be absent.
  const std::string path = loaded->l_name;
  dlopen((path.substr(0, path.rfind('/')) + "/dri/swrast_dri.so").c_str(), kFlags);
}

void shield_from_mesa_later(const std::string& library) { library_with_llvm = library; }

// Before 24.2, Mesa makes its LLVM global as it starts, and one that is loaded afterwards binds to
// that and crashes. A library that cannot be loaded needs no shield.
void shield_others_from_mesa() {
  if (library_with_llvm.empty()) return;
  dlopen(library_with_llvm.c_str(),
         RTLD_NOW | RTLD_LOCAL | (has_global_llvm() ? RTLD_DEEPBIND : 0));
}

namespace {

template <class Function>
void require(const char* name, Function*& function) {
  function = reinterpret_cast<Function*>(eglGetProcAddress(name));
  if (!function) {
    throw Error(Code::kFailedPrecondition, "libEGL has no ", name, "; ", kInstallEgl);
  }
}

// gladLoadEGL is not used, because it opens the default display, which may mean an X server.
bool load_egl_once() {
  shield_mesa_from_global_llvm();
  const Library library = Library::open("libEGL.so.1", "TF_GLRENDER_EGL_LIBRARY", kInstallEgl);
  library.require("eglGetProcAddress", eglGetProcAddress);
#define GLR_REQUIRE(function) require(#function, function)
  GLR_REQUIRE(eglQueryString);
  const char* extensions = eglQueryString(EGL_NO_DISPLAY, EGL_EXTENSIONS);
  if (!extensions || !std::strstr(extensions, "EGL_EXT_platform_device")) {
    throw Error(Code::kFailedPrecondition, "libEGL found no driver that works without a display; ",
                kInstallEgl);
  }
  GLR_REQUIRE(eglBindAPI);
  GLR_REQUIRE(eglCreateContext);
  GLR_REQUIRE(eglDestroyContext);
  GLR_REQUIRE(eglGetCurrentContext);
  GLR_REQUIRE(eglGetCurrentDisplay);
  GLR_REQUIRE(eglGetError);
  GLR_REQUIRE(eglGetPlatformDisplayEXT);
  GLR_REQUIRE(eglInitialize);
  GLR_REQUIRE(eglMakeCurrent);
  GLR_REQUIRE(eglQueryDeviceAttribEXT);
  GLR_REQUIRE(eglQueryDeviceStringEXT);
  GLR_REQUIRE(eglQueryDevicesEXT);
  return true;
}

bool load_gl_once() {
  if (gladLoadGL(eglGetProcAddress) < GLAD_MAKE_VERSION(4, 5)) {
    throw Error(Code::kFailedPrecondition, "the GL driver lacks OpenGL 4.5; update it");
  }
  return true;
}

std::string name_of(EGLint error) {
  switch (error) {
    case EGL_NOT_INITIALIZED:
      return "EGL_NOT_INITIALIZED";
    case EGL_BAD_ACCESS:
      return "EGL_BAD_ACCESS";
    case EGL_BAD_ALLOC:
      return "EGL_BAD_ALLOC (out of memory)";
    case EGL_BAD_MATCH:
      return "EGL_BAD_MATCH (the driver may lack OpenGL 4.5)";
    default:
      return concatenate("EGL error 0x", std::hex, error);
  }
}

}  // namespace

void load_egl() { [[maybe_unused]] static const bool loaded = load_egl_once(); }

void load_gl() { [[maybe_unused]] static const bool loaded = load_gl_once(); }

Error egl_error(const char* call, int code) {
  return Error(Code::kFailedPrecondition, call, " failed with ", name_of(code), "; ", kRunDoctor);
}

void check_egl(bool succeeded, const char* call) {
  if (!succeeded) throw egl_error(call, eglGetError());
}

}  // namespace glr::gl
