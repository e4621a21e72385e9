// Turns the tensors that a plan names into fields, after it has checked their shapes.
#pragma once

#include <map>
#include <set>

#include "cc/mesh/scene/arguments.h"
#include "cc/mesh/scene/plan.h"
#include "cc/op/sum_pool.h"
#include "cuda_kernels/mesh/scene/field.h"

namespace glr::mesh {

// A pattern has the axes after the optional batch. Beside extents it may hold these: any extent,
// the scene's channels or else 1, and a PbrMaterial's 1, 3 or 4.
inline constexpr int64_t kAny = -1, kChannels = -2, kPbrChannels = -3;

class Binder {
 public:
  // It reserves the gradients that are wanted in `pool`, and notes them in `sums`.
  Binder(const SceneArguments& arguments, const int& channels, op::SumPool& pool,
         std::map<int, kernels::RowSums>& sums)
      : arguments_(arguments), channels_(channels), pool_(pool), sums_(sums) {}

  // Checks the tensor's shape. A single value may have no axes.
  int64_t count_images(const op::Argument& tensor, std::string_view name,
                       const op::Shape& pattern) const;

  // `is_crowded` is for one that most pixels add to.
  kernels::Field bind(int index, std::string_view name, const op::Shape& pattern, bool is_crowded);

  kernels::Field optional(PlanLine& line, std::string_view key, const op::Shape& pattern,
                          bool is_crowded = true);
  kernels::Field required(PlanLine& line, std::string_view key, const op::Shape& pattern);

  // Returns where the gradient of these floats goes, or null. They can serve as nothing else.
  const op::Argument* take_for_texture(int index);

 private:
  const SceneArguments& arguments_;
  const int& channels_;
  op::SumPool& pool_;
  std::map<int, kernels::RowSums>& sums_;
  std::set<int> textures_;
};

}  // namespace glr::mesh
