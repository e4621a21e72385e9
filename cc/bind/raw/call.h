// Runs an operation on memory that the caller owns, for a framework that is reached from Python.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "cc/op/declaration.h"

namespace glr::bind {

// Dense, of the declared type, and aligned to 16 bytes.
struct RawTensor {
  uintptr_t address;
  op::Shape shape;
};

struct RawArguments {
  op::Lengths lengths;
  std::vector<std::string> attributes;
  std::vector<RawTensor> inputs, outputs;
  Device device;
  bool must_repeat;
  // Once the call has returned, that memory may go to later work on the same stream.
  std::function<uintptr_t(int64_t bytes)> allocate;
};

GLR_EXPORT void run_raw(const op::Declaration& declaration, const RawArguments& arguments);

}  // namespace glr::bind
