// The part of the fake CUDA driver that shares memory with GL and EGL.

#include <glad/gl.h>

#include <map>
#include <memory>
#include <utility>

#include "cc/cuda/driver.h"
#include "tests/fakes/cuda_state.h"
#include "tests/fakes/egl.h"

using namespace fake_cuda::inside;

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

std::map<CUsurfObject, std::unique_ptr<glr::kernels::HostPixels>> surfaces;

#define GL(type, function) reinterpret_cast<type>(eglGetProcAddress(#function))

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

extern "C" {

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
