// Warns of indices that GPU kernels have skipped. To check them first would stall the stream.
#pragma once

#include "cc/op/operation.h"
#include "cuda_kernels/core/bad_values.h"

namespace glr::op {

enum class Bad {
  kIndex,
  kLength,
  kChannel,
  kInstance,
  kTriangleCount,
  kEndlessLoop,
  kOtherPicture
};

// What is wrong, for a word that a kernel has reported to.
std::string describe_bad_value(Bad kind, uint64_t word);

// Where an operation's kernels report it. Needs a current CUDA context. It is null once the warning
// has been given, since a training loop would repeat it at every step.
kernels::BadValue watch_for(Bad kind, const Operation& operation);

// Prints the warning now, once in a process.
void warn_on_host(Bad kind);

// Prints what finished kernels have reported.
void warn_of_bad_values();

}  // namespace glr::op
