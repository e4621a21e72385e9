// One team's part of a picture: a rectangle of pixels, in a range of channels.
//
// The team finds the shapes that touch it, and takes them a few at a time. Each gets a slot, in
// which some lanes work out its coverage. Then every lane goes through the slots for its own pixel.
#pragma once

#include "cuda_kernels/shapes/paint/canvas.h"
#include "cuda_kernels/shapes/paint/row_sweep.h"

namespace glr::shapes::kernels {

using namespace glr::kernels;

// Grid: (tiles across * ranges of channels, tiles down, images).
template <class Tiling>
class Tile {
 public:
  static constexpr int kHeight = Tiling::kSide, kWidth = Tiling::kSide;
  static constexpr int kPixels = kHeight * kWidth, kSlots = Tiling::kSlots;
  static constexpr int kBytesPerChannel = 4 * kSlots;
  using Mask = typename Tiling::Mask;

  struct Slot {
    int order, place;  // Of the shape.
    int first_channel, end_channel;
    int first_paint;
    float opacity;
    Blend blend;
    bool even_odd, is_ramp;
  };

  // The start of the team's memory. The slots' colours follow it, and then the kernel's arrays.
  struct alignas(16) Memory {
    Slot slots[kSlots];
    Mask touched[kSlots][kHeight];
    uint32_t cells[kSlots][kHeight][kWidth + 1];
    uint16_t words[256];   // Of the bins, that have a bit set,
    uint16_t found[1024];  // and the bits of 32 of those.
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
        bits_(scene.bins.of(image, left / kWidth, y, canvas.shapes)),
        antialias_(canvas.antialias),
        plane_(canvas.plane) {
    team.for_each(kSlots * kHeight, [&](int item) {
      memory.touched[item / kHeight][item % kHeight] = 0;
      for (uint32_t& cell : memory.cells[item / kHeight][item % kHeight]) cell = 0;
    });
  }

  static GLR_INLINE int count_ranges(int channels, int range_channels) {
    return (channels - 1) / range_channels + 1;
  }

  GLR_INLINE bool may_have_shapes() const { return bits_.any(); }
  GLR_INLINE const Shape& shape_of(int slot) const {
    return scene_.shapes[memory.slots[slot].place];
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
      const Shape& shape = shape_of(slot);
      const int end = least(shape.bottom - top, kHeight);
      for (int row = most(shape.top - top, 0); row < end; ++row) {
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
  GLR_INLINE void for_edges(const Shape& shape, int lane, bool from_the_left,
                            const Visit& visit) const {
    for_tile_edges<kWidth, Tiling::kSlotLanes>(scene_.outline(shape), origin(), lane, from_the_left,
                                               visit);
  }

  // Empties the slots, once a visit has no more use for their cells.
  GLR_INLINE void clear(int slots) const {
    for_slot_rows(slots, [&](int slot, int row) {
      for (Mask& rest = memory.touched[slot][row]; rest; rest &= rest - 1) {
        memory.cells[slot][row][lowest_bit(rest)] = 0;
      }
    });
  }

  GLR_INLINE Paint paint_of(int slot) const {
    const Slot& own = memory.slots[slot];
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
    return origin() + Vector2{static_cast<float>(pixel % kWidth) + 0.5f,
                              static_cast<float>(pixel / kWidth) + 0.5f};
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
  Memory& memory;

 private:
  static constexpr bool kOwnsPixel = Team::kSize == kPixels;

  GLR_INLINE float* colors_of(int slot) const {
    return reinterpret_cast<float*>(&memory + 1) + slot * channels;
  }

  static constexpr int kPageWords = sizeof(Memory::words) / sizeof(uint16_t), kPartWords = 32;

  template <class Mark, class Sum, class Visit>
  GLR_INLINE void fill_slots(bool backward, const Mark& mark, const Sum& sum, const Visit& visit) {
    const auto in_order = [&](int turn, int count) { return backward ? count - 1 - turn : turn; };
    const int pages = (count_words() + kPageWords - 1) / kPageWords;
    for (int page = 0; page < pages; ++page) {
      list_words(in_order(page, pages));
      const int parts = (word_count_ + kPartWords - 1) / kPartWords;
      for (int part = 0; part < parts; ++part) {
        list_shapes(in_order(part, parts));
        for (int done = 0; done < found_count_; done += kSlots) {
          const int slots = least(kSlots, found_count_ - done);
          for_slot_lanes(slots, [&](int slot, int lane) {
            const int item = memory.found[in_order(done + slot, found_count_)];
            fill_slot(slot, lane, 32 * word_of(item) + item % 32, mark);
          });
          team_.sync_neighbours();
          for_slot_rows(slots, sum);
          team_.sync();
          visit(slots);
          team_.sync();
        }
      }
    }
  }

  GLR_INLINE int count_words() const { return bits_.range.end_word() - bits_.range.first_word(); }

  GLR_INLINE int word_of(int item) const {
    const int listed = listed_part_ * kPartWords + item / 32;
    return bits_.range.first_word() + (count_words() <= kPartWords
                                           ? listed
                                           : listed_page_ * kPageWords + memory.words[listed]);
  }

  GLR_INLINE void list_words(int page) {
    if (page == listed_page_) return;
    listed_page_ = page;
    listed_part_ = -1;
    word_count_ = least(count_words() - page * kPageWords, kPageWords);
    if (count_words() <= kPartWords) return;
    const int first = bits_.range.first_word() + page * kPageWords;
    const auto has_shapes = [&](int word) { return bits_.word(first + word) != 0; };
    team_.sync();
    word_count_ = team_.select(word_count_, has_shapes, memory.words);
    team_.sync();
  }

  GLR_INLINE void list_shapes(int part) {
    if (part == listed_part_) return;
    if (listed_part_ >= 0) team_.sync();
    listed_part_ = part;
    const Vector2 half = {0.5f * kWidth, 0.5f * kHeight}, centre = origin() + half;
    const auto touches = [&](int item) -> bool {
      const int word = word_of(item);
      if (!(bits_.word(word) >> item % 32 & 1)) return false;
      const Shape& shape = scene_.shapes[scene_.place_of(image, 32 * word + item % 32)];
      const Vector2 axis = shape.axis, turned = {dot(axis, centre), cross(axis, centre)};
      const float along = fabsf(axis.x) * half.x + fabsf(axis.y) * half.y;
      const float across = fabsf(axis.y) * half.x + fabsf(axis.x) * half.y;
      return (shape.first_channel < first_channel + channels) &
             (shape.end_channel > first_channel) &
             shape.turned_bounds.meets(
                 {turned.x - along, turned.y - across, turned.x + along, turned.y + across});
    };
    const int words = least(kPartWords, word_count_ - part * kPartWords);
    found_count_ = team_.select(32 * words, touches, memory.found);
  }

  template <class Mark>
  GLR_INLINE void fill_slot(int slot, int lane, int order, const Mark& mark) const {
    const int place = scene_.place_of(image, order);
    const Shape& shape = scene_.shapes[place];
    const bool has_opacity = plane_ != Plane::kCoverage;
    if (lane == 0) {
      memory.slots[slot] = {order,
                            place,
                            shape.first_channel,
                            shape.end_channel,
                            shape.first_paint,
                            has_opacity ? scene_.paints[shape.first_paint] : 1,
                            shape.blend == Blend::kUnion ? Blend::kAdd : shape.blend,
                            shape.even_odd != 0,
                            shape.is_ramp && has_opacity};
    }
    const float plain = plane_ == Plane::kAlpha && shape.blend == Blend::kAdd ? 0 : 1;
    for_colors(shape, lane, [&](int c, int at) {
      colors_of(slot)[c] = plane_ == Plane::kColor ? scene_.paints[at] : plain;
    });
    add_outline(shape, slot, lane, mark);
  }

  template <class Visit>
  GLR_INLINE void for_slot_rows(int slots, const Visit& visit) const {
    team_.for_each(slots * kHeight, [&](int item) { visit(item / kHeight, item % kHeight); });
  }

  GLR_INLINE CellRow<kWidth, Mask> row_of(int slot, int row) const {
    return {memory.cells[slot][row], memory.touched[slot][row]};
  }

  template <class Mark>
  GLR_INLINE void add_outline(const Shape& shape, int slot, int lane, const Mark& mark) const {
    const bool needs_sweep = antialias_ && shape.is_tangled();
    if (needs_sweep) {
      const int end = least(shape.bottom - top, height);
      for (int row = most(shape.top - top, 0) + lane; row < end; row += Tiling::kSlotLanes) {
        const Vector2 corner = origin() + Vector2{0, static_cast<float>(row)};
        RowSweep<kWidth, Mask, Outline>::run(scene_.outline(shape), true, corner,
                                             row_of(slot, row));
      }
    }
    const int known = shape.orientation();
    for_edges(shape, lane, !needs_sweep, [&](int edge, Vector2 a, Vector2 b) GLR_INLINED {
      if (needs_sweep || !antialias_ || a.x == b.x || a.y == b.y) mark(slot, a, b);
      if (needs_sweep || a.y == b.y) return;
      if (!antialias_) return add_winding(Slope(a, b), slot);
      scene_.for_pieces(known, edge, a, b, origin(),
                        [&](Vector2 from, Vector2 to, int orientation) GLR_INLINED {
                          if (larger(from.x, to.x) < 0)
                            return add_from_the_left(from.y, to.y, orientation, slot);
                          add_area(Slope(from, to), orientation, slot);
                        });
    });
  }

  // Such a piece covers the whole width of its rows.
  GLR_INLINE void add_from_the_left(float from, float to, int orientation, int slot) const {
    const auto fixed = [&](float y) {
      return static_cast<int>(clamp(y, 0, static_cast<float>(height)) * kWholePixel);
    };
    const int sign = from < to ? orientation : -orientation, end = fixed(larger(from, to));
    for (int y = fixed(smaller(from, to)), next; y < end; y = next) {
      next = least((y | (kWholePixel - 1)) + 1, end);
      row_of(slot, y / kWholePixel).add_at(0, sign * (next - y));
    }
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
      visit(column, cells[column],
            antialias ? coverage_of(sum)
                      : static_cast<float>(
                            is_inside(static_cast<int>(sum), memory.slots[slot].even_odd)));
    }
  }

  const Team& team_;
  const Scene& scene_;
  TileBits bits_;
  bool antialias_;
  Plane plane_;
  // What the lists hold, which the next pass often needs again.
  int listed_page_ = -1, listed_part_ = -1;
  int word_count_ = 0, found_count_ = 0;
};

}  // namespace glr::shapes::kernels
