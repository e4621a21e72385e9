// A light as the kernels see it, and the point that it shines on.
#pragma once

#include "cuda_kernels/mesh/lighting/environment.h"

namespace glr::mesh::kernels {

using namespace glr::kernels;

struct Light {
  enum class Kind : int { kAmbient, kHarmonics, kEnvironment, kDirectional, kPoint, kSpot };

  Kind kind;
  int terms;    // The rows of `color`.
  int shadow;   // Its place among the lights that cast shadows, or -1.
  Field color;  // Or the coefficients, or the image.
  Field place;  // The direction or the position.
  Field falloff, target, inner_angle, outer_angle;
  Environment environment;

  GLR_INLINE bool is_beam() const { return kind >= Kind::kDirectional; }
  GLR_INLINE bool is_near() const { return kind >= Kind::kPoint; }

  // From a point to the light, or along its direction.
  GLR_INLINE Vector3 seen_from(int image, const Vector3& point) const {
    return is_near() ? place.vector(image) - point : place.vector(image);
  }
};

// A point of a surface, in the scene's space. The same type holds its gradient.
struct LitPoint {
  Vector3 position, normal, toward_eye;
  float shininess;             // Of a Material.
  float roughness, occlusion;  // Of a PbrMaterial.
};

// A surface shows `albedo * diffuse + specular * gloss + grazing`. These are a light's share in
// those three factors, or the gradient of that.
struct Shares {
  float diffuse, gloss, grazing;
};

}  // namespace glr::mesh::kernels
