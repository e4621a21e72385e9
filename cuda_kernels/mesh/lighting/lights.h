// How much light a surface scatters, and how much it mirrors toward the camera.
#pragma once

#include "cuda_kernels/mesh/scene/scene.h"

namespace glr::mesh::kernels {

using namespace glr::kernels;

// A point of a surface, in the scene's space. The same type holds its gradient.
struct LitPoint {
  Vector3 position, normal, toward_eye;
  float shininess;
};

// The factors of the diffuse and the specular colour, for a group of channels.
struct Illumination {
  Vector4 diffuse, gloss;
};

// Light from one direction: Lambert's term, and Blinn-Phong's, which is scaled to reflect about the
// same at any shininess.
struct Beam {
  Vector3 offset;
  Unit toward_light, half_way;
  float squared_distance = 1, falloff = 0, fading = 1;
  float cosine, half_cosine = 1, peak = 0, lobe = 0;

  GLR_INLINE Beam(const Light& light, int image, const LitPoint& at, bool is_shiny) {
    const bool is_point = light.kind == Light::Kind::kPoint;
    offset = is_point ? light.place.vector(image) - at.position : light.place.vector(image);
    toward_light = Unit(offset);
    cosine = larger(dot(at.normal, toward_light.direction), 0);
    if (cosine == 0) return;
    if (is_point && dot(offset, offset) > 1e-18f) {
      squared_distance = smaller(dot(offset, offset), 1e37f);
      falloff = light.falloff.number_or(2, image);
      fading = falloff == 2 ? quotient(1, squared_distance) : power(squared_distance, -falloff / 2);
    }
    if (!is_shiny) return;
    half_way = Unit(toward_light.direction + at.toward_eye);
    half_cosine = larger(dot(at.normal, half_way.direction), kLeastCosine);
    peak = power(half_cosine, at.shininess);
    lobe = peak * (at.shininess + 8) / 8;
  }

  // `of_strength` is the gradient of fading * cosine. Returns that of the light's place, and of its
  // falloff as the fourth.
  GLR_INLINE Vector4 pull_back(const LitPoint& at, float of_strength, float of_lobe,
                               LitPoint& g) const {
    Vector3 of_direction = of_strength * fading * at.normal;
    g.normal += of_strength * fading * toward_light.direction;
    if (of_lobe != 0) {
      g.shininess += of_lobe * (lobe * natural_log(half_cosine) + peak / 8);
      const float of_cosine =
          half_cosine > kLeastCosine ? quotient(of_lobe * lobe * at.shininess, half_cosine) : 0;
      const Vector3 of_sum = half_way.pull_back(of_cosine * at.normal);
      g.normal += of_cosine * half_way.direction;
      g.toward_eye += of_sum;
      of_direction += of_sum;
    }
    const float of_log = of_strength * cosine * fading;
    return extended(toward_light.pull_back(of_direction) -
                        quotient(of_log * falloff, squared_distance) * offset,
                    -of_log * natural_log(squared_distance) / 2);
  }

 private:
  static constexpr float kLeastCosine = 1e-12f;
};

// One spherical harmonic, averaged around an axis with a power of the cosine as the weight.
struct Harmonic {
  float value, per_power;
  Vector3 per_axis;

  GLR_INLINE Harmonic(int term, const Vector3& d, float exponent) {
    const auto polynomial = [&]() GLR_INLINED -> Vector4 {  // Its slopes, and then its value.
      constexpr float kZonal = 0.2886751346f;               // 1 / sqrt(12)
      switch (term) {
        case 0:
          return {0, 0, 0, 1};
        case 1:
          return {0, 1, 0, d.y};
        case 2:
          return {0, 0, 1, d.z};
        case 3:
          return {1, 0, 0, d.x};
        case 4:
          return {d.y, d.x, 0, d.x * d.y};
        case 5:
          return {0, d.z, d.y, d.y * d.z};
        case 6:
          return {0, 0, 6 * kZonal * d.z, kZonal * (3 * d.z * d.z - 1)};
        case 7:
          return {d.z, 0, d.x, d.x * d.z};
        default:
          return {d.x, -d.y, 0, (d.x * d.x - d.y * d.y) / 2};
      }
    }();
    // The roots of 1, 3 and 15, over that of 4 pi. A band keeps 1 - lost / (exponent + offset).
    const float scale = term == 0 ? 0.2820947918f : term < 4 ? 0.4886025119f : 1.092548431f;
    const float lost = term == 0 ? 0 : term < 4 ? 1 : 3;
    const float inverse = quotient(1, exponent + (term < 4 ? 2 : 3));
    const float kept = scale * (1 - lost * inverse);
    value = kept * polynomial.w;
    per_power = scale * lost * inverse * inverse * polynomial.w;
    per_axis = kept * first_three(polynomial);
  }
};

// All of a scene's lights at one point.
struct Lighting {
  const Scene& scene;
  int image;  // Among all.
  LitPoint at;
  bool is_shiny;

  GLR_INLINE Illumination gather(int first) const {
    Illumination sum = {};
    GLR_ROLLED for (int i = 0; i < scene.light_count; ++i)
        shine<false>(entry_of(scene.lights, i), first, sum, nullptr);
    return sum;
  }

  // The same, while it passes on `upstream`, the gradient of its result.
  GLR_INLINE Illumination gather_and_pull_back(int first, const Illumination& upstream, LitPoint& g,
                                               const Tally& tally) const {
    Illumination sum = {};
    const Backward backward{upstream, g, tally};
    GLR_ROLLED for (int i = 0; i < scene.light_count; ++i)
        shine<true>(entry_of(scene.lights, i), first, sum, &backward);
    return sum;
  }

 private:
  struct Backward {
    const Illumination& upstream;
    LitPoint& g;
    const Tally& tally;
  };

  template <bool kPullsBack>
  GLR_INLINE void shine(const Light& light, int first, Illumination& sum,
                        [[maybe_unused]] const Backward* back) const {
    // Each row of a light's colour counts with a diffuse and a glossy weight. This returns the
    // gradients of those two.
    const auto add_row = [&](int row, float diffuse, float gloss) GLR_INLINED {
      const Vector4 color = light.color.read_or(1, image, row, first);
      sum.diffuse += diffuse * color;
      sum.gloss += gloss * color;
      if constexpr (kPullsBack) {
        const Illumination& up = back->upstream;
        back->tally.add(light.color.sums, image, row, diffuse * up.diffuse + gloss * up.gloss,
                        first);
        return Vector2{dot(up.diffuse, color), dot(up.gloss, color)};
      } else {
        return Vector2{};
      }
    };
    if (light.kind == Light::Kind::kAmbient) {
      add_row(0, 1, 1);
    } else if (light.kind == Light::Kind::kHarmonics) {
      const float facing = dot(at.normal, at.toward_eye);
      const Vector3 mirrored = 2 * facing * at.normal - at.toward_eye;
      GLR_ROLLED for (int term = 0; term < light.terms; ++term) {
        // Angles to the mirror image are twice those to the half-way vector.
        const Harmonic wide(term, at.normal, 1);
        const Harmonic narrow = is_shiny ? Harmonic(term, mirrored, at.shininess / 4) : wide;
        [[maybe_unused]] const Vector2 of = add_row(term, wide.value, narrow.value);
        if constexpr (kPullsBack) {
          back->g.normal += of.x * wide.per_axis;
          if (!is_shiny) continue;
          const Vector3 of_mirrored = of.y * narrow.per_axis;
          const float of_facing = 2 * dot(of_mirrored, at.normal);
          back->g.normal += 2 * facing * of_mirrored + of_facing * at.toward_eye;
          back->g.toward_eye += of_facing * at.normal - of_mirrored;
          back->g.shininess += of.y * narrow.per_power / 4;
        }
      }
    } else {
      const Beam beam(light, image, at, is_shiny);
      const float strength = beam.fading * beam.cosine;
      [[maybe_unused]] const Vector2 of = add_row(0, strength, strength * beam.lobe);
      if constexpr (kPullsBack) {
        const Vector4 of_place =
            beam.cosine > 0 ? beam.pull_back(at, of.x + of.y * beam.lobe, of.y * strength, back->g)
                            : Vector4{};
        back->tally.template add_vectors<1>(light.place.sums, image, 0, {0},
                                            {first_three(of_place)});
        if (light.kind != Light::Kind::kPoint) return;
        back->g.position += -first_three(of_place);
        back->tally.add(light.falloff.sums, image, 0, {of_place.w, 0, 0, 0});
      }
    }
  }
};

}  // namespace glr::mesh::kernels
