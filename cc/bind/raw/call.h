// Runs an operation on memory that the caller owns, for a framework that is reached from Python.
#pragma once

#include <string>
#include <vector>

#include "cc/op/declaration.h"

namespace glr::bind {

// Tensors are dense, of the declared type, and aligned to 16 bytes. A subclass allocates the
// outputs and the scratch memory. Once `run` has returned, the latter may go to later work on the
// stream.
class GLR_EXPORT RawCall : public op::Call {
 public:
  explicit RawCall(const op::Lengths& lengths) : lengths_(lengths) {}

  // Uses up the inputs and the attributes.
  void run(const op::Declaration& declaration);

  std::vector<Tensor> inputs;
  std::vector<std::string> attributes;
  Device device;
  bool repeats = false;

 protected:
  ~RawCall() = default;

  void on_device(const void*, const std::function<void(const Device&)>& work) override;

 private:
  int input_count() override { return static_cast<int>(inputs.size()); }
  int length(int list, const std::string&) override { return lengths_.at(list); }
  Tensor input(int index, const op::TensorSpec&) override { return std::move(inputs.at(index)); }
  bool must_repeat() override { return repeats; }

  std::string attribute(int index, const op::AttributeSpec&) override {
    return std::move(attributes.at(index));
  }

  const op::Lengths& lengths_;
};

}  // namespace glr::bind
