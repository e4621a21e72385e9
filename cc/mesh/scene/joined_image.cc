#include "cc/mesh/scene/joined_image.h"

namespace glr::mesh {

int JoinedImage::count_channels(const SceneContents& contents) {
  int channels = 0;
  for (const kernels::ImageKind kind : contents.images) channels += contents.channels_of(kind);
  return channels;
}

JoinedImage::JoinedImage(const op::Operation& operation, const Device& device,
                         const SceneContents& contents, const SceneSlice& slice)
    : contents_(contents), slice_(slice) {
  values_ = operation.scratch<float>(device, slice.images, floats() / slice.images);
  int offset = 0;
  for (const kernels::ImageKind kind : contents.images)
    offsets_[kind] = std::exchange(offset, offset + contents.channels_of(kind));
}

int64_t JoinedImage::floats() const {
  const kernels::ImageSize size = slice_.scene.size;
  return slice_.images * size.offset(size.height, 0) * count_channels(contents_);
}

kernels::CrossingMap<kernels::PlacedMeshes> find_boundaries(const op::Operation& operation,
                                                            const Device& device,
                                                            const SceneContents& contents,
                                                            const SceneSlice& slice,
                                                            kernels::Batch<const uint32_t> seen,
                                                            kernels::Batch<const float> values) {
  return find_crossings<kernels::PlacedMeshes>(
      operation, device,
      {slice.images, slice.scene.placed, slice.scene.size, 1, seen, values,
       JoinedImage::count_channels(contents)});
}

kernels::ShadedImages JoinedImage::as_targets(kernels::ShadedImages others) const {
  for (const kernels::ImageKind kind : contents_.images) others.images[kind] = plane(kind);
  return others;
}

void shade(const Device& device, const SceneSlice& slice, kernels::SampleGrid grid,
           kernels::Batch<const uint32_t> seen, const kernels::ShadedImages& targets) {
  launch_on_samples<kernels::ShadeSamples>(device, slice, grid, seen, true, targets);
}

}  // namespace glr::mesh
