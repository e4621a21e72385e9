// Light from one direction, and how each kind of material reflects it.
#pragma once

#include "cuda_kernels/mesh/lighting/light.h"

namespace glr::mesh::kernels {

using namespace glr::kernels;

// What arrives on a surface: fading * cosine.
struct Beam {
  Vector3 offset;
  Unit toward_light;
  float squared_distance = 1, falloff = 0, fading = 1;
  float cosine;

  GLR_INLINE Beam(const Light& light, int image, const LitPoint& at)
      : offset(light.seen_from(image, at.position)), toward_light(offset) {
    cosine = larger(dot(at.normal, toward_light.direction), 0);
    if (cosine > 0 && light.is_near() && dot(offset, offset) > 1e-18f) {
      squared_distance = smaller(dot(offset, offset), 1e37f);
      falloff = light.falloff.number_or(2, image);
      fading = falloff == 2 ? quotient(1, squared_distance) : power(squared_distance, -falloff / 2);
    }
  }

  // `of_strength` is the gradient of fading * cosine. Returns that of the light's place, and of its
  // falloff as the fourth.
  GLR_INLINE Vector4 pull_back(const LitPoint& at, float of_strength, Vector3 of_direction,
                               LitPoint& g) const {
    of_direction += of_strength * fading * at.normal;
    g.normal += of_strength * fading * toward_light.direction;
    const float of_log = of_strength * cosine * fading;
    return extended(toward_light.pull_back(of_direction) -
                        quotient(of_log * falloff, squared_distance) * offset,
                    -of_log * natural_log(squared_distance) / 2);
  }
};

// glTF's cone: the square of a ramp in the cosine, from the outer angle to the inner one.
struct Cone {
  Unit backward;  // From the target to the light.
  float inner = 0, outer = 0, steepness = 0, ramp = 1;

  Cone() = default;

  GLR_INLINE Cone(const Light& light, int image, const Vector3& toward_light)
      : backward(light.place.vector(image) - light.target.vector(image)),
        inner(light.inner_angle.number_or(0, image)),
        outer(light.outer_angle.number_or(kPi / 4, image)),
        steepness(quotient(1, larger(cosf(inner) - cosf(outer), kNarrowest))),
        ramp(clamp((dot(backward.direction, toward_light) - cosf(outer)) * steepness, 0, 1)) {}

  GLR_INLINE float value() const { return ramp * ramp; }

  // Returns the gradient of the light's position.
  GLR_INLINE Vector3 pull_back(const Light& light, int image, const Vector3& toward_light, float g,
                               Vector3& of_direction, const Tally& tally) const {
    if (!(ramp > 0 && ramp < 1)) return {};
    const float of_cosine = 2 * ramp * g * steepness;
    const float of_width = cosf(inner) - cosf(outer) > kNarrowest ? -of_cosine * ramp : 0;
    const Vector3 of_position = backward.pull_back(of_cosine * toward_light);
    of_direction += of_cosine * backward.direction;
    tally.add_number(light.inner_angle.sums, image, -of_width * sinf(inner));
    tally.add_number(light.outer_angle.sums, image, (of_cosine + of_width) * sinf(outer));
    tally.add_vectors<1>(light.target.sums, image, 0, {0}, {-of_position});
    return of_position;
  }

 private:
  static constexpr float kNarrowest = 1e-3f;
};

// Lambert's term, and Blinn-Phong's, which is scaled to reflect about the same at any shininess.
struct BlinnPhong {
  Unit half_way;
  float half_cosine = 1, peak = 0, lobe = 0;

  BlinnPhong() = default;

  GLR_INLINE BlinnPhong(const LitPoint& at, const Vector3& toward_light)
      : half_way(toward_light + at.toward_eye),
        half_cosine(larger(dot(at.normal, half_way.direction), kLeastCosine)),
        peak(power(half_cosine, at.shininess)),
        lobe(peak * (at.shininess + 8) / 8) {}

  GLR_INLINE Shares shares() const { return {1, lobe, 0}; }

  // Returns the gradient of the direction to the light.
  GLR_INLINE Vector3 pull_back(const LitPoint& at, float of_lobe, LitPoint& g) const {
    if (of_lobe == 0) return {};
    g.shininess += of_lobe * (lobe * natural_log(half_cosine) + peak / 8);
    const float of_cosine =
        half_cosine > kLeastCosine ? quotient(of_lobe * lobe * at.shininess, half_cosine) : 0;
    const Vector3 of_sum = half_way.pull_back(of_cosine * at.normal);
    g.normal += of_cosine * half_way.direction;
    g.toward_eye += of_sum;
    return of_sum;
  }

 private:
  static constexpr float kLeastCosine = 1e-12f;
};

// What a dielectric mirrors when it is seen head-on.
constexpr float kDielectric = 0.04f;

// pi times the BRDF of glTF's Appendix B. With a = roughness^2, and l, v and h the cosines between
// the normal and the light, the eye and the half-way vector, its specular lobe is
//   a^2 / (1 - h^2 + a^2 h^2)^2 / (2 v sqrt(a^2 + (1 - a^2) l^2) + 2 l sqrt(a^2 + (1 - a^2) v^2)).
// Schlick's Fresnel term is linear in the specular colour, so a mix of a dielectric and a metal is
// one lobe with the mix of their colours.
struct Microfacets {
  // A perfect mirror would show a light at no pixel, or infinitely bright.
  static constexpr float kSmoothest = 0.03f;

  Vector3 toward_light;
  Unit half_way;
  float a2, l, v, h, squared_sine, spread, root_l, root_v, masking, lobe;
  float slant, fresnel;

  Microfacets() = default;

  GLR_INLINE Microfacets(const LitPoint& at, const Vector3& toward_light)
      : toward_light(toward_light), half_way(toward_light + at.toward_eye) {
    const float roughness = larger(at.roughness, kSmoothest);
    const Vector3 tilt = cross(at.normal, half_way.direction);
    a2 = roughness * roughness * roughness * roughness;
    l = dot(at.normal, toward_light);
    v = fabsf(dot(at.normal, at.toward_eye));
    h = dot(at.normal, half_way.direction);
    squared_sine = dot(tilt, tilt);
    spread = squared_sine + a2 * h * h;
    root_l = sqrtf(a2 + (1 - a2) * l * l);
    root_v = sqrtf(a2 + (1 - a2) * v * v);
    masking = 2 * (v * root_l + l * root_v);
    lobe = h > 0 && masking > 1e-9f ? quotient(a2, spread * spread * masking) : 0;
    slant = larger(1 - dot(at.toward_eye, half_way.direction), 0);
    fresnel = slant * slant * slant * slant * slant;
  }

  GLR_INLINE Shares shares() const {
    return {(1 - kDielectric) * (1 - fresnel), lobe * (1 - fresnel), lobe * fresnel};
  }

  // Returns the gradient of the direction to the light.
  GLR_INLINE Vector3 pull_back(const LitPoint& at, const Shares& of, LitPoint& g) const {
    const float of_fresnel = lobe * (of.grazing - of.gloss) - (1 - kDielectric) * of.diffuse;
    const float of_slant = of_fresnel * 5 * slant * slant * slant * slant;
    Vector3 of_half = -of_slant * at.toward_eye, of_direction = {};
    g.toward_eye += -of_slant * half_way.direction;
    if (lobe > 0) {
      const float of_log = lobe * (of.gloss * (1 - fresnel) + of.grazing * fresnel);
      const float of_spread = quotient(-2 * of_log, spread),
                  of_sum = quotient(-2 * of_log, masking);
      const float per_l = quotient(v, root_l), per_v = quotient(l, root_v);
      const float of_l = of_sum * (root_v + per_l * (1 - a2) * l);
      const float of_v =
          of_sum * (root_l + per_v * (1 - a2) * v) * (dot(at.normal, at.toward_eye) < 0 ? -1 : 1);
      const float of_a2 =
          of_spread * h * h + 0.5f * of_sum * (per_l * (1 - l * l) + per_v * (1 - v * v));
      // Only what turns a unit vector counts, and near a highlight the rest would swamp it.
      const float of_h = of_spread * 2 * h * (a2 - 1);
      of_half += of_h * (at.normal - h * half_way.direction);
      g.normal +=
          of_h * (half_way.direction - h * at.normal) + of_l * toward_light + of_v * at.toward_eye;
      g.toward_eye += of_v * at.normal;
      of_direction = of_l * at.normal;
      if (at.roughness > kSmoothest)
        g.roughness += quotient(4 * (of_log + a2 * of_a2), at.roughness);
    }
    const Vector3 of_both = half_way.pull_back(of_half);
    g.toward_eye += of_both;
    return of_direction + of_both;
  }
};

}  // namespace glr::mesh::kernels
