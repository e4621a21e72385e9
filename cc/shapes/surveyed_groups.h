// Groups in the device's memory, with their extents.
#pragma once

#include <vector>

#include "cc/op/arguments.h"
#include "cuda_kernels/shapes/outline/extents.h"

namespace glr::shapes {

template <class Record>
const Record* upload(const op::Operation& operation, const Device& device,
                     const std::vector<Record>& records) {
  const int64_t bytes = records.size() * sizeof(Record);
  void* memory = operation.scratch(device, bytes);
  copy_from_host(device, memory, records.data(), bytes);
  return static_cast<const Record*>(memory);
}

struct SurveyedGroups {
  // It measures the groups that all images share, or with `takes_all` every one.
  SurveyedGroups(const op::Operation& operation, const Device& device,
                 std::vector<kernels::ShapeGroup>& groups, int images, bool takes_all);

  kernels::GroupTable table;
  kernels::Extents extents{};
  int chunks = 0;
};

}  // namespace glr::shapes
