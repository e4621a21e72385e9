// From the gradient of a picture to that of its Scene and background.
//
// What a shape does to a value reaches the picture multiplied by the transmittance of the shapes
// above it: the product of their 1 - amount. A pass from the top down finds that product, and the
// lowest shape that still shows. A pass from the bottom up then repaints the tile, dividing each
// factor out again, and so knows both what lies below each shape and how much of it shows.
// No division meets a zero, because the first pass stops above one.
#pragma once

#include "cuda_kernels/core/sums.h"
#include "cuda_kernels/shapes/paint/paint.h"
#include "cuda_kernels/shapes/paint/ramp_gradient.h"

namespace glr::shapes::kernels {

using namespace glr::kernels;

template <class Tiling, bool kHasRamps>
struct PaintTilesBackward {
  using OwnTile = Tile<Tiling, /*kForGradient=*/true>;

  // One term for each neighbourhood of lanes.
  struct Sum {
    float terms[Tiling::kNeighbourhoods];

    GLR_INLINE float take() {
      float total = 0;
      for (float& term : terms) {
        total += term;
        term = 0;
      }
      return total;
    }
  };

  static constexpr int kPixels = OwnTile::kPixels, kWidth = Tiling::kSide;
  static constexpr int kFixedBytes =
      sizeof(typename OwnTile::Memory) + Tiling::kSlots * sizeof(Sum);
  static constexpr int kBytesPerChannel =
      OwnTile::kBytesPerChannel + 4 * 3 * kPixels + Tiling::kSlots * sizeof(Sum);

  Scene scene;
  Canvas canvas;
  ChannelRanges ranges;
  bool has_max;
  Wishes wishes;
  Batch<const float> picture_gradient;
  SceneGradient result;
  Strided<float> background_gradient;  // In place, it is the picture's, and is overwritten.
  Adder<float> add_to_background;

  // All but the last are [pixel][channel].
  struct State {
    float* values;
    float* shown;  // The transmittance, and later that times the picture's gradient.
    int* lowest;   // The lowest shape that shows, or -1 if the background does.
    Sum* sums;     // [slot][channel] for the colours, then [slot] for the opacities.
  };

  GLR_INLINE void operator()(const Team& team, int x, int y, int image) const {
    OwnTile tile(team, scene, canvas, ranges, x, y, image);
    if (!add_to_background.is_wanted() && tile.is_empty()) return;
    const int count = kPixels * tile.channels;
    float* arrays = tile.own_arrays();
    const State state = {arrays, arrays + count, reinterpret_cast<int*>(arrays + 2 * count),
                         reinterpret_cast<Sum*>(arrays + 3 * count)};
    team.for_each(count, [&](int i) {
      state.shown[i] = 1;
      state.lowest[i] = -1;
    });
    team.for_each(Tiling::kSlots * (tile.channels + 1), [&](int i) { state.sums[i] = {}; });
    team.sync();
    // A "max" shape hides what is below it only where it wins, which takes a pass of its own.
    for (int pass = has_max ? 0 : 1; pass < 2; ++pass) {
      if (pass == 0) fill_background(team, tile, canvas.background, state.values);
      team.sync();
      tile.for_each_shape(/*backward=*/pass == 1, [&](int slot) {
        pass == 0 ? find_winners(tile, slot, state) : find_transmittance(tile, slot, state);
      });
    }
    take_gradient(team, tile, state);
    team.sync();
    if (canvas.is_in_place || add_to_background.is_wanted()) pass_on_background(team, tile, state);
    fill_background(team, tile, canvas.background, state.values);
    team.sync();
    tile.for_each_filling([&](int count) {
      tile.for_touching_slots(count, /*in_step=*/wishes.paints,
                              [&](int slot) { repaint(team, tile, slot, state); });
      team.sync();
      if (wishes.paints) {
        tile.slots.for_lanes(count,
                             [&](int slot, int lane) { pass_on_paint(tile, slot, lane, state); });
      }
      if (wishes.outlines) integrate_boundaries(tile.slots, count);
    });
  }

  // Calls visit(i, value, amount) for each value [pixel][channel] that a slot's shape changes.
  template <class Visit>
  static GLR_INLINE void for_painted_values(const OwnTile& tile, int slot, const Paint& paint,
                                            const Visit& visit) {
    tile.take_coverage(slot, [&](int pixel, float coverage) {
      const Ink<kHasRamps> ink(paint, tile.centre_of(pixel));
      const float amount = ink.opacity() * coverage;
      if (amount == 0) return;
      GLR_ROLLED for (int c = paint.begin; c < paint.end; ++c)
          visit(pixel * tile.channels + c, ink.value(c), amount);
    });
  }

  static GLR_INLINE void find_winners(const OwnTile& tile, int slot, const State& state) {
    const Paint paint = tile.paint_of(slot);
    for_painted_values(tile, slot, paint, [&](int i, float value, float amount) {
      const float blended = blend(paint.blend, state.values[i], value, amount);
      if (paint.blend == Blend::kMax && blended > state.values[i]) state.lowest[i] = paint.order;
      state.values[i] = blended;
    });
  }

  static GLR_INLINE void find_transmittance(const OwnTile& tile, int slot, const State& state) {
    const Paint paint = tile.paint_of(slot);
    for_painted_values(tile, slot, paint, [&](int i, float, float amount) {
      if (paint.blend != Blend::kOver || paint.order < state.lowest[i]) return;
      const float shown = state.shown[i] * (1 - amount);
      if (fabsf(shown) < 1e-10f) {
        state.lowest[i] = paint.order;
      } else {
        state.shown[i] = shown;
      }
    });
  }

  // Neighbouring lanes read neighbouring values. One thread takes a row at a time.
  GLR_INLINE void take_gradient(const Team& team, const OwnTile& tile, const State& state) const {
    const int own = tile.channels, all = canvas.channels;
    const float* corner = picture_gradient[tile.image] + tile.first_channel +
                          canvas.size.offset(tile.top, tile.left) * all;
    if (Team::kSize == 1 && own == all) {
      for (int row = 0; row < kWidth; ++row) {
        const int count = row < tile.height ? tile.width * own : 0;
        const float* __restrict__ incoming =
            corner + (count ? canvas.size.offset(row, 0) * all : 0);
        float* __restrict__ shown = state.shown + row * kWidth * own;
        for (int i = 0; i < count; ++i) shown[i] *= incoming[i];
        for (int i = count; i < kWidth * own; ++i) shown[i] = 0;
      }
      return;
    }
    const float inverse = 1 / static_cast<float>(own);
    team.for_each(kPixels * own, [&](int i) {
      const auto pixel = static_cast<unsigned>((static_cast<float>(i) + 0.5f) * inverse);
      const int row = pixel / kWidth, column = pixel % kWidth, c = i - pixel * own;
      const bool is_inside = row < tile.height && column < tile.width;
      state.shown[i] *=
          is_inside ? read_only(corner[canvas.size.offset(row, column) * all + c]) : 0;
    });
  }

  GLR_INLINE void pass_on_background(const Team& team, const OwnTile& tile,
                                     const State& state) const {
    const int64_t* strides = background_gradient.strides;
    const bool is_image = strides[1] || strides[2] || canvas.is_in_place,
               is_one_value = !is_image && !strides[3];
    const int channels = tile.channels;
    team.for_each(kPixels, [&](int pixel) {
      const int row = tile.top + pixel / kWidth, column = tile.left + pixel % kWidth;
      const bool is_inside = row < canvas.size.height && column < canvas.size.width;
      const float* shown = state.shown + pixel * channels;
      const int* lowest = state.lowest + pixel * channels;
      float sum = 0;
      for (int c = 0; is_one_value && c < channels; ++c) sum += lowest[c] < 0 ? shown[c] : 0;
      if (is_one_value) return team.add_from_neighbours(state.sums[0].terms, sum);
      for (int c = 0; c < channels; ++c) {
        const float share = lowest[c] < 0 ? shown[c] : 0;
        if (!is_image) {
          team.add_from_neighbours(state.sums[c].terms, share);
        } else if (is_inside) {
          float& total = background_gradient(tile.image, row, column, tile.first_channel + c);
          canvas.is_in_place ? void(total = share) : add_to_background(total, share);
        }
      }
    });
    team.sync();
    team.for_each(channels, [&](int c) {
      add_to_background(background_gradient(tile.image, 0, 0, tile.first_channel + c),
                        state.sums[c].take());
    });
  }

  // Paints a slot, and replaces the coverage in its cells with the gradient of that coverage.
  GLR_INLINE void repaint(const Team& team, const OwnTile& tile, int slot,
                          const State& state) const {
    if constexpr (kHasRamps) {
      if (const Ramp* ramp = tile.paint_of(slot).ramp) {
        RampSums sums(ramp, result.paints + tile.slots.memory.slots[slot].first_paint + 1,
                      result.add);
        repaint<true>(team, tile, slot, state, &sums);
        return sums.flush();
      }
    }
    repaint<false>(team, tile, slot, state, nullptr);
  }

  template <bool kIsRamp>
  GLR_INLINE void repaint(const Team& team, const OwnTile& tile, int slot, const State& state,
                          RampSums* ramp) const {
    tile.for_touched_pixels(slot, [&](int pixel, uint32_t& cell, bool is_touched) {
      const Paint paint = tile.paint_of(slot);
      const Ink<kIsRamp> ink(paint, tile.centre_of(pixel));
      if (kIsRamp) ramp->start(ink.sample);
      const bool is_over = paint.blend == Blend::kOver;
      const float coverage = float_of(cell), amount = ink.opacity() * coverage;
      const float unhide = is_over ? 1 / (1 - amount) : 1;
      float amount_gradient = 0;
      GLR_ROLLED for (int c = paint.begin; c < paint.end; ++c) {
        const int i = pixel * tile.channels + c, lowest = state.lowest[i];
        const float below = state.values[i], value = ink.value(c);
        float shown = state.shown[i];
        if (paint.order > lowest) state.shown[i] = shown *= unhide;
        // With an amount of 0, a "max" shape is about to win only over a value of 0.
        const bool wins = amount == 0 ? (below == 0) & (value > 0) : paint.order == lowest;
        if ((paint.order < lowest) | !is_touched | ((paint.blend == Blend::kMax) & !wins))
          shown = 0;
        if (shown != 0) amount_gradient += shown * (is_over ? value - below : value);
        if (amount != 0) state.values[i] = blend(paint.blend, below, value, amount);
        if (!wishes.paints) continue;
        if (!kIsRamp) {
          team.add_from_neighbours(state.sums[slot * tile.channels + c].terms, shown * amount);
        } else if (paint.has_own_colors) {
          ramp->add(ink.sample, paint.first_field + c, shown * amount);
        }
      }
      if (is_touched) cell = bits_of(amount_gradient * ink.opacity());
      if (!wishes.paints) return;
      if (kIsRamp) {
        ramp->add(ink.sample, Ramp::kOpacity, amount_gradient * coverage * paint.opacity);
        ramp->finish(ink.sample, tile.centre_of(pixel));
      }
      team.add_from_neighbours(state.sums[Tiling::kSlots * tile.channels + slot].terms,
                               amount_gradient * coverage * ink.ramp_opacity);
    });
  }

  GLR_INLINE void pass_on_paint(const OwnTile& tile, int slot, int lane, const State& state) const {
    const Slot& own = tile.slots.memory.slots[slot];
    tile.for_colors(own, lane, [&](int c, int at) {
      const float sum = state.sums[slot * tile.channels + c].take();
      if (canvas.plane == Plane::kColor) result.add(result.paints[at], sum);
    });
    if (lane > 0) return;
    const float sum = state.sums[Tiling::kSlots * tile.channels + slot].take();
    if (canvas.plane != Plane::kCoverage) result.add(result.paints[own.first_paint], sum);
  }

  GLR_INLINE void integrate_boundaries(const Slots<Tiling>& slots, int count) const {
    const auto integrate = [&](int slot, int edge, Vector2 a, Vector2 b) {
      const auto& memory = slots.memory;
      const auto gain = [&](int row, int column) {
        return float_of(memory.cells[slot][row][column]);
      };
      const auto is_solid = [&](int row, int column) {
        return memory.solid[slot][row] >> column & 1;
      };
      EdgeIntegral<kWidth> integral(a, b);
      if (!integral.clip()) return;
      if (memory.slots[slot].is_tangled) {
        const Outline outline = slots.outline_of(slot);
        integral.add_exposed(outline, outline, slots.origin, is_solid, gain);
      } else {
        scene.for_pieces(memory.slots[slot].orientation, edge, a, b, slots.origin,
                         [&](Vector2 from, Vector2 to, int orientation)
                             GLR_INLINED { integral.add_piece(from, to, orientation, gain); });
      }
      integral.pass_on(result, edge);
    };
    slots.for_edges(count, /*from_the_left=*/false, integrate, [] {});
  }
};

using PaintGpuTilesBackward = PaintTilesBackward<GpuTiling, false>;
using PaintGpuRampsBackward = PaintTilesBackward<GpuTiling, true>;
GLR_TEAM_KERNEL(PaintGpuTilesBackward)
GLR_TEAM_KERNEL_FOR(2, PaintGpuRampsBackward)

}  // namespace glr::shapes::kernels
