// State for each GPU, under a lock of its own, so that slow work on one never holds up another.
#pragma once

#include <map>
#include <mutex>

namespace glr {

template <class State>
class PerDevice {
 public:
  // Returns use(state), called with that device's lock held.
  template <class Use>
  auto with(int ordinal, const Use& use) {
    Entry& entry = find(ordinal);
    const std::lock_guard lock(entry.mutex);
    return use(entry.state);
  }

 private:
  struct Entry {
    std::mutex mutex;
    State state{};
  };

  Entry& find(int ordinal) {
    const std::lock_guard lock(mutex_);
    return entries_[ordinal];
  }

  std::mutex mutex_;
  std::map<int, Entry> entries_;
};

}  // namespace glr
