// The shapes that touch one tile, in painting order.
//
// The bins have a bit for each shape. Their words are read a page at a time, and those that have a
// bit set are taken in parts. A part keeps the bits of the shapes whose tight box meets the tile.
#pragma once

#include "cuda_kernels/core/team.h"
#include "cuda_kernels/shapes/scene.h"

namespace glr::shapes::kernels {

using namespace glr::kernels;

class ShapeList {
 public:
  static constexpr int kPageWords = 256, kPartWords = 32;

  struct Memory {
    uint32_t kept[kPartWords];
    uint16_t ends[kPartWords];   // How many bits are kept, up to and with each word.
    uint16_t words[kPageWords];  // Of the page, that have a bit set.
  };

  // A square of pixels, in a half-open range of channels.
  struct Area {
    int image;
    Vector2 centre;
    float half_side;
    int first_channel, end_channel;
  };

  GLR_INLINE ShapeList(const Team& team, const Scene& scene, const TileBits& bits, const Area& area,
                       Memory& memory)
      : team_(team), scene_(scene), bits_(bits), area_(area), memory_(memory) {}

  GLR_INLINE bool is_empty() {
    for (int page = 0; page < count_pages(); ++page) {
      list_words(page);
      for (int part = 0; part < count_parts(); ++part) {
        list_shapes(part);
        if (shape_count_ > 0) return false;
      }
    }
    return true;
  }

  // Calls visit(first, count, is_repeat) for lots of at most kMost shapes, which `order_of` knows
  // meanwhile. The lots are the same both ways, so a pass may begin with the one that was last.
  template <int kMost, class Visit>
  GLR_INLINE void for_each_lot(bool backward, const Visit& visit) {
    const auto in_order = [&](int turn, int count) { return backward ? count - 1 - turn : turn; };
    for (int page = 0; page < count_pages(); ++page) {
      list_words(in_order(page, count_pages()));
      for (int part = 0; part < count_parts(); ++part) {
        list_shapes(in_order(part, count_parts()));
        const int lots = (shape_count_ + kMost - 1) / kMost;
        for (int turn = 0; turn < lots; ++turn) {
          const int first = in_order(turn, lots) * kMost;
          visit(first, least(kMost, shape_count_ - first), first == visited_);
          visited_ = first;
        }
      }
    }
  }

  GLR_INLINE int order_of(int item) const {
    int index = 0;
    for (int step = kPartWords / 2; step > 0; step /= 2) {
      if (memory_.ends[index + step - 1] <= item) index += step;
    }
    uint32_t bits = memory_.kept[index];
    for (int skipped = index ? memory_.ends[index - 1] : 0; skipped < item; ++skipped) {
      bits &= bits - 1;
    }
    return 32 * word_of(index) + lowest_bit(bits);
  }

 private:
  GLR_INLINE int count_words() const { return bits_.range.end_word() - bits_.range.first_word(); }
  GLR_INLINE int count_pages() const { return (count_words() + kPageWords - 1) / kPageWords; }
  GLR_INLINE int count_parts() const { return (word_count_ + kPartWords - 1) / kPartWords; }

  GLR_INLINE int word_of(int index) const {
    const int listed = part_ * kPartWords + index;
    return bits_.range.first_word() +
           (count_words() <= kPartWords ? listed : page_ * kPageWords + memory_.words[listed]);
  }

  GLR_INLINE void list_words(int page) {
    if (page == page_) return;
    page_ = page;
    part_ = -1;
    word_count_ = least(count_words() - page * kPageWords, kPageWords);
    if (count_words() <= kPartWords) return;
    const int first = bits_.range.first_word() + page * kPageWords;
    const auto has_shapes = [&](int word) { return bits_.word(first + word) != 0; };
    team_.sync();
    word_count_ = team_.select(word_count_, has_shapes, memory_.words);
  }

  GLR_INLINE void list_shapes(int part) {
    if (part == part_) return;
    part_ = part;
    visited_ = -1;
    // Shapes in a row are often close together, so they go to different lanes.
    constexpr int kLanes = Team::kSize == 1 ? 1 : 8;
    constexpr uint32_t kLaneBits = kLanes == 1 ? ~0u : 0x01010101u;
    team_.for_each(kPartWords * kLanes, [&](int item) {
      const int index = item / kLanes;
      const bool is_listed = part * kPartWords + index < word_count_;
      const int word = is_listed ? word_of(index) : 0;
      const uint32_t bits = is_listed ? bits_.word(word) : 0;
      if (item % kLanes == 0) memory_.kept[index] = bits;
      team_.sync_neighbours();
      for (uint32_t rest = bits & kLaneBits << item % kLanes; rest; rest &= rest - 1) {
        const int bit = lowest_bit(rest);
        if (!touches(32 * word + bit)) Team::add(memory_.kept[index], 0 - (1u << bit));
      }
    });
    team_.sync();
    shape_count_ = team_.add_up([&](int i) { return count_bits(memory_.kept[i]); }, memory_.ends);
  }

  GLR_INLINE bool touches(int order) const {
    const Shape& shape = scene_.shapes[scene_.place_of(area_.image, order)];
    const Vector2 axis = shape.axis, turned = {dot(axis, area_.centre), cross(axis, area_.centre)};
    const float reach = (fabsf(axis.x) + fabsf(axis.y)) * area_.half_side;
    return (shape.first_channel < area_.end_channel) & (shape.end_channel > area_.first_channel) &
           shape.turned_bounds.meets(
               {turned.x - reach, turned.y - reach, turned.x + reach, turned.y + reach});
  }

  const Team& team_;
  const Scene& scene_;
  TileBits bits_;
  Area area_;
  Memory& memory_;
  int page_ = -1, part_ = -1;  // That the memory holds, which the next pass often needs again.
  int word_count_ = 0, shape_count_ = 0;
  int visited_ = -1;
};

}  // namespace glr::shapes::kernels
