// A library of its own, for tf.load_op_library. That sees only the ops that are registered while it
// loads a file, and another framework may have loaded the op library long before.

#include "cc/bind/adapters.h"

namespace {

__attribute__((constructor)) void on_load() { glr::bind::register_unless_done(); }

}  // namespace
