#pragma once

#include <sys/types.h>
#include <unistd.h>

#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <mutex>
#include <thread>

#include "cc/base/pinned.h"

namespace glr::gl {

// One thread that runs jobs in the order in which they come.
class Dispatcher : Pinned {
 public:
  Dispatcher() = default;
  ~Dispatcher();

  // Returns when the job has run, or throws what it threw.
  void run(const std::function<void()>& job);

 private:
  void serve();

  const pid_t process_ = getpid();
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::packaged_task<void()>> jobs_;
  bool stopping_ = false;
  std::thread thread_{[this] { serve(); }};
};

}  // namespace glr::gl
