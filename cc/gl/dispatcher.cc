#include "cc/gl/dispatcher.h"

#include <pthread.h>
#include <time.h>

#include <algorithm>
#include <utility>

#include "cc/base/error.h"

namespace glr::gl {
namespace {

int64_t processor_nanoseconds(pthread_t thread) {
  clockid_t clock;
  timespec time{};
  if (pthread_getcpuclockid(thread, &clock) == 0) clock_gettime(clock, &time);
  return time.tv_sec * int64_t{1'000'000'000} + time.tv_nsec;
}

}  // namespace

void Dispatcher::run(const Job& job) {
  if (getpid() != process_) {
    throw Error(Code::kFailedPrecondition,
                "this process was forked after its parent had rendered, and GL does not survive a "
                "fork; start workers with multiprocessing.get_context(\"spawn\")");
  }
  const Task task = enqueue(std::cref(job));
  if (!task) throw Error(Code::kFailedPrecondition, "the GL thread has stopped: Python is exiting");
  std::future<void> done = task->get_future();
  if (patience_) wait_unless_stuck(task, done);
  done.get();
}

void Dispatcher::post(Job job) {
  if (getpid() == process_) enqueue(std::move(job));
}

void Dispatcher::stop(Job last) {
  if (getpid() == process_ && enqueue(std::move(last), /*is_last=*/true)) thread_.join();
}

Dispatcher::Task Dispatcher::enqueue(Job job, bool is_last) {
  const Task task = std::make_shared<Task::element_type>(std::move(job));
  {
    const std::lock_guard lock(mutex_);
    if (stopping_) return nullptr;
    jobs_.push_back(task);
    stopping_ = is_last;
  }
  changed_.notify_one();
  return task;
}

// It counts short waits and reads no clock, so that suspending the whole process is no standstill.
void Dispatcher::wait_unless_stuck(const Task& task, const std::future<void>& done) {
  constexpr int kWaits = 100;
  std::pair<int64_t, int64_t> progress;
  for (int still = 0; done.wait_for(*patience_ / kWaits) == std::future_status::timeout;) {
    const std::lock_guard lock(mutex_);
    const auto queued = std::find(jobs_.begin(), jobs_.end(), task);
    if (queued == jobs_.end()) return;
    const std::pair now{started_, processor_nanoseconds(handle_)};
    still = std::exchange(progress, now) == now ? still + 1 : 0;
    if (still < kWaits) continue;
    jobs_.erase(queued);
    throw Error(Code::kFailedPrecondition, "the code on the user GL thread has been blocked for ",
                patience_->count() / 1000,
                " s, probably on this very call; do not let it wait for a thread or a dataset that "
                "uses gl_function or interop");
  }
}

void Dispatcher::serve() {
  pthread_setname_np(pthread_self(), name_);
  for (;;) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return stopping_ || !jobs_.empty(); });
    if (jobs_.empty()) return;
    const Task task = std::move(jobs_.front());
    jobs_.pop_front();
    ++started_;
    lock.unlock();
    (*task)();
  }
}

}  // namespace glr::gl
