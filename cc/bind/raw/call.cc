#include "cc/bind/raw/call.h"

#include "cc/cuda/context.h"

namespace glr::bind {

void RawCall::run(const op::Declaration& declaration) { declaration.execute(*this); }

void RawCall::on_device(const void*, const std::function<void(const Device&)>& work) {
  std::optional<cuda::ScopedContext> context;
  if (device.is_gpu()) context.emplace(device.ordinal);
  work(device);
}

}  // namespace glr::bind
