// Texture lookups, and their gradients, for either chart.
//
// A pixel's footprint is the longer of its two steps, in texels, as in OpenGL. The level is log2 of
// that, and the lookup blends the two whole levels around it.
#pragma once

#include "cuda_kernels/charts.h"
#include "cuda_kernels/mip_maps.h"
#include "cuda_kernels/sums.h"

namespace glr::kernels {

enum class Filter : int { kLinear, kNearest };

// The texels that a lookup reads in one level, and the derivatives of their weights.
struct Taps {
  int64_t texel[4];
  float weight[4], per_u[4], per_v[4];

  template <class Chart>
  GLR_INLINE Taps(const Chart& chart, Filter filter, int plane, const Place& place,
                  ImageSize size) {
    const auto width = static_cast<float>(size.width), height = static_cast<float>(size.height);
    const bool is_linear = filter == Filter::kLinear;
    const float x = place.u * width - (is_linear ? 0.5f : 0),
                y = place.v * height - (is_linear ? 0.5f : 0);
    const float right = is_linear ? x - floorf(x) : 0, below = is_linear ? y - floorf(y) : 0;
    const auto column = static_cast<int64_t>(floorf(x)), row = static_cast<int64_t>(floorf(y));
    for (int i = 0; i < 4; ++i) {
      const float across = i % 2 ? right : 1 - right, down = i / 2 ? below : 1 - below;
      texel[i] =
          is_linear || i == 0 ? chart.texel(plane, row + i / 2, column + i % 2, size) : kNoTexel;
      weight[i] = across * down;
      per_u[i] = is_linear ? (i % 2 ? width : -width) * down : 0;
      per_v[i] = is_linear ? (i / 2 ? height : -height) * across : 0;
    }
    if constexpr (Chart::kSharesCorners) {
      share_out(weight);
      share_out(per_u);
      share_out(per_v);
    }
  }

  GLR_INLINE float sum(const float (&factors)[4], const Level<const float>& level,
                       int64_t c) const {
    float total = 0;
    for (int i = 0; i < 4; ++i) {
      if (texel[i] != kNoTexel) total += factors[i] * level[texel[i]][c];
    }
    return total;
  }

 private:
  // The missing texel counts as the mean of the other three.
  GLR_INLINE void share_out(float (&factors)[4]) const {
    float missing = 0;
    for (int i = 0; i < 4; ++i) missing += texel[i] == kNoTexel ? factors[i] : 0;
    for (float& factor : factors) factor += missing / 3;
  }
};

template <class Chart>
struct Sampler {
  static constexpr int kAxes = Chart::kAxes;

  Chart chart;
  Filter filter;
  Pyramid<const float> pyramid;
  ImageSize size;
  Batch<const float> coordinates;
  Batch<const float> steps;  // Null without mip maps.

  // One pixel's lookup. Coordinates that name no place read nothing.
  struct Lookup {
    float at[kAxes], step[kAxes][2];
    int plane;
    Place place;
    int first_level = 0;
    int levels = 0;
    float blend = 0;      // The weight of the second level.
    Place blend_slope{};  // Its gradient.

    GLR_INLINE float share(int i) const { return i ? blend : 1 - blend; }
  };

  GLR_INLINE Lookup look_up(int image, int64_t pixel) const {
    Lookup lookup;
    for (int axis = 0; axis < kAxes; ++axis) {
      const int64_t at = pixel * kAxes + axis;
      lookup.at[axis] = coordinates[image][at];
      for (int k = 0; k < 2; ++k) lookup.step[axis][k] = steps.data ? steps[image][2 * at + k] : 0;
    }
    if (!chart.locate(lookup.at, lookup.step, lookup.plane, lookup.place)) return lookup;
    lookup.levels = 1;
    if (pyramid.shape.levels > 1) choose_levels(lookup);
    return lookup;
  }

  GLR_INLINE Taps taps(const Lookup& lookup, ImageSize level_size) const {
    return {chart, filter, lookup.plane, lookup.place, level_size};
  }

 private:
  GLR_INLINE void choose_levels(Lookup& lookup) const {
    const auto width = static_cast<float>(pyramid.shape.size.width);
    const auto height = static_cast<float>(pyramid.shape.size.height);
    float x[2], y[2], squared[2];
    for (int k = 0; k < 2; ++k) {
      x[k] = lookup.place.du[k] * width;
      y[k] = lookup.place.dv[k] * height;
      squared[k] = x[k] * x[k] + y[k] * y[k];
    }
    const bool is_row_step = squared[1] > squared[0];
    const float longest = is_row_step ? squared[1] : squared[0];
    if (!(longest > 1)) return;
    const auto last = static_cast<float>(pyramid.shape.levels - 1);
    const float level = smaller(0.5f * log2f(longest), last);
    lookup.first_level = static_cast<int>(level);
    if (level == last) return;
    lookup.levels = 2;
    lookup.blend = level - floorf(level);
    constexpr float kLog2OfE = 1.442695041f;
    for (int k = 0; k < 2; ++k) {
      if (is_row_step != (k == 1)) continue;
      lookup.blend_slope.du[k] = kLog2OfE * x[k] / longest * width;
      lookup.blend_slope.dv[k] = kLog2OfE * y[k] / longest * height;
    }
  }
};

// Grid: (columns, rows, images).
template <class Chart>
struct SampleTexture {
  Sampler<Chart> sampler;
  Batch<float> result;

  GLR_INLINE void operator()(int column, int row, int image) const {
    const int64_t pixel = sampler.size.offset(row, column),
                  channels = sampler.pyramid.shape.channels;
    const auto lookup = sampler.look_up(image, pixel);
    float* values = result[image] + pixel * channels;
    for (int64_t c = 0; lookup.levels == 0 && c < channels; ++c) values[c] = 0;
    for (int i = 0; i < lookup.levels; ++i) {
      const Level<const float> level = sampler.pyramid.level(image, lookup.first_level + i);
      const Taps taps = sampler.taps(lookup, level.size);
      for (int64_t c = 0; c < channels; ++c) {
        values[c] = (i ? values[c] : 0) + lookup.share(i) * taps.sum(taps.weight, level, c);
      }
    }
  }
};

// Grid: (columns, rows, images).
template <class Chart>
struct ScatterTexelGradient {
  Sampler<Chart> sampler;
  Batch<const float> result_gradient;
  Pyramid<float> gradient;
  Adder<float> add_to_base;
  Adder<float> add_to_coarser;

  GLR_INLINE void operator()(int column, int row, int image) const {
    const int64_t pixel = sampler.size.offset(row, column), channels = gradient.shape.channels;
    const auto lookup = sampler.look_up(image, pixel);
    const float* upstream = result_gradient[image] + pixel * channels;
    for (int i = 0; i < lookup.levels; ++i) {
      const Level<float> level = gradient.level(image, lookup.first_level + i);
      const Adder<float> add = lookup.first_level + i == 0 ? add_to_base : add_to_coarser;
      const Taps taps = sampler.taps(lookup, level.size);
      for (int tap = 0; tap < 4; ++tap) {
        if (taps.texel[tap] == kNoTexel) continue;
        const float weight = lookup.share(i) * taps.weight[tap];
        for (int64_t c = 0; c < channels; ++c) add(level[taps.texel[tap]][c], weight * upstream[c]);
      }
    }
  }
};

// Grid: (columns, rows, 1 if the images share coordinates or steps, else images).
template <class Chart>
struct GatherCoordinateGradient {
  static constexpr int kAxes = Chart::kAxes;

  Sampler<Chart> sampler;
  Batch<const float> result_gradient;
  int sharing_images;
  Batch<float> coordinates_gradient;
  Batch<float> steps_gradient;

  GLR_INLINE void operator()(int column, int row, int first_image) const {
    const int64_t pixel = sampler.size.offset(row, column);
    for (int image = first_image; image < first_image + sharing_images; ++image) {
      const auto store = [&](const Batch<float>& gradient, int64_t at, float value) {
        const bool is_shared = image > 0 && gradient.stride == 0;
        gradient[image][at] = (is_shared ? gradient[image][at] : 0) + value;
      };
      const auto lookup = sampler.look_up(image, pixel);
      float of_at[kAxes] = {}, of_step[kAxes][2] = {};
      if (lookup.levels > 0) {
        sampler.chart.pull_back(lookup.at, lookup.step, place_gradient(lookup, image, pixel), of_at,
                                of_step);
      }
      for (int axis = 0; axis < kAxes; ++axis) {
        const int64_t at = pixel * kAxes + axis;
        store(coordinates_gradient, at, of_at[axis]);
        if (!sampler.steps.data) continue;
        for (int k = 0; k < 2; ++k) store(steps_gradient, 2 * at + k, of_step[axis][k]);
      }
    }
  }

  GLR_INLINE Place place_gradient(const typename Sampler<Chart>::Lookup& lookup, int image,
                                  int64_t pixel) const {
    const int64_t channels = sampler.pyramid.shape.channels;
    const float* upstream = result_gradient[image] + pixel * channels;
    Place g{};
    float of_blend = 0;
    for (int i = 0; i < lookup.levels; ++i) {
      const Level<const float> level = sampler.pyramid.level(image, lookup.first_level + i);
      const Taps taps = sampler.taps(lookup, level.size);
      for (int64_t c = 0; c < channels; ++c) {
        if (upstream[c] == 0) continue;
        g.u += lookup.share(i) * upstream[c] * taps.sum(taps.per_u, level, c);
        g.v += lookup.share(i) * upstream[c] * taps.sum(taps.per_v, level, c);
        of_blend += (i ? upstream[c] : -upstream[c]) * taps.sum(taps.weight, level, c);
      }
    }
    for (int k = 0; k < 2; ++k) {
      g.du[k] = of_blend * lookup.blend_slope.du[k];
      g.dv[k] = of_blend * lookup.blend_slope.dv[k];
    }
    return g;
  }
};

using SampleFlatTexture = SampleTexture<FlatChart>;
using SampleCubeTexture = SampleTexture<CubeChart>;
using ScatterFlatTexelGradient = ScatterTexelGradient<FlatChart>;
using ScatterCubeTexelGradient = ScatterTexelGradient<CubeChart>;
using GatherFlatCoordinateGradient = GatherCoordinateGradient<FlatChart>;
using GatherCubeCoordinateGradient = GatherCoordinateGradient<CubeChart>;
GLR_KERNEL(SampleFlatTexture)
GLR_KERNEL(SampleCubeTexture)
GLR_KERNEL(ScatterFlatTexelGradient)
GLR_KERNEL(ScatterCubeTexelGradient)
GLR_KERNEL(GatherFlatCoordinateGradient)
GLR_KERNEL(GatherCubeCoordinateGradient)

}  // namespace glr::kernels
