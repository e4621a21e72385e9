// Sums that many threads add to, which can come out the same in whatever order they do.
//
// Float addition depends on the order, and integer addition does not. So a repeatable sum runs its
// kernel twice. The first pass finds the largest term of each sum. The second adds the terms as
// integers, in units of 2^-30 of that term: finer than float32, with room for 2^33 terms.
#pragma once

#include "cuda_kernels/core/atomics.h"

namespace glr::kernels {

// The bits of |value|, which order as integers do. NaN is the largest.
GLR_INLINE uint32_t magnitude_of(float value) { return bits_of(value) & 0x7FFFFFFFu; }

// The integers for terms whose largest magnitude is `peak`.
struct FixedPoint {
  uint32_t peak;

  GLR_INLINE bool is_finite() const { return peak < 0x7F800000u; }
  GLR_INLINE int64_t encode(double value) const {
    return is_finite() ? llrint(value * power_of_two(shift())) : 0;
  }
  GLR_INLINE double decode(int64_t sum) const {
    return is_finite() ? static_cast<double>(sum) * power_of_two(-shift()) : float_of(0x7FC00000u);
  }

 private:
  GLR_INLINE int shift() const { return 30 + 126 - static_cast<int>(peak >> 23); }

  static GLR_INLINE double power_of_two(int exponent) {
    const int half = exponent / 2;
    return double{float_of((127 + half) << 23)} * float_of((127 + exponent - half) << 23);
  }
};

enum class Pass : int { kAnyOrder, kMeasure, kExact, kUnwanted };

// Adds to the elements of one array. cc/op/summation.h makes it.
template <class Real>
struct Adder {
  Real* totals;
  Pass pass;
  uint32_t* peaks;  // One for each total, like `sums`.
  int64_t* sums;

  // If not, it adds nothing, and a kernel need not work out the terms.
  GLR_INLINE bool is_wanted() const { return pass != Pass::kUnwanted; }

  GLR_INLINE void operator()(Real& total, Real value) const {
    if (value == 0) return;
    if (pass == Pass::kAnyOrder) return atomic_add(&total, value);
    if (!is_wanted()) return;
    const int64_t index = &total - totals;
    if (pass == Pass::kMeasure) {
      atomic_max(peaks + index, magnitude_of(static_cast<float>(value)));
    } else {
      atomic_add(sums + index, FixedPoint{peaks[index]}.encode(value));
    }
  }

  // To two floats in a row, which are aligned as a pair.
  GLR_INLINE void two(float* first, float a, float b) const {
    if (a == 0 && b == 0) return;
    if (pass == Pass::kAnyOrder) return atomic_add_pair(first, a, b);
    (*this)(first[0], a);
    (*this)(first[1], b);
  }

  // To four, which are aligned as a Quad.
  GLR_INLINE void four(float* first, float a, float b, float c, float d) const {
#if __CUDA_ARCH__ >= 900
    if (pass == Pass::kAnyOrder) {
      if (a != 0 || b != 0 || c != 0 || d != 0)
        atomicAdd(reinterpret_cast<float4*>(first), float4{a, b, c, d});
      return;
    }
#endif
    two(first, a, b);
    two(first + 2, c, d);
  }

  // To three totals in a row. One whose value is 0 need not exist.
  GLR_INLINE void three(Real* first, Real a, Real b, Real c) const {
#if __CUDA_ARCH__ >= 900
    if (pass == Pass::kAnyOrder && a != 0 && b != 0 && c != 0) {
      const bool is_even = reinterpret_cast<uint64_t>(first) % sizeof(float2) == 0;
      atomicAdd(reinterpret_cast<float2*>(first + !is_even), is_even ? float2{a, b} : float2{b, c});
      return atomic_add(first + 2 * is_even, is_even ? c : a);
    }
#endif
    if (a != 0) (*this)(first[0], a);
    if (b != 0) (*this)(first[1], b);
    if (c != 0) (*this)(first[2], c);
  }

  // The same, for a total that many neighbouring threads may share: they add up their values
  // first. Which of them arrive together is not repeatable.
  GLR_INLINE void crowded(Real& total, Real value) const {
#ifdef __CUDA_ARCH__
    if (pass == Pass::kAnyOrder) {
      const unsigned peers = __match_any_sync(__activemask(), reinterpret_cast<uint64_t>(&total));
      Real sum = 0;
      for (unsigned rest = peers; rest; rest &= rest - 1) {
        sum += __shfl_sync(peers, value, __ffs(rest) - 1);
      }
      value = threadIdx.x % 32 == __ffs(peers) - 1 ? sum : 0;
    }
#endif
    (*this)(total, value);
  }
};

// Adds the integer sums to their totals. Grid: (kRow, rows, 1).
template <class Real>
struct FinishSums {
  static constexpr int kRow = 1024;

  Adder<Real> adder;
  int64_t count;

  GLR_INLINE void operator()(int column, int row, int) const {
    const int64_t index = int64_t{row} * kRow + column;
    if (index >= count || adder.peaks[index] == 0) return;
    adder.totals[index] +=
        static_cast<Real>(FixedPoint{adder.peaks[index]}.decode(adder.sums[index]));
  }
};

using FinishFloatSums = FinishSums<float>;
using FinishDoubleSums = FinishSums<double>;
GLR_KERNEL(FinishFloatSums)
GLR_KERNEL(FinishDoubleSums)

}  // namespace glr::kernels
