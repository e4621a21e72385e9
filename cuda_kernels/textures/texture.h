// Texture lookups, and their gradients, for either chart.
//
// A pixel's footprint is the longer of its two steps, in texels, as in OpenGL. The level is log2 of
// that, and the lookup blends the two whole levels around it.
#pragma once

#include "cuda_kernels/core/stretches.h"
#include "cuda_kernels/core/sums.h"
#include "cuda_kernels/textures/charts.h"
#include "cuda_kernels/textures/mip_maps.h"

namespace glr::textures::kernels {

using namespace glr::kernels;

enum class Filter : int { kLinear, kNearest };

// Where a lookup falls in one level: the first of the 2 x 2 texels around it, and how far past.
struct Cell {
  int level, plane, row, column;
  float right, below;

  // Rows and columns start at -2^24 or later.
  GLR_INLINE uint64_t key() const {
    return uint64_t{static_cast<uint32_t>(level * 8 + plane)} << 54 |
           static_cast<uint64_t>(row + kBias) << 27 | static_cast<uint64_t>(column + kBias);
  }

  static GLR_INLINE Cell of(uint64_t key) {
    const auto field = [&](int shift) { return static_cast<int>(key >> shift & ((1 << 27) - 1)); };
    return {field(54) / 8, field(54) % 8, field(27) - kBias, field(0) - kBias, 0, 0};
  }

  GLR_INLINE float weight(int i) const {
    return (i % 2 ? right : 1 - right) * (i / 2 ? below : 1 - below);
  }

 private:
  static constexpr int kBias = 1 << 25;
};

// A cell's four texels. Where only three meet, the missing one counts as their mean.
template <class Chart>
struct Taps {
  int64_t texel[4];

  GLR_INLINE Taps(const Chart& chart, Filter filter, const Cell& cell, ImageSize size) {
    for (int i = 0; i < 4; ++i) {
      texel[i] = filter == Filter::kLinear || i == 0
                     ? chart.texel(cell.plane, cell.row + i / 2, cell.column + i % 2, size)
                     : kNoTexel;
    }
  }

  GLR_INLINE void read(const Level<const float>& level, int c, float (&values)[4]) const {
    for (int i = 0; i < 4; ++i)
      values[i] = texel[i] == kNoTexel ? 0 : read_only(level[texel[i]][c]);
    if constexpr (Chart::kSharesCorners) {
      const float mean = (values[0] + values[1] + values[2] + values[3]) * (1.0f / 3);
      for (int i = 0; i < 4; ++i) values[i] = texel[i] == kNoTexel ? mean : values[i];
    }
  }

  // The gradient of a texel that exists, from those of the four values.
  GLR_INLINE float gradient(int tap, const float* of_values) const {
    float missing = 0;
    for (int i = 0; Chart::kSharesCorners && i < 4; ++i)
      missing += texel[i] == kNoTexel ? of_values[i] : 0;
    return of_values[tap] + missing * (1.0f / 3);
  }
};

GLR_INLINE float bilinear(const Cell& cell, const float (&values)[4]) {
  return cell.weight(0) * values[0] + cell.weight(1) * values[1] + cell.weight(2) * values[2] +
         cell.weight(3) * values[3];
}

template <class Chart>
struct Sampler {
  static constexpr int kAxes = Chart::kAxes;

  Chart chart;
  Filter filter;
  Pyramid<const float> pyramid;
  ImageSize size;
  Batch<const float> coordinates;
  Batch<const Slopes> steps;  // Null without mip maps.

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
      lookup.at[axis] = read_only(coordinates[image][at]);
      const Slopes slopes = steps.data ? steps[image][at] : Slopes{};
      lookup.step[axis][0] = slopes.column;
      lookup.step[axis][1] = slopes.row;
    }
    if (!chart.locate(lookup.at, lookup.step, lookup.plane, lookup.place)) return lookup;
    lookup.levels = 1;
    if (pyramid.shape.levels > 1) choose_levels(lookup);
    return lookup;
  }

  // In a lookup's first level, or its second.
  GLR_INLINE Cell cell(const Lookup& lookup, int i) const {
    const ImageSize texels = pyramid.shape.size_of(lookup.first_level + i);
    const bool is_linear = filter == Filter::kLinear;
    const float x = lookup.place.u * static_cast<float>(texels.width) - (is_linear ? 0.5f : 0);
    const float y = lookup.place.v * static_cast<float>(texels.height) - (is_linear ? 0.5f : 0);
    return {lookup.first_level + i,        lookup.plane,
            static_cast<int>(floorf(y)),   static_cast<int>(floorf(x)),
            is_linear ? x - floorf(x) : 0, is_linear ? y - floorf(y) : 0};
  }

  GLR_INLINE Taps<Chart> taps(const Cell& cell) const {
    return {chart, filter, cell, pyramid.shape.size_of(cell.level)};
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
      lookup.blend_slope.du[k] = quotient(kLog2OfE * x[k], longest) * width;
      lookup.blend_slope.dv[k] = quotient(kLog2OfE * y[k], longest) * height;
    }
  }
};

// Grid: (columns, rows, images).
template <class Chart>
struct SampleTexture {
  Sampler<Chart> sampler;
  Batch<float> result;

  GLR_INLINE void operator()(int column, int row, int image) const {
    const int64_t pixel = sampler.size.offset(row, column);
    const int channels = sampler.pyramid.shape.channels;
    const auto lookup = sampler.look_up(image, pixel);
    for (int first = 0; first < channels; first += least(4, channels - first)) {
      float sums[4] = {};
      for (int i = 0; i < lookup.levels; ++i) {
        const Cell cell = sampler.cell(lookup, i);
        const Level<const float> level = sampler.pyramid.level(image, cell.level);
        const Taps<Chart> taps = sampler.taps(cell);
        for (int c = 0; c < 4; ++c) {
          if (c >= channels - first) continue;
          float values[4];
          taps.read(level, first + c, values);
          sums[c] += lookup.share(i) * bilinear(cell, values);
        }
      }
      for (int c = 0; c < 4; ++c) {
        if (c < channels - first) result[image][pixel * channels + first + c] = sums[c];
      }
    }
  }
};

// Grid: that of the blocks.
template <class Chart>
struct ScatterTexelGradient {
  Sampler<Chart> sampler;
  Blocks blocks;
  Batch<const float> result_gradient;
  Batch<float> base, coarser;  // The gradient's pyramid.
  Adder<float> add_to_base;
  Adder<float> add_to_coarser;

  GLR_INLINE void operator()(int x, int y, int image) const {
    const PyramidShape& shape = sampler.pyramid.shape;
    for (int first = 0; first < shape.channels; first += least(3, shape.channels - first)) {
      for (int i = 0; i < least(shape.levels, 2); ++i) {
        blocks.sum_stretches<uint64_t, 12>(
            x, y,
            [&](int row, int column, float (&terms)[12])
                GLR_INLINED { return terms_of(image, row, column, i, first, terms); },
            [&](uint64_t key, const float (&sums)[12])
                GLR_INLINED { send(image, Cell::of(key), first, sums); });
      }
    }
  }

  // For three channels, in a lookup's first level or its second, as [channel][tap].
  GLR_INLINE uint64_t terms_of(int image, int row, int column, int i, int first,
                               float (&terms)[12]) const {
    const int64_t pixel = sampler.size.offset(row, column);
    const int channels = sampler.pyramid.shape.channels;
    const auto lookup = sampler.look_up(image, pixel);
    if (i >= lookup.levels) return ~uint64_t{0};
    const Cell cell = sampler.cell(lookup, i);
    for (int c = 0; c < 3; ++c) {
      const float upstream = c < channels - first
                                 ? read_only(result_gradient[image][pixel * channels + first + c])
                                 : 0;
      for (int tap = 0; tap < 4; ++tap)
        terms[4 * c + tap] = lookup.share(i) * upstream * cell.weight(tap);
    }
    return cell.key();
  }

  GLR_INLINE void send(int image, const Cell& cell, int first, const float (&sums)[12]) const {
    const PyramidShape& shape = sampler.pyramid.shape;
    float* level = (cell.level == 0 ? base : coarser)[image] + shape.start_of(cell.level);
    const Adder<float>& add = cell.level == 0 ? add_to_base : add_to_coarser;
    const Taps<Chart> taps = sampler.taps(cell);
    for (int tap = 0; tap < 4; ++tap) {
      if (taps.texel[tap] == kNoTexel) continue;
      add.three(level + taps.texel[tap] * shape.channels + first, taps.gradient(tap, sums),
                taps.gradient(tap, sums + 4), taps.gradient(tap, sums + 8));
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
  Batch<Slopes> steps_gradient;

  GLR_INLINE void operator()(int column, int row, int first_image) const {
    const int64_t pixel = sampler.size.offset(row, column);
    for (int image = first_image; image < first_image + sharing_images; ++image) {
      const auto lookup = sampler.look_up(image, pixel);
      float of_at[kAxes] = {}, of_step[kAxes][2] = {};
      if (lookup.levels > 0) {
        sampler.chart.pull_back(lookup.at, lookup.step, place_gradient(lookup, image, pixel), of_at,
                                of_step);
      }
      for (int axis = 0; axis < kAxes; ++axis) {
        float& of_coordinate = coordinates_gradient[image][pixel * kAxes + axis];
        of_coordinate =
            of_at[axis] + (image > 0 && coordinates_gradient.stride() == 0 ? of_coordinate : 0);
        if (!sampler.steps.data) continue;
        Slopes& of_slopes = steps_gradient[image][pixel * kAxes + axis];
        const Slopes earlier = image > 0 && steps_gradient.stride() == 0 ? of_slopes : Slopes{};
        of_slopes = {earlier.column + of_step[axis][0], earlier.row + of_step[axis][1]};
      }
    }
  }

  GLR_INLINE Place place_gradient(const typename Sampler<Chart>::Lookup& lookup, int image,
                                  int64_t pixel) const {
    const int channels = sampler.pyramid.shape.channels;
    const float* upstream = result_gradient[image] + pixel * channels;
    Place g{};
    float of_blend = 0;
    for (int i = 0; i < lookup.levels; ++i) {
      const Cell cell = sampler.cell(lookup, i);
      const Level<const float> level = sampler.pyramid.level(image, cell.level);
      const Taps<Chart> taps = sampler.taps(cell);
      float loss[4] = {};  // If the lookup read one tap alone.
      for (int c = 0; c < channels; ++c) {
        const float gradient = read_only(upstream[c]);
        float values[4];
        taps.read(level, c, values);
        for (int tap = 0; tap < 4; ++tap) loss[tap] += gradient == 0 ? 0 : gradient * values[tap];
      }
      of_blend += (i ? 1 : -1) * bilinear(cell, loss);
      if (sampler.filter == Filter::kNearest) continue;
      g.u += lookup.share(i) * static_cast<float>(level.size.width) *
             ((1 - cell.below) * (loss[1] - loss[0]) + cell.below * (loss[3] - loss[2]));
      g.v += lookup.share(i) * static_cast<float>(level.size.height) *
             ((1 - cell.right) * (loss[2] - loss[0]) + cell.right * (loss[3] - loss[1]));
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

}  // namespace glr::textures::kernels
