// A 2D scene for several tests.
#pragma once

#include "tests/native/harness.h"

namespace glr::testing {

inline constexpr int kImages = 3, kShapes = 40, kPoints = 4, kHeight = 37, kWidth = 45,
                     kChannels = 30;

// The inputs of Draw: one group of stroked paths.
inline std::vector<Array> strokes() {
  return {random<double>({kImages, kShapes, kPoints, 2}, -5, 50),
          Array::of<uint32_t>({1}, {kPoints}),
          Array::of<uint8_t>({1, 1}, {0}),
          Array::of<uint8_t>({1}, {0}),
          Array::of<uint8_t>({1}, {1}),
          random<uint32_t>({kShapes}, 0, kChannels - 6),
          random<float>({kShapes, 6}, 0, 1),
          random<float>({kShapes}, 0.5, 1),
          random<float>({kShapes}, 1, 5),
          Array::of<uint32_t>({1, 3}, {2, 1, 1}),
          Array::of<float>({1}, {4}),
          Array::of<float>({1, 2, 2}, {1, 0, 0, 1}),
          Array::of<double>({2, 3}, {1, 0, 0, 0, 1, 0}),
          random<float>({1, 1, kChannels}, 0, 1),
          Array{{0, kHeight, kWidth, kChannels}, {}}};
}

inline Attributes on(const char* engine) {
  return {{"kind", "paths"}, {"antialias", "true"}, {"engine", engine}};
}

}  // namespace glr::testing
