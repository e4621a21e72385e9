// The coverage of an outline that may overlap itself, where signed areas would count twice.
//
// A row of pixels is cut into slabs in which no edge starts, ends or crosses another. In a slab the
// edges have one order from left to right, which says which of them lie between the inside and the
// outside. Only those are added.
#pragma once

#include "cuda_kernels/shapes/paint/coverage.h"

namespace glr::shapes::kernels {

using namespace glr::kernels;

template <int kWidth, class Mask>
class RowSweep {
 public:
  // `origin` is the top-left corner of the row.
  static GLR_OUT_OF_LINE void run(Outline outline, bool even_odd, Vector2 origin,
                                  CellRow<kWidth, Mask> row) {
    Room room;
    // The whole row first. If that has too many pieces, each quarter has fewer.
    for (int band = -1; band < 4; ++band) {
      const float top = 0.25f * static_cast<float>(most(band, 0));
      RowSweep sweep(outline, even_odd, origin, row, top, band < 0 ? 1 : top + 0.25f);
      if (sweep.gather(room.pieces)) {
        sweep.add_slabs(room.pieces);
        if (band < 0) return;
      } else if (band >= 0) {
        for (int line = 0; line < kSamples / 4; ++line) {
          sweep.add_sampled(band * kSamples / 4 + line, room.windings);
        }
      }
    }
  }

 private:
  // These bound the time that a row takes. With more pieces it is sampled. After its first
  // crossings, those that leave the boundary as it is are taken in steps; and after many, all are.
  static constexpr int kMostPieces = 2 * kWidth + 48;
  static constexpr int kSamples = 16;
  static constexpr int kFirstCrossings = 12, kManyCrossings = 4 * kWidth;

  // The part of an edge that lies in the row.
  struct Piece {
    float top, bottom;  // Once it is in a slab, `top` is how far it has been added.
    float x, run;       // At the top.
    short direction;
    short sign;  // 1 where the shape begins, -1 where it ends, 0 for a hidden piece.

    GLR_INLINE float x_at(float y) const { return x + (y - top) * run; }
  };

  union Room {
    Piece pieces[kMostPieces];
    int windings[kWidth * kSamples];
  };

  GLR_INLINE RowSweep(Outline outline, bool even_odd, Vector2 origin, CellRow<kWidth, Mask> row,
                      float top, float bottom)
      : outline_(outline),
        inside_bits_(even_odd ? 1 : -1),
        origin_(origin),
        row_(row),
        top_(top),
        bottom_(bottom) {}

  GLR_INLINE bool is_inside(int winding) const { return (winding & inside_bits_) != 0; }

  // Calls visit(slope) for the edges between two heights, apart from some right of the row.
  template <class Visit>
  GLR_INLINE void for_slopes(float top, float bottom, const Visit& visit) const {
    const Rectangle area = {-3e38f, origin_.y, origin_.x + kWidth, origin_.y + 1};
    outline_.for_edges_near(area, [&](Vector2 a, Vector2 b) {
      a = a - origin_;
      b = b - origin_;
      if (a.y != b.y && larger(a.y, b.y) > top && smaller(a.y, b.y) <= bottom) visit(Slope(a, b));
    });
  }

  // Lists the pieces from the top down. False if there are too many.
  GLR_INLINE bool gather(Piece (&pieces)[kMostPieces]) {
    const auto insert = [&](const Piece& piece) {
      if (++count_ > kMostPieces) return;
      int at = count_ - 1;
      for (; at > 0 && pieces[at - 1].top > piece.top; --at) pieces[at] = pieces[at - 1];
      pieces[at] = piece;
    };
    // Left of the row only the winding matters, so a chain of edges there becomes one piece.
    float chain_start = 0, chain_end = 0;
    const auto end_chain = [&] {
      const float top = smaller(chain_start, chain_end), bottom = larger(chain_start, chain_end);
      const short direction = chain_start < chain_end ? 1 : -1;
      if (top == top_ && bottom == bottom_) {
        left_winding_ += direction;
      } else if (top < bottom) {
        insert({top, bottom, -1, 0, direction, 0});
      }
    };
    for_slopes(top_, bottom_, [&](const Slope& slope) {
      const float top = larger(slope.top.y, top_), bottom = smaller(slope.bottom.y, bottom_);
      const float x = slope.x_at(top), last_x = slope.x_at(bottom);
      if (top == bottom || smaller(x, last_x) >= kWidth) return;
      if (larger(x, last_x) > 0) {
        return insert({top, bottom, x, slope.run, static_cast<short>(slope.direction), 0});
      }
      if (const float start = slope.direction > 0 ? top : bottom; start != chain_end) {
        end_chain();
        chain_start = start;
      }
      chain_end = slope.direction > 0 ? bottom : top;
    });
    end_chain();
    return count_ <= kMostPieces;
  }

  // The pieces of the current slab stand from `first` up to `next`, from left to right.
  GLR_INLINE void add_slabs(Piece (&pieces)[kMostPieces]) const {
    if (is_inside(left_winding_)) row_.add(-1, top_, -1, bottom_, 1);
    int first = 0, next = 0, crossings = 0;
    for (float y = top_; first < count_;) {
      while (next < count_ && pieces[next].top <= y) ++next;
      first = sort(pieces, first, next, y);
      float end = next < count_ ? pieces[next].top : bottom_, crossing = 1;
      int winding = left_winding_;
      Piece left = {};
      for (int i = first; i < next; ++i) {
        const Piece piece = pieces[i];
        const int sign = int{is_inside(winding + piece.direction)} - int{is_inside(winding)};
        if (sign != piece.sign) add_down_to(pieces[i], y, sign);
        end = smaller(end, piece.bottom);

        // The first pieces to cross are neighbours. Ending just after that settles their order.
        const float closing = left.run - piece.run, gap = piece.x_at(y) - left.x_at(y) + 2e-5f;
        if (i > first && closing * (smaller(left.bottom, piece.bottom) - y) > gap) {
          const int between_afterwards = winding - left.direction + piece.direction;
          const bool matters = sign || left.sign || !is_inside(between_afterwards);
          const bool is_exact = crossings < (matters ? kManyCrossings : kFirstCrossings);
          crossing =
              smaller(crossing, y + larger(gap / closing, is_exact ? 2e-7f : 1.0f / kSamples));
        }
        left = piece;
        left.sign = static_cast<short>(sign);
        winding += piece.direction;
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
    piece = {y, piece.bottom, x, piece.run, piece.direction, static_cast<short>(sign)};
  }

  GLR_INLINE void add_sampled(int line, int (&windings)[kWidth * kSamples]) const {
    const float top = static_cast<float>(line) / kSamples, bottom = top + 1.0f / kSamples;
    const float middle = 0.5f * (top + bottom);
    for (int& change : windings) change = 0;
    for_slopes(middle, middle, [&](const Slope& slope) {
      const float sample = slope.x_at(middle) * kSamples + 0.5f;
      if (sample < kWidth * kSamples)
        windings[static_cast<int>(larger(sample, 0))] += slope.direction;
    });
    bool inside = false;
    for (int sample = 0, winding = 0; sample < kWidth * kSamples; ++sample) {
      winding += windings[sample];
      if (is_inside(winding) == inside) continue;
      inside = !inside;
      const float x = static_cast<float>(sample) / kSamples;
      row_.add(x, top, x, bottom, inside ? 1 : -1);
    }
  }

  Outline outline_;
  int inside_bits_;
  Vector2 origin_;
  CellRow<kWidth, Mask> row_;
  float top_, bottom_;  // The band of the row that it covers.
  int count_ = 0;
  int left_winding_ = 0;
};

}  // namespace glr::shapes::kernels
