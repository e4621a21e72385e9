#include "cc/gl/dispatcher.h"

#include <pthread.h>
#include <time.h>

#include <algorithm>
#include <utility>

#include "cc/base/error.h"
#include "cc/base/interrupts.h"

namespace glr::gl {
namespace {

// Patience is counted in short waits, with no clock, so that suspending the process uses none up.
constexpr int kWaits = 100;
constexpr int kWaitsOfGrace = 10;

thread_local Dispatcher* this_threads = nullptr;

Error cancelled() {
  return Error(Code::kCancelled,
               "the code on the user GL thread was interrupted by Ctrl-C or exit");
}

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
  std::optional<InterruptWatch> watch;
  if (patience_) watch.emplace();
  const Task task = enqueue(std::cref(job));
  if (!task) throw Error(Code::kFailedPrecondition, "the GL thread has stopped: Python is exiting");
  std::future<void> done = task->get_future();
  if (patience_) wait_unless_stuck(task, done, *watch);
  done.get();
}

void Dispatcher::post(Job job) {
  if (getpid() == process_) enqueue(std::move(job));
}

void Dispatcher::stop(Job last) {
  const Task task = getpid() == process_ ? enqueue(std::move(last), /*is_last=*/true) : nullptr;
  if (!task) return;
  patience_ ? end_unless_stuck(task->get_future()) : thread_.join();
}

void Dispatcher::end_unless_stuck(const std::future<void>& done) {
  const auto ends_in_time = [&] {
    return done.wait_for(*patience_ * kWaitsOfGrace / kWaits) == std::future_status::ready;
  };
  if (ends_in_time()) return thread_.join();
  {
    const std::lock_guard lock(mutex_);
    has_given_up_ = true;
  }
  ends_in_time() ? thread_.join() : thread_.detach();
}

void Dispatcher::run_foreign(const Job& code, Job interrupt) {
  Dispatcher& self = *this_threads;
  {
    const std::lock_guard lock(self.mutex_);
    self.interrupt_ = std::move(interrupt);
  }
  code();
  const std::lock_guard lock(self.mutex_);
  self.interrupt_ = nullptr;
  if (std::exchange(self.is_abandoned_, false)) throw cancelled();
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

void Dispatcher::wait_unless_stuck(const Task& task, const std::future<void>& done,
                                   const InterruptWatch& watch) {
  std::pair<int64_t, int64_t> progress;
  int still = 0, since_interrupt = 0;
  while (done.wait_for(*patience_ / kWaits) == std::future_status::timeout) {
    std::unique_lock lock(mutex_);
    since_interrupt += watch.has_seen_one();
    const bool is_cancelled = has_given_up_ || since_interrupt >= kWaitsOfGrace;
    if (is_cancelled && running_ == task && interrupt_) {
      is_abandoned_ = true;
      const Job interrupt = interrupt_;
      lock.unlock();
      interrupt();
      throw cancelled();
    }
    const auto queued = std::find(jobs_.begin(), jobs_.end(), task);
    if (queued == jobs_.end()) continue;
    if (is_cancelled) {
      jobs_.erase(queued);
      throw cancelled();
    }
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
  this_threads = this;
  for (;;) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return stopping_ || !jobs_.empty(); });
    if (jobs_.empty()) return;
    const Task task = std::move(jobs_.front());
    jobs_.pop_front();
    ++started_;
    running_ = task;
    lock.unlock();
    (*task)();
    lock.lock();
    running_ = nullptr;
    lock.unlock();  // What the job holds may post another as it goes.
  }
}

}  // namespace glr::gl
