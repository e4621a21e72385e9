#include "cc/op/lent_texts.h"

#include <map>
#include <mutex>

namespace glr::op {
namespace {

constexpr char kMark = '\x01';  // No shader, name or number starts with it.

std::mutex mutex;
auto& texts = *new std::map<std::string, std::string>;

}  // namespace

std::string lend_text(std::string text) {
  const std::lock_guard lock(mutex);
  for (int number = 0;; ++number) {
    const auto [entry, is_new] = texts.try_emplace(kMark + std::to_string(number), std::move(text));
    if (is_new) return entry->first;
  }
}

void take_back_text(const std::string& token) {
  const std::lock_guard lock(mutex);
  texts.erase(token);
}

std::string resolve_text(std::string value) {
  if (value[0] != kMark) return value;
  const std::lock_guard lock(mutex);
  const auto found = texts.find(value);
  return found == texts.end() ? value : found->second;
}

}  // namespace glr::op
