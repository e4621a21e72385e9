// What the parts of the fake CUDA driver share.
#pragma once

#include <algorithm>
#include <deque>
#include <functional>
#include <mutex>

#include "cuda_kernels/core/surface.h"
#include "tests/fakes/cuda.h"
#include "tests/fakes/faults.h"

struct CUctx_st {
  int ordinal;
};

struct CUstream_st {
  std::deque<std::function<void()>> queued;
  size_t done = 0;
  CUcontext context = nullptr;  // Null for whichever is current.
  bool is_capturing = false;

  size_t end() const { return done + queued.size(); }

  void run_until(size_t position) {
    while (done < position) {
      const std::function<void()> work = std::move(queued.front());
      queued.pop_front();
      ++done;
      work();
    }
  }
};

struct CUevent_st {
  CUstream_st* stream = nullptr;
  size_t position = 0;

  void complete() const {
    if (stream) stream->run_until(position);
  }
};

// The memory of a mapping. Never freed, so that a late kernel reads rubbish and does not crash.
struct CUarray_st {
  std::vector<char> bytes;
  glr::kernels::HostPixels pixels;

  void spoil() { std::fill(bytes.begin(), bytes.end(), 0x7B); }
};

namespace fake_cuda::inside {

inline std::recursive_mutex mutex;
inline CUctx_st contexts[] = {{0}, {1}};
inline thread_local std::vector<CUcontext> context_stack;
inline CUstream_st default_stream;
inline std::deque<CUstream_st> streams;
inline std::deque<CUarray_st> arrays;
inline fake_cuda::State current;
inline bool moving_arrays = false;
inline size_t memory_limit = SIZE_MAX, memory_used = 0;

inline CUstream_st& resolve(CUstream stream) { return stream ? *stream : default_stream; }

inline CUresult violation(const std::string& text) {
  current.violations.push_back(text);
  return CUDA_ERROR_INVALID_VALUE;
}

inline CUarray_st* new_array(size_t bytes, glr::kernels::ImageSize size) {
  CUarray_st& array = arrays.emplace_back();
  array.bytes.resize(bytes);
  array.pixels = {array.bytes.data(), size};
  array.spoil();
  return &array;
}

}  // namespace fake_cuda::inside

// Each entry point starts with one of these. Calls that only free something never fail.
#define LOCKED const std::lock_guard lock(mutex)
#define IN_CONTEXT \
  LOCKED;          \
  if (context_stack.empty()) return violation(std::string(__func__) + " without a context")
#define MAY_FAIL \
  if (const int code = fake_fault(__func__)) return static_cast<CUresult>(code)
