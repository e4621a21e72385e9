// The order in which a scene is painted, read from an operation's plan.
//
// In a plan, "g" is the next group. "+" is the next too, but takes turns with the one before it,
// shape by shape. "(" ... ")" is the next sheet, in which "c" starts the clip and "m" the mask.
#pragma once

#include <string>
#include <vector>

#include "cuda_kernels/shapes/scene.h"

namespace glr::shapes {

struct Step {
  enum class Kind {
    kShapes,  // Each is blended in turn.
    kUnion,
    kCover,  // The union of some of a clip's shapes.
    kSheet,
  };

  Kind kind;
  kernels::ShapeRange shapes;  // All that it involves.
  bool has_max = false, has_ramps = false;
  bool shares_channels = true;  // Whether all of a union's shapes paint the same ones.

  kernels::Strided<const float> opacity{};
  int sheet = 0;
  bool has_clip = false, has_mask = false;
  std::vector<Step> content{}, clip{}, mask{};
};

// Also gives each group its place in the order, and the channels of what it is painted on.
std::vector<Step> read_plan(const std::string& plan, std::vector<kernels::ShapeGroup>& groups,
                            const std::vector<kernels::Strided<const float>>& sheet_opacities,
                            int channels);

inline bool is_flat(const std::vector<Step>& steps) {
  return steps.size() == 1 && steps.front().kind == Step::Kind::kShapes;
}

}  // namespace glr::shapes
