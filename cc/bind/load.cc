// Registers the operations with TensorFlow as this library loads, if TensorFlow is in the process.

#include "cc/bind/adapters.h"

namespace glr::bind {
namespace {

template <class Action>
std::string failure_of(const Action& action) {
  try {
    action();
    return "";
  } catch (...) {
    return current_error().what();
  }
}

Failures register_all() {
  return {
      failure_of(register_with_tensorflow),
      failure_of([] { register_with_xla("Host"); }),
      failure_of([] { register_with_xla("CUDA"); }),
  };
}

Failures& failures = *new Failures(register_all());

}  // namespace

void register_unless_done() {
  if (!failures.tensorflow.empty()) failures = register_all();
}

const Failures& registration_failures() { return failures; }

}  // namespace glr::bind
