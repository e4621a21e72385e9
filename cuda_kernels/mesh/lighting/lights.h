// All of a scene's lights at one point.
#pragma once

#include "cuda_kernels/mesh/scene/scene.h"

namespace glr::mesh::kernels {

using namespace glr::kernels;

// The sums of the lights' colours times their Shares, for a group of channels.
struct Illumination {
  Vector4 diffuse, gloss, grazing;
};

// Only a rich scene has PbrMaterials, spots, environments or shadows.
template <bool kIsRich>
struct Lighting {
  const Scene& scene;
  int image;  // Among all.
  LitPoint at;
  bool is_shiny;
  bool is_pbr = false;
  SampleSite site = {};

  GLR_INLINE Illumination gather(int first) const { return run<false>(first, nullptr); }

  // The same, while it passes on `upstream`, the gradient of its result.
  GLR_INLINE Illumination gather_and_pull_back(int first, const Illumination& upstream, LitPoint& g,
                                               const Tally& tally) const {
    const Backward backward{upstream, g, tally};
    return run<true>(first, &backward);
  }

 private:
  struct Backward {
    const Illumination& upstream;
    LitPoint& g;
    const Tally& tally;
  };

  template <bool kPullsBack>
  GLR_INLINE Illumination run(int first, const Backward* back) const {
    Illumination sum = {};
    GLR_ROLLED for (int i = 0; i < scene.light_count; ++i) {
      const Light& light = entry_of(scene.lights, i);
      light.is_beam() ? shine<kPullsBack>(light, first, sum, back)
                      : surround<kPullsBack>(light, first, sum, back);
    }
    return sum;
  }

  static GLR_INLINE void add(Illumination& sum, const Shares& shares, const Glow& glow) {
    sum.diffuse += shares.diffuse * glow.wide;
    sum.gloss += shares.gloss * glow.narrow;
    if constexpr (kIsRich) sum.grazing += shares.grazing * glow.narrow;
  }

  // The gradients of those two arguments.
  static GLR_INLINE Shares of_shares(const Illumination& up, const Glow& glow) {
    return {dot(up.diffuse, glow.wide), dot(up.gloss, glow.narrow),
            kIsRich ? dot(up.grazing, glow.narrow) : 0};
  }

  static GLR_INLINE Glow of_glow(const Illumination& up, const Shares& shares) {
    const Vector4 narrow = shares.gloss * up.gloss;
    return {shares.diffuse * up.diffuse, kIsRich ? narrow + shares.grazing * up.grazing : narrow};
  }

  template <bool kPullsBack>
  GLR_INLINE void shine(const Light& light, int first, Illumination& sum,
                        [[maybe_unused]] const Backward* back) const {
    const Beam beam(light, image, at);
    const Vector3& direction = beam.toward_light.direction;
    const bool is_reached = beam.cosine > 0, has_facets = kIsRich && is_pbr && is_reached,
               is_spot = kIsRich && light.kind == Light::Kind::kSpot;
    const Cone cone = is_spot ? Cone(light, image, direction) : Cone();
    const Microfacets facets = has_facets ? Microfacets(at, direction) : Microfacets{};
    const BlinnPhong phong =
        is_reached && is_shiny && !has_facets ? BlinnPhong(at, direction) : BlinnPhong();
    const bool has_shadow = kIsRich && is_reached && light.shadow >= 0;
    const float seen = has_shadow ? scene.shadows.soft(site, light.shadow).value : 1;
    const float strength = beam.fading * beam.cosine, passed = cone.value() * seen,
                all = strength * passed;
    const Shares own = has_facets ? facets.shares() : phong.shares();
    const Shares shares = {all * own.diffuse, all * own.gloss, all * own.grazing};
    const Vector4 color = light.color.read_or(1, image, 0, first);
    add(sum, shares, {color, color});
    if constexpr (kPullsBack) {
      const Tally& tally = back->tally;
      const Glow of_color = of_glow(back->upstream, shares);
      tally.add(light.color.sums, image, 0, of_color.wide + of_color.narrow, first);
      Vector4 of_place = {};
      Vector3 of_apex = {};
      if (is_reached) {
        const Shares of = of_shares(back->upstream, {color, color});
        const float of_all = of.diffuse * own.diffuse + of.gloss * own.gloss +
                             (kIsRich ? of.grazing * own.grazing : 0);
        Vector3 of_direction =
            has_facets ? facets.pull_back(at, {all * of.diffuse, all * of.gloss, all * of.grazing},
                                          back->g)
                       : phong.pull_back(at, is_shiny ? all * of.gloss : 0, back->g);
        if (is_spot) {
          of_apex = cone.pull_back(light, image, direction, of_all * strength * seen, of_direction,
                                   tally);
        }
        if (has_shadow)
          scene.shadows.add_gradient(site, light.shadow, of_all * strength * cone.value());
        of_place = beam.pull_back(at, of_all * passed, of_direction, back->g);
      }
      tally.add_vectors<1>(light.place.sums, image, 0, {0},
                           {kIsRich ? first_three(of_place) + of_apex : first_three(of_place)});
      if (!light.is_near()) return;
      back->g.position += -first_three(of_place);
      tally.add_number(light.falloff.sums, image, of_place.w);
    }
  }

  template <bool kPullsBack>
  GLR_INLINE void surround(const Light& light, int first, Illumination& sum,
                           const Backward* back) const {
    const Reflection reflection(at, kIsRich && is_pbr ? scene.reflectance : nullptr);
    Glow glow, of = {};
    Aim of_aim = {};
    if constexpr (kPullsBack) of = of_glow(back->upstream, reflection.shares);
    if (kIsRich && light.kind == Light::Kind::kEnvironment) {
      glow = of_environment<kPullsBack>(light, first, reflection.aim, of, of_aim, back);
    } else if (light.kind == Light::Kind::kHarmonics) {
      glow = of_harmonics<kPullsBack>(light, first, reflection.aim, of, of_aim, back);
    } else {
      glow.wide = glow.narrow = light.color.read_or(1, image, 0, first);
      if constexpr (kPullsBack)
        back->tally.add(light.color.sums, image, 0, of.wide + of.narrow, first);
    }
    add(sum, reflection.shares, glow);
    if constexpr (kPullsBack) {
      if (is_shiny && (kIsRich || light.kind == Light::Kind::kHarmonics))
        reflection.pull_back(of_shares(back->upstream, glow), of_aim, back->g);
    }
  }

  template <bool kPullsBack>
  GLR_INLINE Glow of_harmonics(const Light& light, int first, const Aim& aim,
                               [[maybe_unused]] const Glow& of, [[maybe_unused]] Aim& of_aim,
                               [[maybe_unused]] const Backward* back) const {
    Glow glow = {};
    GLR_ROLLED for (int term = 0; term < light.terms; ++term) {
      const Harmonic wide(term, at.normal, 1);
      const Harmonic narrow = is_shiny ? Harmonic(term, aim.direction, aim.exponent) : wide;
      const Vector4 color = light.color.read(image, term, first);
      glow.wide += wide.value * color;
      glow.narrow += narrow.value * color;
      if constexpr (kPullsBack) {
        back->tally.add(light.color.sums, image, term,
                        wide.value * of.wide + narrow.value * of.narrow, first);
        back->g.normal += dot(of.wide, color) * wide.per_axis;
        of_aim.direction += dot(of.narrow, color) * narrow.per_axis;
        of_aim.exponent += dot(of.narrow, color) * narrow.per_power;
      }
    }
    return glow;
  }

  template <bool kPullsBack>
  GLR_INLINE Glow of_environment(const Light& light, int first, const Aim& aim,
                                 [[maybe_unused]] const Glow& of, [[maybe_unused]] Aim& of_aim,
                                 [[maybe_unused]] const Backward* back) const {
    const LevelPair levels(light.environment, aim.roughness);
    Bearing bearing(at.normal);
    Glow glow = {};
    GLR_ROLLED for (int tap = 0; tap < (is_shiny ? 3 : 1); ++tap) {
      if (tap == 1) bearing = Bearing(aim.direction);
      const EnvironmentCell cell(light.environment, light.color, tap ? levels.first + tap - 1 : 0,
                                 bearing);
      const float weight = tap == 0 ? 1 : tap == 1 ? 1 - levels.blend : levels.blend;
      Vector4 value;
      if constexpr (kPullsBack) {
        Vector2 of_bearing = {};
        value = cell.pull_back(image, first, weight * (tap ? of.narrow : of.wide), of_bearing,
                               back->tally);
        const Vector3 of_direction = bearing.pull_back(of_bearing);
        if (tap == 0) {
          back->g.normal += of_direction;
        } else {
          of_aim.direction += of_direction;
          of_aim.roughness += (tap == 1 ? -levels.slope : levels.slope) * dot(of.narrow, value);
        }
      } else {
        value = cell.read(image, first);
      }
      if (tap == 0) {
        glow.wide = value;
      } else {
        glow.narrow += weight * value;
      }
    }
    return glow;
  }
};

}  // namespace glr::mesh::kernels
