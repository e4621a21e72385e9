// The download of a 2D scene: four channels to a layer become all channels side by side.
#pragma once

#include "cuda_kernels/core/surface.h"
#include "cuda_kernels/shapes/paint/paint.h"

namespace glr::shapes::kernels {

using namespace glr::kernels;

GLR_INLINE int layers_for(int channels) { return (channels - 1) / 4 + 1; }

// Grid: (columns * layers of one image, rows, images).
struct DownloadLayers {
  Surface drawn;
  ImageSize size;
  int channels;
  Picture picture;

  GLR_INLINE void operator()(int x, int row, int image) const {
    const int layers = layers_for(channels), column = x / layers, layer = x % layers;
    float values[4];
    drawn.read_floats(image * layers + layer, row, column, values);
    const int64_t pixel = image * size.offset(size.height, 0) + size.offset(row, column);
    picture.as_typed([&](auto* pixels) {
      for (int i = 0; i < 4; ++i) {
        if (4 * layer + i < channels) store(pixels[pixel * channels + 4 * layer + i], values[i]);
      }
    });
  }
};
GLR_KERNEL(DownloadLayers)

}  // namespace glr::shapes::kernels
