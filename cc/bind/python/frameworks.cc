// What finds a call's framework, and XLA's handlers for a framework that registers them itself.

#include "cc/bind/adapters.h"
#include "cc/bind/python/module.h"

namespace glr::bind {
namespace {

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

void define_frameworks(py::module_& module) {
  module.def("find_leaves", find_leaves);
  module.def("xla_handler",
             [](size_t index, bool on_gpu) { return py::capsule(xla_handler(index, on_gpu)); });
}

}  // namespace glr::bind
