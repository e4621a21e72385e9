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

// Grid: (tiles across, tiles down, 1 if the images share coordinates or steps, else images).
template <class Chart>
struct PullBackLookups {
  using Memory = Tally::Cache;

  static constexpr int kAxes = Chart::kAxes;
  static constexpr int kWidth = 32, kLanesDown = (Team::kSize + kWidth - 1) / kWidth;

  Lookups<Chart> lookups;
  int rows;  // Of a tile.
  int sharing_images;
  Batch<const float> result_gradient;
  Batch<float> coordinates_gradient;  // Null if neither of these two is wanted.
  Batch<Slopes> steps_gradient;
  Adder<float> adder;

  GLR_INLINE void operator()(const Team& team, int x, int y, int first_image) const {
    const Tally tally(adder, 0, lookups.channels(), team.memory);
    const int each = rows / kLanesDown;
    team.for_each(kWidth * kLanesDown, [&](int item) GLR_INLINED {
      const int column = x * kWidth + item % kWidth, top = y * rows + item / kWidth * each;
      const int end = column < lookups.size.width ? least(top + each, lookups.size.height) : top;
      GLR_ROLLED for (int image = first_image; image < first_image + sharing_images; ++image)
          follow_column(tally, image, column, top, end);
    });
  }

  // Pixels that read the very same place, as all of a background do, add to the texels together.
  GLR_INLINE void follow_column(const Tally& tally, int image, int column, int top, int end) const {
    const int channels = lookups.channels();
    if (top >= end) return;
    Coordinates<kAxes> next = lookups.read(image, lookups.size.offset(top, column));
    Vector4 held = {};
    GLR_ROLLED for (int row = top; row < end; ++row) {
      const int64_t pixel = lookups.size.offset(row, column);
      const Coordinates<kAxes> own = next;
      if (row + 1 < end) next = lookups.read(image, pixel + lookups.size.width);
      const bool goes_on = row + 1 < end && channels <= kChannelGroup && own == next;
      const Lookup<Chart> lookup = lookups.look_up(image, own);
      LookupGradient g;
      GLR_ROLLED for (int first = 0; first < channels; first += kChannelGroup) {
        const Vector4 upstream =
            read_gradient(result_gradient[image] + pixel * channels, channels, first);
        held += upstream;
        lookup.pull_back(first, coordinates_gradient.data != nullptr, upstream, g,
                         goes_on ? Vector4{} : held, tally);
        if (!goes_on) held = {};
      }
      if (coordinates_gradient.data) write(image, pixel, own, lookup, g);
    }
  }

  GLR_INLINE void write(int image, int64_t pixel, const Coordinates<kAxes>& where,
                        const Lookup<Chart>& lookup, const LookupGradient& g) const {
    float of_at[kAxes] = {}, of_step[kAxes][2] = {};
    if (lookup.exists())
      lookups.sampling.chart.pull_back(where.at, where.step, lookup.place_gradient(g), of_at,
                                       of_step);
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
};

using SampleFlatTexture = SampleTexture<FlatChart>;
using SampleCubeTexture = SampleTexture<CubeChart>;
using PullBackFlatLookups = PullBackLookups<FlatChart>;
using PullBackCubeLookups = PullBackLookups<CubeChart>;
GLR_KERNEL(SampleFlatTexture)
GLR_KERNEL(SampleCubeTexture)
GLR_TEAM_KERNEL_FOR(2, PullBackFlatLookups)
GLR_TEAM_KERNEL_FOR(2, PullBackCubeLookups)

}  // namespace glr::textures::kernels
