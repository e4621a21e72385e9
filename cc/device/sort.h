// Sorts many arrays of distinct 64-bit keys at once.
#pragma once

#include <vector>

#include "cc/device/device.h"
#include "cuda_kernels/core/kernel.h"

namespace glr {

struct SortedKeys {
  kernels::Batch<uint64_t> keys, spare;  // A sort may exchange them.
  int64_t count, arrays;
};

void sort_keys(const Device& device, const std::vector<SortedKeys*>& all);

}  // namespace glr
