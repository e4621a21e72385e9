#include "tests/fakes/faults.h"

#include <mutex>
#include <string>
#include <utility>

namespace {

struct Plan {
  std::string prefix;
  int skip = 0;
  int count = 0;
  int code = 0;
  int failed = 0;
};

std::mutex mutex;
Plan& plan = *new Plan;
std::string& last_failed = *new std::string;

}  // namespace

void fake_fail(const char* prefix, int skip, int count, int code) {
  const std::lock_guard lock(mutex);
  plan = {prefix, skip, count, code, 0};
}

int fake_stop_failing() {
  const std::lock_guard lock(mutex);
  return std::exchange(plan, {}).failed;
}

const char* fake_last_failed() { return last_failed.c_str(); }

int fake_fault(const char* name) {
  const std::lock_guard lock(mutex);
  if (plan.failed == plan.count || std::string(name).rfind(plan.prefix, 0) != 0) return 0;
  if (plan.skip-- > 0) return 0;
  ++plan.failed;
  last_failed = name;
  return plan.code;
}
