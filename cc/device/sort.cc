#include "cc/device/sort.h"

#include "cc/device/jobs.h"
#include "cuda_kernels/core/sort.h"

namespace glr {

void sort_keys(const Device& device, const std::vector<SortedKeys*>& all) {
  if (!device.is_gpu()) {
    for (const SortedKeys* each : all) {
      parallel_for(each->arrays, 1, [&](int64_t begin, int64_t end) {
        for (auto array = static_cast<int>(begin); array < end; ++array)
          std::sort(each->keys[array], each->keys[array] + each->count);
      });
    }
    return;
  }
  constexpr int64_t kRun = kernels::SortRuns::kLength;
  JobList<kernels::SortRuns> runs;
  int64_t longest = 0;
  for (const SortedKeys* each : all) {
    runs.add({each->keys, each->count}, (each->count + kRun - 1) / kRun, each->arrays);
    longest = std::max(longest, each->count);
  }
  runs.launch(device);
  for (int64_t length = kRun; length < longest; length *= 2) {
    PointJobs<kernels::MergeRuns> merges;
    for (SortedKeys* each : all) {
      if (length >= each->count) continue;
      merges.add({each->keys, each->count, length, each->spare}, each->count, each->arrays);
      std::swap(each->keys, each->spare);
    }
    merges.launch(device);
  }
}

}  // namespace glr
