// From the gradient of a picture to that of its Scene and background.
//
// What a shape does to a value reaches the picture multiplied by the transmittance of the shapes
// above it: the product of their 1 - amount. A pass from the top down finds that product, and the
// lowest shape that still shows. A pass from the bottom up then repaints the tile, dividing each
// factor out again, and so knows both what lies below each shape and how much of it shows.
// No division meets a zero, because the first pass stops above one.
#pragma once

#include "cuda_kernels/core/sums.h"
#include "cuda_kernels/shapes/paint/edge_walk.h"
#include "cuda_kernels/shapes/paint/paint.h"

namespace glr::shapes::kernels {

using namespace glr::kernels;

template <class Tiling>
struct PaintTilesBackward {
  using OwnTile = Tile<Tiling>;
  using Mask = typename Tiling::Mask;
  using Paint = typename OwnTile::Paint;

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

  static constexpr int kPixels = OwnTile::kPixels, kWidth = Tiling::kWidth;
  static constexpr int kSolidMasks = Tiling::kSlots * Tiling::kHeight;
  // The masks follow the slots' colours, and may have to skip a float to be aligned.
  static constexpr int kMayPad = Tiling::kSlots % 2;
  static constexpr int kFixedBytes = sizeof(typename OwnTile::Memory) + 4 * kMayPad +
                                     kSolidMasks * sizeof(Mask) + Tiling::kSlots * sizeof(Sum);
  static constexpr int kBytesPerChannel =
      OwnTile::kBytesPerChannel + 4 * 3 * kPixels + Tiling::kSlots * sizeof(Sum);

  Scene scene;
  Canvas canvas;
  int range_channels;
  bool has_max;
  bool moves_edges;  // Whether the outlines' gradient is wanted.
  Batch<const float> picture_gradient;
  SceneGradient result;
  Adder<float> add;
  Strided<float> background_gradient;
  Adder<float> add_to_background;

  // All but the last are [pixel][channel].
  struct State {
    float* values;
    float* shown;  // The transmittance, and later that times the picture's gradient.
    int* lowest;   // The lowest shape that shows, or -1 if the background does.
    Sum* sums;     // [slot][channel] for the colours, then [slot] for the opacities.
  };

  GLR_INLINE void operator()(const Team& team, int x, int y, int image) const {
    OwnTile tile(team, scene, canvas, range_channels, x, y, image);
    const int count = kPixels * tile.channels;
    auto* solid = reinterpret_cast<Mask*>(tile.own_arrays() + (kMayPad & tile.channels));
    auto* arrays = reinterpret_cast<float*>(solid + kSolidMasks);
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
    fill_background(team, tile, canvas.background, state.values);
    team.sync();
    const auto mark = [&](int slot, Vector2 a, Vector2 b) { touch_edge(tile, slot, a, b); };
    tile.for_each_filling(solid, mark, [&](int slots) {
      for (int slot = 0; slot < slots; ++slot) repaint(team, tile, slot, state);
      team.sync();
      tile.for_slot_lanes(slots, [&](int slot, int lane) {
        pass_on_paint(tile, slot, lane, state);
        if (moves_edges) integrate_boundary(tile, slot, lane, solid + slot * Tiling::kHeight);
      });
      team.sync_neighbours();
      tile.clear(slots);
    });
  }

  // Calls visit(i, value, amount) for each value [pixel][channel] that a slot's shape changes.
  template <class Visit>
  static GLR_INLINE void for_painted_values(const OwnTile& tile, int slot, const Paint& paint,
                                            const Visit& visit) {
    tile.take_coverage(slot, [&](int pixel, float coverage) {
      const float amount = paint.opacity * coverage;
      if (amount == 0) return;
      for (int c = paint.begin; c < paint.end; ++c)
        visit(pixel * tile.channels + c, paint.color[c], amount);
    });
  }

  static GLR_INLINE void find_winners(const OwnTile& tile, int slot, const State& state) {
    const Paint paint = tile.paint_of(slot);
    for_painted_values(tile, slot, paint, [&](int i, float value, float amount) {
      const float blended = blend(paint.blend, state.values[i], value, amount);
      if (paint.blend == Blend::kMax && blended > state.values[i]) state.lowest[i] = paint.index;
      state.values[i] = blended;
    });
  }

  static GLR_INLINE void find_transmittance(const OwnTile& tile, int slot, const State& state) {
    const Paint paint = tile.paint_of(slot);
    for_painted_values(tile, slot, paint, [&](int i, float, float amount) {
      if (paint.blend != Blend::kOver || paint.index < state.lowest[i]) return;
      const float shown = state.shown[i] * (1 - amount);
      if (fabsf(shown) < 1e-10f) {
        state.lowest[i] = paint.index;
      } else {
        state.shown[i] = shown;
      }
    });
  }

  // Multiplies the picture's gradient in, and gives the background its share.
  GLR_INLINE void take_gradient(const Team& team, const OwnTile& tile, const State& state) const {
    const int64_t* strides = background_gradient.strides;
    const bool is_image = strides[1] || strides[2], is_one_value = !is_image && !strides[3];
    const int channels = tile.channels;
    team.for_each(kPixels, [&](int pixel) {
      const int row = tile.top + pixel / kWidth, column = tile.left + pixel % kWidth;
      const bool is_inside = row < canvas.size.height && column < canvas.size.width;
      const int64_t offset = is_inside ? canvas.size.offset(row, column) * canvas.channels : 0;
      const float* incoming = picture_gradient[tile.image] + offset + tile.first_channel;
      float* shown = state.shown + pixel * channels;
      const int* lowest = state.lowest + pixel * channels;
      float sum = 0;
      for (int c = 0; c < channels; ++c) {
        shown[c] = is_inside ? shown[c] * read_only(incoming[c]) : 0;
        sum += lowest[c] < 0 ? shown[c] : 0;
      }
      if (is_one_value) return team.add_from_neighbours(state.sums[0].terms, sum);
      for (int c = 0; c < channels; ++c) {
        const float share = lowest[c] < 0 ? shown[c] : 0;
        if (!is_image) {
          team.add_from_neighbours(state.sums[c].terms, share);
        } else if (is_inside) {
          add_to_background(background_gradient(tile.image, row, column, tile.first_channel + c),
                            share);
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
  static GLR_INLINE void repaint(const Team& team, const OwnTile& tile, int slot,
                                 const State& state) {
    tile.for_touched_pixels(slot, [&](int pixel, uint32_t& cell, bool is_touched) {
      const Paint paint = tile.paint_of(slot);
      const bool is_over = paint.blend == Blend::kOver;
      const float coverage = float_of(cell), amount = paint.opacity * coverage;
      const float unhide = is_over ? 1 / (1 - amount) : 1;
      float amount_gradient = 0;
      for (int c = paint.begin; c < paint.end; ++c) {
        const int i = pixel * tile.channels + c, lowest = state.lowest[i];
        const float below = state.values[i], value = paint.color[c];
        float shown = state.shown[i];
        if (paint.index > lowest) state.shown[i] = shown *= unhide;
        // With an amount of 0, a "max" shape is about to win only over a value of 0.
        const bool wins = amount == 0 ? (below == 0) & (value > 0) : paint.index == lowest;
        if ((paint.index < lowest) | !is_touched | ((paint.blend == Blend::kMax) & !wins))
          shown = 0;
        if (shown != 0) amount_gradient += shown * (is_over ? value - below : value);
        if (amount != 0) state.values[i] = blend(paint.blend, below, value, amount);
        team.add_from_neighbours(state.sums[slot * tile.channels + c].terms, shown * amount);
      }
      team.add_from_neighbours(state.sums[Tiling::kSlots * tile.channels + slot].terms,
                               amount_gradient * coverage);
      if (is_touched) cell = bits_of(amount_gradient * paint.opacity);
    });
  }

  GLR_INLINE void pass_on_paint(const OwnTile& tile, int slot, int lane, const State& state) const {
    tile.for_colors(tile.memory.shapes[slot], lane, [&](int c, int at) {
      add(result.colors[tile.image][at], state.sums[slot * tile.channels + c].take());
    });
    if (lane > 0) return;
    add(result.opacities[tile.image][tile.memory.indices[slot]],
        state.sums[Tiling::kSlots * tile.channels + slot].take());
  }

  // It starts from the nearer end, where float is precise.
  static GLR_INLINE Stretch stretch_of(Vector2 a, Vector2 b, bool& is_reversed) {
    is_reversed = dot(a, a) > dot(b, b);
    return is_reversed ? Stretch{b, a - b, 0, 1} : Stretch{a, b - a, 0, 1};
  }

  // A pixel needs a gradient wherever an edge runs, also where that left no coverage.
  static GLR_INLINE void touch_edge(const OwnTile& tile, int slot, Vector2 a, Vector2 b) {
    bool is_reversed;
    Stretch stretch = stretch_of(a, b, is_reversed);
    if ((a.x == b.x && a.y == b.y) || !stretch.clip(kWidth, Tiling::kHeight)) return;
    stretch.for_each_pixel(kWidth, Tiling::kHeight, [&](int row, int column, float, float, float) {
      Team::set_bits(tile.memory.touched[slot][row], static_cast<Mask>(Mask{1} << column));
    });
  }

  // No boundary runs through a pixel that is wholly inside, which spares most tests of exposure.
  static GLR_INLINE bool trim_hidden_ends(Stretch& stretch, const Mask* solid) {
    float begin = stretch.end, end = stretch.begin;
    stretch.for_each_pixel(kWidth, Tiling::kHeight,
                           [&](int row, int column, float from, float to, float weight) {
                             if (weight == 1 && (solid[row] >> column & 1)) return;
                             begin = smaller(from, begin);
                             end = larger(to, end);
                           });
    stretch.begin = begin;
    stretch.end = end;
    return begin < end;
  }

  // The point at s along an edge moves with its ends in the ratio 1 - s to s.
  GLR_INLINE void integrate_boundary(const OwnTile& tile, int slot, int lane,
                                     const Mask* solid) const {
    const Shape& shape = tile.memory.shapes[slot];
    tile.for_edges(shape, lane, [&](int edge, Vector2 a, Vector2 b) {
      if (larger(a.x, b.x) < 0 || (a.x == b.x && a.y == b.y)) return;
      bool is_reversed;
      Stretch whole = stretch_of(a, b, is_reversed);
      if (!whole.clip(kWidth, Tiling::kHeight)) return;
      if (shape.orientation == 0 && !trim_hidden_ends(whole, solid)) return;
      float of_start = 0, of_end = 0;
      for (Stretch part = whole; part.begin < whole.end; part.begin = part.end) {
        auto orientation = static_cast<float>(shape.orientation);
        if (shape.orientation == 0) {
          const Exposure exposure(shape, scene.outline(tile.image, shape), tile.origin(), whole);
          part.end = exposure.next_change(part.begin);
          orientation = exposure.orientation_at(0.5f * (part.begin + part.end), b - a);
          if (orientation == 0) continue;
        }
        part.for_each_pixel(kWidth, Tiling::kHeight,
                            [&](int row, int column, float from, float to, float weight) {
                              const float gained = orientation * weight * (to - from) *
                                                   float_of(tile.memory.cells[slot][row][column]);
                              of_start += gained * (1 - 0.5f * (from + to));
                              of_end += gained * 0.5f * (from + to);
                            });
      }
      Vector2* ends = result.vertices[tile.image] + shape.first_vertex + edge;
      const Vector2 outward = quarter_turn(b - a);
      for (int end = 0; end < 2; ++end) {
        const float gained = (end == 1) != is_reversed ? of_end : of_start;
        add(ends[end].x, gained * outward.x);
        add(ends[end].y, gained * outward.y);
      }
    });
  }
};

using PaintGpuTilesBackward = PaintTilesBackward<GpuTiling>;
GLR_TEAM_KERNEL(PaintGpuTilesBackward)

}  // namespace glr::shapes::kernels
