#include "cc/gl/frame.h"

namespace glr::gl {

Frame::~Frame() {
  for (const auto& resource : resources_) workspace_.cache.forget(resource);
}

Target& Frame::target(const Target::Shape& shape) {
  if (std::max(shape.height, shape.width) > limits().side) {
    throw Error(Code::kInvalidArgument, "size must be at most ", limits().side,
                " a side on this GL driver, got (", shape.height, ", ", shape.width,
                "); render the image in tiles");
  }
  return acquire<Target>(shape);
}

const Program& Frame::program(const ProgramSource& source) {
  return workspace_.programs.try_emplace(&source, source).first->second;
}

void Frame::hold(const std::shared_ptr<Resource>& resource) {
  resources_.push_back(resource);
  if (cuda::Registration* registration = resource->registration()) {
    registrations_.push_back(registration);
    registration->begin_use(device_.stream);
  }
}

void* Frame::write(Buffer& buffer, int64_t bytes) {
  cuda::Registration::map(registrations_, device_.stream);
  return buffer.open(bytes);
}

void Frame::draw(const std::function<void()>& commands) {
  for (const auto& resource : resources_) resource->close_on_host();
  cuda::Registration::unmap(registrations_, device_.stream);
  commands();
  check("drawing");
  ++counters.gl_draws;
}

kernels::Surface Frame::read(Target& target, int layers) {
  cuda::Registration::map(registrations_, device_.stream);
  return target.open(layers);
}

void Frame::finish() {
  for (cuda::Registration* registration : registrations_) registration->end_use();
  registrations_.clear();
  resources_.clear();
}

}  // namespace glr::gl
