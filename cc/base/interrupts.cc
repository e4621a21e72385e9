#include "cc/base/interrupts.h"

#include <signal.h>

#include <atomic>
#include <mutex>

namespace glr {
namespace {

std::atomic<int> count{0};
std::mutex mutex;
int watches = 0;
struct sigaction replaced;

void count_and_pass_on(int number, siginfo_t* info, void* context) {
  ++count;
  replaced.sa_flags& SA_SIGINFO ? replaced.sa_sigaction(number, info, context)
                                : replaced.sa_handler(number);
}

}  // namespace

InterruptWatch::InterruptWatch() : count_before_(count) {
  const std::lock_guard lock(mutex);
  struct sigaction action;
  if (watches++ > 0 || sigaction(SIGINT, nullptr, &action) != 0) return;
  if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) return;
  if (action.sa_sigaction == count_and_pass_on) return;
  replaced = action;
  action.sa_sigaction = count_and_pass_on;
  action.sa_flags |= SA_SIGINFO;
  sigaction(SIGINT, &action, nullptr);
}

InterruptWatch::~InterruptWatch() {
  const std::lock_guard lock(mutex);
  struct sigaction action;
  if (--watches > 0 || sigaction(SIGINT, nullptr, &action) != 0) return;
  if (action.sa_sigaction == count_and_pass_on) sigaction(SIGINT, &replaced, nullptr);
}

bool InterruptWatch::has_seen_one() const { return count != count_before_; }

}  // namespace glr
