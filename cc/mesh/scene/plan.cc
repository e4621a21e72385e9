#include "cc/mesh/scene/plan.h"

#include <algorithm>
#include <charconv>

namespace glr::mesh {

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  while (!text.empty()) {
    const size_t end = std::min(text.find(separator), text.size());
    if (end > 0) parts.push_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return parts;
}

int count_planes(std::string_view plan) {
  const std::string_view rest = plan.substr(std::min(plan.find("stage "), plan.size()));
  return std::max(PlanLine(rest.substr(0, rest.find('\n'))).number("planes", INT32_MAX).value_or(1),
                  1);
}

PlanLine::PlanLine(std::string_view text) : words_(split(text, ' ')) {
  if (words_.empty()) return;
  kind_ = words_.front();
  words_.erase(words_.begin());
}

std::string_view PlanLine::take(std::string_view key) {
  const auto found = std::find_if(words_.begin(), words_.end(), [&](std::string_view word) {
    return word.size() > key.size() && word[key.size()] == '=' && word.substr(0, key.size()) == key;
  });
  if (found == words_.end()) return {};
  const std::string_view value = found->substr(key.size() + 1);
  words_.erase(found);
  return value;
}

std::vector<int> PlanLine::numbers(std::string_view key, int64_t end) {
  std::vector<int> found;
  for (const std::string_view text : split(take(key), ',')) {
    int value = -1;
    const char* const stop = std::from_chars(text.data(), text.data() + text.size(), value).ptr;
    if (stop != text.data() + text.size() || value < 0 || value >= end)
      throw bad_plan("needs ", key, " below ", end, ", got ", text);
    found.push_back(value);
  }
  return found;
}

std::optional<int> PlanLine::number(std::string_view key, int64_t end) {
  const std::vector<int> found = numbers(key, end);
  if (found.size() > 1) throw bad_plan("has several numbers for ", key);
  return found.empty() ? std::nullopt : std::optional(found.front());
}

int PlanLine::required(std::string_view key, int64_t end) {
  if (const std::optional<int> found = number(key, end)) return *found;
  throw bad_plan("has a ", kind_, " without ", key);
}

int PlanLine::find_choice(std::string_view key, std::initializer_list<std::string_view> choices) {
  const std::string_view value = take(key);
  if (value.empty()) return 0;
  const auto found = std::find(choices.begin(), choices.end(), value);
  if (found == choices.end()) throw bad_plan("has an unknown ", key, " of a ", kind_, ", ", value);
  return static_cast<int>(found - choices.begin());
}

void PlanLine::finish() const {
  if (!words_.empty()) throw bad_plan("has an unknown word in a ", kind_, ", ", words_.front());
}

}  // namespace glr::mesh
