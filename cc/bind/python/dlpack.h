// DLPack: capsules of device memory, in the unversioned form that every framework takes, and the
// functions through which a framework shows its tensors.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "cc/bind/python/module.h"

namespace glr::bind::dlpack {

inline constexpr char kUnused[] = "dltensor";  // A consumer renames the capsule, and then owns it.
inline constexpr int kCpu = 1, kCuda = 2;

// DLTensor. Strides count elements.
struct Tensor {
  char* data;
  int32_t device_type, device_id;
  int32_t rank;
  uint8_t type_code, bits;
  uint16_t lanes;
  int64_t *shape, *strides;
  uint64_t byte_offset;

  uintptr_t address() const { return reinterpret_cast<uintptr_t>(data) + byte_offset; }
};

// DLManagedTensor.
struct Managed {
  Tensor tensor;
  void* context;
  void (*deleter)(Managed*);
};

// DLPackExchangeAPI. A function that fails returns -1, and sets a Python error.
struct Exchange {
  uint32_t major_version, minor_version;
  const Exchange* earlier;
  void *allocate, *take_tensor, *give_tensor;
  int (*view)(PyObject* tensor, Tensor* found);
  int (*current_stream)(int32_t device_type, int32_t device_id, void** stream);

  // Nothing for a tensor that is sparse, or lies neither on the CPU nor in CUDA's memory.
  std::optional<Tensor> try_view(py::handle tensor) const {
    Tensor found;
    if (view(tensor.ptr(), &found) != 0) {
      PyErr_Clear();
      return {};
    }
    if (found.device_type != kCpu && found.device_type != kCuda) return {};
    return found;
  }

  static const Exchange& of(py::handle tensor_type) {
    const py::capsule capsule = tensor_type.attr("__dlpack_c_exchange_api__");
    const Exchange* exchange = capsule.get_pointer<Exchange>();
    while (exchange && exchange->major_version != 1) exchange = exchange->earlier;
    if (!exchange || !exchange->view) throw py::import_error("the framework lacks DLPack 1");
    return *exchange;
  }
};

struct Export {
  Managed managed;
  std::vector<int64_t> shape;
  py::object owner;
};

inline void release(Managed* managed) {
  if (!Py_IsInitialized()) return;
  const py::gil_scoped_acquire gil;
  delete static_cast<Export*>(managed->context);
}

// A dense array on a GPU. `owner` lives for as long as the consumer holds it.
inline py::capsule pack(uintptr_t address, int ordinal, std::vector<int64_t> shape,
                        uint8_t type_code, uint8_t bits, py::object owner) {
  auto held = std::make_unique<Export>(Export{{}, std::move(shape), std::move(owner)});
  held->managed = {
      {reinterpret_cast<char*>(address), kCuda, ordinal, static_cast<int32_t>(held->shape.size()),
       type_code, bits, 1, held->shape.data(), nullptr, 0},
      held.get(),
      release};
  py::capsule capsule(&held->managed, kUnused, [](PyObject* self) {
    if (!PyCapsule_IsValid(self, kUnused)) return;
    release(static_cast<Managed*>(PyCapsule_GetPointer(self, kUnused)));
  });
  held.release();
  return capsule;
}

inline uintptr_t address(const py::capsule& capsule) {
  return capsule.get_pointer<Managed>()->tensor.address();
}

}  // namespace glr::bind::dlpack
