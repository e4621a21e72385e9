// How a kernel tells the host of an index that it has skipped, without anyone waiting.
#pragma once

#include "cuda_kernels/core/kernel.h"

namespace glr::kernels {

// A word of host memory that cc/op/bad_values.h reads in a later call, or null.
struct BadValue {
  static constexpr uint64_t kIsSet = uint64_t{1} << 63;

  uint64_t* word = nullptr;

  GLR_INLINE bool is_wanted() const { return word != nullptr; }

  // In one store, so that racing threads leave one value with its own limit.
  GLR_INLINE void report(uint32_t value, uint32_t limit) const {
    if (word) *static_cast<volatile uint64_t*>(word) = kIsSet | uint64_t{limit} << 32 | value;
  }

  // The indices of one triangle or line, which is padding if any is negative.
  GLR_INLINE void report_index(uint32_t a, uint32_t b, uint32_t c, uint32_t count) const {
    const auto highest = static_cast<uint32_t>(most(most(a, b), c));
    if (static_cast<int>(a | b | c) >= 0 && highest >= count) report(highest, count);
  }
};

}  // namespace glr::kernels
