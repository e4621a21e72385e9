#include "cc/op/radix_sort.h"

#include <utility>

namespace glr::op {

using kernels::Batch;
using kernels::kBins;

kernels::BinCounts bin_counts(const Operation& operation, const Device& device, int images,
                              int most) {
  // More chunks than fill a GPU would only lengthen the scan.
  constexpr int kLeastChunk = 1024, kMostChunks = 1024;
  const int size = kLeastChunk * (most / (kLeastChunk * kMostChunks) + 1);
  const int chunks = std::max((most + size - 1) / size, 1);
  return {chunks, size, operation.scratch<uint32_t>(device, images, kBins * chunks),
          operation.scratch<uint32_t>(device, images, kBins)};
}

void scan_bins(const Device& device, int images, const kernels::BinCounts& bins,
               Batch<const uint32_t> dealt) {
  launch_teams(device, {kBins / kernels::ScanBins::kBinsOfTeam, 1, images},
               kernels::ScanBins{bins, dealt});
}

Batch<const uint32_t> radix_sort(const Operation& operation, const Device& device, int images,
                                 int count, const kernels::BinCounts& bins,
                                 Batch<kernels::Keyed> items, Batch<kernels::Keyed> spare) {
  // A pass reads the count that the one before has left, while it writes its own.
  const Batch<uint32_t> both = operation.scratch<uint32_t>(device, images, 2 * (kBins + 1));
  Batch<uint32_t> starts = both, other_starts{both.data + kBins + 1, both.stride()};
  const kernels::Grid grid{bins.chunks, 1, images};
  Batch<const uint32_t> remaining{};
  for (int shift = 0; shift < 32; shift += 8) {
    const kernels::ByDigit dealer{items, count, remaining, shift};
    launch_teams(device, grid, kernels::CountDigits{dealer, bins});
    scan_bins(device, images, bins);
    launch_teams(device, grid, kernels::FillDigits{dealer, bins, spare, starts});
    remaining = {starts.data + kBins, starts.stride()};
    std::swap(items, spare);
    std::swap(starts, other_starts);
  }
  return remaining;
}

}  // namespace glr::op
