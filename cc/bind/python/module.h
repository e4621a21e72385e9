// What the parts of the Python module share.
#pragma once

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>
#include <unistd.h>

namespace glr::bind {

namespace py = pybind11;

class GilReleased {
 public:
  // Once Python finalizes, it ends a daemon thread that asks for the GIL by unwinding its stack,
  // which would abort in a destructor. Such a thread sleeps instead, until the process is gone.
  ~GilReleased() {
    try {
      PyEval_RestoreThread(state_);
    } catch (...) {
      for (;;) pause();
    }
  }

 private:
  PyThreadState* state_ = PyEval_SaveThread();
};

using WithoutGil = py::call_guard<GilReleased>;

void define_frameworks(py::module_& module);
void define_interop(py::module_& module);
void define_outline(py::module_& module);
void define_torch(py::module_& module);

}  // namespace glr::bind
