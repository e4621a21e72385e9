// What finds a call's framework, and XLA's handlers for a framework that registers them itself.

#include "cc/bind/adapters.h"
#include "cc/bind/python/module.h"

namespace glr::bind {
namespace {

// Gives up on what nests too deep, or holds itself. The checks report that.
bool add_leaves(PyObject* value, PyObject* ignored, py::list& leaves, int depth) {
  constexpr int kDeepest = 500;
  bool goes_on = depth <= kDeepest;
  if (PyTuple_Check(value) || PyList_Check(value)) {
    for (Py_ssize_t i = 0; goes_on && i < PySequence_Fast_GET_SIZE(value); ++i)
      goes_on = add_leaves(PySequence_Fast_GET_ITEM(value, i), ignored, leaves, depth + 1);
  } else if (PyDict_Check(value)) {
    PyObject* item;
    for (Py_ssize_t at = 0; goes_on && PyDict_Next(value, &at, nullptr, &item);)
      goes_on = add_leaves(item, ignored, leaves, depth + 1);
  } else if (PySet_Contains(ignored, reinterpret_cast<PyObject*>(Py_TYPE(value))) != 1) {
    leaves.append(py::handle(value));
  }
  return goes_on;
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
