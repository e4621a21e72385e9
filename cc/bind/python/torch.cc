// Runs an operation on PyTorch's tensors, through their Python methods. In Python itself, this
// would take longer than queueing the kernels does.

#include <exception>
#include <memory>

#include "cc/bind/python/module.h"
#include "cc/bind/raw/call.h"

namespace glr::bind {
namespace {

constexpr uintptr_t kAlignment = 16;  // Kernels read four floats at once.

py::object owned(PyObject* result) {
  if (!result) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(result);
}

// A method or an attribute, whose name is looked up quickly.
class Member {
 public:
  explicit Member(const char* name) : name_(PyUnicode_InternFromString(name)) {}

  py::object of(py::handle object) const { return owned(PyObject_GetAttr(object.ptr(), name_)); }

  py::object call(py::handle object) const {
    return owned(PyObject_CallMethodNoArgs(object.ptr(), name_));
  }

  py::object call(py::handle object, py::handle first, py::handle keyword, py::handle value) const {
    PyObject* arguments[] = {object.ptr(), first.ptr(), value.ptr()};
    return owned(PyObject_VectorcallMethod(name_, arguments, 2, keyword.ptr()));
  }

 private:
  PyObject* name_;
};

struct Members {
  Member clone{"clone"}, contiguous{"contiguous"}, data_ptr{"data_ptr"}, dtype{"dtype"},
      get_device{"get_device"}, is_contiguous{"is_contiguous"}, new_empty{"new_empty"},
      shape{"shape"};
  py::tuple dtype_keyword = py::make_tuple(owned(PyUnicode_InternFromString("dtype")));
};

const Members& members() {
  static const Members& all = *new Members;
  return all;
}

int64_t number_in(py::handle integer) {
  const int64_t number = PyLong_AsLongLong(integer.ptr());
  if (number == -1 && PyErr_Occurred()) throw py::error_already_set();
  return number;
}

uintptr_t address_of(py::handle tensor) { return number_in(members().data_ptr.call(tensor)); }

op::Shape shape_of(py::handle tensor) {
  const py::tuple extents = members().shape.of(tensor);
  op::Shape shape(extents.size());
  for (size_t axis = 0; axis < shape.size(); ++axis)
    shape[axis] = number_in(PyTuple_GET_ITEM(extents.ptr(), axis));
  return shape;
}

py::object empty_beside(py::handle tensor, py::handle shape, py::handle dtype) {
  return members().new_empty.call(tensor, shape, members().dtype_keyword, dtype);
}

class TorchRunner {
 public:
  // `stream_of` gives the current stream of a GPU.
  TorchRunner(const op::Declaration& declaration, op::Lengths lengths, const py::module_& torch,
              py::object stream_of)
      : declaration_(declaration),
        signature_(declaration.signature(lengths)),
        lengths_(std::move(lengths)),
        stream_of_(std::move(stream_of)),
        bytes_(torch.attr("uint8")) {
    for (const auto& spec : signature_.inputs) input_types_.push_back(torch.attr(spec.type.name));
    for (const auto& spec : signature_.outputs) output_types_.push_back(torch.attr(spec.type.name));
  }

  // The inputs must be dense, and lie on the CPU or in CUDA's memory.
  py::list run(std::vector<std::string> attributes, const py::sequence& given, bool must_repeat) {
    const py::tuple inputs(given);
    const py::handle first = inputs[0];
    RawArguments raw{lengths_, std::move(attributes), {}, {}, device_of(first), must_repeat, {}};
    std::vector<py::object> held;
    raw.inputs.reserve(input_types_.size());
    for (const py::object& dtype : input_types_)
      raw.inputs.push_back(read(inputs[raw.inputs.size()], dtype, raw.device.ordinal, held));

    const std::shared_ptr<const Shapes> shapes = shapes_for(raw.inputs);
    py::list outputs(output_types_.size());
    raw.outputs.reserve(output_types_.size());
    for (size_t i = 0; i < output_types_.size(); ++i) {
      const py::object output = empty_beside(first, shapes->tuples[i], output_types_[i]);
      raw.outputs.push_back({address_of(output), shapes->outputs[i]});
      outputs[i] = output;
    }

    std::exception_ptr refusal;  // PyTorch's own error, which its users know how to catch.
    raw.allocate = [&](int64_t bytes) {
      const py::gil_scoped_acquire gil;
      try {
        return address_of(held.emplace_back(empty_beside(first, py::int_(bytes), bytes_)));
      } catch (const py::error_already_set&) {
        refusal = std::current_exception();
        throw Error(Code::kResourceExhausted, "cannot allocate scratch memory");
      }
    };
    try {
      const GilReleased released;
      run_raw(declaration_, raw);
    } catch (const Error&) {
      if (refusal) std::rethrow_exception(refusal);
      throw;
    }
    return outputs;
  }

 private:
  struct Shapes {
    std::vector<op::Shape> inputs, outputs;
    std::vector<py::tuple> tuples;
  };

  Device device_of(py::handle tensor) const {
    const int ordinal = members().get_device.call(tensor).cast<int>();
    if (ordinal < 0) return {};
    return {ordinal, reinterpret_cast<CUstream>(stream_of_(ordinal).cast<uintptr_t>())};
  }

  RawTensor read(py::handle tensor, py::handle dtype, int ordinal,
                 std::vector<py::object>& held) const {
    const Members& the = members();
    if (!the.dtype.of(tensor).is(dtype) || number_in(the.get_device.call(tensor)) != ordinal) {
      throw Error(Code::kInvalidArgument, signature_.function,
                  ": the inputs must lie on one device, and have the declared types");
    }
    if (!the.is_contiguous.call(tensor).is(py::handle(Py_True)))
      tensor = held.emplace_back(the.contiguous.call(tensor));
    uintptr_t address = address_of(tensor);
    if (address % kAlignment != 0) address = address_of(held.emplace_back(the.clone.call(tensor)));
    return {address, shape_of(tensor)};
  }

  // A loop mostly repeats its shapes.
  std::shared_ptr<const Shapes> shapes_for(const std::vector<RawTensor>& inputs) {
    bool is_same = last_ != nullptr;
    for (size_t i = 0; is_same && i < inputs.size(); ++i)
      is_same = inputs[i].shape == last_->inputs[i];
    if (is_same) return last_;
    const auto found = std::make_shared<Shapes>();
    for (const RawTensor& input : inputs) found->inputs.push_back(input.shape);
    found->outputs = op::infer_shapes(signature_, found->inputs);
    for (const op::Shape& shape : found->outputs) found->tuples.emplace_back(py::cast(shape));
    last_ = found;
    return found;
  }

  const op::Declaration& declaration_;
  const op::Signature& signature_;
  op::Lengths lengths_;
  py::object stream_of_;
  py::object bytes_;
  std::vector<py::object> input_types_, output_types_;
  std::shared_ptr<const Shapes> last_;
};

}  // namespace

void define_torch(py::module_& module) {
  py::class_<TorchRunner>(module, "TorchRunner")
      .def(py::init<const op::Declaration&, op::Lengths, const py::module_&, py::object>())
      .def("run", &TorchRunner::run);
}

}  // namespace glr::bind
