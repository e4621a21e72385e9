// The boundary term of an image's gradient.
//
// Take each pixel as the mean over its area. Where a boundary moves, the area that one side wins
// changes by the jump between the two sides' values. So the loss changes by the integral, along
// every boundary, of the image's gradient times that jump times the normal speed. The integral is
// sampled wherever a boundary passes between two pixel centres.
#pragma once

#include "cuda_kernels/find_crossings.h"

namespace glr::kernels {

// Grid: (columns, rows, images).
struct ScatterBoundaryGradient {
  CrossingMap map;
  Batch<const float> image_gradient;
  VertexSums<Vector4> positions_gradient;

  GLR_INLINE void operator()(int column, int row, int image) const {
    for (int axis = 0; axis < 2; ++axis) {
      const Pair pair{row, column, axis == 1};
      Crossing crossing;
      const int layer = map.find(image, pair, crossing);
      if (layer < 0) continue;
      const Profile profile = map.profile(image, layer, pair);
      const float* first = image_gradient[image] + map.size.offset(row, column) * map.channels;
      const float* second = first + (profile.second - profile.first);
      const float t = crossing.from_first();
      float gain = 0;
      for (int64_t c = 0; c < map.channels; ++c) {
        const float upstream = (1 - t) * first[c] + t * second[c];
        if (upstream != 0 && profile.jumps(c, crossing.is_certain()))
          gain += upstream * profile.jump(c, t);
      }
      if (gain != 0) crossing.pull_back_area(gain, image, positions_gradient);
    }
  }
};
GLR_KERNEL(ScatterBoundaryGradient)

}  // namespace glr::kernels
