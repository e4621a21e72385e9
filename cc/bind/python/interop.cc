// The part of tf_glrender._native that serves users' own GL and CUDA. Handles travel as ints.

#include <utility>

#include "cc/bind/python/dlpack.h"
#include "cc/bind/python/module.h"
#include "cc/cuda/context.h"
#include "cc/gl/dispatcher.h"
#include "cc/gl/threads.h"
#include "cc/own_gl/egl_frames.h"
#include "cc/own_gl/egl_images.h"
#include "cc/own_gl/gl_function.h"
#include "cc/own_gl/shared_buffer.h"
#include "cc/own_gl/user_drawing.h"

namespace glr::bind {
namespace {

template <class Pointer = void*>
Pointer handle(uintptr_t value) {
  return reinterpret_cast<Pointer>(value);
}

uintptr_t number(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

// Before Python 3.12, a KeyboardInterrupt that comes due while TensorFlow makes the exception for a
// cancelled op leaves pybind11 as a RuntimeError. This runs where that is first handled.
int restore_keyboard_interrupt(void*) {
  PyObject* handled[3];
  PyErr_GetExcInfo(&handled[0], &handled[1], &handled[2]);
  const bool is_disguised =
      handled[0] == PyExc_RuntimeError &&
      py::str(py::handle(handled[1])).contains("REPLACED BY KeyboardInterrupt");
  for (PyObject* part : handled) Py_XDECREF(part);
  if (is_disguised) PyErr_SetNone(PyExc_KeyboardInterrupt);
  return is_disguised ? -1 : 0;
}

// Raises KeyboardInterrupt in a call that is given up. Both members need the GIL.
struct RunningCall {
  const unsigned long thread = PyThread_get_thread_ident();
  bool has_ended = false;

  void interrupt() const {
    if (!has_ended) PyThreadState_SetAsyncExc(thread, PyExc_KeyboardInterrupt);
    Py_AddPendingCall(restore_keyboard_interrupt, nullptr);
  }

  void end() {
    has_ended = true;
    PyThreadState_SetAsyncExc(thread, nullptr);
  }
};

// Returns null, with Python's error set, if the function raises.
PyObject* call_or_sleep(const py::object& function, const py::tuple& arguments) {
  try {
    return PyObject_CallObject(function.ptr(), arguments.ptr());
  } catch (...) {  // Python is ending the thread, as for GilReleased.
    for (;;) pause();
  }
}

// Calls Python from the user GL thread. An exception becomes an Error, so that no Python object
// leaves the GIL.
template <class... Arguments>
void call_python(py::handle function, const Arguments&... arguments) {
  py::gil_scoped_acquire gil;
  // The thread keeps its Python state, and with it its thread-local variables.
  if (thread_local bool is_kept = false; !std::exchange(is_kept, true)) gil.inc_ref();
  const auto owned = py::reinterpret_borrow<py::object>(function);
  const py::tuple packed = py::make_tuple(arguments...);
  const auto call = std::make_shared<RunningCall>();
  py::object failure;
  std::optional<py::error_already_set> raised;
  gl::Dispatcher::run_foreign(
      [&] {
        failure = py::reinterpret_steal<py::object>(call_or_sleep(owned, packed));
        if (!failure) raised.emplace();
        call->end();
      },
      [call] {
        const py::gil_scoped_acquire held;
        call->interrupt();
      });
  if (raised) throw Error(Code::kUnknown, raised->what());
  if (!failure.is_none()) throw Error(Code::kUnknown, failure.cast<std::string>());
}

py::handle draw_handler;  // Never released.

void define_user_thread(py::module_& module) {
  module.def("set_draw_handler", [](py::function handler) {
    draw_handler = handler.release();
    own_gl::set_draw_handler([](const own_gl::DrawRequest& request) {
      call_python(draw_handler, request.process, request.ticket, request.buffers, request.shapes);
    });
  });
  module.def(
      "call_for_user",
      [](int ordinal, py::handle code) {
        own_gl::call_for_user(ordinal, [&] { call_python(code); });
      },
      WithoutGil());
  module.def("stop_user_threads", gl::stop_user_threads, WithoutGil());
}

void define_buffers(py::module_& module) {
  using own_gl::SharedBuffer;
  py::class_<SharedBuffer>(module, "SharedBuffer")
      .def(py::init([](int ordinal, int64_t bytes) {
        const GilReleased released;
        return new SharedBuffer(ordinal, bytes);
      }))
      .def_property_readonly("name", &SharedBuffer::name)
      .def(
          "map",
          [](SharedBuffer& self, uintptr_t on) { return number(self.map(handle<CUstream>(on))); },
          WithoutGil())
      .def(
          "unmap", [](SharedBuffer& self, uintptr_t on) { self.unmap(handle<CUstream>(on)); },
          WithoutGil())
      .def(
          "read", [](SharedBuffer& self, uintptr_t to) { self.read(handle(to)); }, WithoutGil())
      .def(
          "write", [](SharedBuffer& self, uintptr_t from) { self.write(handle(from)); },
          WithoutGil())
      .def("close", &SharedBuffer::close, WithoutGil());
  module.def(
      "order_streams",
      [](int ordinal, uintptr_t first, uintptr_t then) {
        cuda::order_streams(ordinal, handle<CUstream>(first), handle<CUstream>(then));
      },
      WithoutGil());
  module.def("ordinal_of", [](uintptr_t pointer) { return cuda::ordinal_of(handle(pointer)); });
  module.def("to_dlpack", dlpack::pack);
  module.def("address_in_dlpack", dlpack::address);
}

// In the order of the fields of _Frame, in tf_glrender/_own_gl/interop/frames.py.
auto frame_of(const own_gl::EglImage& image) {
  const CudaEglFrame frame = image.frame();
  return std::tuple(std::array{number(frame.planes[0]), number(frame.planes[1])}, frame.width,
                    frame.height, frame.pitch, frame.plane_count, frame.channels, frame.type,
                    frame.color_format, frame.element_format);
}

void define_frames(py::module_& module) {
  py::class_<own_gl::EglImage>(module, "EglImage")
      .def(py::init([](int ordinal, uintptr_t image) {
        const GilReleased released;
        return new own_gl::EglImage(ordinal, handle(image));
      }))
      .def("frame", frame_of, WithoutGil())
      .def("close", &own_gl::EglImage::close, WithoutGil());
  module.def(
      "copy_plane",
      [](int ordinal, uintptr_t source, bool is_array, int64_t pitch, int64_t row_bytes,
         int64_t rows, uintptr_t to, uintptr_t stream) {
        own_gl::copy_plane(ordinal, {handle(source), is_array, pitch, row_bytes, rows}, handle(to),
                           handle<CUstream>(stream));
      },
      WithoutGil());
  module.def("read_egl_image", [](uintptr_t image) {
    const own_gl::HostImage read = [&] {
      const GilReleased released;
      return own_gl::read_egl_image(handle(image));
    }();
    return py::make_tuple(
        py::bytes(reinterpret_cast<const char*>(read.bytes.data()), read.bytes.size()),
        py::make_tuple(read.height, read.width, read.channels), read.element_bytes);
  });
}

}  // namespace

void define_interop(py::module_& module) {
  define_user_thread(module);
  define_buffers(module);
  define_frames(module);
}

}  // namespace glr::bind
