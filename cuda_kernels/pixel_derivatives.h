// How interpolated attributes change from pixel to pixel, in the terms of rasterize.h.
//
// Moving the centre by (du, dv) moves the sample by w (du, dv) in the plane of the q_i. So
//   da/du = w / E sum_i a_i (qy_{i+1} - qy_{i+2}),  da/dv = w / E sum_i a_i (qx_{i+2} - qx_{i+1}),
// where E = e_0 + e_1 + e_2 and w = sum_i b_i w_i.
#pragma once

#include "cuda_kernels/interpolate.h"
#include "cuda_kernels/rasterize.h"

namespace glr::kernels {

// From the slope in the plane of the q_i to that for a column step and for a row step.
struct StepScale {
  float column, row;

  GLR_INLINE StepScale(const Sample& sample, ImageSize size)
      : column(2 * sample.w / static_cast<float>(size.width)),
        row(-2 * sample.w / static_cast<float>(size.height)) {}
};

// Grid: (columns, rows, images).
struct DifferentiateAttributes {
  Geometry geometry;
  AttributeLookup lookup;
  Batch<float> result;

  GLR_INLINE void operator()(int column, int row, int image) const {
    const int64_t pixel = lookup.size.offset(row, column);
    float* values = result[image] + pixel * lookup.channels * 2;
    Corners corners;
    Vector4 corner[3];
    const float* a[3];
    if (!lookup.find(image, pixel, a) ||
        !geometry.find(image, lookup.triangle_id[image][pixel], corners, corner)) {
      for (int64_t i = 0; i < 2 * lookup.channels; ++i) values[i] = 0;
      return;
    }
    const Sample sample(corner, lookup.size, row, column);
    const StepScale scale(sample, lookup.size);
    for (int64_t c = 0; c < lookup.channels; ++c) {
      values[2 * c] = scale.column * sample.slope_x(a[0][c], a[1][c], a[2][c]);
      values[2 * c + 1] = scale.row * sample.slope_y(a[0][c], a[1][c], a[2][c]);
    }
  }
};
GLR_KERNEL(DifferentiateAttributes)

// Grid: (columns in whole runs, rows, images).
struct ScatterDerivativeGradient {
  Geometry geometry;
  AttributeLookup lookup;
  Batch<const float> result_gradient;
  VertexSums<Vector4> positions_gradient;
  Batch<float> attributes_gradient;
  Adder<float> add;

  GLR_INLINE void operator()(int x, int row, int image) const {
    lookup.scatter(x, row, image, attributes_gradient[image], add, [&](int column) {
      const int64_t pixel = lookup.size.offset(row, column);
      const float* upstream = result_gradient[image] + pixel * lookup.channels * 2;
      Corners corners;
      Vector4 corner[3] = {};
      geometry.find(image, lookup.triangle_id[image][pixel], corners, corner);
      const Sample s(corner, lookup.size, row, column);
      return [upstream, s, scale = StepScale(s, lookup.size)](int64_t c) {
        const auto term = [&](int i) {
          return scale.column * upstream[2 * c] * area_per_x(s, i) +
                 scale.row * upstream[2 * c + 1] * area_per_y(s, i);
        };
        return Vector3{term(0), term(1), term(2)};
      };
    });
    sum_stretches<12>(
        lookup.triangle_id[image] + lookup.size.offset(row, 0), lookup.size.width, x,
        [&](uint32_t id, int column, float (&sum)[12]) { pull_back(id, image, row, column, sum); },
        [&](uint32_t id, const float (&sum)[12]) {
          send_to_corners(geometry.topology, image, id, sum, positions_gradient);
        });
  }

  GLR_INLINE void pull_back(uint32_t id, int image, int row, int column, float (&sum)[12]) const {
    const int64_t pixel = lookup.size.offset(row, column);
    Corners corners;
    Vector4 corner[3];
    const float* a[3];
    if (!lookup.find(image, pixel, a) || !geometry.find(image, id, corners, corner)) return;
    const Sample s(corner, lookup.size, row, column);
    const StepScale scale(s, lookup.size);
    const float* upstream = result_gradient[image] + pixel * lookup.channels * 2;

    // The loss is slope_x(gx) + slope_y(gy).
    float gx[3] = {}, gy[3] = {};
    for (int64_t c = 0; c < lookup.channels; ++c) {
      const float of_x = scale.column * upstream[2 * c], of_y = scale.row * upstream[2 * c + 1];
      if (of_x == 0 && of_y == 0) continue;
      for (int i = 0; i < 3; ++i) {
        gx[i] += of_x * (a[i][c] - a[0][c]);
        gy[i] += of_y * (a[i][c] - a[0][c]);
      }
    }
    const float loss = s.slope_x(gx[0], gx[1], gx[2]) + s.slope_y(gy[0], gy[1], gy[2]);
    const float of_w = loss * s.inverse_w;
    s.pull_back(corner, {of_w * corner[0].w, of_w * corner[1].w, of_w * corner[2].w}, 0, sum);
    for (int i = 0; i < 3; ++i) {
      const int next = (i + 1) % 3, last = (i + 2) % 3;
      const float of_qx = (gy[next] - gy[last]) * s.inverse_area - loss * area_per_x(s, i);
      const float of_qy = (gx[last] - gx[next]) * s.inverse_area - loss * area_per_y(s, i);
      add_to_corner(sum, i, {of_qx, of_qy, 0, s.weight[i] * of_w - s.u * of_qx - s.v * of_qy});
    }
  }

  // The derivatives of log E with respect to qx_i and qy_i, which are also the factors of a_i.
  static GLR_INLINE float area_per_x(const Sample& s, int i) {
    return (s.qy[(i + 1) % 3] - s.qy[(i + 2) % 3]) * s.inverse_area;
  }
  static GLR_INLINE float area_per_y(const Sample& s, int i) {
    return (s.qx[(i + 2) % 3] - s.qx[(i + 1) % 3]) * s.inverse_area;
  }
};
GLR_KERNEL(ScatterDerivativeGradient)

}  // namespace glr::kernels
