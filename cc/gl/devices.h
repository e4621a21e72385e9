// Which EGL device draws for which TensorFlow device.
#pragma once

#include <optional>
#include <vector>

#include "cc/base/error.h"

namespace glr::gl {

struct EglDevice {
  int index;
  void* handle;
  bool is_software;
  std::optional<int> cuda_ordinal;  // Set for an NVIDIA card that CUDA may use.
  bool is_nvidia = false;
};

GLR_EXPORT std::vector<EglDevice> list_egl_devices();

// A GPU's tensors are drawn on the same card. Host tensors (Device::kHost) are drawn on the device
// that TF_GLRENDER_EGL_DEVICE names; or else by software, which leaves the cards to TensorFlow; or
// else on a card that CUDA may use; or else on the first that CUDA_VISIBLE_DEVICES does not hide.
GLR_EXPORT EglDevice egl_device_for(int ordinal);

}  // namespace glr::gl
