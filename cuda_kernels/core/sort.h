// Sorts arrays of distinct 64-bit keys: runs within a team's memory, and then pairs of runs.
#pragma once

#include "cuda_kernels/core/jobs.h"

namespace glr::kernels {

// A bitonic sort of each run, in place. Grid: (runs, 1, arrays).
struct SortRuns {
  static constexpr int kLength = 1024;

  struct Memory {
    uint64_t keys[kLength];
  };

  Batch<uint64_t> keys;
  int64_t count;

  GLR_INLINE void operator()(const Team& team, int run, int array) const {
    uint64_t* const held = static_cast<Memory*>(team.memory)->keys;
    uint64_t* const own = keys[array] + int64_t{run} * kLength;
    const int64_t rest = count - int64_t{run} * kLength;
    const int length = rest < kLength ? static_cast<int>(rest) : kLength;
    int padded = 1;
    while (padded < length) padded *= 2;
    team.for_each(padded, [&](int i) GLR_INLINED { held[i] = i < length ? own[i] : ~uint64_t{0}; });
    team.sync();
    for (int block = 2; block <= padded; block *= 2) {
      for (int distance = block / 2; distance > 0; distance /= 2) {
        team.for_each(padded / 2, [&](int pair) GLR_INLINED {
          const int i = 2 * pair - (pair & (distance - 1));
          if ((held[i] > held[i + distance]) == !(i & block)) exchange(held[i], held[i + distance]);
        });
        team.sync();
      }
    }
    team.for_each(length, [&](int i) GLR_INLINED { own[i] = held[i]; });
  }
};
GLR_JOBS(SortRuns)

// Each key counts those before it in the other run of its pair. Grid: (keys, 1, arrays).
struct MergeRuns {
  Batch<const uint64_t> keys;
  int64_t count, length;  // `length` is a power of two.
  Batch<uint64_t> merged;

  GLR_INLINE void operator()(int64_t index, int, int array) const {
    const uint64_t* const all = keys[array];
    const uint64_t key = all[index];
    const int64_t other = (index & -length) ^ length;
    int64_t before = 0;
    for (int64_t step = length; step > 0; step /= 2) {
      const int64_t place = other + before + step - 1;
      if (before + step <= length && place < count && all[place] < key) before += step;
    }
    merged[array][(index & ~length) + before] = key;
  }
};
GLR_POINT_JOBS(MergeRuns)

}  // namespace glr::kernels
