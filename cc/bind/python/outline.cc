// Describes a call on PyTorch's tensors, so that repeating.py can tell whether it has seen its
// like.

#include <algorithm>

#include "cc/bind/python/dlpack.h"
#include "cc/bind/python/module.h"

namespace glr::bind {
namespace {

struct Torch {
  py::object tensor_type, parameter_type;
  const dlpack::Exchange& exchange;
};

class Outline {
 public:
  explicit Outline(const Torch& torch) : torch_(torch) {}

  // False for what a few plain values and dense tensors do not make up.
  bool add(py::handle value) {
    constexpr size_t kMostObjects = 128;
    if (objects_.size() > kMostObjects) return false;
    const py::handle type = py::type::handle_of(value);
    if (type.is(torch_.tensor_type) || type.is(torch_.parameter_type)) return add_tensor(value);
    objects_.append(type);  // 1, 1.0 and True are equal.
    PyObject* const object = value.ptr();
    if (PyTuple_Check(object) || PyList_CheckExact(object)) {
      PyObject** const items = PySequence_Fast_ITEMS(object);
      const Py_ssize_t count = PySequence_Fast_GET_SIZE(object);
      add_number(count);
      return std::all_of(items, items + count, [&](PyObject* item) { return add(item); });
    }
    if (PyDict_CheckExact(object)) {
      add_number(PyDict_GET_SIZE(object));
      PyObject *key, *item;
      for (Py_ssize_t at = 0; PyDict_Next(object, &at, &key, &item);) {
        if (!add(key) || !add(item)) return false;
      }
      return true;
    }
    objects_.append(value);
    return value.is_none() || PyBool_Check(object) || PyLong_CheckExact(object) ||
           PyFloat_CheckExact(object) || PyUnicode_CheckExact(object);
  }

  // Returns what has a hash, and each tensor once. Without any tensor, it returns None.
  py::object finish(py::handle function) {
    if (tensors_.empty()) return py::none();
    objects_.append(function);
    objects_.append(py::bytes(numbers_));
    return py::make_tuple(py::tuple(objects_), tensors_);
  }

 private:
  void add_number(int64_t number) {
    numbers_.append(reinterpret_cast<const char*>(&number), sizeof number);
  }

  bool add_tensor(py::handle tensor) {
    objects_.append(torch_.tensor_type);
    PyObject** const earlier = PySequence_Fast_ITEMS(tensors_.ptr());
    const size_t place = std::find(earlier, earlier + tensors_.size(), tensor.ptr()) - earlier;
    add_number(place);
    if (place < tensors_.size()) return true;
    tensors_.append(tensor);
    const std::optional<dlpack::Tensor> found = torch_.exchange.try_view(tensor);
    if (!found) return false;
    for (const int number : {found->device_type, found->device_id, int{found->type_code},
                             int{found->bits}, found->rank})
      add_number(number);
    const int64_t *first = found->shape, *end = first + found->rank;
    std::for_each(first, end, [&](int64_t extent) { add_number(extent); });
    return std::find(first, end, 0) == end;
  }

  const Torch& torch_;
  py::list objects_, tensors_;
  std::string numbers_;
};

}  // namespace

void define_outline(py::module_& module) {
  module.def("torch_outliner", [](const py::module_& torch) {
    const py::object tensor_type = torch.attr("Tensor");
    const Torch known{tensor_type, torch.attr("nn").attr("Parameter"),
                      dlpack::Exchange::of(tensor_type)};
    return py::cpp_function([known](py::handle function, py::handle arguments) {
      Outline outline(known);
      return outline.add(arguments) ? outline.finish(function) : py::none();
    });
  });
}

}  // namespace glr::bind
