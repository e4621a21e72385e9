// The alpha of a PbrMaterial at any point of a triangle, for rays and for the outlines of cut-outs.
#pragma once

#include "cuda_kernels/mesh/scene/part.h"

namespace glr::mesh::kernels {

using namespace glr::kernels;

// A fourth channel of a PbrMaterial's base colour is alpha.
GLR_INLINE Vector4 with_alpha(const Vector4& value, int channels) {
  return extended(first_three(value), channels == 4 ? value.w : 1);
}

GLR_INLINE Vector4 gradient_with_alpha(const Vector4& g, int channels) {
  return extended(first_three(g), channels == 4 ? g.w : 0);
}

struct AlphaPoint {
  const Part* part;
  int image;  // Among all.
  Corners corners;
  Vector3 weights;
  Vector3 steps[2];  // Of the weights, for a column and a row. Zeros read the finest mip map.

  GLR_INLINE const Pbr& pbr() const { return entry_of(part->pbr); }
  GLR_INLINE float cutoff() const { return pbr().cutoff.number_or(0.5f, image); }

  // It is not clamped.
  GLR_OUT_OF_LINE float alpha() const {
    const float texel = has_texture() ? look_up().read(0).w : 1;
    return given() * of_material() * dot(weights, of_vertices()) * texel;
  }

  GLR_INLINE bool is_cut_away() const { return !(alpha() >= cutoff()); }

  // Returns the gradient of the weights.
  GLR_INLINE Vector3 pull_back(float g, const Tally& tally) const {
    const Vector3 vertices = of_vertices();
    const float painted = dot(weights, vertices), plain = given() * of_material();
    const uint32_t* const vertex = corners.vertex;
    const int64_t rows[] = {vertex[0], vertex[1], vertex[2]};
    const uint32_t key = vertex[1] * 0x9E3779B1u + vertex[2];
    float texel = 1;
    Vector3 of_weights = {};
    if (has_texture()) {
      const TextureLookup lookup = look_up();
      const Vector4 of_texel = {0, 0, 0, g * plain * painted};
      textures::kernels::LookupGradient of;
      texel = lookup.pull_back(0, true, of_texel, of, of_texel, tally).w;
      of_weights = of.u * coordinate(false) + of.v * coordinate(true);
      const Vector3 of_uv = {of.u, of.v, 0};
      tally.add_vectors<3>(part->base_map.uv.sums, image, key, rows,
                           {weights.x * of_uv, weights.y * of_uv, weights.z * of_uv});
    }
    tally.add_number(pbr().opacity.sums, image, g * of_material() * painted * texel);
    if (part->diffuse.channels == 4)
      tally.add(part->diffuse.sums, image, 0, {0, 0, 0, g * given() * painted * texel});
    if (part->colors.channels != 4) return of_weights;
    const Vector3 of_each = g * plain * texel * weights;
    tally.add<3>(part->colors.sums, image, key, rows,
                 {{0, 0, 0, of_each.x}, {0, 0, 0, of_each.y}, {0, 0, 0, of_each.z}});
    return of_weights + g * plain * texel * vertices;
  }

  // `g` is the gradient of alpha less the cutoff.
  GLR_INLINE void pull_back_excess(float g, const Tally& tally) const {
    pull_back(g, tally);
    tally.add_number(pbr().cutoff.sums, image, -g);
  }

 private:
  GLR_INLINE bool has_texture() const { return part->base_map.channels() == 4; }
  GLR_INLINE float given() const { return pbr().opacity.number_or(1, image); }

  GLR_INLINE float of_material() const {
    return part->diffuse.channels == 4 ? part->diffuse.read(image).w : 1;
  }

  GLR_INLINE Vector3 of_vertices() const {
    if (part->colors.channels != 4) return {1, 1, 1};
    const auto at = [&](int i)
                        GLR_INLINED { return part->colors.read(image, corners.vertex[i]).w; };
    return {at(0), at(1), at(2)};
  }

  // Of the three corners.
  GLR_INLINE Vector3 coordinate(bool is_v) const {
    const auto at = [&](int i) GLR_INLINED {
      const Vector2 uv = part->base_map.uv.pair(image, corners.vertex[i]);
      return is_v ? uv.y : uv.x;
    };
    return {at(0), at(1), at(2)};
  }

  GLR_INLINE TextureLookup look_up() const {
    const Vector3 u = coordinate(false), v = coordinate(true);
    return {part->base_map.sampling,
            entry_of(part->base_map.texture),
            image,
            {dot(weights, u), dot(weights, v)},
            {{dot(steps[0], u), dot(steps[1], u)}, {dot(steps[0], v), dot(steps[1], v)}}};
  }
};

// Where a cut-out ends, along a line through a triangle.
struct CutEdge {
  AlphaPoint point;
  float at;             // In steps from where the line starts.
  float along, across;  // The slopes of alpha there, for a step along the line and one across it.

  // The line starts on the cut-out, and has left it after `length` steps.
  GLR_INLINE CutEdge(const AlphaPoint& start, const Vector3& step, const Vector3& step_across,
                     float length)
      : point(start) {
    const float cutoff = start.cutoff();
    const auto excess = [&](float s, float r) GLR_INLINED {
      point.weights = start.weights + s * step + r * step_across;
      return point.alpha() - cutoff;
    };
    float inside = 0, outside = length;
    GLR_ROLLED for (int i = 0; i < 7; ++i) {
      const float middle = 0.5f * (inside + outside);
      (excess(middle, 0) >= 0 ? inside : outside) = middle;
    }
    const float above = excess(inside, 0), below = excess(outside, 0);
    at = inside + clamp(quotient(above, above - below), 0, 1) * (outside - inside);
    // Differences give a direction also where alpha jumps.
    constexpr float kReach = 1.0f / 32;
    along = (excess(at + kReach, 0) - excess(at - kReach, 0)) * (0.5f / kReach);
    across = (excess(at, kReach) - excess(at, -kReach)) * (0.5f / kReach);
    point.weights = start.weights + at * step;
  }
};

}  // namespace glr::mesh::kernels
