#include "cc/textures/pyramids.h"

#include "cuda_kernels/textures/mip_maps.h"

namespace glr::textures {

using namespace op;

namespace {

using kernels::LevelJob;

int64_t count_parts(const kernels::PyramidShape& shape, int level) {
  const kernels::ImageSize size = shape.size_of(level);
  const kernels::Grid squares = kernels::tiles_of({size.width, size.height}, LevelJob::kSide);
  return int64_t{squares.x} * squares.y;
}

// How many levels after this one a job can take too, if it must be nested in them.
int count_nested(const kernels::PyramidShape& shape, int level) {
  int count = 0;
  while (count < LevelJob::kMostAtOnce && level + count + 1 < shape.levels &&
         kernels::is_nested(shape.size_of(level + count))) {
    ++count;
  }
  return count;
}

// The pyramids' first jobs share a launch, and so on.
template <class Job>
class Rounds {
 public:
  void add(const std::vector<Job>& jobs, int64_t images) {
    rounds_.resize(std::max(rounds_.size(), jobs.size()));
    for (size_t i = 0; i < jobs.size(); ++i)
      rounds_[i].add(jobs[i], count_parts(jobs[i].pyramid.shape, jobs[i].level), images);
  }

  void launch(const Device& device) const {
    for (const JobList<Job>& round : rounds_) round.launch(device);
  }

 private:
  std::vector<JobList<Job>> rounds_;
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
  int64_t all_images = 0;
  for (const Source& source : sources_) all_images += source.mip_maps ? 0 : source.images;
  for (size_t i = 0; i < size(); ++i) {
    if (sources_[i].mip_maps) continue;
    const kernels::Pyramid& pyramid = pyramids_[i];
    const kernels::Batch<float> coarser{const_cast<float*>(pyramid.coarser.data),
                                        pyramid.coarser.stride()};
    const kernels::PyramidShape& shape = pyramid.shape;
    std::vector<kernels::Shrink> jobs;
    for (int level = 1; level < shape.levels; level += jobs.back().more + 1) {
      // A team that goes on has ever fewer threads at work, which a large level cannot afford.
      const int64_t parts = count_parts(shape, level);
      const int more = parts == 1                 ? shape.levels - 1 - level
                       : parts * all_images > 512 ? 0
                                                  : count_nested(shape, level);
      jobs.push_back({{pyramid, level, shape.start_of(level), more}, coarser});
    }
    rounds.add(jobs, sources_[i].images);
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
    const kernels::PyramidShape& shape = pyramid.shape;
    std::vector<kernels::Spread> jobs;
    int level = 0;
    do {
      const int more = std::max<int>(count_nested(shape, level), shape.levels > 1);
      jobs.insert(jobs.begin(),
                  {{pyramid, level, shape.start_of(level), more}, pool.data(), result});
      level += more;
    } while (level + 1 < shape.levels);
    rounds.add(jobs, sources_[i].images);
  }
  rounds.launch(device_);
}

}  // namespace glr::textures
