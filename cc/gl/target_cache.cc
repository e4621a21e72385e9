#include "cc/gl/target_cache.h"

namespace glr::gl {

void TargetCache::shrink_to(int64_t budget) {
  // Each resource also costs the driver memory of its own, however few bytes it holds.
  constexpr size_t kMostEntries = 256;
  const size_t count = entries_.size();
  int64_t held = bytes();
  for (auto entry = entries_.end();
       entry != entries_.begin() && (held > budget || entries_.size() >= kMostEntries);) {
    if ((--entry)->use_count() > 1) continue;
    held -= (*entry)->bytes();
    entry = entries_.erase(entry);
  }
  // Drivers free deleted objects lazily, and the caller wants the memory now.
  if (entries_.size() < count) glFinish();
}

int64_t TargetCache::bytes() const {
  int64_t total = 0;
  for (const auto& entry : entries_) total += entry->bytes();
  return total;
}

}  // namespace glr::gl
