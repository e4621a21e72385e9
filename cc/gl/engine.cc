#include "cc/gl/engine.h"

#include <atomic>
#include <limits>

#include "cc/cuda/context.h"
#include "cc/gl/dispatcher.h"
#include "cc/gl/frame.h"

namespace glr::gl {
namespace {

constexpr int64_t kMebibyte = int64_t{1} << 20;
constexpr int64_t kUnlimited = std::numeric_limits<int64_t>::max();
constexpr int64_t kUseDefault = -1;

// Below this, slicing costs far more time than it saves memory.
constexpr int64_t kLeastAutomaticBudget = 32 * kMebibyte;

std::atomic<int64_t> chosen_budget{kUseDefault};

// All of GL on one device. Everything private runs on the dispatcher's thread.
class Engine {
 public:
  explicit Engine(int ordinal) : ordinal_(ordinal) {}

  void run(const Device& device, const std::function<void(Frame&)>& job) {
    dispatch([&] {
      if (!workspace_) start();
      run_within_memory(device, job);
    });
  }

  void trim(bool everything) {
    dispatch([&] {
      if (!workspace_) return;
      shortage_budget_ = kUnlimited;
      workspace_->cache.shrink_to(everything ? 0 : budget());
    });
  }

 private:
  void dispatch(const std::function<void()>& job) {
    dispatcher_.run([&] {
      std::optional<cuda::ScopedContext> context;
      if (ordinal_ != Device::kHost) context.emplace(ordinal_);
      job();
    });
  }

  void start() {
    if (ordinal_ != Device::kHost) {
      size_t free, total;
      GLR_CUDA(cuMemGetInfo, &free, &total);
      default_budget_ =
          std::clamp(static_cast<int64_t>(free / 2), kLeastAutomaticBudget, 1024 * kMebibyte);
    }
    workspace_.emplace(egl_device_for(ordinal_));
  }

  int64_t budget() const {
    const int64_t chosen = chosen_budget;
    return std::min(chosen == kUseDefault ? default_budget_ : chosen, shortage_budget_);
  }

  // Halves the budget for as long as memory is short and that makes the job ask for less.
  void run_within_memory(const Device& device, const std::function<void(Frame&)>& job) {
    const int64_t budget_before = shortage_budget_;
    for (int64_t last_demand = kUnlimited;;) {
      try {
        Frame frame(*workspace_, device, budget());
        job(frame);
        return frame.finish();
      } catch (...) {
        const Error error = current_error();
        const bool short_of_memory = error.code() == Code::kResourceExhausted;
        const int64_t demand = workspace_->cache.demand();
        if (short_of_memory) workspace_->cache.shrink_to(0);
        glFinish();  // Returns the memory of what the frame dropped.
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
  std::optional<Workspace> workspace_;
  int64_t default_budget_ = 256 * kMebibyte;
  int64_t shortage_budget_ = kUnlimited;
  Dispatcher dispatcher_;
};

// Engines are never destroyed: at exit the drivers may already be gone.
class Engines {
 public:
  static Engines& instance() {
    static Engines& engines = *new Engines;
    return engines;
  }

  Engine& of(int ordinal) {
    const std::lock_guard lock(mutex_);
    return engines_.try_emplace(ordinal, ordinal).first->second;
  }

  std::vector<Engine*> all() {
    const std::lock_guard lock(mutex_);
    std::vector<Engine*> result;
    for (auto& entry : engines_) result.push_back(&entry.second);
    return result;
  }

 private:
  std::mutex mutex_;
  std::map<int, Engine> engines_;
};

}  // namespace

void run(const Device& device, const std::function<void(Frame&)>& job) {
  Engines::instance().of(device.ordinal).run(device, job);
}

void release() {
  for (Engine* engine : Engines::instance().all()) engine->trim(/*everything=*/true);
}

void set_cache_budget(std::optional<int64_t> bytes) {
  chosen_budget = bytes.value_or(kUseDefault);
  for (Engine* engine : Engines::instance().all()) engine->trim(/*everything=*/false);
}

}  // namespace glr::gl
