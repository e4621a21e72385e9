// How interpolated attributes change from pixel to pixel, in the terms of rasterize.h.
//
// Moving the centre by (du, dv) moves the sample by w (du, dv) in the plane of the q_i. So
//   da/du = w / E sum_i a_i (qy_{i+1} - qy_{i+2}),  da/dv = w / E sum_i a_i (qx_{i+2} - qx_{i+1}),
// where E = e_0 + e_1 + e_2 and w = sum_i b_i w_i.
#pragma once

#include "cuda_kernels/mesh/interpolate.h"
#include "cuda_kernels/mesh/raster/rasterize.h"

namespace glr::mesh::kernels {

using namespace glr::kernels;

// From the slope in the plane of the q_i to that for a column step and for a row step.
struct StepScale {
  float column, row;

  GLR_INLINE StepScale(const Sample& sample, ImageSize size)
      : column(quotient(2 * sample.w, static_cast<float>(size.width))),
        row(quotient(-2 * sample.w, static_cast<float>(size.height))) {}
};

// Adds the corners' terms for the loss slope_x(gx) + slope_y(gy), where gx and gy hold a StepScale.
// It returns what is left to pass on, the gradient of the weights.
GLR_INLINE Vector3 pull_back_slopes(const Sample& s, const Vector4 (&corner)[3],
                                    const float (&gx)[3], const float (&gy)[3],
                                    CornerTerms& terms) {
  const float loss = s.slope_x(gx[0], gx[1], gx[2]) + s.slope_y(gy[0], gy[1], gy[2]);
  const float of_w = loss * s.inverse_w;
  for (int i = 0; i < 3; ++i) {
    const int next = (i + 1) % 3, last = (i + 2) % 3;
    const float of_qx = (gy[next] - gy[last]) * s.inverse_area - loss * s.area_per_x(i);
    const float of_qy = (gx[last] - gx[next]) * s.inverse_area - loss * s.area_per_y(i);
    add_to_corner(terms, i, {of_qx, of_qy, 0, s.weight[i] * of_w - s.u * of_qx - s.v * of_qy});
  }
  return of_w * Vector3{corner[0].w, corner[1].w, corner[2].w};
}

// Grid: (columns, rows, images).
struct DifferentiateAttributes {
  Geometry geometry;
  AttributeLookup lookup;
  Batch<Slopes> result;

  GLR_INLINE void operator()(int column, int row, int image) const {
    const int64_t pixel = lookup.size.offset(row, column);
    const uint32_t id = lookup.id_at(image, pixel);
    Slopes* slopes = result[image] + pixel * lookup.channels;
    Corners corners;
    Vector4 corner[3];
    const float* attributes[3];
    if (!lookup.find(image, id, attributes) || !geometry.find(image, id, corners, corner)) {
      for (int c = 0; c < lookup.channels; ++c) slopes[c] = {0, 0};
      lookup.topology.report(image, id);
      return;
    }
    const Sample sample(corner, lookup.size, row, column);
    const StepScale scale(sample, lookup.size);
    for (int c = 0; c < lookup.channels; ++c) {
      const Vector3 a = lookup.values(attributes, c);
      slopes[c] = {scale.column * sample.slope_x(a.x, a.y, a.z),
                   scale.row * sample.slope_y(a.x, a.y, a.z)};
    }
  }
};
GLR_KERNEL(DifferentiateAttributes)

// Grid: that of the blocks.
struct ScatterDerivativeGradient {
  Geometry geometry;
  AttributeLookup lookup;
  Blocks blocks;
  Batch<const Slopes> result_gradient;
  VertexSums<Vector4> positions_gradient;
  Batch<float> attributes_gradient;
  Adder<float> add;

  GLR_INLINE void operator()(int x, int y, int image) const {
    if (add.is_wanted()) {
      lookup.scatter(blocks, x, y, image, attributes_gradient[image], add,
                     [&](int row, int column, int first, Vector3(&terms)[kChannelsAtOnce])
                         GLR_INLINED { return to_attributes(image, row, column, first, terms); });
    }
    if (!positions_gradient.adder.is_wanted()) return;
    scatter_to_positions(blocks, x, y, image, geometry, lookup.triangle_id[image],
                         positions_gradient,
                         [&](const Vector4(&corner)[3], int row, int column, CornerTerms& terms)
                             GLR_INLINED { to_positions(corner, image, row, column, terms); });
  }

  GLR_INLINE uint32_t to_attributes(int image, int row, int column, int first,
                                    Vector3 (&terms)[kChannelsAtOnce]) const {
    const int64_t pixel = lookup.size.offset(row, column);
    const uint32_t id = lookup.id_at(image, pixel);
    Corners corners;
    Vector4 corner[3];
    if (!lookup.topology.find(image, id, corners) || !geometry.find(image, id, corners, corner))
      return kNoTriangle;
    const Sample s(corner, lookup.size, row, column);
    const StepScale scale(s, lookup.size);
    for (int c = 0; c < kChannelsAtOnce; ++c) {
      if (c >= lookup.channels - first) continue;
      const Slopes upstream = result_gradient[image][pixel * lookup.channels + first + c];
      const auto term = [&](int i) {
        return scale.column * upstream.column * s.area_per_x(i) +
               scale.row * upstream.row * s.area_per_y(i);
      };
      terms[c] = {term(0), term(1), term(2)};
    }
    return id;
  }

  GLR_INLINE void to_positions(const Vector4 (&corner)[3], int image, int row, int column,
                               CornerTerms& terms) const {
    const int64_t pixel = lookup.size.offset(row, column);
    const float* attributes[3];
    if (!lookup.find(image, lookup.id_at(image, pixel), attributes)) return;
    const Sample s(corner, lookup.size, row, column);
    const StepScale scale(s, lookup.size);

    float gx[3] = {}, gy[3] = {};
    for (int c = 0; c < lookup.channels; ++c) {
      const Slopes upstream = result_gradient[image][pixel * lookup.channels + c];
      const Vector3 a = lookup.values(attributes, c);
      if (upstream.column == 0 && upstream.row == 0) continue;
      const float base = s.of_heaviest(a.x, a.y, a.z);
      const float rise[3] = {a.x - base, a.y - base, a.z - base};
      for (int i = 0; i < 3; ++i) {
        gx[i] += scale.column * upstream.column * rise[i];
        gy[i] += scale.row * upstream.row * rise[i];
      }
    }
    s.pull_back(corner, pull_back_slopes(s, corner, gx, gy, terms), 0, terms);
  }
};
GLR_KERNEL(ScatterDerivativeGradient)

}  // namespace glr::mesh::kernels
