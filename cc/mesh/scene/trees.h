// The trees of boxes that a slice's rays go through.
#pragma once

#include "cc/mesh/scene/contents.h"

namespace glr::mesh {

// A mesh that all images share has one tree, which is not counted.
int64_t bytes_of_trees_per_image(const SceneContents& contents);

// Sets the scene's trees, which lie in scratch memory.
void build_trees(const op::Operation& operation, const Device& device,
                 const SceneContents& contents, int images, kernels::Scene& scene);

}  // namespace glr::mesh
