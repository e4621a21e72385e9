#include "cc/base/counters.h"

namespace glr {

Counters counters;

std::map<std::string, int64_t> read_counters() {
  return {
      {"contexts", counters.contexts},
      {"gl_draws", counters.gl_draws},
      {"targets_created", counters.targets_created},
      {"live_targets", counters.live_targets},
      {"target_bytes", counters.target_bytes},
      {"registrations", counters.registrations},
      {"unregistrations", counters.unregistrations},
      {"host_copy_bytes", counters.host_copy_bytes},
      {"cpu_calls", counters.cpu_calls},
  };
}

}  // namespace glr
