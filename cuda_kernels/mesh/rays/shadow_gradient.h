// The gradient of ShadowPlanes: to the light, the casters and the surfaces that the shadows lie on.
//
// A point of a ray is (1 - z) p + z l for a light at l, or p + z l for one in that direction. What
// the ray finds depends only on where that point lies on the caster.
#pragma once

#include "cuda_kernels/mesh/rays/shadow_outlines.h"
#include "cuda_kernels/mesh/scene/surface_gradient.h"

namespace glr::mesh::kernels {

using namespace glr::kernels;

struct ShadowGradient : ShadowPass {
  Adder<float> adder;

  // `g` is the gradient of the ray's point, less the caster's. Returns that of the ray's start.
  GLR_INLINE Vector3 pass_on(const Tally& tally, int image, const Caster& caster,
                             const Vector3& weights, float height, const Vector3& g) const {
    const Rows<3> to_world = scene.trees.standings[image][caster.slot].to_world.read();
    const Vector3 own = to_world.pull_back(-g);
    const Vector3(&corner)[3] = caster.face.corner;
    const uint32_t* const vertex = caster.face.corners.vertex;
    tally.add_vectors<3>(caster.part->vertices.sums, caster.image,
                         vertex[1] * 0x9E3779B1u + vertex[2], {vertex[0], vertex[1], vertex[2]},
                         {weights.x * own, weights.y * own, weights.z * own});
    if (scene.has_moving_instances) {
      const Vector3 point = weights.x * corner[0] + weights.y * corner[1] + weights.z * corner[2];
      tally.add_rows(scene.placement_sums, image,
                     int64_t{caster.slot} * Placement::kRows + Placement::kToWorld,
                     outer(-g, extended(point, 1)));
    }
    tally.add_vectors<1>(entry_of(light).place.sums, caster.image, 0, {0}, {height * g});
    return entry_of(light).is_near() ? (1 - height) * g : g;
  }

  GLR_INLINE void move_start(const Tally& tally, const SampleSite& site, const Vector3& g) const {
    Hit hit;
    if (!find(site, hit)) return;
    const SurfacePoint at = point(site, hit);
    SurfaceGradient surface(at, tally);
    surface.position(g);
    surface.finish();
  }
};

// Grid: (tiles across, tiles down, images).
struct PullBackShadowOutlines : ShadowGradient {
  using Memory = PairTile;

  GLR_INLINE void operator()(const Team& team, int x, int y, int image) const {
    const Tally tally(adder, x + y + image, 4);
    static_cast<Memory*>(team.memory)
        ->visit(
            team, {image, layer, y * Memory::kSide, x * Memory::kSide}, scene.size,
            [&](const SampleSite& site) GLR_INLINED {
              return (scene.shadows.outline(site, shadow(), false) != 0) |
                     (scene.shadows.outline(site, shadow(), true) != 0) << 1;
            },
            [&](const SampleSite& site, bool is_vertical)
                GLR_INLINED { pull_back(tally, site, is_vertical); });
  }

  GLR_INLINE void pull_back(const Tally& tally, const SampleSite& first, bool is_vertical) const {
    const ShadowPlanes& planes = scene.shadows;
    const SampleSite second = first.moved(1, is_vertical);
    const bool is_in_second = planes.outline(first, shadow(), is_vertical) > 0;
    const SampleSite holder = is_in_second ? second : first;
    const SoftShadow soft = planes.soft(holder, shadow());
    const float other = planes.passage(is_in_second ? first : second, shadow()).share();
    const float of_share = planes.gradient(holder, shadow()) *
                           quotient(other - (soft.total > 1 ? soft.value : soft.own), soft.total);
    if (of_share == 0) return;
    const ShadowOutline outline(*this, first, is_vertical);
    if (!outline.exists) return;
    const float of_place =
        outline.steepness * (is_in_second == outline.darker_is_first ? of_share : -of_share);
    if (outline.slope < 0) {
      outline.caster.at(outline.weights)
          .pull_back_excess(quotient(-of_place, outline.slope), tally);
    }
    const Vector3 of_start = pass_on(tally, first.image, outline.caster, outline.weights,
                                     outline.height, -of_place * outline.normal);
    GLR_ROLLED for (int i = 0; i < 2; ++i) {
      move_start(tally, i ? outline.lighter : outline.darker,
                 (i ? outline.at : 1 - outline.at) * of_start);
    }
  }
};
GLR_TEAM_KERNEL_FOR(2, PullBackShadowOutlines)

// To the blended surfaces that a ray passes through. Grid: that of the patches.
struct PullBackPassages : ShadowGradient {
  GLR_INLINE void operator()(int x, int y, int image) const {
    const SamplePatch patch(x, y);
    if (!patch.lies_in(scene.size)) return;
    const SampleSite site = {image, layer, patch.row, patch.column};
    const uint32_t state = scene.shadows.passage(site, shadow()).state();
    if (state <= Passage::kClear || state == Passage::kBlocked) return;
    const float g = gradient_of_passage(site);
    Hit hit;
    if (g == 0 || !find(site, hit)) return;
    const Tally tally(adder, y + image, 4);
    const Receiver from(point(site, hit), entry_of(light));
    const ShadowRay ray = ShadowRay::single(from, entry_of(light).is_near());
    const Obstacles all(scene, image, from, ray);
    Vector3 of_start = {};
    for_each_caster(
        scene, image, from, ray, [&](const Caster& caster, const ShadowRay& own) GLR_INLINED {
          Vector3 weights;
          if (!caster.has(Part::kBlended) || !caster.is_hit(own, weights)) return false;
          const float alpha = caster.at(weights).alpha();
          if (!(alpha >= 0 && alpha <= 1) || all.solid_blended > (alpha == 1)) return false;
          const float others = alpha == 1 ? all.share : quotient(all.share, 1 - alpha);
          const Vector3 of_weights = caster.at(weights).pull_back(-g * others, tally);
          const Vector4 slopes = dot(of_weights, caster.per_x()) * ray.functions.row[0] +
                                 dot(of_weights, caster.per_y()) * ray.functions.row[1];
          of_start += pass_on(tally, image, caster, weights, caster.blend(weights).z,
                              quotient(1, caster.normal().z) * first_three(slopes));
          return false;
        });
    move_start(tally, site, of_start);
  }

  // From the soft values of the sample and its neighbours.
  GLR_INLINE float gradient_of_passage(const SampleSite& site) const {
    const ShadowPlanes& planes = scene.shadows;
    const SoftShadow own = planes.soft(site, shadow());
    float sum = 0, kept = 1;
    GLR_ROLLED for (int side = 0; side < 4; ++side) {
      const SampleSite other = ShadowPlanes::beside(site, side);
      const float share = planes.share(site, shadow(), side);
      if (share > 0) kept -= quotient(share, own.total);
      if (share < 0) {
        sum -=
            planes.gradient(other, shadow()) * quotient(share, planes.soft(other, shadow()).total);
      }
    }
    return sum + kept * planes.gradient(site, shadow());
  }
};
GLR_KERNEL_FOR(1, PullBackPassages)

}  // namespace glr::mesh::kernels
