// It includes no EGL header, so that tests can compile it on any machine.

#include "tests/fakes/egl.h"

#include <dlfcn.h>

#include <atomic>
#include <cstdint>
#include <cstring>
#include <utility>

#include "tests/fakes/faults.h"

namespace {

constexpr char kSoftware[] = "EGL_MESA_device_software";
constexpr int kExtensions = 0x3055, kCudaDevice = 0x323A;

int cards[] = {1, -1, 0};  // The address of each is a device's handle.
std::atomic<bool> pretending{false}, hiding{false};
std::atomic<int> live_objects{0}, live_contexts{0}, links{0};
thread_local int current_card = -1;
thread_local int egl_error = 0;
thread_local int gl_error = 0;

void* real_address(const char* name) {
  static const auto find = reinterpret_cast<void* (*)(const char*)>(
      dlsym(dlopen("libEGL.so.1", RTLD_NOW), "eglGetProcAddress"));
  return find(name);
}

template <class Result, class... Arguments>
Result real(const char* name, Arguments... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(real_address(name))(arguments...);
}

template <class Result, class... Arguments>
Result egl(const char* name, Arguments... arguments) {
  egl_error = fake_fault(name);
  return egl_error ? Result() : real<Result>(name, arguments...);
}

template <class... Arguments>
void gl(const char* name, Arguments... arguments) {
  if (const int code = fake_fault(name)) {
    gl_error = code;
  } else {
    real<void>(name, arguments...);
  }
}

unsigned query_devices(int capacity, void** devices, int* count) {
  if (!pretending) return egl<unsigned>("eglQueryDevicesEXT", capacity, devices, count);
  if ((egl_error = fake_fault("eglQueryDevicesEXT"))) return 0;
  *count = hiding ? 1 : 3;
  for (int i = 0; devices && i < *count; ++i) devices[i] = &cards[i];
  return 1;
}

const char* query_device_string(int* device, int name) {
  if (!pretending) return real<const char*>("eglQueryDeviceStringEXT", device, name);
  return *device < 0 ? kSoftware : "EGL_NV_device_cuda";
}

unsigned query_device_attribute(int* device, int name, intptr_t* value) {
  if (!pretending) return real<unsigned>("eglQueryDeviceAttribEXT", device, name, value);
  *value = *device;
  return name == kCudaDevice && *device >= 0 && !hiding;
}

void* real_software_device() {
  void* devices[64];
  int count = 0;
  real<unsigned>("eglQueryDevicesEXT", 64, devices + 0, &count);
  for (int i = 0; i < count; ++i) {
    const auto* extensions = real<const char*>("eglQueryDeviceStringEXT", devices[i], kExtensions);
    if (extensions && std::strstr(extensions, kSoftware)) return devices[i];
  }
  return nullptr;
}

void* get_display(unsigned platform, void* device, const int* attributes) {
  if (pretending) {
    current_card = *static_cast<int*>(device);
    device = real_software_device();
  }
  return egl<void*>("eglGetPlatformDisplayEXT", platform, device, attributes);
}

int get_egl_error() { return egl_error ? std::exchange(egl_error, 0) : real<int>("eglGetError"); }

int get_gl_error() { return gl_error ? std::exchange(gl_error, 0) : real<int>("glGetError"); }

}  // namespace

void fake_egl_pretend_cards() { pretending = true; }
void fake_egl_pretend_a_hidden_card() { hiding = true; }
int fake_egl_current_card() { return current_card; }
void fake_egl_raise_gl_error(int code) { gl_error = code; }
int fake_egl_live_contexts() { return live_contexts; }
int fake_egl_links() { return links; }
int fake_egl_live_objects() { return live_objects; }

#define REPLACE(symbol, ...) \
  if (std::strcmp(name, symbol) == 0) return reinterpret_cast<void*>(+__VA_ARGS__)
#define COUNT(symbol, change)                              \
  REPLACE(symbol, [](int count, unsigned* ids) {           \
    live_objects += change * count * (change > 0 || *ids); \
    real<void>(symbol, count, ids);                        \
  })

void* eglGetProcAddress(const char* name) {
  REPLACE("eglQueryDevicesEXT", query_devices);
  REPLACE("eglQueryDeviceStringEXT", query_device_string);
  REPLACE("eglQueryDeviceAttribEXT", query_device_attribute);
  REPLACE("eglGetPlatformDisplayEXT", get_display);
  REPLACE("eglGetError", get_egl_error);
  REPLACE("glGetError", get_gl_error);
  REPLACE("eglInitialize", [](void* display, int* major, int* minor) {
    return egl<unsigned>("eglInitialize", display, major, minor);
  });
  REPLACE("eglCreateContext", [](void* display, void* config, void* shared, const int* attributes) {
    void* context = egl<void*>("eglCreateContext", display, config, shared, attributes);
    live_contexts += context != nullptr;
    return context;
  });
  REPLACE("eglDestroyContext", [](void* display, void* context) {
    --live_contexts;
    return real<unsigned>("eglDestroyContext", display, context);
  });
  REPLACE("eglBindAPI", [](unsigned api) { return egl<unsigned>("eglBindAPI", api); });
  REPLACE("eglMakeCurrent", [](void* display, void* draw, void* read, void* context) {
    return egl<unsigned>("eglMakeCurrent", display, draw, read, context);
  });
  REPLACE("glTextureStorage3D", [](unsigned id, int levels, unsigned format, int w, int h, int d) {
    gl("glTextureStorage3D", id, levels, format, w, h, d);
  });
  REPLACE("glDrawElements", [](unsigned mode, int count, unsigned type, const void* offset) {
    gl("glDrawElements", mode, count, type, offset);
  });
  REPLACE("glCreateTextures", [](unsigned target, int count, unsigned* ids) {
    live_objects += count;
    real<void>("glCreateTextures", target, count, ids);
  });
  REPLACE("glLinkProgram", [](unsigned id) {
    ++links;
    gl("glLinkProgram", id);
  });
  COUNT("glCreateBuffers", 1);
  COUNT("glCreateFramebuffers", 1);
  COUNT("glGenTextures", 1);
  COUNT("glCreateSamplers", 1);
  COUNT("glDeleteSamplers", -1);
  COUNT("glDeleteTextures", -1);
  COUNT("glDeleteBuffers", -1);
  COUNT("glDeleteFramebuffers", -1);
  return real_address(name);
}
