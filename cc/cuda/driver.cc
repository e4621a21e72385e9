#include "cc/cuda/driver.h"

#include <string_view>

#include "cc/base/error.h"
#include "cc/base/library.h"

namespace glr::cuda {
namespace {

std::string name_of(const Driver& api, CUresult result) {
  const char* name = nullptr;
  if (api.cuGetErrorName(result, &name) == CUDA_SUCCESS) return name;
  return concatenate("error ", static_cast<int>(result));
}

Driver load() {
  const Library library = Library::open(
      "libcuda.so.1", "TF_GLRENDER_CUDA_LIBRARY",
      "install an NVIDIA driver for CUDA 12 or later, and start containers with `--gpus all`");
  Driver api;
  // Two steps, so that cuda.h can append each function's version suffix first.
#define GLR_TEXT(symbol) #symbol
#define GLR_LOAD(function) library.require(GLR_TEXT(function), api.function);
  GLR_CUDA_FUNCTIONS(GLR_LOAD)
  if (const CUresult result = api.cuInit(0); result != CUDA_SUCCESS) {
    throw Error(Code::kFailedPrecondition, "cuInit failed with ", name_of(api, result),
                "; check `nvidia-smi` and CUDA_VISIBLE_DEVICES");
  }
  return api;
}

// After these the driver fails every call in the context.
bool loses_the_context(CUresult result) {
  return result == CUDA_ERROR_ILLEGAL_ADDRESS || result == CUDA_ERROR_LAUNCH_FAILED ||
         result == CUDA_ERROR_LAUNCH_TIMEOUT || result == CUDA_ERROR_ECC_UNCORRECTABLE ||
         (result >= CUDA_ERROR_HARDWARE_STACK_ERROR && result <= CUDA_ERROR_INVALID_PC);
}

}  // namespace

const Driver& driver() {
  static const Driver api = load();
  return api;
}

void check(CUresult result, const char* call) {
  if (result == CUDA_SUCCESS) return;
  const std::string cause = concatenate(call, " failed with ", name_of(driver(), result), "; ");
  if (result == CUDA_ERROR_OUT_OF_MEMORY) {
    throw Error(Code::kResourceExhausted, cause, kLeaveGpuMemory);
  }
  if (loses_the_context(result)) {
    throw Error(Code::kInternal, cause, "the CUDA context is lost, so restart the process");
  }
  if (result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION) {
    throw Error(Code::kInternal, cause,
                "this build has no cubin that the GPU runs, and its PTX needs a driver for CUDA "
                "12.9 or later; update the driver");
  }
  if (std::string_view(call).find("GraphicsGLRegister") != std::string_view::npos) {
    throw Error(Code::kFailedPrecondition, cause,
                "this driver cannot share GL memory with CUDA: use "
                "engine=\"compute\", or ",
                kRunDoctor);
  }
  throw Error(Code::kInternal, cause, kRunDoctor);
}

}  // namespace glr::cuda
