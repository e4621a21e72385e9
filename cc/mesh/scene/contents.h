// What a scene holds, read from a plan and checked against the tensors. It is all on the host.
#pragma once

#include <map>

#include "cc/mesh/normals.h"
#include "cc/mesh/scene/arguments.h"
#include "cc/mesh/scene/plan.h"
#include "cc/textures/pyramids.h"
#include "cuda_kernels/mesh/scene/samples.h"
#include "cuda_kernels/mesh/scene/scene.h"

namespace glr::mesh {

enum class Label { kTriangleId, kInstanceId };

// The most that one image may show of a node.
struct Amount {
  int64_t triangles, vertices;
};

struct SceneContents {
  // A part, with what is still to be made for it.
  struct Mesh {
    kernels::Part part;
    int vertices, triangles;  // Their places in the lists.
    int64_t vertex_images, triangle_images;
    std::optional<kernels::Pbr> pbr;
    std::optional<int> textures[kernels::kMapKinds];
    bool has_normals;

    kernels::Map& map(int kind) {
      return kind == kernels::kBaseMap ? part.base_map : pbr->maps[kind];
    }
  };

  // Reserves the gradients that are wanted in `pool`.
  SceneContents(const SceneArguments& arguments, op::SumPool& pool);

  int channels_of(kernels::ImageKind kind) const;
  bool has(kernels::ImageKind kind) const;
  bool has(kernels::Alpha alpha) const;
  bool wants_gradient_of(kernels::Alpha alpha) const;

  std::vector<kernels::ImageKind> images;
  std::vector<Label> labels;
  kernels::SampleGrid grid;

  kernels::Scene scene{};  // As far as it needs no memory on the device.
  kernels::Field crease_cosine;
  std::vector<Mesh> meshes;
  std::vector<textures::Source> textures;
  std::vector<kernels::Light> lights;
  std::vector<kernels::Node> nodes;
  std::vector<Amount> amounts;  // Of each node.
  std::vector<int> items;

  bool has_instances = false, has_tints = false, has_moving_tints = false;
  std::map<int, kernels::RowSums> sums;  // Of the floats, other than textures, by their places.
};

}  // namespace glr::mesh
