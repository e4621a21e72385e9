// The adapters, which register every declared operation with a framework.
#pragma once

#include <array>
#include <string>
#include <utility>

#include "cc/op/declaration.h"

namespace glr::bind {

// Both throw if their framework is not in the process.
void register_with_tensorflow();
void register_with_xla(const char* platform);

// Calls both, if TensorFlow was not yet in the process when the library was loaded.
GLR_EXPORT void register_unless_done();

// The XLA_FFI_Handler of declarations()[index], for a framework that has an XLA of its own.
GLR_EXPORT void* xla_handler(size_t index, bool on_gpu);

// Whether ops can run on TensorFlow's GPU stream. If not, each synchronizes the whole device.
GLR_EXPORT bool can_find_tensorflow_stream();

GLR_EXPORT bool can_find_determinism_flag();

// Whether tf.config.experimental.enable_op_determinism() is in force, or might be.
bool tensorflow_wants_determinism();

// Why registering failed when the library was loaded. Empty where it succeeded.
struct Failures {
  std::string tensorflow;
  std::string xla_cpu;
  std::string xla_gpu;
};

GLR_EXPORT const Failures& registration_failures();

// The frameworks' callbacks carry no user data, so each operation needs a function of its own.
// Callback<I>::call is the one for declarations()[I].
template <template <size_t> class Callback, size_t... kIndex>
auto callback_for(size_t index, std::index_sequence<kIndex...>) {
  return std::array{&Callback<kIndex>::call...}.at(index);
}

template <template <size_t> class Callback>
auto callback_for(size_t index) {
  constexpr size_t kMostOperations = 64;
  return callback_for<Callback>(index, std::make_index_sequence<kMostOperations>());
}

}  // namespace glr::bind
