// Runs an operation on PyTorch's tensors. In Python, this would take longer than queueing the
// kernels does.

#include <algorithm>
#include <exception>
#include <optional>

#include "cc/bind/python/dlpack.h"
#include "cc/bind/python/module.h"
#include "cc/bind/raw/call.h"

namespace glr::bind {
namespace {

constexpr uintptr_t kAlignment = 16;  // Kernels read four floats at once.

template <class... Arguments>
py::object call(py::handle function, const Arguments&... arguments) {
  PyObject* const all[] = {arguments.ptr()..., nullptr};
  PyObject* result = PyObject_Vectorcall(function.ptr(), all, sizeof...(arguments), nullptr);
  if (!result) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(result);
}

// Whether kernels can read it where it lies. PyTorch gives some tensors of zeros no memory.
bool is_readable(const dlpack::Tensor& tensor) {
  bool is_dense = true;
  int64_t count = 1;
  for (int axis = tensor.rank; axis-- > 0; count *= tensor.shape[axis])
    is_dense &= tensor.shape[axis] == 1 || tensor.strides[axis] == count;
  return count == 0 || (is_dense && tensor.data && tensor.address() % kAlignment == 0);
}

int ordinal_of(const dlpack::Tensor& tensor) {
  return tensor.device_type == dlpack::kCuda ? tensor.device_id : Device::kHost;
}

// What the calls of one operation share. hooks.py describes the functions.
struct Runner {
  Runner(const op::Declaration& declaration, const op::Lengths& lengths, const py::module_& torch,
         const py::module_& hooks)
      : declaration(declaration),
        signature(declaration.signature(lengths)),
        lengths(lengths),
        exchange(dlpack::Exchange::of(torch.attr("Tensor"))),
        empty_on_cpu(hooks.attr("empty_on_cpu")),
        empty_on_gpu(hooks.attr("empty_on_gpu")),
        enter_gpu(hooks.attr("enter_gpu")),
        leave_gpu(hooks.attr("leave_gpu")),
        dense_copy(hooks.attr("dense_copy")),
        must_repeat(hooks.attr("must_repeat")),
        bytes(torch.attr("uint8")) {
    for (const op::TensorSpec& spec : signature.inputs) {
      const py::tuple none;
      const dlpack::Tensor sample =
          view(call(empty_on_cpu, none, none, py::object(torch.attr(spec.type.name))));
      input_types.emplace_back(sample.type_code, sample.bits);
    }
    for (const auto& spec : signature.outputs) output_types.push_back(torch.attr(spec.type.name));
  }

  dlpack::Tensor view(py::handle tensor) const {
    dlpack::Tensor found;
    if (exchange.view(tensor.ptr(), &found) != 0) throw py::error_already_set();
    return found;
  }

  const op::Declaration& declaration;
  const op::Signature& signature;
  op::Lengths lengths;
  const dlpack::Exchange& exchange;
  py::object empty_on_cpu, empty_on_gpu, enter_gpu, leave_gpu, dense_copy, must_repeat, bytes;
  std::vector<std::pair<uint8_t, uint8_t>> input_types;
  std::vector<py::object> output_types;
};

// PyTorch allocates on its current GPU.
class OnGpu {
 public:
  OnGpu(const Runner& runner, int ordinal) : leave_(runner.leave_gpu) {
    const py::int_ own(ordinal);
    if (py::object earlier = call(runner.enter_gpu, own); !earlier.is(own)) earlier_ = earlier;
  }

  ~OnGpu() {
    if (!earlier_) return;
    PyObject* result = PyObject_CallOneArg(leave_.ptr(), earlier_.ptr());
    result ? Py_DecRef(result) : PyErr_WriteUnraisable(leave_.ptr());
  }

 private:
  py::handle leave_;
  py::object earlier_;
};

class TorchCall final : RawCall {
 public:
  explicit TorchCall(const Runner& runner)
      : RawCall(runner.lengths), runner_(runner), outputs_(runner.output_types.size()) {}

  // Returns None unless the tensors are dense, and lie on the CPU or in CUDA's memory.
  py::object run(const py::tuple& texts, const py::tuple& tensors) {
    inputs.reserve(tensors.size());
    for (const py::handle tensor : tensors) {
      if (!read(tensor)) return py::none();
    }
    attributes.reserve(texts.size());
    for (const py::handle text : texts) attributes.push_back(text_of(text));
    repeats = call(runner_.must_repeat).ptr() == Py_True;

    std::optional<OnGpu> on_gpu;
    if (device.is_gpu()) {
      on_gpu.emplace(runner_, device.ordinal);
      auto** stream = reinterpret_cast<void**>(&device.stream);
      if (runner_.exchange.current_stream(dlpack::kCuda, device.ordinal, stream) != 0)
        throw py::error_already_set();
    }
    try {
      RawCall::run(runner_.declaration);
    } catch (const Error&) {
      if (refusal_) std::rethrow_exception(refusal_);
      throw;
    }
    return std::move(outputs_);
  }

 private:
  static std::string text_of(py::handle text) {
    Py_ssize_t size;
    const char* start = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
    if (!start) throw py::error_already_set();
    return {start, static_cast<size_t>(size)};
  }

  bool read(py::handle tensor) {
    std::optional<dlpack::Tensor> seen = runner_.exchange.try_view(tensor);
    if (!seen) return false;
    dlpack::Tensor& found = *seen;
    if (inputs.empty()) device.ordinal = ordinal_of(found);
    if (ordinal_of(found) != device.ordinal ||
        std::pair(found.type_code, found.bits) != runner_.input_types.at(inputs.size())) {
      throw Error(Code::kInvalidArgument, runner_.signature.function,
                  ": the inputs must lie on one device, and have the declared types");
    }
    if (!is_readable(found))
      found = runner_.view(held_.emplace_back(call(runner_.dense_copy, tensor)));
    inputs.push_back(
        {reinterpret_cast<void*>(found.address()), {found.shape, found.shape + found.rank}});
    return true;
  }

  void* allocate(py::object& tensor, const op::Shape& shape, py::handle dtype) {
    try {
      py::tuple extents(shape.size()), strides(shape.size());
      int64_t stride = 1;
      for (size_t axis = shape.size(); axis-- > 0; stride *= std::max<int64_t>(shape[axis], 1)) {
        PyTuple_SET_ITEM(extents.ptr(), axis, py::int_(shape[axis]).release().ptr());
        PyTuple_SET_ITEM(strides.ptr(), axis, py::int_(stride).release().ptr());
      }
      const py::handle empty = device.is_gpu() ? runner_.empty_on_gpu : runner_.empty_on_cpu;
      tensor = call(empty, extents, strides, dtype);
      return reinterpret_cast<void*>(runner_.view(tensor).address());
    } catch (const py::error_already_set&) {
      refusal_ = std::current_exception();
      throw Error(Code::kResourceExhausted, "cannot allocate memory");
    }
  }

  void* output(int index, const op::TensorSpec&, const op::Shape& shape) override {
    py::object tensor;
    void* memory = allocate(tensor, shape, runner_.output_types[index]);
    PyList_SET_ITEM(outputs_.ptr(), index, tensor.release().ptr());
    return memory;
  }

  void* scratch(const Device&, int64_t bytes) override {
    const py::gil_scoped_acquire gil;
    return allocate(held_.emplace_back(), {bytes}, runner_.bytes);
  }

  void on_device(const void* memory, const std::function<void(const Device&)>& work) override {
    const GilReleased released;
    RawCall::on_device(memory, work);
  }

  const Runner& runner_;
  py::list outputs_;
  std::vector<py::object> held_;
  std::exception_ptr refusal_;  // PyTorch's own error, which its users know how to catch.
};

}  // namespace

void define_torch(py::module_& module) {
  module.def("torch_runner", [](const op::Declaration& declaration, const op::Lengths& lengths,
                                const py::module_& torch, const py::module_& hooks) {
    return py::cpp_function([runner = Runner(declaration, lengths, torch, hooks)](
                                const py::object& attributes, const py::object& inputs) {
      return TorchCall(runner).run(attributes, inputs);
    });
  });
}

}  // namespace glr::bind
