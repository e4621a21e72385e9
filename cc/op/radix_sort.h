// The host's side of cuda_kernels/core/bins.h.
#pragma once

#include "cc/op/arguments.h"
#include "cuda_kernels/core/bins.h"

namespace glr::op {

// Scratch memory for dealing out up to `most` items of each image.
kernels::BinCounts bin_counts(const Operation& operation, const Device& device, int images,
                              int most);

// `dealt` is as in kernels::ScanBins.
void scan_bins(const Device& device, int images, const kernels::BinCounts& bins,
               kernels::Batch<const uint32_t> dealt = {});

// Sorts `count` items of each image by key, in place. Equal keys keep their order, and absent ones
// are dropped. Returns how many remain. `spare` has as much room as `items`.
kernels::Batch<const uint32_t> radix_sort(const Operation& operation, const Device& device,
                                          int images, int count, const kernels::BinCounts& bins,
                                          kernels::Batch<kernels::Keyed> items,
                                          kernels::Batch<kernels::Keyed> spare);

}  // namespace glr::op
