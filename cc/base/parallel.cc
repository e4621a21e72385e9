#include "cc/base/parallel.h"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <list>
#include <mutex>
#include <system_error>
#include <thread>

namespace glr {
namespace {

struct Loop {
  int64_t count;
  int64_t grain;
  const std::function<void(int64_t, int64_t)>& body;
  std::atomic<int64_t> next{0};
  int helpers = 0;  // Guarded by the pool's mutex.

  // Lots start large, so that threads work far apart in memory, and shrink to end together.
  void work() {
    const int threads = count_threads();
    for (int64_t begin = next; begin < count; begin = next) {
      const int64_t end = std::min(begin + std::max(grain, (count - begin) / (4 * threads)), count);
      if (next.compare_exchange_weak(begin, end)) body(begin, end);
    }
  }
};

class Pool {
 public:
  Pool() {
    try {
      for (; workers_ + 1 < count_threads(); ++workers_) {
        std::thread([this] { serve(); }).detach();
      }
    } catch (const std::system_error&) {
      // The process may start no more threads. Loops finish with however many there are.
    }
  }

  void run(Loop& loop) {
    std::unique_lock lock(mutex_);
    open_.push_back(&loop);
    lock.unlock();
    const int64_t wanted = std::min((loop.count - 1) / loop.grain, workers_);
    for (int64_t i = 0; i < wanted; ++i) opened_.notify_one();
    loop.work();
    lock.lock();
    open_.remove(&loop);
    helped_.wait(lock, [&] { return loop.helpers == 0; });
  }

 private:
  void serve() {
    pthread_setname_np(pthread_self(), "glrender-cpu");
    std::unique_lock lock(mutex_);
    for (;;) {
      opened_.wait(lock, [&] { return !open_.empty(); });
      Loop& loop = *open_.front();
      ++loop.helpers;
      lock.unlock();
      loop.work();
      lock.lock();
      open_.remove(&loop);
      if (--loop.helpers == 0) helped_.notify_all();
    }
  }

  int64_t workers_ = 0;
  std::mutex mutex_;
  std::condition_variable opened_;
  std::condition_variable helped_;
  std::list<Loop*> open_;
};

}  // namespace

int count_threads() {
  static const int count = [] {
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
    return std::max(static_cast<int>(std::thread::hardware_concurrency()), 1);
  }();
  return count;
}

void parallel_for(int64_t count, int64_t grain, const std::function<void(int64_t, int64_t)>& body) {
  if (count <= grain) return body(0, count);
  static Pool& pool = *new Pool;  // Its threads outlive static destruction.
  Loop loop{count, grain, body};
  pool.run(loop);
}

}  // namespace glr
