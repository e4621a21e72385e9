// Runs users' own GL code on the user GL thread.
#pragma once

#include <functional>
#include <vector>

#include "cc/base/error.h"
#include "cc/device/launch.h"
#include "cuda_kernels/own_gl/download_image.h"

namespace glr::own_gl {

struct TensorBytes {
  kernels::Batch<const char> data;
  int64_t bytes;  // Of one image.
};

struct UserDrawing {
  int images;
  int samples;
  std::vector<TensorBytes> tensors;
  kernels::ImageTensor result;
  // Draws one image, from a buffer for each tensor, into the target that is bound and cleared.
  std::function<void(const std::vector<unsigned>& buffers)> draw;
};

void draw_for_user(const Device& device, const UserDrawing& drawing);

GLR_EXPORT void call_for_user(int ordinal, const std::function<void()>& code);

}  // namespace glr::own_gl
