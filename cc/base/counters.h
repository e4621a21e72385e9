// The process-wide counters behind `glr.stats()`.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <string>

#include "cc/base/error.h"
#include "cc/base/pinned.h"

namespace glr {

using Counter = std::atomic<int64_t>;

struct Counters {
  Counter contexts{0};
  Counter gl_draws{0};
  Counter targets_created{0};
  Counter live_targets{0};
  Counter target_bytes{0};
  Counter registrations{0};
  Counter unregistrations{0};
  Counter host_copy_bytes{0};
  Counter cpu_calls{0};
};

extern Counters counters;

GLR_EXPORT std::map<std::string, int64_t> read_counters();

// Adds to a counter for as long as it lives.
class Tally : Pinned {
 public:
  Tally(Counter& counter, int64_t amount) : counter_(counter), amount_(amount) {
    counter_ += amount_;
  }
  ~Tally() { counter_ -= amount_; }

  int64_t amount() const { return amount_; }

 private:
  Counter& counter_;
  int64_t amount_;
};

}  // namespace glr
