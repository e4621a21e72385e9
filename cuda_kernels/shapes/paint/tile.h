// One team's part of a picture: a square of pixels, in a range of channels.
//
// The team finds the shapes that touch it, and takes them a few at a time. Each gets a slot, which
// is filled with its coverage. Then every lane goes through the slots for its own pixel.
#pragma once

#include "cuda_kernels/shapes/paint/shape_list.h"
#include "cuda_kernels/shapes/paint/slots.h"

namespace glr::shapes::kernels {

using namespace glr::kernels;

// How the channels are split among the teams of a tile. The last range may be shorter.
struct ChannelRanges {
  int count, channels;

  GLR_INLINE int column_of(unsigned x) const { return count == 1 ? x : x / count; }
};

// Grid: (tiles across * ranges of channels, tiles down, images).
template <class Tiling, bool kForGradient>
class Tile {
 public:
  static constexpr int kSide = Tiling::kSide, kPixels = kSide * kSide, kSlots = Tiling::kSlots;
  static constexpr int kBytesPerChannel = 4 * kSlots;
  using Mask = typename Tiling::Mask;

  // The start of the team's memory. The slots' colours follow it, and then the kernel's arrays.
  struct alignas(16) Memory {
    typename Slots<Tiling>::Memory slots;
    ShapeList::Memory list;
  };

  GLR_INLINE Tile(const Team& team, const Scene& scene, const Canvas& canvas, ChannelRanges ranges,
                  int x, int y, int image)
      : image(image),
        first_channel((x - ranges.column_of(x) * ranges.count) * ranges.channels),
        channels(least(ranges.channels, canvas.channels - first_channel)),
        left(ranges.column_of(x) * kSide),
        top(y * kSide),
        width(least(kSide, canvas.size.width - left)),
        height(least(kSide, canvas.size.height - top)),
        slots(team, scene, {static_cast<float>(left), static_cast<float>(top)}, height,
              canvas.antialias, static_cast<Memory*>(team.memory)->slots),
        team_(team),
        scene_(scene),
        list_(team, scene, scene.bins.of(image, left / kSide, y, canvas.shapes),
              {image, slots.origin + Vector2{0.5f * kSide, 0.5f * kSide}, 0.5f * kSide,
               first_channel, first_channel + channels},
              static_cast<Memory*>(team.memory)->list),
        plane_(canvas.plane) {
    // One thread clears just the cells that it has used. Many clear just the slots that they need.
    if constexpr (!kOwnsPixel) slots.clear(kSlots);
  }

  GLR_INLINE bool is_empty() { return list_.is_empty(); }
  GLR_INLINE float* own_arrays() const { return colors_of(kSlots); }

  // Calls visit(slot) for each shape that may cover a pixel of this lane. It must `take_coverage`.
  template <class Visit>
  GLR_INLINE void for_each_shape(bool backward, const Visit& visit) {
    list_.for_each_lot<kSlots>(backward, [&](int first, int count, bool is_repeat) {
      if constexpr (kOwnsPixel) {
        if (!is_repeat) fill_and_sum(first, count);
        uint32_t rest = 0;
        for (int slot = 0; slot < count; ++slot) rest |= uint32_t{own_cell(slot) != 0} << slot;
        while (rest) {
          const int slot = backward ? highest_bit(rest) : lowest_bit(rest);
          rest ^= 1u << slot;
          visit(slot);
        }
        team_.sync();
      } else {
        fill(first, count);
        for (int slot = 0; slot < count; ++slot) visit(backward ? count - 1 - slot : slot);
      }
    });
  }

  // Calls visit(pixel, coverage) for this lane's pixels that a slot covers.
  template <class Visit>
  GLR_INLINE void take_coverage(int slot, const Visit& visit) const {
    if constexpr (kOwnsPixel) {
      visit(team_.lane(), float_of(own_cell(slot)));
    } else {
      const Shape& shape = scene_.shapes[slots.memory.slots[slot].place];
      const int end = least(shape.bottom - top, kSide);
      for (int row = most(shape.top - top, 0); row < end; ++row) {
        slots.sum_row(slot, row, [&](int column, uint32_t& cell, float coverage) {
          cell = 0;
          if (coverage != 0) visit(row * kSide + column, coverage);
        });
        slots.memory.touched[slot][row] = 0;
      }
    }
  }

  // For the last pass, which may change the cells that are touched: calls visit(count) for each
  // filling of the slots, from the bottom up.
  template <class Visit>
  GLR_INLINE void for_each_filling(const Visit& visit) {
    list_.for_each_lot<kSlots>(/*backward=*/false, [&](int first, int count, bool is_repeat) {
      if (!kOwnsPixel || !is_repeat) fill_and_sum(first, count);
      visit(count);
      team_.sync();
      if constexpr (!kOwnsPixel) slots.clear_touched(count);
    });
  }

  // Calls visit(slot) for those of a filling that may touch a pixel of this lane. `in_step`,
  // neighbours visit the same ones.
  template <class Visit>
  GLR_INLINE void for_touching_slots(int count, bool in_step, const Visit& visit) const {
    uint32_t rest = kOwnsPixel ? 0 : (1u << count) - 1;
    for (int slot = 0; kOwnsPixel && slot < count; ++slot) {
      rest |= uint32_t{in_step ? team_.any_neighbour(is_touched(slot)) : is_touched(slot)} << slot;
    }
    for (; rest; rest &= rest - 1) visit(lowest_bit(rest));
  }

  // Calls visit(pixel, cell, is_touched) for this lane's pixels that such a slot touches, or that
  // keep it in step. A cell holds the coverage as the bits of a float.
  template <class Visit>
  GLR_INLINE void for_touched_pixels(int slot, const Visit& visit) const {
    if constexpr (kOwnsPixel) {
      visit(team_.lane(), own_cell(slot), is_touched(slot));
    } else {
      for (int row = 0; row < kSide; ++row) {
        for (Mask rest = slots.memory.touched[slot][row]; rest; rest &= rest - 1) {
          const int column = lowest_bit(rest);
          visit(row * kSide + column, slots.memory.cells[slot][row][column], true);
        }
      }
    }
  }

  GLR_INLINE Paint paint_of(int slot) const {
    const Slot& own = slots.memory.slots[slot];
    const float* ramp = own.is_ramp ? scene_.paints + own.first_paint + 1 : nullptr;
    return {most(own.first_channel - first_channel, 0),
            least(own.end_channel - first_channel, channels),
            colors_of(slot),
            own.opacity,
            own.blend,
            own.order,
            reinterpret_cast<const Ramp*>(ramp),
            Ramp::kColor + first_channel - own.first_channel,
            plane_ == Plane::kColor};
  }

  GLR_INLINE Vector2 centre_of(int pixel) const {
    return slots.origin + Vector2{static_cast<float>(pixel % kSide) + 0.5f,
                                  static_cast<float>(pixel / kSide) + 0.5f};
  }

  // Calls visit(channel, index into the scene's paints) for a lane's share of a shape's channels.
  template <class Record, class Visit>
  GLR_INLINE void for_colors(const Record& shape, int lane, const Visit& visit) const {
    const int offset = shape.first_channel - first_channel;
    const int end = least(shape.end_channel - first_channel, channels);
    for (int c = most(offset, 0) + lane; c < end; c += Tiling::kSlotLanes) {
      visit(c, shape.first_paint + 1 + c - offset);
    }
  }

  const int image, first_channel, channels, left, top, width, height;
  const Slots<Tiling> slots;

 private:
  static constexpr bool kOwnsPixel = Team::kSize == kPixels;

  GLR_INLINE float* colors_of(int slot) const {
    return reinterpret_cast<float*>(static_cast<Memory*>(team_.memory) + 1) + slot * channels;
  }

  GLR_INLINE uint32_t& own_cell(int slot) const {
    const unsigned pixel = team_.lane();
    return slots.memory.cells[slot][pixel / kSide][pixel % kSide];
  }

  GLR_INLINE bool is_touched(int slot) const {
    const unsigned pixel = team_.lane();
    return slots.memory.touched[slot][pixel / kSide] >> pixel % kSide & 1;
  }

  GLR_INLINE void fill_and_sum(int first, int count) const {
    fill(first, count);
    slots.template sum<kForGradient>(count);
    team_.sync();
  }

  GLR_INLINE void fill(int first, int count) const {
    slots.for_lanes(count,
                    [&](int slot, int lane) { open(slot, lane, list_.order_of(first + slot)); });
    if constexpr (kOwnsPixel) slots.clear(count);
    team_.sync_neighbours();
    slots.template add_outlines<kForGradient>(count);
  }

  GLR_INLINE void open(int slot, int lane, int order) const {
    const int place = scene_.place_of(image, order);
    const Shape& shape = scene_.shapes[place];
    const bool has_opacity = plane_ != Plane::kCoverage;
    if (lane == 0) {
      slots.memory.slots[slot] = {order,
                                  place,
                                  shape.first_channel,
                                  shape.end_channel,
                                  shape.first_paint,
                                  has_opacity ? scene_.paints[shape.first_paint] : 1,
                                  shape.blend == Blend::kUnion ? Blend::kAdd : shape.blend,
                                  shape.even_odd != 0,
                                  shape.is_ramp && has_opacity,
                                  shape.is_tangled(),
                                  static_cast<signed char>(shape.orientation())};
    }
    const float plain = plane_ == Plane::kAlpha && shape.blend == Blend::kAdd ? 0 : 1;
    for_colors(shape, lane, [&](int c, int at) {
      colors_of(slot)[c] = plane_ == Plane::kColor ? scene_.paints[at] : plain;
    });
  }

  const Team& team_;
  const Scene& scene_;
  ShapeList list_;
  Plane plane_;
};

}  // namespace glr::shapes::kernels
