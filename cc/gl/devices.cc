#include "cc/gl/devices.h"

#include <glad/egl.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

#include "cc/cuda/context.h"
#include "cc/device/device.h"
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

// /dev/dxg is how WSL2, and a container in it, reaches the GPU.
bool is_wsl() { return access("/dev/dxg", F_OK) == 0 || std::getenv("WSL_DISTRO_NAME"); }

// No driver or setting would mend these, so they come before any advice to install one.
void check_that_gl_can_serve(int ordinal) {
  if (is_wsl()) {
    throw Error(Code::kFailedPrecondition,
                "under WSL2, GL is Mesa's and cannot share memory with CUDA; use "
                "engine=\"compute\", or CPU tensors for your own GL, and do not install a Linux "
                "NVIDIA driver there");
  }
  const std::vector<cuda::GpuInfo> gpus = cuda::list_gpus();
  if (ordinal < static_cast<int>(gpus.size()) &&
      gpus[ordinal].name.find(" MIG ") != std::string::npos) {
    throw Error(
        Code::kFailedPrecondition, "CUDA device ", ordinal,
        " is a MIG slice, which cannot start GL; use engine=\"compute\", or CPU tensors for "
        "your own GL, or a whole card");
  }
}

EglDevice choose_for_gpu(int ordinal) {
  check_that_gl_can_serve(ordinal);
  const std::vector<EglDevice> devices = list_egl_devices();
  for (const EglDevice& device : devices) {
    if (device.cuda_ordinal == ordinal) return device;
  }
  throw Error(Code::kFailedPrecondition, "none of the ", devices.size(),
              " EGL devices is CUDA device ", ordinal,
              "; use engine=\"compute\", or unless this is WSL2 or a MIG slice, install the NVIDIA "
              "driver's graphics libraries (in a container, set NVIDIA_DRIVER_CAPABILITIES=all)");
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
  // EGL lists every card, whatever that variable says.
  for (const EglDevice& device : devices) {
    if (!device.is_nvidia || !std::getenv("CUDA_VISIBLE_DEVICES")) return device;
  }
  throw Error(Code::kFailedPrecondition,
              "GL has only cards that CUDA_VISIBLE_DEVICES hides; install Mesa for CPU tensors "
              "(`apt install libegl-mesa0 libgl1-mesa-dri`), or use engine=\"compute\"");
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
                       cuda_ordinal_of(handle), has_extension(handle, "EGL_NV_device_cuda")});
  }
  return devices;
}

EglDevice egl_device_for(int ordinal) {
  return ordinal == Device::kHost ? choose_for_host(list_egl_devices()) : choose_for_gpu(ordinal);
}

}  // namespace glr::gl
