// One pass of users' shaders over a batch: what goes in, and what comes out.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "cc/device/launch.h"
#include "cc/own_gl/user_program.h"
#include "cuda_kernels/mesh/triangle.h"
#include "cuda_kernels/own_gl/download_image.h"

namespace glr::own_gl {

// Each is in the order of its choices in cc/own_gl/shade.cc.
enum class Role { kNone, kAttribute, kUniform, kTexture };
enum class Filter { kLinear, kNearest, kMipMaps };
enum class Wrap { kClamp, kRepeat, kMirror, kZero };
enum class Primitive { kTriangles, kTriangleStrip, kLines, kLineStrip, kPoints };
enum class Blending { kNone, kOver, kPremultiplied, kAdd, kMax, kMin };

// A tensor of three axes for each image: [1, vertices, components] for an attribute, [elements,
// rows, columns] for a uniform, and [rows, columns, channels] for a texture.
struct ShaderInput {
  Role role;
  std::string name;
  Element element;
  std::array<int, 3> shape;
  kernels::Batch<const char> data;
  Filter filter;
  Wrap wrap;

  bool is_shared() const { return data.stride() == 0; }
};

struct ShaderOutput {
  std::string name;
  Element element;
  kernels::ImageTensor tensor;
  std::array<double, 4> background;
};

struct ShaderJob {
  const std::string& vertex;
  const std::string& fragment;
  const std::string& compute;  // Gives the same picture as both, or is empty.
  int images;
  kernels::ImageSize size;
  std::vector<ShaderInput> inputs;
  std::vector<ShaderOutput> outputs;

  int vertex_count;
  kernels::Batch<const uint32_t> indices;
  int primitive_count;
  int corners;  // Indices for each primitive, or 0 to take the vertices in order.

  Primitive primitive;
  mesh::kernels::Cull cull;
  bool tests_depth;
  Blending blending;
  int samples;
  bool fills_image;  // Then no background shows, and clearing would take as long as drawing.
  kernels::BadValue bad_index = {};
};

}  // namespace glr::own_gl
