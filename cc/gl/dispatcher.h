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

#include "cc/base/pinned.h"

namespace glr::gl {

// One thread that runs jobs in the order in which they come.
class Dispatcher : Pinned {
 public:
  using Job = std::function<void()>;
  using Patience = std::optional<std::chrono::milliseconds>;

  // Give it patience if its jobs run foreign code, which might wait for a job that is queued behind
  // it. A job then fails, unstarted, once the thread has stood still for that long.
  explicit Dispatcher(const char* name = "glrender-gl", Patience patience = {})
      : name_(name), patience_(patience) {}
  ~Dispatcher() { stop(); }

  // Returns when the job has run, or throws what it threw.
  void run(const Job& job);

  // Returns at once. The job is dropped where `run` would throw, and so is what it throws.
  void post(Job job);

  // Runs what is queued and then `last`, and ends the thread. Later calls of `run` throw.
  void stop(Job last = [] {});

  bool is_calling_thread() const { return std::this_thread::get_id() == id_; }

 private:
  using Task = std::shared_ptr<std::packaged_task<void()>>;

  // Null if the thread is stopping.
  Task enqueue(Job job, bool is_last = false);
  void wait_unless_stuck(const Task& task, const std::future<void>& done);
  void serve();

  const char* const name_;
  const Patience patience_;
  const pid_t process_ = getpid();
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Task> jobs_;
  int64_t started_ = 0;
  bool stopping_ = false;
  std::thread thread_{[this] { serve(); }};
  const std::thread::id id_ = thread_.get_id();
  const pthread_t handle_ = thread_.native_handle();
};

}  // namespace glr::gl
