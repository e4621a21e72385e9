// A mesh with its material, as the kernels see it.
#pragma once

#include "cuda_kernels/mesh/scene/field.h"
#include "cuda_kernels/mesh/triangle.h"
#include "cuda_kernels/textures/sampler.h"

namespace glr::mesh::kernels {

using namespace glr::kernels;

// The greatest coordinates, and the greatest negated ones, as numbers that order as floats do.
// They start as zeros, which decode to NaN.
struct Bounds {
  uint32_t high[3], negated_low[3];

  static GLR_INLINE uint32_t encode(float value) {
    return bits_of(value) ^ (bits_of(value) >> 31 ? ~0u : 1u << 31);
  }
  static GLR_INLINE float decode(uint32_t code) {
    return float_of(code ^ (code >> 31 ? 1u << 31 : ~0u));
  }

  GLR_INLINE void include(const Vector3& point) {
    const float coordinates[] = {point.x, point.y, point.z};
    const auto raise = [](uint32_t& bound, uint32_t code) { bound = code > bound ? code : bound; };
    for (int axis = 0; axis < 3; ++axis) {
      raise(high[axis], encode(coordinates[axis]));
      raise(negated_low[axis], encode(-coordinates[axis]));
    }
  }

  // To bounds that threads share.
  GLR_INLINE void add_to(Bounds& all) const {
    for (int axis = 0; axis < 3; ++axis) {
      atomic_max(&all.high[axis], high[axis]);
      atomic_max(&all.negated_low[axis], negated_low[axis]);
    }
  }
};

// Sums are weighted by area, and become unit vectors before they are blended.
enum class Normals : int { kOfFaces, kGiven, kVertexSums, kCornerSums };

using TextureLookup = textures::kernels::Lookup<textures::kernels::FlatChart>;

// A texture, and how a mesh reads it.
struct Map {
  Field uv;
  const textures::kernels::IndexedPyramid* texture;  // Null if there is none.
  textures::kernels::Sampling<textures::kernels::FlatChart> sampling;

  GLR_INLINE int channels() const { return texture ? entry_of(texture).shape.channels : 0; }
};

enum MapKind : int { kMetalMap, kNormalMap, kOcclusionMap, kEmissionMap, kBaseMap, kMapKinds };

enum class Alpha : int { kOpaque, kMask, kBlend };

// What a PbrMaterial has beyond a Material. Its base colour is the part's `diffuse`.
struct Pbr {
  Field metallic, roughness, opacity, cutoff, normal_scale, occlusion_strength, tangents;
  Map maps[kBaseMap];
  Alpha alpha;
  bool is_unlit;
};

struct Part {
  Batch<const Corners> triangles;
  uint32_t triangle_count, vertex_count;
  uint32_t first_id;  // In the output "triangle_id".
  Normals normals_kind;
  Batch<const Bounds> bounds;  // Null if it is always drawn.
  Field vertices, normals, colors, uv;
  Field diffuse, specular, shininess, emission;
  Map base_map;
  const Pbr* pbr;  // Or null.
  Cull cull;
  bool is_two_sided;

  // What it has, and which gradients it wants, as bits: one read then answers all such questions.
  enum Feature : uint32_t {
    kVertices = 1,
    kNormals = 2,
    kColors = 4,
    kUv = 8,
    kTextureUv = 16,
    kDiffuse = 32,
    kSpecular = 64,
    kShininess = 128,
    kEmission = 256,
    kTwoSided = 512,
    kPbr = 1024,
    kMasked = 2048,
    kBlended = 4096,
  };
  static constexpr int kWantedShift = 16;
  uint32_t features;

  // `own` is the host's copy of its Pbr, or null.
  GLR_INLINE void note_features(const Pbr* own) {
    const Field* const fields[] = {&vertices, &normals,  &colors,    &uv,      &base_map.uv,
                                   &diffuse,  &specular, &shininess, &emission};
    const Alpha alpha = own ? own->alpha : Alpha::kOpaque;
    features = is_two_sided * kTwoSided | (own != nullptr) * kPbr |
               (alpha == Alpha::kMask) * kMasked | (alpha == Alpha::kBlend) * kBlended;
    for (int i = 0; i < 9; ++i)
      features |= (fields[i]->exists() | fields[i]->sums.is_wanted() << kWantedShift) << i;
  }

  GLR_INLINE const Map& map(int kind) const {
    return kind == kBaseMap ? base_map : entry_of(pbr).maps[kind];
  }

  // A triangle in the mesh's own space. False for padding, and for whatever is out of range.
  GLR_INLINE bool find(int image, uint32_t triangle, Corners& corners, Vector3 (&point)[3]) const {
    if (!Topology{triangles, triangle_count, vertex_count}.find(image, triangle, corners))
      return false;
    for (int i = 0; i < 3; ++i) point[i] = vertices.vector(image, corners.vertex[i]);
    return is_in_range(point[0]) & is_in_range(point[1]) & is_in_range(point[2]);
  }
};

}  // namespace glr::mesh::kernels
