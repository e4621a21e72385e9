#include "cc/shapes/surveyed_groups.h"

namespace glr::shapes {

using kernels::kChunkShapes;

SurveyedGroups::SurveyedGroups(const op::Operation& operation, const Device& device,
                               std::vector<kernels::ShapeGroup>& groups, int images,
                               bool takes_all) {
  int surveyed_images = 0;
  for (kernels::ShapeGroup& group : groups) {
    if (int64_t{chunks} * kChunkShapes + group.shape_count > INT32_MAX / 2) {
      throw Error(Code::kInvalidArgument, "a scene may have 2^30 shapes; split it");
    }
    group.first_chunk = chunks;
    chunks += (group.shape_count + kChunkShapes - 1) / kChunkShapes;
    const bool is_shared = !group.points.is_batched() && !group.firsts.is_batched() &&
                           !(group.width.is_batched() && group.width.strides[2]);
    // A few shapes are quicker to measure again than to launch two kernels for.
    group.is_surveyed =
        is_shared && (takes_all || (images > 1 && group.shape_count > kChunkShapes));
    surveyed_images = std::max(surveyed_images, group.is_surveyed ? 1 : takes_all ? images : 0);
  }
  table = {operation.upload(device, groups), static_cast<int>(groups.size())};
  if (surveyed_images == 0) return;
  extents = {operation.scratch<kernels::Extent>(device, surveyed_images, chunks * kChunkShapes),
             operation.scratch<kernels::Extent>(device, surveyed_images, chunks)};
  const kernels::Survey survey{table, extents, images, takes_all};
  launch(device, {chunks * kChunkShapes, 1, surveyed_images}, kernels::SurveyShapes{survey},
         Effort::kHeavy);
  launch(device, {chunks, 1, surveyed_images}, kernels::SurveyChunks{survey}, Effort::kHeavy);
}

}  // namespace glr::shapes
