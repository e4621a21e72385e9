#include "cc/cuda/interop.h"

#include "cc/base/counters.h"

// Destructors ignore what the driver returns: they must carry on, and it is the next call that
// reports a broken context.

namespace glr::cuda {

Event::Event() { GLR_CUDA(cuEventCreate, &event_, CU_EVENT_DISABLE_TIMING); }

Event::~Event() { driver().cuEventDestroy(event_); }

SurfaceObject::SurfaceObject(CUarray array) : array_(array) {
  CUDA_RESOURCE_DESC description = {};
  description.resType = CU_RESOURCE_TYPE_ARRAY;
  description.res.array.hArray = array;
  GLR_CUDA(cuSurfObjectCreate, &surface_, &description);
}

SurfaceObject::~SurfaceObject() { driver().cuSurfObjectDestroy(surface_); }

std::unique_ptr<Registration> Registration::of_buffer(unsigned buffer, unsigned flags) {
  std::unique_ptr<Registration> result(new Registration);
  CUgraphicsResource resource;
  GLR_CUDA(cuGraphicsGLRegisterBuffer, &resource, buffer, flags);
  result->resource_ = resource;
  ++counters.registrations;
  return result;
}

std::unique_ptr<Registration> Registration::of_texture(unsigned texture, unsigned target) {
  std::unique_ptr<Registration> result(new Registration);
  CUgraphicsResource resource;
  GLR_CUDA(cuGraphicsGLRegisterImage, &resource, texture, target,
           CU_GRAPHICS_REGISTER_FLAGS_SURFACE_LDST);
  result->resource_ = resource;
  ++counters.registrations;
  return result;
}

Registration::~Registration() {
  if (!resource_) return;
  const Driver& api = driver();
  // A use that failed midway recorded no event, but may have queued kernels.
  if (in_use_) api.cuStreamSynchronize(stream_);
  api.cuEventSynchronize(last_use_.get());
  surface_.reset();
  // The stream of the last use may be gone by now; the default stream never is.
  if (mapped_) api.cuGraphicsUnmapResources(1, &resource_, nullptr);
  if (api.cuGraphicsUnregisterResource(resource_) == CUDA_SUCCESS) ++counters.unregistrations;
}

void Registration::map(const std::vector<Registration*>& registrations, CUstream stream) {
  set_mapped(registrations, true, stream);
}

void Registration::unmap(const std::vector<Registration*>& registrations, CUstream stream) {
  set_mapped(registrations, false, stream);
}

void Registration::set_mapped(const std::vector<Registration*>& registrations, bool mapped,
                              CUstream stream) {
  std::vector<CUgraphicsResource> resources;
  for (const Registration* registration : registrations) {
    if (registration->mapped_ != mapped) resources.push_back(registration->resource_);
  }
  if (resources.empty()) return;
  const auto count = static_cast<unsigned>(resources.size());
  if (mapped) {
    GLR_CUDA(cuGraphicsMapResources, count, resources.data(), stream);
  } else {
    GLR_CUDA(cuGraphicsUnmapResources, count, resources.data(), stream);
  }
  for (Registration* registration : registrations) registration->mapped_ = mapped;
}

void Registration::begin_use(CUstream stream) {
  GLR_CUDA(cuStreamWaitEvent, stream, last_use_.get(), 0);
  stream_ = stream;
  in_use_ = true;
}

void Registration::end_use() {
  GLR_CUDA(cuEventRecord, last_use_.get(), stream_);
  in_use_ = false;
}

void* Registration::pointer() const {
  CUdeviceptr pointer;
  size_t bytes;
  GLR_CUDA(cuGraphicsResourceGetMappedPointer, &pointer, &bytes, resource_);
  return reinterpret_cast<void*>(pointer);
}

CUsurfObject Registration::surface() {
  // cuGraphicsSubResourceGetMappedArray would give one layer; level 0 holds them all.
  CUmipmappedArray levels;
  CUarray array;
  GLR_CUDA(cuGraphicsResourceGetMappedMipmappedArray, &levels, resource_);
  GLR_CUDA(cuMipmappedArrayGetLevel, &array, levels, 0);
  if (surface_ && surface_->array() != array) {
    // The driver may move the array between maps. Queued kernels still hold the old surface.
    GLR_CUDA(cuStreamSynchronize, stream_);
    surface_.reset();
  }
  if (!surface_) surface_ = std::make_unique<SurfaceObject>(array);
  return surface_->get();
}

}  // namespace glr::cuda
