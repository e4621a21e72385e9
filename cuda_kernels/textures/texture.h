// Lookups at coordinates that come as an image, and their gradients.
#pragma once

#include "cuda_kernels/textures/sampler.h"

namespace glr::textures::kernels {

using namespace glr::kernels;

template <int kAxes>
struct Coordinates {
  float at[kAxes], step[kAxes][2];

  GLR_INLINE bool operator==(const Coordinates& other) const {
    bool is_equal = true;
    for (int axis = 0; axis < kAxes; ++axis) {
      is_equal &= (at[axis] == other.at[axis]) & (step[axis][0] == other.step[axis][0]) &
                  (step[axis][1] == other.step[axis][1]);
    }
    return is_equal;
  }
};

template <class Chart>
struct Lookups {
  static constexpr int kAxes = Chart::kAxes;

  Sampling<Chart> sampling;
  IndexedPyramid pyramid;
  ImageSize size;
  Batch<const float> coordinates;
  Batch<const Slopes> steps;  // Null without mip maps.

  GLR_INLINE int channels() const { return pyramid.shape.channels; }

  GLR_INLINE Coordinates<kAxes> read(int image, int64_t pixel) const {
    Coordinates<kAxes> found;
    for (int axis = 0; axis < kAxes; ++axis) {
      const int64_t index = pixel * kAxes + axis;
      const Slopes slopes = steps.data ? steps[image][index] : Slopes{};
      found.at[axis] = read_only(coordinates[image][index]);
      found.step[axis][0] = slopes.column;
      found.step[axis][1] = slopes.row;
    }
    return found;
  }

  GLR_INLINE Lookup<Chart> look_up(int image, const Coordinates<kAxes>& where) const {
    return {sampling, pyramid, image, where.at, where.step};
  }
};

// Grid: (columns, rows, images).
template <class Chart>
struct SampleTexture {
  Lookups<Chart> lookups;
  Batch<float> result;

  GLR_INLINE void operator()(int column, int row, int image) const {
    const int64_t pixel = lookups.size.offset(row, column);
    const int channels = lookups.channels();
    const Lookup<Chart> lookup = lookups.look_up(image, lookups.read(image, pixel));
    for (int first = 0; first < channels; first += kChannelGroup)
      write_channels(result[image] + pixel * channels, channels, first, lookup.read(first));
  }
};

// Grid: (tiles across, tiles down, images).
template <class Chart>
struct ScatterTexelGradient {
  using Memory = Tally::Cache;

  static constexpr int kWidth = 32, kLanesDown = (Team::kSize + kWidth - 1) / kWidth;

  Lookups<Chart> lookups;
  int rows;  // Of a tile.
  Batch<const float> result_gradient;
  Adder<float> adder;

  // A thread takes a column of the tile, and sums over pixels that read the very same place, as all
  // of a background do.
  GLR_INLINE void operator()(const Team& team, int x, int y, int image) const {
    const Tally tally(adder, 0, team.memory);
    const int channels = lookups.channels(), each = rows / kLanesDown;
    team.for_each(kWidth * kLanesDown, [&](int item) GLR_INLINED {
      const int column = x * kWidth + item % kWidth, top = y * rows + item / kWidth * each;
      const int count = column < lookups.size.width ? least(each, lookups.size.height - top) : 0;
      for (int first = 0; first < channels; first += kChannelGroup) {
        Coordinates<Chart::kAxes> held = {};
        Vector4 sum = {};
        GLR_ROLLED for (int i = 0; i <= count; ++i) {
          const int64_t pixel = lookups.size.offset(top + i, column);
          const auto own = i < count ? lookups.read(image, pixel) : held;
          const Vector4 upstream =
              i < count ? read_gradient(result_gradient[image] + pixel * channels, channels, first)
                        : Vector4{};
          if ((i == count || !(own == held)) && !is_zero(sum)) {
            lookups.look_up(image, held).add_to_texels(first, sum, tally);
            sum = {};
          }
          held = own;
          sum += upstream;
        }
      }
    });
  }
};

// Grid: (columns, rows, 1 if the images share coordinates or steps, else images).
template <class Chart>
struct GatherCoordinateGradient {
  static constexpr int kAxes = Chart::kAxes;

  Lookups<Chart> lookups;
  Batch<const float> result_gradient;
  int sharing_images;
  Batch<float> coordinates_gradient;
  Batch<Slopes> steps_gradient;

  GLR_INLINE void operator()(int column, int row, int first_image) const {
    const int64_t pixel = lookups.size.offset(row, column);
    for (int image = first_image; image < first_image + sharing_images; ++image) {
      float of_at[kAxes] = {}, of_step[kAxes][2] = {};
      pull_back(image, pixel, of_at, of_step);
      for (int axis = 0; axis < kAxes; ++axis) {
        float& of_coordinate = coordinates_gradient[image][pixel * kAxes + axis];
        of_coordinate =
            of_at[axis] + (image > 0 && coordinates_gradient.stride() == 0 ? of_coordinate : 0);
        if (!lookups.steps.data) continue;
        Slopes& of_slopes = steps_gradient[image][pixel * kAxes + axis];
        const Slopes earlier = image > 0 && steps_gradient.stride() == 0 ? of_slopes : Slopes{};
        of_slopes = {earlier.column + of_step[axis][0], earlier.row + of_step[axis][1]};
      }
    }
  }

  GLR_INLINE void pull_back(int image, int64_t pixel, float (&of_at)[kAxes],
                            float (&of_step)[kAxes][2]) const {
    const Coordinates<kAxes> where = lookups.read(image, pixel);
    const Lookup<Chart> lookup = lookups.look_up(image, where);
    if (!lookup.exists()) return;
    const int channels = lookups.channels();
    LookupGradient g;
    for (int first = 0; first < channels; first += kChannelGroup) {
      lookup.add_to_place(
          first, read_gradient(result_gradient[image] + pixel * channels, channels, first), g);
    }
    lookups.sampling.chart.pull_back(where.at, where.step, lookup.place_gradient(g), of_at,
                                     of_step);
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
GLR_TEAM_KERNEL(ScatterFlatTexelGradient)
GLR_TEAM_KERNEL(ScatterCubeTexelGradient)
GLR_KERNEL(GatherFlatCoordinateGradient)
GLR_KERNEL(GatherCubeCoordinateGradient)

}  // namespace glr::textures::kernels
