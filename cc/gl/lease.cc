#include "cc/gl/lease.h"

namespace glr::gl {

Lease::~Lease() {
  for (const auto& resource : resources_) workspace_.cache.forget(resource);
}

int Lease::images_per_slice(int images, int64_t bytes_each, int64_t most) const {
  most = std::max<int64_t>(std::min(most, budget_ / 2 / bytes_each), 1);
  const int64_t slices = (images + most - 1) / most;
  return static_cast<int>((images + slices - 1) / slices);
}

void Lease::check_samples(int samples) const {
  if (samples <= limits().samples) return;
  throw Error(Code::kInvalidArgument, "samples must be at most ", limits().samples,
              " on this GL driver, got ", samples);
}

Target& Lease::target(const Target::Shape& shape) {
  if (std::max(shape.height, shape.width) > limits().side) {
    throw Error(Code::kInvalidArgument, "size must be at most ", limits().side,
                " a side on this GL driver, got (", shape.height, ", ", shape.width,
                "); render the image in tiles");
  }
  return acquire<Target>(shape);
}

const Program& Lease::program(const ProgramSource& source) {
  return workspace_.programs.try_emplace(&source, source).first->second;
}

void Lease::hold(const std::shared_ptr<Resource>& resource) {
  resources_.push_back(resource);
  if (cuda::Registration* registration = resource->registration()) {
    registrations_.push_back(registration);
    registration->begin_use(device_.stream);
  }
}

void Lease::draw(const std::function<void()>& commands) {
  for (const auto& resource : resources_) resource->close_on_host();
  cuda::Registration::unmap(registrations_, device_.stream);
  for (const GLenum feature : {GL_DEPTH_TEST, GL_CULL_FACE, GL_BLEND}) glDisable(feature);
  glBindVertexArray(context().vertex_array());
  glDisableVertexAttribArray(0);
  commands();
  // Only while it is bound does deleting a buffer detach that from it.
  glBindVertexArray(context().vertex_array());
  // A binding would keep a deleted buffer alive.
  glBindBuffersBase(GL_SHADER_STORAGE_BUFFER, 0, 3, nullptr);
  check_not_reset();
  check("drawing");
  ++counters.gl_draws;
}

kernels::Surface Lease::read(Target& target, int layers) {
  cuda::Registration::map(registrations_, device_.stream);
  return target.open(layers);
}

void Lease::finish() {
  for (cuda::Registration* registration : registrations_) registration->end_use();
  registrations_.clear();
  resources_.clear();
}

}  // namespace glr::gl
