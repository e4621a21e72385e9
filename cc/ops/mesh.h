// What operations on triangle meshes share.
#pragma once

#include "cc/ops/operation.h"
#include "cuda_kernels/triangle.h"

namespace glr::ops {

// The `triangles` input. Its owner's patterns call the number of vertices V.
class Triangles : public Input<uint32_t> {
 public:
  explicit Triangles(Operation* owner)
      : Input(owner, "triangles", "B T 3", "split quads and polygons into triangles"),
        owner_(*owner) {}

  kernels::Topology topology() const;

  // On the host, throws for an index past the last vertex. On a GPU the check would stall the
  // stream, so there the kernels skip such a triangle.
  void check_indices(const Device& device) const;

 private:
  const Operation& owner_;
};

}  // namespace glr::ops
