#include "cc/gl/threads.h"

#include <atomic>
#include <limits>
#include <utility>

#include "cc/cuda/context.h"
#include "cc/gl/dispatcher.h"
#include "cc/gl/lease.h"

namespace glr::gl {
namespace {

constexpr int64_t kMebibyte = int64_t{1} << 20;
constexpr int64_t kUnlimited = std::numeric_limits<int64_t>::max();
constexpr int64_t kUseDefault = -1;

// Below this, slicing costs far more time than it saves memory.
constexpr int64_t kLeastAutomaticBudget = 32 * kMebibyte;

std::atomic<int64_t> chosen_budget{kUseDefault};

constexpr std::chrono::seconds kPatienceWithUsers{20};

thread_local bool is_user_thread = false;
std::atomic<bool> user_threads_stopped{false};

// One context and its thread. Everything private runs on that thread.
class Thread {
 public:
  Thread(int ordinal, Profile profile)
      : ordinal_(ordinal),
        profile_(profile),
        dispatcher_(is_users() ? "glrender-user" : "glrender-gl",
                    is_users() ? Dispatcher::Patience(kPatienceWithUsers) : std::nullopt) {}

  bool is_users() const { return profile_ == Profile::kCompatibility; }
  bool is_calling_thread() const { return dispatcher_.is_calling_thread(); }

  void run(const std::function<void()>& job) {
    dispatch([&] {
      if (!workspace_) start();
      job();
    });
  }

  void run(const Device& device, const std::function<void(Lease&)>& job) {
    run([&] { run_within_memory(device, job); });
  }

  void post(std::function<void()> job) {
    dispatcher_.post([this, job = std::move(job)] {
      posted_.push_back(job);  // If CUDA fails now, the next job does it.
      in_cuda_context([] {});
    });
  }

  // What users made in the context stays, since they may still hold it.
  void stop() {
    dispatcher_.stop([this] {
      if (workspace_) workspace_->context.leave();
    });
  }

  void trim(bool everything) {
    if (is_users() && (is_user_thread || user_threads_stopped)) return;
    dispatch([&] {
      if (!workspace_) return;
      shortage_budget_ = kUnlimited;
      if (everything) workspace_->kept.clear();
      workspace_->cache.shrink_to(everything ? 0 : budget());
    });
  }

 private:
  void dispatch(const std::function<void()>& job) {
    if (is_users() && is_user_thread) {
      throw Error(Code::kFailedPrecondition,
                  "this was called from code that already runs on a user GL thread, and would wait "
                  "for itself; call your GL code directly");
    }
    dispatcher_.run([&] { in_cuda_context(job); });
  }

  void in_cuda_context(const std::function<void()>& job) {
    std::optional<cuda::ScopedContext> context;
    if (ordinal_ != Device::kHost) context.emplace(ordinal_);
    for (const auto& posted : std::exchange(posted_, {})) posted();
    job();
  }

  void start() {
    is_user_thread = is_users();
    if (ordinal_ != Device::kHost) {
      size_t free, total;
      GLR_CUDA(cuMemGetInfo, &free, &total);
      default_budget_ =
          std::clamp(static_cast<int64_t>(free / 2), kLeastAutomaticBudget, 1024 * kMebibyte);
    }
    workspace_.emplace(egl_device_for(ordinal_), profile_);
  }

  int64_t budget() const {
    const int64_t chosen = chosen_budget;
    return std::min(chosen == kUseDefault ? default_budget_ : chosen, shortage_budget_);
  }

  // Halves the budget for as long as memory is short and that makes the job ask for less.
  void run_within_memory(const Device& device, const std::function<void(Lease&)>& job) {
    const int64_t budget_before = shortage_budget_;
    for (int64_t last_demand = kUnlimited;;) {
      try {
        Lease lease(*workspace_, device, budget());
        job(lease);
        return lease.finish();
      } catch (...) {
        const Error error = current_error();
        const bool short_of_memory = error.code() == Code::kResourceExhausted;
        const int64_t demand = workspace_->cache.demand();
        if (short_of_memory) workspace_->cache.shrink_to(0);
        glFinish();  // Returns the memory of what the lease dropped.
        discard_errors();
        if (!short_of_memory || demand >= last_demand) {
          shortage_budget_ = budget_before;
          throw error;
        }
        last_demand = demand;
        shortage_budget_ = std::max(demand / 2, kLeastAutomaticBudget);
      }
    }
  }

  const int ordinal_;
  const Profile profile_;
  std::optional<Workspace> workspace_;
  int64_t default_budget_ = 256 * kMebibyte;
  int64_t shortage_budget_ = kUnlimited;
  std::vector<std::function<void()>> posted_;
  Dispatcher dispatcher_;
};

// Threads are never destroyed: at exit the drivers may already be gone.
class Threads {
 public:
  static Threads& instance() {
    static Threads& threads = *new Threads;
    return threads;
  }

  Thread& of(int ordinal, Profile profile) {
    const std::lock_guard lock(mutex_);
    return threads_.try_emplace({ordinal, profile}, ordinal, profile).first->second;
  }

  std::vector<Thread*> all() {
    const std::lock_guard lock(mutex_);
    std::vector<Thread*> result;
    for (auto& entry : threads_) result.push_back(&entry.second);
    return result;
  }

 private:
  std::mutex mutex_;
  std::map<std::pair<int, Profile>, Thread> threads_;
};

Thread& user_thread(int ordinal) {
  Thread& thread = Threads::instance().of(ordinal, Profile::kCompatibility);
  if (user_threads_stopped && !is_user_thread) thread.stop();  // It may be a new one.
  return thread;
}

}  // namespace

void run(const Device& device, const std::function<void(Lease&)>& job) {
  refuse_capture(device, "draws with GL");
  Threads::instance().of(device.ordinal, Profile::kCore).run(device, job);
}

void run_for_user(const Device& device, const std::function<void(Lease&)>& job) {
  user_thread(device.ordinal).run(device, job);
}

void run_beside_user(int ordinal, const std::function<void()>& job) {
  Thread& thread = user_thread(ordinal);
  thread.is_calling_thread() ? job() : thread.run(job);
}

void post_beside_user(int ordinal, std::function<void()> job) {
  Threads::instance().of(ordinal, Profile::kCompatibility).post(std::move(job));
}

void stop_user_threads() {
  user_threads_stopped = true;
  for (Thread* thread : Threads::instance().all()) {
    if (thread->is_users()) thread->stop();
  }
}

void release() {
  for (Thread* thread : Threads::instance().all()) thread->trim(/*everything=*/true);
}

void set_cache_budget(std::optional<int64_t> bytes) {
  chosen_budget = bytes.value_or(kUseDefault);
  for (Thread* thread : Threads::instance().all()) thread->trim(/*everything=*/false);
}

}  // namespace glr::gl
