// The `gl` engine for 2D scenes: a fragment shader finds each shape's coverage, and GL blends it.
#pragma once

#include <functional>
#include <vector>

#include "cc/device/launch.h"
#include "cuda_kernels/shapes/paint/paint.h"

namespace glr::shapes {

// Shapes that one draw paints, in all images.
struct ShapeRun {
  int first, count;
  int most_channels;  // Of any one shape.
  bool is_max;
};

// Scenes in the device's memory, and what they are painted on.
struct SceneSlice {
  kernels::Scene scene;  // Its arrays are one block of memory, which starts with the places.
  int64_t scene_bytes;
  kernels::Canvas canvas;
  kernels::Picture picture;
};

struct PaintJob {
  int images;
  int most_images;      // That `build` can make at once.
  int64_t scene_bytes;  // Of one image.
  kernels::Canvas canvas;
  std::vector<ShapeRun> runs;
  std::function<SceneSlice(int first, int count)> build;
};

void paint(const Device& device, const PaintJob& job);

}  // namespace glr::shapes
