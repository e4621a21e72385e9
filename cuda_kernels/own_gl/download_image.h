// The download of what users' GL has drawn, in the type and layout that they asked for.
#pragma once

#include "cuda_kernels/core/pixel_types.h"
#include "cuda_kernels/core/surface.h"

namespace glr::own_gl::kernels {

using namespace glr::kernels;

// Images in a tensor. 32-bit integers pass through as the bits of floats.
struct ImageTensor {
  Picture picture;
  ImageSize size;
  int channels;    // The first so many of the four that were drawn.
  bool is_planar;  // [B,C,H,W], and not [B,H,W,C].

  GLR_INLINE ImageTensor from(int image) const {
    const int64_t bytes = size.offset(size.height, 0) * channels * picture.pixel_bytes;
    return {{static_cast<char*>(picture.data) + image * bytes, picture.pixel_bytes},
            size,
            channels,
            is_planar};
  }
};

// Grid: (columns, rows, images).
struct DownloadImage {
  Surface drawn;
  bool is_upside_down;
  ImageTensor tensor;

  GLR_INLINE void operator()(int column, int row, int image) const {
    const ImageSize size = tensor.size;
    float values[4];
    drawn.read_floats(image, is_upside_down ? size.height - 1 - row : row, column, values);
    const int64_t plane = size.offset(size.height, 0), pixel = size.offset(row, column);
    const int64_t step = tensor.is_planar ? plane : 1;
    const int64_t first =
        image * plane * tensor.channels + (tensor.is_planar ? pixel : pixel * tensor.channels);
    tensor.picture.as_typed([&](auto* elements) {
      for (int i = 0; i < 4; ++i) {
        if (i < tensor.channels) store(elements[first + i * step], values[i]);
      }
    });
  }
};
GLR_KERNEL(DownloadImage)

}  // namespace glr::own_gl::kernels
