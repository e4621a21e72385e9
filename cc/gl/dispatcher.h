#pragma once

#include <sys/types.h>
#include <unistd.h>

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>

#include "cc/base/error.h"
#include "cc/base/interrupts.h"
#include "cc/base/pinned.h"

namespace glr::gl {

// One thread that runs jobs in the order in which they come.
class Dispatcher : Pinned {
 public:
  using Job = std::function<void()>;
  using Patience = std::optional<std::chrono::milliseconds>;

  // Give it patience if its jobs run foreign code, which might wait for a job that is queued behind
  // it. A job then fails, unstarted, once the thread has stood still for that long. Ctrl-C and
  // `stop` then also end the wait for foreign code, after a tenth of that time.
  explicit Dispatcher(const char* name = "glrender-gl", Patience patience = {})
      : name_(name), patience_(patience) {}
  ~Dispatcher() { stop(); }

  // Returns when the job has run, or throws what it threw.
  void run(const Job& job);

  // Returns at once. The job is dropped where `run` would throw, and so is what it throws.
  void post(Job job);

  // Runs what is queued and then `last`, and ends the thread. Later calls of `run` throw.
  void stop(Job last = [] {});

  // Runs code that may never return, within a job. Whoever waits for the job may leave meanwhile,
  // and then calls `interrupt`. In that case this throws, since what the job refers to is gone.
  // `code` must not throw.
  GLR_EXPORT static void run_foreign(const Job& code, Job interrupt);

  bool is_calling_thread() const { return std::this_thread::get_id() == id_; }

 private:
  using Task = std::shared_ptr<std::packaged_task<void()>>;

  // Null if the thread is stopping.
  Task enqueue(Job job, bool is_last = false);
  void wait_unless_stuck(const Task& task, const std::future<void>& done,
                         const InterruptWatch& watch);
  void serve();
  void end_unless_stuck(const std::future<void>& done);

  const char* const name_;
  const Patience patience_;
  const pid_t process_ = getpid();
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Task> jobs_;
  int64_t started_ = 0;
  bool stopping_ = false;
  bool has_given_up_ = false;  // On stopping in good order.
  Task running_;
  Job interrupt_;              // Set while foreign code runs.
  bool is_abandoned_ = false;  // The running job.
  std::thread thread_{[this] { serve(); }};
  const std::thread::id id_ = thread_.get_id();
  const pthread_t handle_ = thread_.native_handle();
};

}  // namespace glr::gl
