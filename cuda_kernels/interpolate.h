// image = b_0 a_0 + b_1 a_1 + b_2 a_2, for the attributes a_i at the visible triangle's corners.
#pragma once

#include "cuda_kernels/stretches.h"

namespace glr::kernels {

// Vertex attributes, and the triangle that each pixel takes them from.
struct AttributeLookup {
  Batch<const float> attributes;
  int64_t channels;
  Topology topology;
  ImageSize size;
  Batch<const uint32_t> triangle_id;

  GLR_INLINE bool find(int image, int64_t pixel, const float* (&corner)[3]) const {
    Corners corners;
    if (!topology.find(image, triangle_id[image][pixel], corners)) return false;
    for (int i = 0; i < 3; ++i) corner[i] = attributes[image] + corners.vertex[i] * channels;
    return true;
  }

  // Adds to the attributes' gradient, a few channels at a time. For a pixel, factors(column) gives
  // a function of a channel, which gives the three corners' terms. Called as `sum_stretches` is.
  template <class Factors>
  GLR_INLINE void scatter(int x, int row, int image, float* gradient, const Adder<float>& adder,
                          const Factors& factors) const {
    constexpr int kAtOnce = 3;
    for (int64_t first = 0; first < channels; first += kAtOnce) {
      const auto add = [&](uint32_t, int column, float (&sum)[3 * kAtOnce]) {
        const auto terms_of = factors(column);
        for (int c = 0; c < kAtOnce; ++c) {
          if (first + c >= channels) continue;
          const Vector3 terms = terms_of(first + c);
          sum[c] += terms.x;
          sum[kAtOnce + c] += terms.y;
          sum[2 * kAtOnce + c] += terms.z;
        }
      };
      const auto send = [&](uint32_t id, const float (&sum)[3 * kAtOnce]) {
        Corners corners;
        if (!topology.find(image, id, corners)) return;
        for (int i = 0; i < 3; ++i) {
          float* total = gradient + corners.vertex[i] * channels + first;
          for (int c = 0; c < kAtOnce; ++c) {
            if (first + c < channels) adder(total[c], sum[kAtOnce * i + c]);
          }
        }
      };
      sum_stretches<3 * kAtOnce>(triangle_id[image] + size.offset(row, 0), size.width, x, add,
                                 send);
    }
  }
};

// Grid: (columns, rows, images).
struct BlendAttributes {
  AttributeLookup lookup;
  Batch<const Vector3> barycentrics;
  Batch<float> result;

  GLR_INLINE void operator()(int column, int row, int image) const {
    const int64_t pixel = lookup.size.offset(row, column);
    float* values = result[image] + pixel * lookup.channels;
    const float* corner[3];
    if (!lookup.find(image, pixel, corner)) {
      for (int64_t c = 0; c < lookup.channels; ++c) values[c] = 0;
      return;
    }
    const Vector3 b = barycentrics[image][pixel];
    for (int64_t c = 0; c < lookup.channels; ++c) {
      values[c] = b.x * corner[0][c] + b.y * corner[1][c] + b.z * corner[2][c];
    }
  }
};
GLR_KERNEL(BlendAttributes)

// Grid: (columns, rows, 1 if the images share their barycentrics, else images).
struct GatherBarycentricGradient {
  AttributeLookup lookup;
  Batch<const float> image_gradient;
  int sharing_images;
  Batch<Vector3> barycentrics_gradient;

  GLR_INLINE void operator()(int column, int row, int first_image) const {
    const int64_t pixel = lookup.size.offset(row, column);
    Vector3 sum = {0, 0, 0};
    for (int image = first_image; image < first_image + sharing_images; ++image) {
      const float* corner[3];
      if (!lookup.find(image, pixel, corner)) continue;
      const float* upstream = image_gradient[image] + pixel * lookup.channels;
      for (int64_t c = 0; c < lookup.channels; ++c) {
        if (upstream[c] == 0) continue;  // The attribute may be NaN.
        sum.x += upstream[c] * corner[0][c];
        sum.y += upstream[c] * corner[1][c];
        sum.z += upstream[c] * corner[2][c];
      }
    }
    barycentrics_gradient[first_image][pixel] = sum;
  }
};
GLR_KERNEL(GatherBarycentricGradient)

// Grid: (columns in whole runs, rows, images).
struct ScatterAttributeGradient {
  AttributeLookup lookup;
  Batch<const Vector3> barycentrics;
  Batch<const float> image_gradient;
  Batch<float> attributes_gradient;
  Adder<float> add;

  GLR_INLINE void operator()(int x, int row, int image) const {
    lookup.scatter(x, row, image, attributes_gradient[image], add, [&](int column) {
      const int64_t pixel = lookup.size.offset(row, column);
      const float* upstream = image_gradient[image] + pixel * lookup.channels;
      return [upstream, b = barycentrics[image][pixel]](int64_t c) {
        return Vector3{upstream[c] * b.x, upstream[c] * b.y, upstream[c] * b.z};
      };
    });
  }
};
GLR_KERNEL(ScatterAttributeGradient)

}  // namespace glr::kernels
