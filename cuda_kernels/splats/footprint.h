// A Gaussian as one image shows it, and the rules of the picture. Trained files assume these.
#pragma once

#include "cuda_kernels/core/vectors.h"

namespace glr::kernels::splats {

constexpr float kBlur = 0.3f;  // Square pixels, so that no Gaussian falls between the samples.
constexpr float kMostAlpha = 0.99f;              // What lies behind keeps a gradient.
constexpr float kLeastLogAlpha = -7.994353437f;  // Of 1/255, which no 8-bit picture would show.
constexpr float kLeastTransmittance = 1e-4f;     // A pixel ends before it would fall to this.
constexpr float kWidestSlope = 1.3f;  // In half images. Farther out, first order is a poor guess.
constexpr float kLn2 = 0.6931471806f;

// For a pixel at an offset (dx, dy) from the centre, with z = (u dx + v dy, w dy),
//
//   log2 alpha = log_opacity - |z|^2.
//
// So [u v; 0 w] is a Cholesky factor of the inverse covariance, over 2 ln 2. Unlike the quadratic
// form itself, a sum of squares loses no digits on a long, thin Gaussian.
struct alignas(16) Footprint {
  float x, y, u, v;
  float w, log_opacity, depth;
  uint32_t box;  // A TileBox, or kUnseen.

  static constexpr uint32_t kUnseen = 0xFFu;

  // Each step rounds as written, so that the forward and the backward pass end a pixel together.
  GLR_INLINE Vector2 whitened(float dx, float dy) const {
    return {product_plus(u, dx, unfused(v, dy)), unfused(w, dy)};
  }

  GLR_INLINE float log_alpha(float dx, float dy) const {
    const Vector2 z = whitened(dx, dy);
    return product_plus(-z.x, z.x, product_plus(-z.y, z.y, log_opacity));
  }

  // Whether it may show between these offsets. Its peak there is on a side that faces the centre.
  GLR_INLINE bool reaches(Vector2 low, Vector2 high) const {
    constexpr float kRounding = 0.01f;
    const float dx = clamp(0, low.x, high.x), dy = clamp(0, low.y, high.y);
    const float best_dy = clamp(quotient(-u * v, v * v + w * w) * dx, low.y, high.y);
    const float best_dx = clamp(quotient(-v, u) * dy, low.x, high.x);
    return larger(log_alpha(dx, best_dy), log_alpha(best_dx, dy)) >= kLeastLogAlpha - kRounding;
  }
};

struct Splat {
  Footprint footprint;
  Quad features;  // Up to three colours, and then the depth.
};

constexpr int kNarrowChannels = 3;

// Sums over a Splat's pixels, where s is the gradient of ln alpha.
struct SplatSums {
  float first[2];   // s z
  float second[3];  // s z z^T: xx, xy and yy
  float plain;      // s
  float unused[2];
  Quad features;
};

// The sums of a slice of the images. Each Gaussian's are at the start of a row of floats.
struct SliceSums {
  Batch<float> rows;
  int width;
  int first_image;

  GLR_INLINE SplatSums* of(int image, int64_t index) const {
    return reinterpret_cast<SplatSums*>(rows[image - first_image] + index * width);
  }
};

}  // namespace glr::kernels::splats
