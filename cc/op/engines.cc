#include "cc/op/engines.h"

#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>
#include <string_view>

#include "cc/cuda/context.h"

namespace glr::op {
namespace {

constexpr char kVariable[] = "TF_GLRENDER_AUTO";

EngineChoice by_the_rule(int ordinal) {
  if (const char* value = std::getenv(kVariable); value && *value) {
    const std::string_view name = value;
    if (name != "gl" && name != "compute") {
      throw Error(Code::kInvalidArgument, kVariable, " must be gl or compute, got '", name,
                  "'; or unset it");
    }
    return {name == "gl", concatenate(kVariable, " says so")};
  }
  if (ordinal == Device::kHost) return {false, "it is faster on the CPU"};
  // V100, A100, H100, B200 and B300, with their siblings.
  const int number = cuda::describe_gpu(ordinal).architecture;
  if (number == 70 || number == 80 || number / 10 == 9 || number == 100 || number == 103) {
    return {false, "cards made for training have little graphics hardware"};
  }
  return {true, "this kind of card has full graphics hardware"};
}

class Choices {
 public:
  EngineChoice get(int ordinal) {
    const std::lock_guard lock(mutex_);
    return entry(ordinal);
  }

  bool is_gl(int ordinal) {
    const std::lock_guard lock(mutex_);
    return entry(ordinal).is_gl;
  }

  void give_up_gl(int ordinal, const Error& error) {
    const std::lock_guard lock(mutex_);
    EngineChoice& choice = entry(ordinal);
    if (!choice.is_gl) return;
    const char* cause =
        error.code() == Code::kResourceExhausted ? "GL finds no memory: " : "GL cannot start: ";
    choice = {false, concatenate(cause, error.what())};
    // Ops also run where there is no Python to take a warning.
    std::fprintf(stderr, "tf_glrender: warning: using engine=\"compute\", because %s\n",
                 choice.reason.c_str());
  }

 private:
  EngineChoice& entry(int ordinal) {
    const auto found = choices_.find(ordinal);
    return found != choices_.end() ? found->second : choices_[ordinal] = by_the_rule(ordinal);
  }

  std::mutex mutex_;
  std::map<int, EngineChoice> choices_;
};

Choices& choices() {
  static Choices& all = *new Choices;
  return all;
}

}  // namespace

EngineChoice choose_engine(int ordinal) { return choices().get(ordinal); }

void run_on_engine(Engine engine, const Device& device, const std::function<void()>& gl,
                   const std::function<void()>& compute) {
  if (engine == Engine::kGl) return gl();
  if (engine == Engine::kAuto && choices().is_gl(device.ordinal) && !is_captured(device)) {
    try {
      return gl();
    } catch (const Error& error) {
      if (error.code() != Code::kFailedPrecondition && error.code() != Code::kResourceExhausted)
        throw;
      choices().give_up_gl(device.ordinal, error);
    }
  }
  compute();
}

}  // namespace glr::op
