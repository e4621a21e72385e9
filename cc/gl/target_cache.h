// Keeps targets and buffers from one call to the next, so that each shape is registered once.
#pragma once

#include <list>
#include <memory>

#include "cc/gl/resources.h"

namespace glr::gl {

class TargetCache {
 public:
  // A resource of this shape that nobody else holds. To make a new one it first evicts the least
  // recently used, as far as `budget` requires and as far as they are idle.
  template <class Kind>
  std::shared_ptr<Kind> acquire(const typename Kind::Shape& shape, const Device& device,
                                int64_t budget) {
    for (auto entry = entries_.begin(); entry != entries_.end(); ++entry) {
      const auto* candidate = dynamic_cast<const Kind*>(entry->get());
      if (candidate && candidate->shape() == shape && entry->use_count() == 1) {
        entries_.splice(entries_.begin(), entries_, entry);
        return std::static_pointer_cast<Kind>(*entry);
      }
    }
    const int64_t wanted = Kind::bytes_for(shape, device);
    shrink_to(budget - wanted);
    demand_ = bytes() + wanted;
    auto resource = std::make_shared<Kind>(shape, device);
    entries_.push_front(resource);
    return resource;
  }

  // Evicts idle resources until the rest fit.
  void shrink_to(int64_t budget);

  void forget(const std::shared_ptr<Resource>& resource) { entries_.remove(resource); }

  // The bytes that the cache last tried to grow to.
  int64_t demand() const { return demand_; }

 private:
  int64_t bytes() const;

  std::list<std::shared_ptr<Resource>> entries_;  // The most recently used first.
  int64_t demand_ = 0;
};

}  // namespace glr::gl
