// What an adapter supplies for one call of an operation.
#pragma once

#include <functional>
#include <string>

#include "cc/device/device.h"
#include "cc/op/signature.h"

namespace glr::op {

class Call {
 public:
  struct Tensor {
    void* data;
    Shape shape;
  };

  virtual int input_count() = 0;

  // Asked only by an operation that has several lists.
  virtual int length(int list, const std::string& name) = 0;

  virtual Tensor input(int index, const TensorSpec& spec) = 0;
  virtual std::string attribute(int index, const AttributeSpec& spec) = 0;
  virtual void* output(int index, const TensorSpec& spec, const Shape& shape) = 0;

  // Room for an output that may be left unwritten, and that nothing will read.
  virtual void* unwanted_output(int index, const TensorSpec& spec, const Shape& shape) {
    return output(index, spec, shape);
  }

  // Aligned to 16 bytes. It lasts for as long as work queued during this call needs it.
  virtual void* scratch(const Device& device, int64_t bytes) = 0;

  // Whether the results must be the same on every run, bit for bit.
  virtual bool must_repeat() = 0;

  // Calls `work` with the device that holds `memory`, and with its CUDA context current.
  virtual void on_device(const void* memory, const std::function<void(const Device&)>& work) = 0;

 protected:
  ~Call() = default;
};

}  // namespace glr::op
