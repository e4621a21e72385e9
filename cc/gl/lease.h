// What one job holds of a context, and may do with it.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <typeindex>
#include <vector>

#include "cc/gl/context.h"
#include "cc/gl/program.h"
#include "cc/gl/target_cache.h"

namespace glr::gl {

// A context, and everything that lives in it.
struct Workspace {
  Workspace(const EglDevice& device, Profile profile) : context(device, profile) {}

  Context context;
  TargetCache cache;
  std::map<const ProgramSource*, Program> programs;
  std::map<std::type_index, std::shared_ptr<void>> kept;
};

// A job acquires its resources, and then repeats: kernels write buffers, GL draws, kernels read
// targets. On a GPU the resources belong to CUDA at all other times, also between jobs, so that a
// draw costs one unmap and one map.
class Lease : Pinned {
 public:
  Lease(Workspace& workspace, const Device& device, int64_t budget)
      : workspace_(workspace), device_(device), budget_(budget) {}

  // Without `finish`, it drops its resources from the cache, since their state is unknown.
  ~Lease();

  const Device& device() const { return device_; }
  const Context& context() const { return workspace_.context; }
  const Limits& limits() const { return context().limits(); }

  // The length of the fewest equal slices of a batch, of at most `most` images, that fit into half
  // of the budget. The other half lets two shapes take turns.
  int images_per_slice(int images, int64_t bytes_each, int64_t most) const;

  // Throws if the driver has fewer in a pixel.
  void check_samples(int samples) const;

  Buffer& buffer(int64_t bytes) { return acquire<Buffer>(Buffer::shape_holding(bytes)); }
  Target& target(const Target::Shape& shape);
  Texture& texture(const Texture::Shape& shape) { return acquire<Texture>(shape); }

  template <class Kind>
  Kind& acquire(const typename Kind::Shape& shape) {
    const auto resource = workspace_.cache.acquire<Kind>(shape, device_, budget_);
    hold(resource);
    return *resource;
  }

  // Compiled on first use. The source's address is its key.
  const Program& program(const ProgramSource& source);

  // The context's one object of this type, which lasts until `release`.
  template <class Kind>
  Kind& kept() {
    std::shared_ptr<void>& object = workspace_.kept[typeid(Kind)];
    if (!object) object = std::make_shared<Kind>();
    return *static_cast<Kind*>(object.get());
  }

  // Returns where kernels write so many bytes of a buffer, or layers of an image.
  template <class Kind, class Amount>
  auto write(Kind& resource, Amount amount) {
    cuda::Registration::map(registrations_, device_.stream);
    return resource.open(amount);
  }

  // The commands find depth test, culling, blending and vertex attributes turned off.
  void draw(const std::function<void()>& commands);
  kernels::Surface read(Target& target, int layers);

  void finish();

 private:
  void hold(const std::shared_ptr<Resource>& resource);

  Workspace& workspace_;
  Device device_;
  int64_t budget_;
  std::vector<std::shared_ptr<Resource>> resources_;
  std::vector<cuda::Registration*> registrations_;
};

}  // namespace glr::gl
