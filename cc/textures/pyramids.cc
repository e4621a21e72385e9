#include "cc/textures/pyramids.h"

#include "cuda_kernels/textures/mip_maps.h"

namespace glr::textures {

using namespace op;

namespace {

// Takes each pyramid through its levels. The pyramids' first steps share a launch, and so on.
template <class Step>
class Rounds {
 public:
  // From `level` up to `end`, in the step's direction.
  void add(Step step, int64_t images, int level, int end) {
    const auto parts_of = [&](int at) {
      const kernels::ImageSize size = step.pyramid.shape.size_of(at);
      return (size.offset(size.height, 0) - 1) / kernels::kPointsPerTeam + 1;
    };
    for (size_t round = 0; level != end; ++round) {
      step.first_level = level;
      do {
        level += Step::kDirection;
      } while (level != end && parts_of(step.first_level) == 1 && parts_of(level) == 1);
      step.levels = std::abs(level - step.first_level);
      if (round == rounds_.size()) rounds_.emplace_back();
      rounds_[round].add(step, parts_of(step.first_level), images);
    }
  }

  void launch(const Device& device) const {
    for (const JobList<Step>& round : rounds_) round.launch(device);
  }

 private:
  std::vector<JobList<Step>> rounds_;
};

int64_t count_coarser_values(const Source& source) {
  return source.shape().coarser_texels() * source.shape().channels;
}

}  // namespace

kernels::PyramidShape Source::shape() const {
  kernels::PyramidShape found{planes, {texels->extent(-3), texels->extent(-2)}, texels->extent(-1)};
  if (has_mip_maps) found.add_mip_maps();
  return found;
}

void Source::check() const {
  const int height = texels->extent(-3), width = texels->extent(-2);
  if (height == 0 || width == 0) {
    throw Error(Code::kInvalidArgument, texels->name, " must have at least one texel, got shape ",
                to_string(texels->shape));
  }
  if (std::max(height, width) > kernels::PyramidShape::kLongestSide) {
    throw Error(Code::kInvalidArgument, texels->name,
                " must have at most 2^24 texels a side, got shape ", to_string(texels->shape));
  }
  if (has_mip_maps && mip_maps &&
      count_elements(mip_maps->shape) != images * count_coarser_values(*this)) {
    throw Error(Code::kInvalidArgument, "mip maps of shape ", to_string(mip_maps->shape),
                " do not belong to a texture of shape ", to_string(texels->shape));
  }
}

Pyramids::Pyramids(const Operation& operation, const Device& device, std::vector<Source> sources,
                   SumPool* pool, float* room)
    : device_(device), sources_(std::move(sources)) {
  int64_t floats = 0;
  for (const Source& source : sources_)
    floats += source.mip_maps ? 0 : source.images * count_coarser_values(source);
  if (!room && floats > 0) room = operation.scratch<float>(device, 1, floats).data;
  for (const Source& source : sources_) {
    const kernels::PyramidShape shape = source.shape();
    const Argument& texels = *source.texels;
    const int64_t values = count_coarser_values(source);
    const bool is_shared = source.images <= 1;
    pyramids_.push_back(
        {shape,
         {texels.type.bytes == 1, source.is_srgb},
         {static_cast<const uint8_t*>(texels.data), is_shared ? 0 : texels.bytes() / source.images},
         {source.mip_maps ? static_cast<const float*>(source.mip_maps->data) : room,
          is_shared ? 0 : values},
         source.gradient
             ? pool->reserve(source.images, shape.start_of(shape.levels), shape.channels)
             : kernels::RowSums{}});
    if (!source.mip_maps) room += source.images * values;
  }
}

void Pyramids::make_mip_maps() const {
  Rounds<kernels::Shrink> rounds;
  for (size_t i = 0; i < size(); ++i) {
    if (sources_[i].mip_maps) continue;
    const kernels::Pyramid& pyramid = pyramids_[i];
    const kernels::Batch<float> coarser{const_cast<float*>(pyramid.coarser.data),
                                        pyramid.coarser.stride()};
    rounds.add({pyramid, coarser, 0, 0}, sources_[i].images, 1, pyramid.shape.levels);
  }
  rounds.launch(device_);
}

void Pyramids::write_gradients(const SumPool& pool) const {
  Rounds<kernels::Spread> rounds;
  for (size_t i = 0; i < size(); ++i) {
    if (!sources_[i].gradient) continue;
    const kernels::Pyramid& pyramid = pyramids_[i];
    const kernels::Batch<float> result{static_cast<float*>(sources_[i].gradient->data),
                                       pyramid.base.stride() / int64_t{sizeof(float)}};
    rounds.add({pyramid, pool.data(), result, 0, 0}, sources_[i].images,
               std::max(pyramid.shape.levels - 2, 0), -1);
  }
  rounds.launch(device_);
}

}  // namespace glr::textures
