#include "cc/own_gl/shared_buffer.h"

#include <utility>

#include "cc/base/counters.h"
#include "cc/cuda/context.h"
#include "cc/cuda/interop.h"
#include "cc/device/device.h"
#include "cc/gl/objects.h"
#include "cc/gl/threads.h"

namespace glr::own_gl {

using namespace gl;

namespace {

// NVIDIA's GL would accept any size, and page it through host memory.
void check_room(int64_t bytes) {
  size_t free, total;
  GLR_CUDA(cuMemGetInfo, &free, &total);
  if (static_cast<size_t>(bytes) > free) cuda::check(CUDA_ERROR_OUT_OF_MEMORY, "creating a buffer");
}

}  // namespace

struct SharedBuffer::Storage {
  Storage(int ordinal, int64_t bytes) {
    if (ordinal != Device::kHost) check_room(bytes);
    // Immutable, since glBufferData would pull the memory from under CUDA.
    glNamedBufferStorage(buffer.name(), bytes, nullptr,
                         ordinal == Device::kHost
                             ? GL_DYNAMIC_STORAGE_BIT | GL_MAP_READ_BIT | GL_MAP_WRITE_BIT
                             : GL_DYNAMIC_STORAGE_BIT);
    check("creating a buffer");
    glClearNamedBufferData(buffer.name(), GL_R8UI, GL_RED_INTEGER, GL_UNSIGNED_BYTE, nullptr);
    check("clearing a buffer");
    if (ordinal == Device::kHost) return;
    registration = cuda::Registration::of_buffer(buffer.name(), CU_GRAPHICS_REGISTER_FLAGS_NONE);
  }

  Object buffer = Object::buffer();
  std::unique_ptr<cuda::Registration> registration;
};

SharedBuffer::SharedBuffer(int ordinal, int64_t bytes) : ordinal_(ordinal), bytes_(bytes) {
  run_beside_user(ordinal, [&] { storage_ = new Storage(ordinal, bytes); });
  name_ = storage_->buffer.name();
}

SharedBuffer::~SharedBuffer() {
  if (storage_) post_beside_user(ordinal_, [doomed = storage_] { delete doomed; });
}

void SharedBuffer::close() {
  if (storage_) run_beside_user(ordinal_, [&] { delete std::exchange(storage_, nullptr); });
}

SharedBuffer::Storage& SharedBuffer::storage() const {
  if (!storage_) throw Error(Code::kInvalidArgument, "the buffer is closed; make a new one");
  return *storage_;
}

void* SharedBuffer::map(CUstream stream) {
  void* pointer = nullptr;
  run_beside_user(ordinal_, [&] {
    cuda::check_stream(ordinal_, stream);
    cuda::Registration* registration = storage().registration.get();
    cuda::Registration::map({registration}, stream);
    try {
      pointer = registration->pointer();
    } catch (...) {
      cuda::Registration::unmap({registration}, stream);
      throw;
    }
  });
  return pointer;
}

void SharedBuffer::unmap(CUstream stream) {
  run_beside_user(ordinal_, [&] {
    cuda::Registration* registration = storage().registration.get();
    cuda::Registration::unmap({registration}, stream);
    // So that freeing it waits for the kernels that wrote it.
    registration->begin_use(stream);
    registration->end_use();
  });
}

void SharedBuffer::read(void* to) {
  run_beside_user(ordinal_, [&] {
    glMemoryBarrier(GL_BUFFER_UPDATE_BARRIER_BIT);
    glGetNamedBufferSubData(storage().buffer.name(), 0, bytes_, to);
    check("reading a buffer");
  });
  counters.host_copy_bytes += bytes_;
}

void SharedBuffer::write(const void* from) {
  run_beside_user(ordinal_, [&] {
    glNamedBufferSubData(storage().buffer.name(), 0, bytes_, from);
    check("writing a buffer");
  });
  counters.host_copy_bytes += bytes_;
}

}  // namespace glr::own_gl
