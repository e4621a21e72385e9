// Paints a Scene. On a GPU each value is blended in its team's memory, and written once.
#pragma once

#include "cuda_kernels/core/pixel_types.h"
#include "cuda_kernels/shapes/paint/tile.h"

namespace glr::shapes::kernels {

using namespace glr::kernels;

GLR_INLINE Quad* quads(void* aligned) { return static_cast<Quad*>(aligned); }

// Sets values[pixel][channel] to the background. `gap` more values lie between rows.
template <class AnyTile>
GLR_INLINE void fill_background(const Team& team, const AnyTile& tile,
                                const Strided<const float>& background, float* values,
                                int64_t gap = 0) {
  constexpr int kWidth = AnyTile::kSide;
  if (!background.strides[1] && !background.strides[2] && !background.strides[3]) {
    const float value = background(tile.image, 0);
    const int runs = gap ? tile.height : 1, count = tile.height / runs * kWidth * tile.channels;
    for (int run = 0; run < runs; ++run, values += count + gap) {
      if constexpr (Team::kSize == 1) {
        for (int i = 0; i < count; ++i) values[i] = value;
      } else {
        team.for_each(count / 4, [&](int i) { quads(values)[i] = {value, value, value, value}; });
      }
    }
    return;
  }
  team.for_each(tile.height * kWidth, [&](int pixel) {
    const int row = tile.top + pixel / kWidth,
              column = tile.left + least(pixel % kWidth, tile.width - 1);
    for (int c = 0; c < tile.channels; ++c) {
      values[pixel * tile.channels + pixel / kWidth * gap + c] =
          background(tile.image, row, column, tile.first_channel + c);
    }
  });
}

template <class Tiling, bool kHasRamps>
struct PaintTiles {
  using OwnTile = Tile<Tiling, /*kForGradient=*/false>;

  static constexpr int kFixedBytes = sizeof(typename OwnTile::Memory);
  static constexpr int kBytesPerChannel = OwnTile::kBytesPerChannel + 4 * OwnTile::kPixels;

  Scene scene;
  Canvas canvas;
  ChannelRanges ranges;
  Picture picture;

  GLR_INLINE void operator()(const Team& team, int x, int y, int image) const {
    OwnTile tile(team, scene, canvas, ranges, x, y, image);
    if (canvas.is_in_place && tile.is_empty()) return;
    const int64_t corner =
        tile.first_channel + canvas.channels * (image * canvas.size.offset(canvas.size.height, 0) +
                                                canvas.size.offset(tile.top, tile.left));
    // A CPU's cache holds a tile of the picture as well as it holds a copy.
    const bool in_place = Team::kSize == 1 && picture.pixel_bytes == 4 &&
                          tile.width == Tiling::kSide && tile.channels == canvas.channels;
    float* values = in_place ? static_cast<float*>(picture.data) + corner : tile.own_arrays();
    const int64_t gap = in_place ? int64_t{canvas.size.width - tile.width} * canvas.channels : 0;
    if (!in_place || !canvas.is_in_place)
      fill_background(team, tile, canvas.background, values, gap);
    team.sync();
    tile.for_each_shape(/*backward=*/false, [&](int slot) { paint(tile, slot, values, gap); });
    if (!in_place)
      picture.as_typed([&](auto* pixels) { write(team, tile, values, pixels + corner); });
  }

  GLR_INLINE void paint(const OwnTile& tile, int slot, float* values, int64_t gap) const {
    const Paint paint = tile.paint_of(slot);
    if (kHasRamps && paint.ramp) return paint_ramp(tile, slot, paint, values, gap);
    const float opacity = paint.opacity;
    const Blend how = paint.blend;
    const int stride = tile.channels, count = paint.end - paint.begin;
    const float* color = paint.color + paint.begin;
    values += paint.begin;
    const auto paint_with = [&](Blend known_how, int known_count) GLR_INLINED {
      tile.take_coverage(slot, [&](int pixel, float coverage) {
        if (opacity == 0) return;
        float* below = values + pixel * stride + static_cast<unsigned>(pixel) / Tiling::kSide * gap;
        GLR_ROLLED for (int c = 0; c < known_count; ++c) {
          below[c] = blend(known_how, below[c], color[c], opacity * coverage);
        }
      });
    };
    // On a CPU the usual cases get loops of their own, whose blend and count are constants.
    if (Team::kSize == 1 && how == Blend::kOver && count == 1) return paint_with(Blend::kOver, 1);
    if (Team::kSize == 1 && how == Blend::kOver && count == 3) return paint_with(Blend::kOver, 3);
    paint_with(how, count);
  }

  static GLR_INLINE void paint_ramp(const OwnTile& tile, int slot, const Paint& paint,
                                    float* values, int64_t gap) {
    tile.take_coverage(slot, [&](int pixel, float coverage) {
      const Ink<true> ink(paint, tile.centre_of(pixel));
      const float amount = ink.opacity() * coverage;
      if (amount == 0) return;
      float* below = values + pixel * tile.channels + pixel / Tiling::kSide * gap;
      for (int c = paint.begin; c < paint.end; ++c) {
        below[c] = blend(paint.blend, below[c], ink.value(c), amount);
      }
    });
  }

  template <class Pixel>
  GLR_INLINE void write(const Team& team, const OwnTile& tile, float* values, Pixel* pixels) const {
    const int64_t channels = canvas.channels;
    // Each group of neighbouring lanes takes a row, and writes neighbouring values.
    constexpr int kLanes = Team::kSize < 32 ? 1 : 32;
    const int count = tile.width * tile.channels, own = tile.channels;
    team.for_each(tile.height * kLanes, [&](int item) {
      float* from = values + item / kLanes * Tiling::kSide * own;
      Pixel* to = pixels + canvas.size.offset(item / kLanes, 0) * channels;
      if (kLanes > 1 && sizeof(Pixel) == 4 && own == channels && count % 4 == 0 &&
          reinterpret_cast<uint64_t>(to) % sizeof(Quad) == 0) {
        GLR_ROLLED for (int i = item % kLanes; i < count / 4; i += kLanes)
            write_once(quads(to)[i], quads(from)[i]);
      } else if (own == channels) {
        for (int i = item % kLanes; i < count; i += kLanes) store(to[i], from[i]);
      } else {
        for (int i = item % kLanes; i < count; i += kLanes)
          store(to[i / own * channels + i % own], from[i]);
      }
    });
  }
};

using PaintGpuTiles = PaintTiles<GpuTiling, false>;
using PaintGpuRamps = PaintTiles<GpuTiling, true>;
GLR_TEAM_KERNEL(PaintGpuTiles)
GLR_TEAM_KERNEL(PaintGpuRamps)

}  // namespace glr::shapes::kernels
