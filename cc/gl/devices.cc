#include "cc/gl/devices.h"

#include <glad/egl.h>

#include <cstdlib>
#include <cstring>

#include "cc/cuda/launch.h"
#include "cc/gl/loader.h"

namespace glr::gl {
namespace {

bool has_extension(EGLDeviceEXT device, const char* name) {
  const char* extensions = eglQueryDeviceStringEXT(device, EGL_EXTENSIONS);
  return extensions && std::strstr(extensions, name);
}

// The query fails for a card that CUDA_VISIBLE_DEVICES hides.
std::optional<int> cuda_ordinal_of(EGLDeviceEXT device) {
  EGLAttrib ordinal = -1;
  if (has_extension(device, "EGL_NV_device_cuda") &&
      eglQueryDeviceAttribEXT(device, EGL_CUDA_DEVICE_NV, &ordinal) && ordinal >= 0) {
    return static_cast<int>(ordinal);
  }
  return std::nullopt;
}

EglDevice choose_for_gpu(const std::vector<EglDevice>& devices, int ordinal) {
  for (const EglDevice& device : devices) {
    if (device.cuda_ordinal == ordinal) return device;
  }
  throw Error(Code::kFailedPrecondition, "none of the ", devices.size(),
              " EGL devices is CUDA device ", ordinal,
              "; install the NVIDIA driver's graphics libraries (in a container, set "
              "NVIDIA_DRIVER_CAPABILITIES=all), or use engine=\"compute\"");
}

EglDevice choose_for_host(const std::vector<EglDevice>& devices) {
  if (devices.empty()) {
    throw Error(Code::kFailedPrecondition, "libEGL lists no device; ", kInstallEgl);
  }
  if (const char* chosen = std::getenv("TF_GLRENDER_EGL_DEVICE"); chosen && *chosen) {
    for (const EglDevice& device : devices) {
      if (std::to_string(device.index) == chosen) return device;
    }
    throw Error(Code::kFailedPrecondition, "TF_GLRENDER_EGL_DEVICE must be from 0 to ",
                devices.size() - 1, ", got '", chosen, "'; ", kRunDoctor);
  }
  for (const EglDevice& device : devices) {
    if (device.is_software) return device;
  }
  for (const EglDevice& device : devices) {
    if (device.cuda_ordinal) return device;
  }
  return devices.front();
}

}  // namespace

std::vector<EglDevice> list_egl_devices() {
  load_egl();
  EGLint count = 0;
  check_egl(eglQueryDevicesEXT(0, nullptr, &count), "eglQueryDevicesEXT");
  if (count == 0) return {};
  std::vector<EGLDeviceEXT> handles(count);
  check_egl(eglQueryDevicesEXT(count, handles.data(), &count), "eglQueryDevicesEXT");
  std::vector<EglDevice> devices;
  for (int index = 0; index < count; ++index) {
    const EGLDeviceEXT handle = handles[index];
    devices.push_back({index, handle, has_extension(handle, "EGL_MESA_device_software"),
                       cuda_ordinal_of(handle)});
  }
  return devices;
}

EglDevice egl_device_for(int ordinal) {
  const std::vector<EglDevice> devices = list_egl_devices();
  return ordinal == Device::kHost ? choose_for_host(devices) : choose_for_gpu(devices, ordinal);
}

}  // namespace glr::gl
