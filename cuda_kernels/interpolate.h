// image = b_0 a_0 + b_1 a_1 + b_2 a_2, for the attributes a_i at the visible triangle's corners.
#pragma once

#include "cuda_kernels/triangle.h"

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

// Grid: (columns, runs, images).
struct ScatterAttributeGradient {
  AttributeLookup lookup;
  Batch<const Vector3> barycentrics;
  Batch<const float> image_gradient;
  Batch<float> attributes_gradient;
  Adder<float> add;

  GLR_INLINE void operator()(int column, int run, int image) const {
    const auto scatter = [&](uint32_t id, int first, int end) {
      Corners corners;
      if (!lookup.topology.find(image, id, corners)) return;
      for (int64_t c = 0; c < lookup.channels; ++c) {
        Vector3 sum = {0, 0, 0};
        for (int row = first; row < end; ++row) {
          const int64_t pixel = lookup.size.offset(row, column);
          const Vector3 b = barycentrics[image][pixel];
          const float upstream = image_gradient[image][pixel * lookup.channels + c];
          sum = {sum.x + upstream * b.x, sum.y + upstream * b.y, sum.z + upstream * b.z};
        }
        float* total = attributes_gradient[image] + c;
        add(total[corners.vertex[0] * lookup.channels], sum.x);
        add(total[corners.vertex[1] * lookup.channels], sum.y);
        add(total[corners.vertex[2] * lookup.channels], sum.z);
      }
    };
    for_each_stretch(lookup.triangle_id[image], lookup.size, run, column, scatter);
  }
};
GLR_KERNEL(ScatterAttributeGradient)

}  // namespace glr::kernels
