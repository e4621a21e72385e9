// Registers the operations while tf.load_op_library loads this library.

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

const Failures& failures = *new Failures{
    failure_of(register_with_tensorflow),
    failure_of([] { register_with_xla("Host"); }),
    failure_of([] { register_with_xla("CUDA"); }),
};

}  // namespace

const Failures& registration_failures() { return failures; }

}  // namespace glr::bind
