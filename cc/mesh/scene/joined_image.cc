#include "cc/mesh/scene/joined_image.h"

#include "cc/mesh/scene/rich_shading.h"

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
                                                            kernels::Batch<const float> values) {
  const auto map = find_crossings<kernels::PlacedMeshes>(
      operation, device,
      {slice.images, slice.scene.placed, slice.scene.size, slice.scene.layers, slice.seen, values,
       JoinedImage::count_channels(contents)});
  if (slice.scene.shadows.count > 0) drop_seams_under_shadows(device, slice, map);
  return map;
}

kernels::ShadedImages JoinedImage::as_targets(kernels::ShadedImages others) const {
  for (const kernels::ImageKind kind : contents_.images) others.images[kind] = plane(kind);
  return others;
}

void shade(const Device& device, const SceneSlice& slice, kernels::SampleGrid grid,
           const kernels::ShadedImages& targets) {
  if (slice.scene.is_rich) return composite(device, slice, grid, targets);
  launch_on_samples<kernels::ShadeSamples>(device, slice, grid, true, targets);
}

}  // namespace glr::mesh
