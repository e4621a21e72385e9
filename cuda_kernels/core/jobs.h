// One launch that runs a kernel on several sets of arguments, such as all the meshes of a scene.
// cc/device/jobs.h fills it in.
#pragma once

#include "cuda_kernels/core/team.h"

namespace glr::kernels {

constexpr int kPointsPerTeam = 256;

// Lets a kernel whose grid is (points, 1, images) be a job.
template <class Kernel>
struct ByPoints {
  Kernel kernel;
  int64_t points;

  GLR_INLINE void operator()(const Team& team, int part, int image) const {
    const int64_t first = int64_t{part} * kPointsPerTeam, rest = points - first;
    team.for_each(rest < kPointsPerTeam ? static_cast<int>(rest) : kPointsPerTeam,
                  [&](int item) GLR_INLINED { kernel(first + item, 0, image); });
  }
};

// A job may name a team's Memory.
struct NoMemory {};
template <class Job>
typename Job::Memory memory_of(int);
template <class Job>
NoMemory memory_of(...);

// A whole team calls a job with (team, part, image). Grid: (the last job's end, 1, 1).
template <class Job>
struct Jobs {
  using Memory = decltype(memory_of<Job>(0));

  struct Entry {
    Job job;
    int parts;  // Of each image.
    int end;    // Of its teams, among all.
  };

  static constexpr int kMost = 4000 / sizeof(Entry);  // A kernel's parameters may take 4 KiB.

  int count;
  Entry entries[kMost];

  GLR_INLINE void operator()(const Team& team, int x, int, int) const {
    int low = 0;
    for (int high = count - 1; low < high;) {
      const int middle = (low + high) / 2;
      entries[middle].end > x ? high = middle : low = middle + 1;
    }
    const Entry& entry = entries[low];
    const int own = x - (low > 0 ? entries[low - 1].end : 0);
    entry.job(team, own % entry.parts, own / entry.parts);
  }
};

// These publish Jobs<Name> and Jobs<ByPoints<Name>>.
#define GLR_JOBS(Name)           \
  using Name##Jobs = Jobs<Name>; \
  GLR_TEAM_KERNEL(Name##Jobs)
#define GLR_POINT_JOBS(Name)               \
  using Name##Jobs = Jobs<ByPoints<Name>>; \
  GLR_TEAM_KERNEL(Name##Jobs)

}  // namespace glr::kernels
