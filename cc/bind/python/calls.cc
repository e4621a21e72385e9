// How frameworks other than TensorFlow are told from their tensors, and reach the operations.

#include <exception>

#include "cc/bind/adapters.h"
#include "cc/bind/python/module.h"
#include "cc/bind/raw/call.h"

namespace glr::bind {
namespace {

std::vector<RawTensor> as_tensors(const std::vector<uintptr_t>& addresses,
                                  std::vector<op::Shape> shapes) {
  std::vector<RawTensor> tensors;
  tensors.reserve(shapes.size());
  for (op::Shape& shape : shapes)
    tensors.push_back({addresses.at(tensors.size()), std::move(shape)});
  return tensors;
}

void run(const op::Declaration& declaration, op::Lengths lengths,
         std::vector<std::string> attributes, const std::vector<uintptr_t>& inputs,
         std::vector<op::Shape> input_shapes, const std::vector<uintptr_t>& outputs,
         std::vector<op::Shape> output_shapes, int ordinal, uintptr_t stream, bool must_repeat,
         const py::function& allocate) {
  std::exception_ptr refusal;  // The framework's own error, which its users know how to catch.
  const auto allocate_in_python = [&](int64_t bytes) {
    const py::gil_scoped_acquire gil;
    try {
      return allocate(bytes).cast<uintptr_t>();
    } catch (const py::error_already_set&) {
      refusal = std::current_exception();
      throw Error(Code::kResourceExhausted, "cannot allocate scratch memory");
    }
  };
  const RawArguments arguments{std::move(lengths),
                               std::move(attributes),
                               as_tensors(inputs, std::move(input_shapes)),
                               as_tensors(outputs, std::move(output_shapes)),
                               {ordinal, reinterpret_cast<CUstream>(stream)},
                               must_repeat,
                               allocate_in_python};
  try {
    const GilReleased released;
    run_raw(declaration, arguments);
  } catch (const Error&) {
    if (refusal) std::rethrow_exception(refusal);
    throw;
  }
}

void add_leaves(PyObject* value, PyObject* ignored, py::list& leaves, int depth) {
  constexpr int kDeepest = 500;  // What holds itself is left for the checks to report.
  if (depth > kDeepest) return;
  if (PyTuple_Check(value) || PyList_Check(value)) {
    for (Py_ssize_t i = 0; i < PySequence_Fast_GET_SIZE(value); ++i)
      add_leaves(PySequence_Fast_GET_ITEM(value, i), ignored, leaves, depth + 1);
  } else if (PyDict_Check(value)) {
    PyObject* item;
    for (Py_ssize_t at = 0; PyDict_Next(value, &at, nullptr, &item);)
      add_leaves(item, ignored, leaves, depth + 1);
  } else if (PySet_Contains(ignored, reinterpret_cast<PyObject*>(Py_TYPE(value))) != 1) {
    leaves.append(py::handle(value));
  }
}

// What nested tuples, lists and dicts hold, unless its type is ignored. Every public call asks.
py::list find_leaves(py::handle value, const py::set& ignored) {
  py::list leaves;
  add_leaves(value.ptr(), ignored.ptr(), leaves, 0);
  return leaves;
}

}  // namespace

void define_calls(py::module_& module) {
  module.def("run", run);
  module.def("find_leaves", find_leaves);
  module.def("xla_handler",
             [](size_t index, bool on_gpu) { return py::capsule(xla_handler(index, on_gpu)); });
}

}  // namespace glr::bind
