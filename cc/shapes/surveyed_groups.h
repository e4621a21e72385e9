// Groups in the device's memory, with their extents.
#pragma once

#include <vector>

#include "cc/op/arguments.h"
#include "cuda_kernels/shapes/outline/extents.h"

namespace glr::shapes {

struct SurveyedGroups {
  // It measures the groups that all images share, or with `takes_all` every one.
  SurveyedGroups(const op::Operation& operation, const Device& device,
                 std::vector<kernels::ShapeGroup>& groups, int images, bool takes_all);

  kernels::GroupTable table;
  kernels::Extents extents{};
  int chunks = 0;
};

}  // namespace glr::shapes
