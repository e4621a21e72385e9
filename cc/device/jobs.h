// Runs a kernel on many sets of arguments, in as few launches as hold them.
#pragma once

#include <vector>

#include "cc/device/launch.h"
#include "cuda_kernels/core/jobs.h"

namespace glr {

// The jobs of one list must not depend on each other.
template <class Job>
class JobList {
 public:
  void add(const Job& job, int64_t parts, int64_t images) {
    const int64_t teams = parts * images;
    if (teams == 0) return;
    if (launches_.empty() || launches_.back().count == Launch::kMost ||
        teams > INT32_MAX - end_of(launches_.back())) {
      launches_.emplace_back();
    }
    Launch& last = launches_.back();
    last.entries[last.count] = {job, static_cast<int>(parts),
                                static_cast<int>(end_of(last) + teams)};
    ++last.count;
  }

  void launch(const Device& device) const {
    for (const Launch& each : launches_) launch_teams(device, {end_of(each)}, each);
  }

 private:
  using Launch = kernels::Jobs<Job>;

  static int end_of(const Launch& each) {
    return each.count ? each.entries[each.count - 1].end : 0;
  }

  std::vector<Launch> launches_;
};

// For a kernel whose grid is (points, 1, images).
template <class Kernel>
struct PointJobs : private JobList<kernels::ByPoints<Kernel>> {
  using List = JobList<kernels::ByPoints<Kernel>>;
  using List::launch;

  void add(const Kernel& kernel, int64_t points, int64_t images = 1) {
    List::add({kernel, points}, (points + kernels::kPointsPerTeam - 1) / kernels::kPointsPerTeam,
              images);
  }
};

}  // namespace glr
