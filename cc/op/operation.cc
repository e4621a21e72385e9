#include "cc/op/operation.h"

#include <algorithm>

#include "cc/op/limits.h"

namespace glr::op {

void check_size(kernels::ImageSize size) {
  if (std::max(size.height, size.width) <= kLongestSide) return;
  throw Error(Code::kInvalidArgument, "size must be at most ", kLongestSide, " a side, got (",
              size.height, ", ", size.width, "); render the image in tiles");
}

int Operation::extent(const char* letter) const {
  for (size_t input = 0; input < inputs.size(); ++input) {
    if (signature->inputs[input].is_free()) continue;
    const Shape& shape = inputs[input]->shape;
    auto name = signature->inputs[input].axes.end() - shape.size();
    for (const int64_t found : shape) {
      if (names_letter(*name++, letter) && found != 1) return static_cast<int>(found);
    }
  }
  return 1;
}

void* Operation::scratch(const Device& device, int64_t bytes) const {
  bytes = std::max<int64_t>(bytes, 1);
  const auto fit = spare_.lower_bound(bytes);
  if (fit == spare_.end()) return taken_.emplace_back(bytes, call->scratch(device, bytes)).second;
  taken_.emplace_back(*fit);
  spare_.erase(fit);
  return taken_.back().second;
}

void Operation::with_own_scratch(const std::function<void()>& work) const {
  const size_t earlier = taken_.size();
  work();
  spare_.insert(taken_.begin() + earlier, taken_.end());
  taken_.resize(earlier);
}

}  // namespace glr::op
