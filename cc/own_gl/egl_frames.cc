#include "cc/own_gl/egl_frames.h"

#include <utility>

#include "cc/base/counters.h"
#include "cc/cuda/context.h"

namespace glr::own_gl {
namespace {

// For a call whose arguments came from the user.
void check_argument(CUresult result, const char* call, const char* complaint) {
  // A destroyed EGLImage gives the last of these.
  const bool is_refusal = result == CUDA_ERROR_INVALID_VALUE ||
                          result == CUDA_ERROR_INVALID_HANDLE ||
                          result == CUDA_ERROR_NOT_SUPPORTED || result == CUDA_ERROR_UNKNOWN;
  if (is_refusal) throw Error(Code::kInvalidArgument, call, " refused it: ", complaint);
  cuda::check(result, call);
}

}  // namespace

void copy_plane(int ordinal, const Plane& plane, void* to, CUstream stream) {
  const cuda::ScopedContext context(ordinal);
  cuda::check_stream(ordinal, stream);
  CUDA_MEMCPY2D copy = {};
  if (plane.is_array) {
    copy.srcMemoryType = CU_MEMORYTYPE_ARRAY;
    copy.srcArray = static_cast<CUarray>(plane.source);
  } else {
    copy.srcMemoryType = CU_MEMORYTYPE_DEVICE;
    copy.srcDevice = reinterpret_cast<CUdeviceptr>(plane.source);
    copy.srcPitch = plane.pitch;
  }
  copy.dstMemoryType = CU_MEMORYTYPE_DEVICE;
  copy.dstDevice = reinterpret_cast<CUdeviceptr>(to);
  copy.dstPitch = copy.WidthInBytes = plane.row_bytes;
  copy.Height = plane.rows;
  check_argument(cuda::driver().cuMemcpy2DAsync(&copy, stream), "cuMemcpy2DAsync",
                 "the frame's type, size and pitch must describe its memory");
  GLR_CUDA(cuStreamSynchronize, stream);
}

EglImage::EglImage(int ordinal, void* image) : ordinal_(ordinal) {
  const cuda::ScopedContext context(ordinal);
  CUgraphicsResource resource;
  check_argument(
      cuda::driver().cuGraphicsEGLRegisterImage(&resource, image,
                                                CU_GRAPHICS_REGISTER_FLAGS_READ_ONLY),
      "cuGraphicsEGLRegisterImage",
      "image must be a live EGLImage of this GPU, in a format that CUDA shares, such as RGBA8");
  resource_ = resource;
  ++counters.registrations;
}

CudaEglFrame EglImage::frame() const {
  const cuda::ScopedContext context(ordinal_);
  CudaEglFrame frame = {};
  GLR_CUDA(cuGraphicsResourceGetMappedEglFrame, &frame, resource_, 0, 0);
  return frame;
}

void EglImage::close() {
  if (!resource_) return;
  const cuda::ScopedContext context(ordinal_);
  GLR_CUDA(cuGraphicsUnregisterResource, std::exchange(resource_, nullptr));
  ++counters.unregistrations;
}

EglImage::~EglImage() {
  try {
    close();
  } catch (const Error&) {
    // The next call reports a broken context.
  }
}

}  // namespace glr::own_gl
