// Sees Ctrl-C from any thread. Python's own handler only tells its main thread, once that is free.
#pragma once

#include "cc/base/pinned.h"

namespace glr {

// While any lives, SIGINT is counted on its way to the handler that the process has.
class InterruptWatch : Pinned {
 public:
  InterruptWatch();
  ~InterruptWatch();

  bool has_seen_one() const;

 private:
  const int count_before_;
};

}  // namespace glr
