// Neighbouring pixels mostly add to the same place, such as one triangle's vertices. So their terms
// are summed first, in a fixed order, and reach memory once.
#pragma once

#include "cuda_kernels/core/kernel.h"

namespace glr::kernels {

// An image, cut into blocks of kWidth x rows pixels. On a GPU a block is a warp's, with a thread
// for each column. On the CPU the thread of its first column does it all.
struct Blocks {
  static constexpr int kWidth = 32;

  ImageSize size;
  int rows;

  // Higher blocks send less, as long as there are enough of them to fill a GPU.
  static GLR_INLINE Blocks of(Grid pixels) {
    const int64_t rows = int64_t{pixels.x} * pixels.y * pixels.z >> 19;
    return {{pixels.y, pixels.x}, rows < 2 ? 2 : rows > 16 ? 16 : static_cast<int>(rows)};
  }

  GLR_INLINE Grid grid(int images) const {
    return {(size.width + kWidth - 1) / kWidth * kWidth,
            size.height / rows + (size.height % rows > 0), images};
  }

  // terms_of(row, column, terms) fills in a pixel's terms, which start as zeros, and returns a key
  // for where they go, or ~0 for nowhere. send(key, sums) gets those of each stretch of equal keys.
  // Every thread of the grid must make the call.
  template <class Key, int kCount, class TermsOf, class Send>
  GLR_INLINE void sum_stretches(int x, int y, const TermsOf& terms_of, const Send& send) const {
    constexpr Key kNowhere = ~Key{0};
    const int first = y * rows, end = first + least(rows, size.height - first);
    Key held = kNowhere;
    float sums[kCount] = {};
    const auto take = [&](Key key, const float (&terms)[kCount]) GLR_INLINED {
      for (int i = 0; i < kCount; ++i) sums[i] = terms[i] + (key == held ? sums[i] : 0);
      held = key;
    };
#ifdef __CUDA_ARCH__
    for (int row = first; row <= end; ++row) {
      float terms[kCount] = {};
      const Key key = row < end && x < size.width ? terms_of(row, x, terms) : kNowhere;
      const Key done = key != held ? held : kNowhere;
      if (__any_sync(~0u, done != kNowhere) && merge_neighbours(done, x % kWidth, sums))
        send(done, sums);
      take(key, terms);
    }
#else
    if (x % kWidth != 0) return;
    for (int row = first; row < end; ++row) {
      for (int column = x; column < least(x + kWidth, size.width); ++column) {
        float terms[kCount] = {};
        const Key key = terms_of(row, column, terms);
        if (key == kNowhere) continue;
        if (key != held && held != kNowhere) send(held, sums);
        take(key, terms);
      }
    }
    if (held != kNowhere) send(held, sums);
#endif
  }

 private:
#ifdef __CUDA_ARCH__
  // Sums each run of lanes with one key into its first lane, for which it returns true.
  template <class Key, int kCount>
  static GLR_INLINE bool merge_neighbours(Key key, int lane, float (&sums)[kCount]) {
    const bool starts = (__shfl_up_sync(~0u, key, 1) != key) | (lane == 0) | (key == ~Key{0});
    const uint32_t later_starts = __ballot_sync(~0u, starts) >> lane >> 1;
    const int rest = later_starts ? __ffs(later_starts) - 1 : kWidth - 1 - lane;
    for (int distance = 1; __any_sync(~0u, distance <= rest); distance *= 2) {
      for (float& sum : sums) {
        const float other = __shfl_down_sync(~0u, sum, distance);
        if (distance <= rest) sum += other;
      }
    }
    return starts && key != ~Key{0};
  }
#endif
};

}  // namespace glr::kernels
