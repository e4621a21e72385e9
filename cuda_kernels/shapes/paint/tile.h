// One team's part of a picture: a rectangle of pixels, in a range of channels.
//
// The team finds the shapes that touch it, and takes them a few at a time. Each gets a slot, in
// which some lanes work out its coverage. Then every lane goes through the slots for its own pixel.
#pragma once

#include "cuda_kernels/shapes/paint/row_sweep.h"

namespace glr::shapes::kernels {

using namespace glr::kernels;

// A lane for each pixel, and 16 for each slot.
struct GpuTiling {
  static constexpr int kHeight = 16, kWidth = 16, kSlots = 16, kSlotLanes = 16;
  static constexpr int kNeighbourhoods = kGpuTeamSize / 32;
  static constexpr int kBytes = kGpuTeamBytes;
  using Mask = uint32_t;
};

// One thread reads each edge as few times as it can, and stays within its core's cache.
struct HostTiling {
  static constexpr int kHeight = 64, kWidth = 64, kSlots = 1, kSlotLanes = 1;
  static constexpr int kNeighbourhoods = 1;
  static constexpr int kBytes = 1 << 20;
  using Mask = uint64_t;
};

// What every way of painting a Scene needs to know.
struct Canvas {
  ImageSize size;
  int channels;
  bool antialias;
  Strided<const float> background;
};

// Grid: (tiles across * ranges of channels, tiles down, images).
template <class Tiling>
class Tile {
 public:
  static constexpr int kHeight = Tiling::kHeight, kWidth = Tiling::kWidth;
  static constexpr int kPixels = kHeight * kWidth, kSlots = Tiling::kSlots;
  static constexpr int kBytesPerChannel = 4 * kSlots;
  using Mask = typename Tiling::Mask;

  // The start of the team's memory. The slots' colours follow it, and then the kernel's arrays.
  struct alignas(16) Memory {
    Shape shapes[kSlots];
    int indices[kSlots];
    Mask touched[kSlots][kHeight];
    uint32_t cells[kSlots][kHeight][kWidth + 1];
    uint16_t found[1024];
  };

  GLR_INLINE Tile(const Team& team, const Scene& scene, const Canvas& canvas, int range_channels,
                  int x, int y, int image)
      : image(image),
        first_channel(x % count_ranges(canvas.channels, range_channels) * range_channels),
        channels(least(range_channels, canvas.channels - first_channel)),
        left(x / count_ranges(canvas.channels, range_channels) * kWidth),
        top(y * kHeight),
        width(least(kWidth, canvas.size.width - left)),
        height(least(kHeight, canvas.size.height - top)),
        memory(*static_cast<Memory*>(team.memory)),
        team_(team),
        scene_(scene),
        antialias_(canvas.antialias) {
    team.for_each(kSlots * kHeight, [&](int item) {
      memory.touched[item / kHeight][item % kHeight] = 0;
      for (uint32_t& cell : memory.cells[item / kHeight][item % kHeight]) cell = 0;
    });
  }

  static GLR_INLINE int count_ranges(int channels, int range_channels) {
    return (channels - 1) / range_channels + 1;
  }

  GLR_INLINE float* own_arrays() const { return colors_of(kSlots); }
  GLR_INLINE Vector2 origin() const { return {static_cast<float>(left), static_cast<float>(top)}; }

  // Calls visit(slot) for each shape that touches the tile. It must `take_coverage` of that slot.
  template <class Visit>
  GLR_INLINE void for_each_shape(bool backward, const Visit& visit) {
    const auto sum = [&](int slot, int row) {
      if constexpr (kOwnsPixel) {
        sum_row(slot, row, [](int, uint32_t& cell, float coverage) { cell = bits_of(coverage); });
        memory.touched[slot][row] = 0;
      }
    };
    fill_slots(
        backward, [](int, Vector2, Vector2) {}, sum,
        [&](int slots) {
          for (int slot = 0; slot < slots; ++slot) visit(slot);
        });
  }

  // Calls visit(pixel, coverage) for this lane's pixels that a slot covers, and empties it.
  template <class Visit>
  GLR_INLINE void take_coverage(int slot, const Visit& visit) const {
    if constexpr (kOwnsPixel) {
      const int pixel = team_.lane();
      uint32_t& cell = memory.cells[slot][pixel / kWidth][pixel % kWidth];
      const float coverage = float_of(cell);
      if (coverage == 0) return;
      cell = 0;
      visit(pixel, coverage);
    } else {
      const Footprint& footprint = scene_.footprints[image][memory.indices[slot]];
      const int end = least(footprint.bottom - top, kHeight);
      for (int row = most(footprint.top - top, 0); row < end; ++row) {
        sum_row(slot, row, [&](int column, uint32_t& cell, float coverage) {
          cell = 0;
          if (coverage != 0) visit(row * kWidth + column, coverage);
        });
        memory.touched[slot][row] = 0;
      }
    }
  }

  // For a pass that needs the cells for longer: calls visit(slots) for each filling of the slots,
  // from the bottom up, and it must `clear` them. mark(slot, a, b) is called for each edge that may
  // cross pixels which it has not touched. `solid_pixels` gets, for each slot and row, those that
  // are wholly inside.
  template <class Mark, class Visit>
  GLR_INLINE void for_each_filling(Mask* solid_pixels, const Mark& mark, const Visit& visit) {
    const auto sum = [&](int slot, int row) {
      Mask covered = 0, solid = 0;
      sum_row(slot, row, [&](int column, uint32_t& cell, float coverage) {
        cell = bits_of(coverage);
        covered |= static_cast<Mask>(coverage > 0) << column;
        solid |= static_cast<Mask>(coverage == 1) << column;
      });
      memory.touched[slot][row] |= covered;
      solid_pixels[slot * kHeight + row] = antialias_ ? solid : 0;
    };
    fill_slots(/*backward=*/false, mark, sum, visit);
  }

  // Calls visit(pixel, cell, is_touched) for a slot's touched pixels. A cell holds the coverage as
  // the bits of a float. The call may come with is_touched false, if it is true for a neighbour.
  template <class Visit>
  GLR_INLINE void for_touched_pixels(int slot, const Visit& visit) const {
    if constexpr (kOwnsPixel) {
      const int pixel = team_.lane(), row = pixel / kWidth, column = pixel % kWidth;
      const bool is_touched = memory.touched[slot][row] >> column & 1;
      if (team_.any_neighbour(is_touched))
        visit(pixel, memory.cells[slot][row][column], is_touched);
    } else {
      for (int row = 0; row < kHeight; ++row) {
        for (Mask rest = memory.touched[slot][row]; rest; rest &= rest - 1) {
          const int column = lowest_bit(rest);
          visit(row * kWidth + column, memory.cells[slot][row][column], true);
        }
      }
    }
  }

  // Calls visit(slot, lane) for the lanes of the first `slots` slots.
  template <class Visit>
  GLR_INLINE void for_slot_lanes(int slots, const Visit& visit) const {
    team_.for_each(slots * Tiling::kSlotLanes,
                   [&](int item) { visit(item / Tiling::kSlotLanes, item % Tiling::kSlotLanes); });
  }

  // Calls visit(edge, a, b) for a lane's share of the edges, relative to the tile.
  template <class Visit>
  GLR_INLINE void for_edges(const Shape& shape, int lane, const Visit& visit) const {
    const Outline outline = scene_.outline(image, shape);
    for (int edge = lane; edge < shape.edge_count; edge += Tiling::kSlotLanes) {
      const Vector2 a = outline.vertices[edge] - origin(),
                    b = outline.vertices[edge + 1] - origin();
      // False for the NaN between contours.
      const bool is_near = (a.y + b.y == a.y + b.y) & (larger(a.y, b.y) >= 0) &
                           (smaller(a.y, b.y) <= kHeight) & (smaller(a.x, b.x) <= kWidth);
      if (is_near) visit(edge, a, b);
    }
  }

  // Empties the slots, once a visit has no more use for their cells.
  GLR_INLINE void clear(int slots) const {
    for_slot_rows(slots, [&](int slot, int row) {
      for (Mask& rest = memory.touched[slot][row]; rest; rest &= rest - 1) {
        memory.cells[slot][row][lowest_bit(rest)] = 0;
      }
    });
  }

  // How a slot's shape paints. Channels count from the tile's first, and end within the tile.
  struct Paint {
    int begin, end;
    const float* color;  // Indexed like them.
    float opacity;
    Blend blend;
    int index;  // Of the shape.
  };

  GLR_INLINE Paint paint_of(int slot) const {
    const Shape& shape = memory.shapes[slot];
    const int offset = shape.first_channel - first_channel;
    return {most(offset, 0), least(offset + shape.channel_count, channels),
            colors_of(slot), shape.opacity,
            shape.blend,     memory.indices[slot]};
  }

  // Calls visit(channel, index into the scene's colours) for a lane's share of a shape's channels.
  template <class Visit>
  GLR_INLINE void for_colors(const Shape& shape, int lane, const Visit& visit) const {
    const int offset = shape.first_channel - first_channel;
    const int end = least(offset + shape.channel_count, channels);
    for (int c = most(offset, 0) + lane; c < end; c += Tiling::kSlotLanes) {
      visit(c, shape.first_color + c - offset);
    }
  }

  const int image, first_channel, channels, left, top, width, height;
  Memory& memory;

 private:
  static constexpr bool kOwnsPixel = Team::kSize == kPixels;

  GLR_INLINE float* colors_of(int slot) const {
    return reinterpret_cast<float*>(&memory + 1) + slot * channels;
  }

  template <class Mark, class Sum, class Visit>
  GLR_INLINE void fill_slots(bool backward, const Mark& mark, const Sum& sum, const Visit& visit) {
    constexpr int kPage = sizeof memory.found / sizeof memory.found[0];
    const int pages = (scene_.shape_count + kPage - 1) / kPage;
    for (int turn = 0; turn < pages; ++turn) {
      const int first = (backward ? pages - 1 - turn : turn) * kPage;
      if (first != listed_from_) list_shapes(first, least(kPage, scene_.shape_count - first));
      for (int done = 0; done < listed_; done += kSlots) {
        const int slots = least(kSlots, listed_ - done);
        for_slot_lanes(slots, [&](int slot, int lane) {
          const int index =
              first + memory.found[backward ? listed_ - 1 - done - slot : done + slot];
          const Shape& shape = scene_.shapes[image][index];
          if (lane == 0) {
            memory.indices[slot] = index;
            memory.shapes[slot] = shape;
          }
          for_colors(shape, lane,
                     [&](int c, int at) { colors_of(slot)[c] = scene_.colors[image][at]; });
          add_outline(shape, index, slot, lane, mark);
        });
        team_.sync_neighbours();
        for_slot_rows(slots, sum);
        team_.sync();
        visit(slots);
        team_.sync();
      }
    }
  }

  GLR_INLINE void list_shapes(int first, int count) {
    const Footprint own = {static_cast<uint16_t>(left),
                           static_cast<uint16_t>(top),
                           static_cast<uint16_t>(left + width),
                           static_cast<uint16_t>(top + height),
                           first_channel,
                           first_channel + channels};
    const Vector2 half = {0.5f * kWidth, 0.5f * kHeight}, centre = origin() + half;
    const auto touches = [&](int item) {
      const Footprint footprint = scene_.footprints[image][first + item];
      if (!footprint.meets(own)) return false;
      const Shape& shape = scene_.shapes[image][first + item];
      const Vector2 axis = shape.axis, turned = {dot(axis, centre), cross(axis, centre)};
      const float along = fabsf(axis.x) * half.x + fabsf(axis.y) * half.y;
      const float across = fabsf(axis.y) * half.x + fabsf(axis.x) * half.y;
      return shape.turned_bounds.meets(
          {turned.x - along, turned.y - across, turned.x + along, turned.y + across});
    };
    listed_ = team_.select(count, touches, memory.found);
    listed_from_ = first;
  }

  template <class Visit>
  GLR_INLINE void for_slot_rows(int slots, const Visit& visit) const {
    team_.for_each(slots * kHeight, [&](int item) { visit(item / kHeight, item % kHeight); });
  }

  GLR_INLINE CellRow<kWidth, Mask> row_of(int slot, int row) const {
    return {memory.cells[slot][row], memory.touched[slot][row]};
  }

  template <class Mark>
  GLR_INLINE void add_outline(const Shape& shape, int index, int slot, int lane,
                              const Mark& mark) const {
    const int orientation = shape.orientation;
    const bool needs_sweep = antialias_ && orientation == 0;
    if (needs_sweep) {
      const Outline outline = scene_.outline(image, shape);
      const Footprint& footprint = scene_.footprints[image][index];
      const int end = least(footprint.bottom - top, height);
      for (int row = most(footprint.top - top, 0) + lane; row < end; row += Tiling::kSlotLanes) {
        const Vector2 corner = origin() + Vector2{0, static_cast<float>(row)};
        RowSweep<kWidth, Mask>::run(outline, shape.even_odd, corner, row_of(slot, row));
      }
    }
    for_edges(shape, lane, [&](int, Vector2 a, Vector2 b) {
      if (needs_sweep || !antialias_ || a.x == b.x || a.y == b.y) mark(slot, a, b);
      if (needs_sweep || a.y == b.y) return;
      const Slope slope(a, b);
      antialias_ ? add_area(slope, orientation, slot) : add_winding(slope, slot);
    });
  }

  GLR_INLINE void add_area(const Slope& slope, int orientation, int slot) const {
    const float end = smaller(slope.bottom.y, static_cast<float>(height));
    float y = larger(slope.top.y, 0), x = slope.x_at(y);
    for (int row = static_cast<int>(y); y < end; ++row) {
      const auto row_top = static_cast<float>(row);
      const float next_y = smaller(row_top + 1, end), next_x = slope.x_at(next_y);
      row_of(slot, row).add(x, y - row_top, next_x, next_y - row_top,
                            orientation * slope.direction);
      x = next_x;
      y = next_y;
    }
  }

  // Without antialiasing, cells count the winding at pixel centres, by the top-left rule.
  GLR_INLINE void add_winding(const Slope& slope, int slot) const {
    const float end = smaller(slope.bottom.y, static_cast<float>(height));
    for (float y = ceilf(larger(slope.top.y, 0) - 0.5f) + 0.5f; y < end; ++y) {
      const float column = larger(ceilf(slope.x_at(y) - 0.5f), 0);
      if (column >= kWidth) continue;
      row_of(slot, static_cast<int>(y)).add_at(static_cast<int>(column), slope.direction);
    }
  }

  // Sums a row's differences, and calls visit(column, cell, coverage) where either is not 0.
  template <class Visit>
  GLR_INLINE void sum_row(int slot, int row, const Visit& visit) const {
    const Mask touched = memory.touched[slot][row];
    if (!touched) return;
    uint32_t* cells = memory.cells[slot][row];
    const int last = highest_bit(touched);
    const bool antialias = antialias_;
    uint32_t sum = 0;
    for (int column = lowest_bit(touched); column < kWidth; ++column) {
      sum += cells[column];
      if ((column > last) & (sum == 0)) {
        cells[column] = 0;
        break;
      }
      const auto amount = static_cast<int>(sum);
      visit(column, cells[column],
            antialias
                ? static_cast<float>(least(most(amount, 0), kWholePixel)) * (1.0f / kWholePixel)
                : static_cast<float>(memory.shapes[slot].is_inside(amount)));
    }
  }

  const Team& team_;
  const Scene& scene_;
  bool antialias_;
  int listed_from_ = -1;
  int listed_ = 0;
};

// `amount` is opacity times coverage, and is not 0.
GLR_INLINE float blend(Blend how, float below, float value, float amount) {
  if (how == Blend::kMax) return amount > 0 && amount * value > below ? amount * value : below;
  return (how == Blend::kOver ? 1 - amount : 1) * below + amount * value;
}

}  // namespace glr::shapes::kernels
