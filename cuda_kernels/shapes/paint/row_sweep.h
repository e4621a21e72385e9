// The coverage of a region whose boundary is not known: a tangled outline, or a union of several.
//
// A row of pixels is cut into slabs in which no edge starts, ends or crosses another. In a slab the
// edges have one order from left to right, which says which of them lie between the inside and the
// outside. Only those are added.
#pragma once

#include "cuda_kernels/shapes/paint/coverage.h"

namespace glr::shapes::kernels {

using namespace glr::kernels;

// A Region has for_outlines_near(area, visit).
template <int kWidth, class Mask, class Region>
class RowSweep {
 public:
  // `origin` is the top-left corner of the row.
  static GLR_OUT_OF_LINE void run(Region region, bool antialias, Vector2 origin,
                                  CellRow<kWidth, Mask> row) {
    Room room;
    if (!antialias) return RowSweep(region, origin, row, 0, 1).add_sampled(0, 1, room.samples);
    // The whole row first. If that has too many pieces, each quarter has fewer.
    for (int band = -1; band < 4; ++band) {
      const float top = 0.25f * static_cast<float>(most(band, 0));
      RowSweep sweep(region, origin, row, top, band < 0 ? 1 : top + 0.25f);
      if (sweep.gather(room.slabs)) {
        sweep.add_slabs(room.slabs);
        if (band < 0) return;
      } else if (band >= 0) {
        for (int line = 0; line < kSamples / 4; ++line) {
          sweep.add_sampled(band * kSamples / 4 + line, kSamples, room.samples);
        }
      }
    }
  }

 private:
  // These bound the time that a row takes. With more pieces it is sampled. After its first
  // crossings, those that leave the boundary as it is are taken in steps; and after many, all are.
  static constexpr int kMostPieces = 2 * kWidth + 48;
  static constexpr int kMostMembers = Region::kIsOneOutline ? 1 : kMostPieces / 2;
  static constexpr int kSamples = 16;
  static constexpr int kFirstCrossings = 12, kManyCrossings = 4 * kWidth;

  // The part of an edge that lies in the row.
  struct Piece {
    float top, bottom;  // Once it is in a slab, `top` is how far it has been added.
    float x, run;       // At the top.
    signed char direction;
    signed char sign;  // 1 where the region begins, -1 where it ends, 0 for a hidden piece.
    short member;

    GLR_INLINE float x_at(float y) const { return x + (y - top) * run; }
  };

  // An outline that has pieces in the row.
  struct Member {
    int left_winding, winding;
    bool even_odd;

    GLR_INLINE int holds(int at_winding) const { return is_inside(at_winding, even_odd); }
  };

  struct Slabs {
    Piece pieces[kMostPieces];
    Member members[kMostMembers];
  };

  struct Samples {
    int windings[kWidth * kSamples];
    bool is_covered[kWidth * kSamples];
  };

  union Room {
    Slabs slabs;
    Samples samples;
  };

  GLR_INLINE RowSweep(const Region& region, Vector2 origin, CellRow<kWidth, Mask> row, float top,
                      float bottom)
      : region_(region), origin_(origin), row_(row), top_(top), bottom_(bottom) {}

  template <class Visit>
  GLR_INLINE void for_outlines(const Visit& visit) const {
    region_.for_outlines_near({origin_.x, origin_.y, origin_.x + kWidth, origin_.y + 1}, visit);
  }

  // Calls visit(slope) for the edges between two heights, apart from some right of the row.
  template <class Visit>
  GLR_INLINE void for_slopes(const Outline& outline, float top, float bottom,
                             const Visit& visit) const {
    const Rectangle area = {-3e38f, origin_.y, origin_.x + kWidth, origin_.y + 1};
    outline.for_edges_near(area, [&](int, Vector2 a, Vector2 b) {
      a = a - origin_;
      b = b - origin_;
      if (a.y != b.y && larger(a.y, b.y) > top && smaller(a.y, b.y) <= bottom) visit(Slope(a, b));
    });
  }

  // Lists the pieces from the top down. False if there are too many.
  GLR_INLINE bool gather(Slabs& slabs) {
    for_outlines([&](const Outline& outline) {
      if (is_full_) return;
      const int earlier = count_;
      const Member member = {gather(outline, slabs.pieces), 0, outline.even_odd};
      if (count_ == earlier) {
        is_full_ = member.holds(member.left_winding);
      } else if (member_count_++ < kMostMembers) {
        slabs.members[member_count_ - 1] = member;
      }
    });
    return is_full_ || (count_ <= kMostPieces && member_count_ <= kMostMembers);
  }

  // Returns the winding number left of the row, as far as its pieces do not give it.
  GLR_INLINE int gather(const Outline& outline, Piece (&pieces)[kMostPieces]) {
    const auto insert = [&](float top, float bottom, float x, float run, int direction) {
      if (++count_ > kMostPieces) return;
      int at = count_ - 1;
      for (; at > 0 && pieces[at - 1].top > top; --at) pieces[at] = pieces[at - 1];
      pieces[at] = {top,
                    bottom,
                    x,
                    run,
                    static_cast<signed char>(direction),
                    0,
                    static_cast<short>(member_count_)};
    };
    // Left of the row only the winding matters, so a chain of edges there becomes one piece.
    float chain_start = 0, chain_end = 0;
    int left_winding = 0;
    const auto end_chain = [&] {
      const float top = smaller(chain_start, chain_end), bottom = larger(chain_start, chain_end);
      const int direction = chain_start < chain_end ? 1 : -1;
      if (top == top_ && bottom == bottom_) {
        left_winding += direction;
      } else if (top < bottom) {
        insert(top, bottom, -1, 0, direction);
      }
    };
    for_slopes(outline, top_, bottom_, [&](const Slope& slope) {
      const float top = larger(slope.top.y, top_), bottom = smaller(slope.bottom.y, bottom_);
      const float x = slope.x_at(top), last_x = slope.x_at(bottom);
      if (top == bottom || smaller(x, last_x) >= kWidth) return;
      if (larger(x, last_x) > 0) return insert(top, bottom, x, slope.run, slope.direction);
      if (const float start = slope.direction > 0 ? top : bottom; start != chain_end) {
        end_chain();
        chain_start = start;
      }
      chain_end = slope.direction > 0 ? bottom : top;
    });
    end_chain();
    return left_winding;
  }

  // The pieces of the current slab stand from `first` up to `next`, from left to right.
  GLR_INLINE void add_slabs(Slabs& slabs) const {
    if (is_full_) return row_.add(-1, top_, -1, bottom_, 1);
    Piece(&pieces)[kMostPieces] = slabs.pieces;
    int left_depth = 0;  // A depth is the number of members that hold a point.
    for (int i = 0; i < member_count_; ++i) {
      left_depth += slabs.members[i].holds(slabs.members[i].left_winding);
    }
    if (left_depth > 0) row_.add(-1, top_, -1, bottom_, 1);
    int first = 0, next = 0, crossings = 0;
    for (float y = top_; first < count_;) {
      while (next < count_ && pieces[next].top <= y) ++next;
      first = sort(pieces, first, next, y);
      for (int i = 0; i < member_count_; ++i)
        slabs.members[i].winding = slabs.members[i].left_winding;
      float end = next < count_ ? pieces[next].top : bottom_, crossing = 1;
      int depth = left_depth, left_change = 0;
      Piece left = {};
      for (int i = first; i < next; ++i) {
        const Piece piece = pieces[i];
        Member& member = slabs.members[piece.member];
        const int held = member.holds(member.winding);
        const int change = member.holds(member.winding += piece.direction) - held;
        const int sign = int{depth + change > 0} - int{depth > 0};
        if (sign != piece.sign) add_down_to(pieces[i], y, sign);
        end = smaller(end, piece.bottom);

        // The first pieces to cross are neighbours. Ending just after that settles their order.
        const float closing = left.run - piece.run, gap = piece.x_at(y) - left.x_at(y) + 2e-5f;
        if (i > first && closing * (smaller(left.bottom, piece.bottom) - y) > gap) {
          const int between_afterwards =
              left.member == piece.member
                  ? depth - held + member.holds(member.winding - left.direction)
                  : depth + change - left_change;
          const bool matters = sign || left.sign || between_afterwards == 0;
          const bool is_exact = crossings < (matters ? kManyCrossings : kFirstCrossings);
          crossing =
              smaller(crossing, y + larger(gap / closing, is_exact ? 2e-7f : 1.0f / kSamples));
        }
        left = piece;
        left.sign = static_cast<signed char>(sign);
        depth += left_change = change;
      }
      crossings += crossing < end;
      y = smaller(crossing, end);
    }
  }

  // Retires the pieces that end at `y`, and sorts the rest. Returns where those now start.
  GLR_INLINE int sort(Piece (&pieces)[kMostPieces], int first, int next, float y) const {
    int kept = next;
    for (int i = next - 1; i >= first; --i) {
      Piece piece = pieces[i];
      if (piece.bottom <= y) {
        add_down_to(piece, y, 0);
        continue;
      }
      const float x = piece.x_at(y);
      int at = --kept;
      for (; at + 1 < next; ++at) {
        const float other = pieces[at + 1].x_at(y);
        if (x < other || (x == other && piece.run <= pieces[at + 1].run)) break;
        pieces[at] = pieces[at + 1];
      }
      if (at != i) pieces[at] = piece;
    }
    return kept;
  }

  // Adds a piece as far as `y`, where its sign changes.
  GLR_INLINE void add_down_to(Piece& piece, float y, int sign) const {
    const float x = piece.x_at(y);
    if (piece.sign) row_.add(piece.x, piece.top, x, y, piece.sign);
    piece.top = y;
    piece.x = x;
    piece.sign = static_cast<signed char>(sign);
  }

  // One of `count` lines in the row, with as many samples in each pixel, by the top-left rule.
  GLR_INLINE void add_sampled(int line, int count, Samples& samples) const {
    const auto scale = static_cast<float>(count);
    const float top = static_cast<float>(line) / scale, bottom = top + 1 / scale;
    const float middle = 0.5f * (top + bottom);
    const int end = kWidth * count;
    for (int i = 0; i < end; ++i) samples.is_covered[i] = false;
    for_outlines([&](const Outline& outline) {
      for (int i = 0; i < end; ++i) samples.windings[i] = 0;
      for_slopes(outline, middle, middle, [&](const Slope& slope) {
        const float sample = larger(ceilf(slope.x_at(middle) * scale - 0.5f), 0);
        if (sample < kWidth * scale) samples.windings[static_cast<int>(sample)] += slope.direction;
      });
      for (int i = 0, winding = 0; i < end; ++i) {
        samples.is_covered[i] |= is_inside(winding += samples.windings[i], outline.even_odd);
      }
    });
    bool inside = false;
    for (int i = 0; i < end; ++i) {
      if (samples.is_covered[i] == inside) continue;
      inside = !inside;
      const float x = static_cast<float>(i) / scale;
      row_.add(x, top, x, bottom, inside ? 1 : -1);
    }
  }

  const Region& region_;
  Vector2 origin_;
  CellRow<kWidth, Mask> row_;
  float top_, bottom_;  // The band of the row that it covers.
  int count_ = 0, member_count_ = 0;
  bool is_full_ = false;
};

}  // namespace glr::shapes::kernels
