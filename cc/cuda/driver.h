// The CUDA driver, opened on first use.
#pragma once

#include <cuda.h>

// Declared here because cudaGL.h includes the system's GL headers.
extern "C" CUresult cuGraphicsGLRegisterBuffer(CUgraphicsResource*, unsigned buffer,
                                               unsigned flags);
extern "C" CUresult cuGraphicsGLRegisterImage(CUgraphicsResource*, unsigned image, unsigned target,
                                              unsigned flags);

// The same for cudaEGL.h. The frame is its CUeglFrame.
struct CudaEglFrame {
  void* planes[3];  // Array handles or addresses, according to `type`.
  unsigned width, height, depth, pitch, plane_count, channels;
  unsigned type, color_format, element_format;
};
extern "C" CUresult cuGraphicsEGLRegisterImage(CUgraphicsResource*, void* image, unsigned flags);
extern "C" CUresult cuGraphicsResourceGetMappedEglFrame(CudaEglFrame*, CUgraphicsResource,
                                                        unsigned index, unsigned level);

#define GLR_CUDA_FUNCTIONS(X)                  \
  X(cuCtxPopCurrent)                           \
  X(cuCtxPushCurrent)                          \
  X(cuCtxSynchronize)                          \
  X(cuDeviceGet)                               \
  X(cuDeviceGetAttribute)                      \
  X(cuDeviceGetCount)                          \
  X(cuDeviceGetName)                           \
  X(cuDevicePrimaryCtxRetain)                  \
  X(cuEventCreate)                             \
  X(cuEventDestroy)                            \
  X(cuEventRecord)                             \
  X(cuEventSynchronize)                        \
  X(cuGetErrorName)                            \
  X(cuGraphicsEGLRegisterImage)                \
  X(cuGraphicsGLRegisterBuffer)                \
  X(cuGraphicsGLRegisterImage)                 \
  X(cuGraphicsMapResources)                    \
  X(cuGraphicsResourceGetMappedEglFrame)       \
  X(cuGraphicsResourceGetMappedMipmappedArray) \
  X(cuGraphicsResourceGetMappedPointer)        \
  X(cuGraphicsUnmapResources)                  \
  X(cuGraphicsUnregisterResource)              \
  X(cuInit)                                    \
  X(cuLaunchKernel)                            \
  X(cuMemGetInfo)                              \
  X(cuMemHostGetDevicePointer)                 \
  X(cuMemHostRegister)                         \
  X(cuMemcpy2DAsync)                           \
  X(cuMemcpyDtoDAsync)                         \
  X(cuMemcpyDtoHAsync)                         \
  X(cuMemcpyHtoDAsync)                         \
  X(cuMemsetD8Async)                           \
  X(cuMipmappedArrayGetLevel)                  \
  X(cuModuleGetFunction)                       \
  X(cuModuleLoadData)                          \
  X(cuPointerGetAttribute)                     \
  X(cuStreamGetCtx)                            \
  X(cuStreamIsCapturing)                       \
  X(cuStreamSynchronize)                       \
  X(cuStreamWaitEvent)                         \
  X(cuSurfObjectCreate)                        \
  X(cuSurfObjectDestroy)

// Calls a driver function, and throws if it fails.
#define GLR_CUDA(function, ...) \
  ::glr::cuda::check(::glr::cuda::driver().function(__VA_ARGS__), #function)

namespace glr::cuda {

struct Driver {
#define GLR_MEMBER(function) decltype(&::function) function;
  GLR_CUDA_FUNCTIONS(GLR_MEMBER)
#undef GLR_MEMBER
};

// Throws where there is no driver or no GPU; the next call tries again.
const Driver& driver();

void check(CUresult result, const char* call);

}  // namespace glr::cuda
