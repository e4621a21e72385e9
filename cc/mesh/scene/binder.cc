#include "cc/mesh/scene/binder.h"

namespace glr::mesh {

using namespace op;
using kernels::Field;

int64_t Binder::count_images(const Argument& tensor, std::string_view name,
                             const Shape& pattern) const {
  const bool is_number = pattern.size() == 1 && (pattern[0] == 1 || pattern[0] <= kChannels);
  if (tensor.shape.empty() && is_number) return 1;
  const int batch = arguments_.extent("B");
  const bool is_batched = tensor.shape.size() == pattern.size() + 1;
  const int64_t images = is_batched ? tensor.shape.front() : 1;
  bool fits =
      tensor.shape.size() == pattern.size() + is_batched && (images == 1 || images == batch);
  for (size_t axis = 0; fits && axis < pattern.size(); ++axis) {
    const int64_t wanted = pattern[axis], found = tensor.shape[axis + is_batched];
    fits = wanted == kChannels      ? found == 1 || found == channels_
           : wanted == kPbrChannels ? found == 1 || found == 3 || found == 4
                                    : wanted == kAny || wanted == found;
  }
  if (fits) return images;
  std::string axes = concatenate(batch);
  for (const int64_t extent : pattern) {
    axes += extent == kAny           ? ", any"
            : extent == kPbrChannels ? ", 3 or 4"
                                     : concatenate(", ", extent == kChannels ? channels_ : extent);
  }
  throw Error(Code::kInvalidArgument, name, " must have shape [", axes, "], got ",
              to_string(tensor.shape), "; the batch and the channels may also be 1, to share");
}

Field Binder::bind(int index, std::string_view name, const Shape& pattern, bool is_crowded) {
  const Argument& tensor = arguments_.floats[index];
  const int64_t images = count_images(tensor, name, pattern), all = count_elements(tensor.shape);
  const int channels = tensor.shape.empty() ? 1 : tensor.extent(-1);
  const int64_t each = images > 1 ? all / images : 0;
  Field found{{all ? static_cast<const float*>(tensor.data) : nullptr, each}, {}, channels};
  if (all == 0 || !arguments_.gradient_of(index)) return found;
  if (textures_.count(index)) throw bad_plan("uses a texture's tensor twice");
  if (!sums_.count(index)) sums_[index] = pool_.reserve(1, all / channels, channels, is_crowded);
  found.sums = sums_[index];
  found.sums.per_image = each / channels * found.sums.per_row;
  return found;
}

Field Binder::optional(PlanLine& line, std::string_view key, const Shape& pattern,
                       bool is_crowded) {
  const std::optional<int> index = line.number(key, arguments_.floats.size());
  return index ? bind(*index, key, pattern, is_crowded) : Field{};
}

Field Binder::required(PlanLine& line, std::string_view key, const Shape& pattern) {
  return bind(line.required(key, arguments_.floats.size()), key, pattern, true);
}

const Argument* Binder::take_for_texture(int index) {
  const Argument* gradient = arguments_.gradient_of(index);
  if (gradient && (sums_.count(index) || !textures_.insert(index).second))
    throw bad_plan("uses a texture's tensor twice");
  return gradient;
}

}  // namespace glr::mesh
