#include "tests/fakes/cuda.h"

#include <glad/gl.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include "cc/cuda/driver.h"
#include "tests/fakes/egl.h"
#include "tests/fakes/faults.h"

// What a function handle points at: it copies the parameters, and returns the work to queue.
struct CUfunc_st {
  std::function<void()> (*bind)(void** arguments, const unsigned (&threads)[3], unsigned bytes);
};

namespace {

std::map<std::string, CUfunc_st> functions;

template <class Kernel, class Grid>
std::function<void()> bind_kernel(void** arguments, const unsigned (&threads)[3], unsigned bytes) {
  const Grid first = *static_cast<const Grid*>(arguments[1]);
  Grid end = *static_cast<const Grid*>(arguments[2]);
  end.x = std::min<int64_t>(end.x, threads[0]);
  end.y = std::min<int64_t>(end.y, first.y + int64_t{threads[1]});
  end.z = first.z + static_cast<int>(threads[2]);
  return [first, end, bytes, kernel = *static_cast<const Kernel*>(arguments[0])] {
    std::vector<char> memory(bytes, 0x7B);
    for (int z = first.z; z < end.z; ++z) {
      for (int y = first.y; y < end.y; ++y) {
        for (int x = 0; x < end.x; ++x) {
          if constexpr (std::is_invocable_v<Kernel, int, int, int>) {
            kernel(x, y, z);
          } else {
            kernel({memory.data()}, x, y, z);  // A team of one.
          }
        }
      }
    }
  };
}

}  // namespace

#define GLR_KERNEL(Name) \
  const auto entry_of_##Name = functions.emplace("glr_" #Name, CUfunc_st{bind_kernel<Name, Grid>});
#include "all_kernels.h"

struct CUctx_st {
  int ordinal;
};

struct CUstream_st {
  std::deque<std::function<void()>> queued;
  size_t done = 0;
  CUcontext context = nullptr;  // Null for whichever is current.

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

struct CUgraphicsResource_st {
  GLuint name;
  bool is_texture;
  CUarray_st* memory;
  int layers = 0;
  GLenum channels = 0, type = 0;
  bool discards = true;
  bool mapped = false;
};

namespace {

std::recursive_mutex mutex;
CUctx_st contexts[] = {{0}, {1}};
thread_local std::vector<CUcontext> context_stack;
CUstream_st default_stream;
std::deque<CUstream_st> streams;
std::deque<CUarray_st> arrays;
std::map<CUsurfObject, std::unique_ptr<glr::kernels::HostPixels>> surfaces;
fake_cuda::State current;
bool moving_arrays = false;
size_t memory_limit = SIZE_MAX, memory_used = 0;

CUstream_st& resolve(CUstream stream) { return stream ? *stream : default_stream; }

CUresult violation(const std::string& text) {
  current.violations.push_back(text);
  return CUDA_ERROR_INVALID_VALUE;
}

#define GL(type, function) reinterpret_cast<type>(eglGetProcAddress(#function))

CUarray_st* new_array(size_t bytes, glr::kernels::ImageSize size) {
  CUarray_st& array = arrays.emplace_back();
  array.bytes.resize(bytes);
  array.pixels = {array.bytes.data(), size};
  array.spoil();
  return &array;
}

CUresult register_object(CUgraphicsResource* resource, GLuint name, bool is_texture, size_t bytes,
                         glr::kernels::ImageSize size) {
  if (fake_egl_current_card() != context_stack.back()->ordinal) {
    return violation("the GL context is on another card");
  }
  if (memory_used + bytes > memory_limit) return CUDA_ERROR_OUT_OF_MEMORY;
  memory_used += bytes;
  *resource = new CUgraphicsResource_st{name, is_texture, new_array(bytes, size)};
  ++current.live_handles;
  return CUDA_SUCCESS;
}

}  // namespace

namespace fake_cuda {

CUstream new_stream(std::optional<int> ordinal) {
  const std::lock_guard lock(mutex);
  if (CUstream_st& stream = streams.emplace_back(); ordinal) stream.context = &contexts[*ordinal];
  return &streams.back();
}

void* new_egl_image(const std::vector<char>& rgba, int height, int width) {
  const std::lock_guard lock(mutex);
  CUarray_st* array = new_array(rgba.size(), {height, width});
  std::copy(rgba.begin(), rgba.end(), array->bytes.begin());
  return array;
}

void finish(CUstream stream) {
  const std::lock_guard lock(mutex);
  resolve(stream).run_until(resolve(stream).end());
}

void move_arrays(bool move) { moving_arrays = move; }
void limit_memory(size_t bytes) { memory_limit = bytes; }

State state() {
  const std::lock_guard lock(mutex);
  return current;
}

}  // namespace fake_cuda

// Each entry point starts with one of these. Calls that only free something never fail.
#define LOCKED const std::lock_guard lock(mutex)
#define IN_CONTEXT \
  LOCKED;          \
  if (context_stack.empty()) return violation(std::string(__func__) + " without a context")
#define MAY_FAIL \
  if (const int code = fake_fault(__func__)) return static_cast<CUresult>(code)

extern "C" {

CUresult cuInit(unsigned) {
  MAY_FAIL;
  return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult error, const char** name) {
  *name = error == CUDA_ERROR_OUT_OF_MEMORY ? "CUDA_ERROR_OUT_OF_MEMORY" : "CUDA_ERROR_UNKNOWN";
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
  MAY_FAIL;
  *count = 2;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  MAY_FAIL;
  *device = ordinal;
  return ordinal < 2 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetName(char* name, int, CUdevice device) {
  MAY_FAIL;
  std::strcpy(name, device == 0 ? "A" : "B");
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  MAY_FAIL;
  *value = attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? 9 - device : 0;
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  MAY_FAIL;
  *context = &contexts[device];
  return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context) {
  MAY_FAIL;
  context_stack.push_back(context);
  return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext* context) {
  IN_CONTEXT;
  *context = context_stack.back();
  context_stack.pop_back();
  return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize() {
  LOCKED;
  return violation("the whole device was synchronized");
}

CUresult cuPointerGetAttribute(void* ordinal, CUpointer_attribute, CUdeviceptr) {
  MAY_FAIL;
  *static_cast<int*>(ordinal) = 0;
  return CUDA_SUCCESS;
}

CUresult cuMemGetInfo(size_t* free, size_t* total) {
  IN_CONTEXT;
  MAY_FAIL;
  *free = *total = size_t{8} << 30;
  return CUDA_SUCCESS;
}

CUresult cuMemsetD8Async(CUdeviceptr pointer, unsigned char value, size_t count, CUstream stream) {
  IN_CONTEXT;
  MAY_FAIL;
  resolve(stream).queued.push_back(
      [=] { std::memset(reinterpret_cast<void*>(pointer), value, count); });
  return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t count, CUstream stream) {
  IN_CONTEXT;
  MAY_FAIL;
  resolve(stream).queued.push_back(
      [=] { std::memcpy(reinterpret_cast<void*>(to), reinterpret_cast<void*>(from), count); });
  return CUDA_SUCCESS;
}

CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D* copy, CUstream stream) {
  IN_CONTEXT;
  MAY_FAIL;
  const char* from = reinterpret_cast<const char*>(copy->srcDevice);
  size_t pitch = copy->srcPitch;
  if (copy->srcMemoryType == CU_MEMORYTYPE_ARRAY) {
    const size_t rows = copy->srcArray->pixels.size.height;
    if (copy->Height > rows) return CUDA_ERROR_INVALID_VALUE;
    from = copy->srcArray->bytes.data();
    pitch = copy->srcArray->bytes.size() / rows;
  }
  if (copy->WidthInBytes > pitch) return CUDA_ERROR_INVALID_VALUE;
  resolve(stream).queued.push_back([from, pitch, copy = *copy] {
    for (size_t row = 0; row < copy.Height; ++row) {
      std::memcpy(reinterpret_cast<char*>(copy.dstDevice) + row * copy.dstPitch, from + row * pitch,
                  copy.WidthInBytes);
    }
  });
  return CUDA_SUCCESS;
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext* context) {
  IN_CONTEXT;
  MAY_FAIL;
  *context = resolve(stream).context ? resolve(stream).context : context_stack.back();
  return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  IN_CONTEXT;
  MAY_FAIL;
  *module = static_cast<CUmodule>(const_cast<void*>(image));
  return std::memcmp(image, "\177ELF", 4) == 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_IMAGE;
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule, const char* name) {
  IN_CONTEXT;
  MAY_FAIL;
  if (!functions.count(name)) return CUDA_ERROR_NOT_FOUND;
  *function = &functions[name];
  return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned bytes,
                        CUstream stream, void** arguments, void**) {
  IN_CONTEXT;
  MAY_FAIL;
  if (!grid_x || !grid_y || !grid_z || std::max(grid_y, grid_z) > 65535 ||
      block_x * block_y * block_z > 1024 || bytes > 48 * 1024) {
    return violation("a launch of an impossible size");
  }
  resolve(stream).queued.push_back(
      function->bind(arguments, {grid_x * block_x, grid_y * block_y, grid_z * block_z}, bytes));
  return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream stream) {
  IN_CONTEXT;
  ++current.host_waits;
  fake_cuda::finish(stream);
  MAY_FAIL;
  return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent* event, unsigned) {
  IN_CONTEXT;
  MAY_FAIL;
  *event = new CUevent_st;
  ++current.live_handles;
  return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent event) {
  IN_CONTEXT;
  delete event;
  --current.live_handles;
  return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  IN_CONTEXT;
  MAY_FAIL;
  *event = {&resolve(stream), resolve(stream).end()};
  return CUDA_SUCCESS;
}

CUresult cuEventSynchronize(CUevent event) {
  IN_CONTEXT;
  ++current.host_waits;
  event->complete();
  return CUDA_SUCCESS;
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned) {
  IN_CONTEXT;
  MAY_FAIL;
  resolve(stream).queued.push_back([recorded = *event] { recorded.complete(); });
  return CUDA_SUCCESS;
}

CUresult cuGraphicsGLRegisterBuffer(CUgraphicsResource* resource, unsigned buffer, unsigned flags) {
  IN_CONTEXT;
  MAY_FAIL;
  GLint64 bytes = 0;
  GL(PFNGLGETNAMEDBUFFERPARAMETERI64VPROC, glGetNamedBufferParameteri64v)(buffer, GL_BUFFER_SIZE,
                                                                          &bytes);
  const CUresult result = register_object(resource, buffer, /*is_texture=*/false, bytes, {});
  if (result == CUDA_SUCCESS)
    (*resource)->discards = flags & CU_GRAPHICS_REGISTER_FLAGS_WRITE_DISCARD;
  return result;
}

CUresult cuGraphicsEGLRegisterImage(CUgraphicsResource* resource, void* image, unsigned) {
  IN_CONTEXT;
  MAY_FAIL;
  const auto is_image = [&](const CUarray_st& array) { return &array == image; };
  if (std::none_of(arrays.begin(), arrays.end(), is_image)) return CUDA_ERROR_INVALID_VALUE;
  *resource = new CUgraphicsResource_st{0, true, static_cast<CUarray>(image)};
  memory_used += (*resource)->memory->bytes.size();
  ++current.live_handles;
  return CUDA_SUCCESS;
}

CUresult cuGraphicsResourceGetMappedEglFrame(CudaEglFrame* frame, CUgraphicsResource resource,
                                             unsigned, unsigned) {
  IN_CONTEXT;
  MAY_FAIL;
  const unsigned height = resource->memory->pixels.size.height,
                 width = resource->memory->pixels.size.width;
  *frame = {{resource->memory}, width, height, 1, 0, 1, 4, 0, 0x0E, CU_AD_FORMAT_UNSIGNED_INT8};
  return CUDA_SUCCESS;
}

CUresult cuGraphicsGLRegisterImage(CUgraphicsResource* resource, unsigned texture, unsigned,
                                   unsigned flags) {
  IN_CONTEXT;
  MAY_FAIL;
  if (!(flags & CU_GRAPHICS_REGISTER_FLAGS_SURFACE_LDST)) return violation("no surface access");
  const auto extent = [&](GLenum name) {
    GLint value = 0;
    GL(PFNGLGETTEXTURELEVELPARAMETERIVPROC, glGetTextureLevelParameteriv)(texture, 0, name, &value);
    return value;
  };
  const glr::kernels::ImageSize size{extent(GL_TEXTURE_HEIGHT), extent(GL_TEXTURE_WIDTH)};
  const int bits = extent(GL_TEXTURE_RED_SIZE), kind = extent(GL_TEXTURE_RED_TYPE);
  const int channels = extent(GL_TEXTURE_BLUE_SIZE) ? 4 : extent(GL_TEXTURE_GREEN_SIZE) ? 2 : 1;
  const int layers = extent(GL_TEXTURE_DEPTH);
  const size_t bytes = bits / 8 * channels * size.offset(size.height, 0) * layers;
  const CUresult result = register_object(resource, texture, /*is_texture=*/true, bytes, size);
  if (result != CUDA_SUCCESS) return result;
  const bool is_integer = kind == GL_INT || kind == GL_UNSIGNED_INT;
  constexpr GLenum kChannels[2][3] = {{GL_RED, GL_RG, GL_RGBA},
                                      {GL_RED_INTEGER, GL_RG_INTEGER, GL_RGBA_INTEGER}};
  (*resource)->layers = layers;
  (*resource)->channels = kChannels[is_integer][channels / 2];
  (*resource)->type = bits == 8 ? GL_UNSIGNED_BYTE : bits == 16 ? GL_HALF_FLOAT : kind;
  return result;
}

CUresult cuGraphicsUnregisterResource(CUgraphicsResource resource) {
  IN_CONTEXT;
  if (resource->mapped) violation("unregistered while mapped");
  const bool alive = resource->is_texture ? GL(PFNGLISTEXTUREPROC, glIsTexture)(resource->name)
                                          : GL(PFNGLISBUFFERPROC, glIsBuffer)(resource->name);
  if (resource->name && !alive) violation("unregistered after GL deleted it");
  memory_used -= resource->memory->bytes.size();
  delete resource;
  --current.live_handles;
  return CUDA_SUCCESS;
}

CUresult cuGraphicsMapResources(unsigned count, CUgraphicsResource* resources, CUstream) {
  IN_CONTEXT;
  MAY_FAIL;
  ++current.maps;
  for (unsigned i = 0; i < count; ++i) {
    CUgraphicsResource_st& resource = *resources[i];
    if (std::exchange(resource.mapped, true)) return violation("mapped twice");
    CUarray_st*& memory = resource.memory;
    if (!resource.is_texture) {
      if (resource.discards) continue;
      GL(PFNGLGETNAMEDBUFFERSUBDATAPROC, glGetNamedBufferSubData)(
          resource.name, 0, memory->bytes.size(), memory->bytes.data());
      continue;
    }
    if (moving_arrays) memory = new_array(memory->bytes.size(), memory->pixels.size);
    GL(PFNGLPIXELSTOREIPROC, glPixelStorei)(GL_PACK_ALIGNMENT, 1);
    GL(PFNGLGETTEXTUREIMAGEPROC, glGetTextureImage)(resource.name, 0, resource.channels,
                                                    resource.type, memory->bytes.size(),
                                                    memory->bytes.data());
  }
  return CUDA_SUCCESS;
}

CUresult cuGraphicsUnmapResources(unsigned count, CUgraphicsResource* resources, CUstream stream) {
  IN_CONTEXT;
  MAY_FAIL;
  ++current.unmaps;
  fake_cuda::finish(stream);  // GL waits for this stream, and for no other.
  for (unsigned i = 0; i < count; ++i) {
    CUgraphicsResource_st& resource = *resources[i];
    if (!std::exchange(resource.mapped, false)) return violation("unmapped twice");
    if (resource.is_texture) {
      const auto [height, width] = resource.memory->pixels.size;
      GL(PFNGLPIXELSTOREIPROC, glPixelStorei)(GL_UNPACK_ALIGNMENT, 1);
      GL(PFNGLTEXTURESUBIMAGE3DPROC, glTextureSubImage3D)(
          resource.name, 0, 0, 0, 0, width, height, resource.layers, resource.channels,
          resource.type, resource.memory->bytes.data());
    } else {
      // By way of a second buffer, because the host may not write to this one.
      const std::vector<char>& bytes = resource.memory->bytes;
      GLuint source;
      GL(PFNGLCREATEBUFFERSPROC, glCreateBuffers)(1, &source);
      GL(PFNGLNAMEDBUFFERSTORAGEPROC, glNamedBufferStorage)(source, bytes.size(), bytes.data(), 0);
      GL(PFNGLCOPYNAMEDBUFFERSUBDATAPROC, glCopyNamedBufferSubData)(source, resource.name, 0, 0,
                                                                    bytes.size());
      GL(PFNGLDELETEBUFFERSPROC, glDeleteBuffers)(1, &source);
    }
    resource.memory->spoil();
  }
  return CUDA_SUCCESS;
}

CUresult cuGraphicsResourceGetMappedPointer(CUdeviceptr* pointer, size_t* bytes,
                                            CUgraphicsResource resource) {
  IN_CONTEXT;
  MAY_FAIL;
  if (!resource->mapped || resource->is_texture) return violation("no pointer is mapped");
  *pointer = reinterpret_cast<CUdeviceptr>(resource->memory->bytes.data());
  *bytes = resource->memory->bytes.size();
  return CUDA_SUCCESS;
}

CUresult cuGraphicsResourceGetMappedMipmappedArray(CUmipmappedArray* levels,
                                                   CUgraphicsResource resource) {
  IN_CONTEXT;
  MAY_FAIL;
  if (!resource->mapped || !resource->is_texture) return violation("no array is mapped");
  *levels = reinterpret_cast<CUmipmappedArray>(resource->memory);
  return CUDA_SUCCESS;
}

CUresult cuMipmappedArrayGetLevel(CUarray* array, CUmipmappedArray levels, unsigned) {
  IN_CONTEXT;
  MAY_FAIL;
  *array = reinterpret_cast<CUarray>(levels);
  return CUDA_SUCCESS;
}

CUresult cuSurfObjectCreate(CUsurfObject* surface, const CUDA_RESOURCE_DESC* description) {
  IN_CONTEXT;
  MAY_FAIL;
  auto pixels = std::make_unique<glr::kernels::HostPixels>(description->res.array.hArray->pixels);
  *surface = reinterpret_cast<CUsurfObject>(pixels.get());
  surfaces[*surface] = std::move(pixels);
  ++current.live_handles;
  return CUDA_SUCCESS;
}

CUresult cuSurfObjectDestroy(CUsurfObject surface) {
  IN_CONTEXT;
  surfaces.at(surface)->size = {0, 0};  // A late kernel now reads the first row everywhere.
  --current.live_handles;
  return CUDA_SUCCESS;
}
}
