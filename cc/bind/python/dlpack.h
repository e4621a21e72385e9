// Device memory in DLPack capsules, in the unversioned form that every framework takes.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "cc/bind/python/module.h"

namespace glr::bind::dlpack {

inline constexpr char kUnused[] = "dltensor";  // A consumer renames the capsule, and then owns it.
inline constexpr int kCuda = 2;

// DLManagedTensor.
struct Managed {
  char* data;
  int32_t device_type, device_id;
  int32_t rank;
  uint8_t type_code, bits;
  uint16_t lanes;
  int64_t *shape, *strides;
  uint64_t byte_offset;
  void* context;
  void (*deleter)(Managed*);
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
  held->managed = {reinterpret_cast<char*>(address),
                   kCuda,
                   ordinal,
                   static_cast<int32_t>(held->shape.size()),
                   type_code,
                   bits,
                   1,
                   held->shape.data(),
                   nullptr,
                   0,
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
  const auto& managed = *capsule.get_pointer<Managed>();
  return reinterpret_cast<uintptr_t>(managed.data + managed.byte_offset);
}

}  // namespace glr::bind::dlpack
