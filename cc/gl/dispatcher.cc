#include "cc/gl/dispatcher.h"

#include <pthread.h>

#include "cc/base/error.h"

namespace glr::gl {

Dispatcher::~Dispatcher() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

void Dispatcher::run(const std::function<void()>& job) {
  if (getpid() != process_) {
    throw Error(Code::kFailedPrecondition,
                "this process was forked after its parent had rendered, and GL does not survive a "
                "fork; start workers with multiprocessing.get_context(\"spawn\")");
  }
  std::packaged_task<void()> task(std::cref(job));
  std::future<void> done = task.get_future();
  {
    const std::lock_guard lock(mutex_);
    jobs_.push_back(std::move(task));
  }
  changed_.notify_one();
  done.get();
}

void Dispatcher::serve() {
  pthread_setname_np(pthread_self(), "glrender-gl");
  for (;;) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return stopping_ || !jobs_.empty(); });
    if (jobs_.empty()) return;
    std::packaged_task<void()> task = std::move(jobs_.front());
    jobs_.pop_front();
    lock.unlock();
    task();
  }
}

}  // namespace glr::gl
