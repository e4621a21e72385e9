// Fills in the passages of a scene's ShadowPlanes.
#pragma once

#include "cuda_kernels/mesh/rays/shadow_ray.h"

namespace glr::mesh::kernels {

using namespace glr::kernels;

// What lies on a single ray.
struct Obstacles {
  bool is_blocked = false;
  int blended = 0, solid_blended = 0;  // The second have an alpha of 1,
  float share = 1;                     // and this is what the others let through.

  GLR_INLINE Obstacles(const Scene& scene, int image, const Receiver& from, const ShadowRay& ray) {
    for_each_caster(
        scene, image, from, ray, [&](const Caster& caster, const ShadowRay& own) GLR_INLINED {
          Vector3 weights;
          if (!caster.is_hit(own, weights)) return false;
          if (!caster.has(Part::kBlended))
            return is_blocked = !caster.has(Part::kMasked) || !caster.at(weights).is_cut_away();
          const float alpha = clamp(caster.at(weights).alpha(), 0, 1);
          ++blended;
          solid_blended += alpha == 1;
          share *= alpha == 1 ? 1 : 1 - alpha;
          return false;
        });
  }

  GLR_INLINE Passage passage() const {
    if (is_blocked) return Passage::of(0, Passage::kBlocked);
    return Passage::of(solid_blended ? 0 : share,
                       least(Passage::kClear + blended, Passage::kBlocked - 1));
  }
};

// One light, on one layer of a slice's samples.
struct ShadowPass {
  Scene scene;
  Batch<const uint32_t> seen;  // That layer's.
  int layer;
  const Light* light;

  GLR_INLINE int shadow() const { return entry_of(light).shadow; }

  GLR_INLINE bool find(const SampleSite& site, Hit& hit) const {
    return hit.find(scene, site.image, seen[site.image][scene.size.offset(site.row, site.column)]);
  }

  GLR_INLINE SurfacePoint point(const SampleSite& site, const Hit& hit) const {
    return {scene, hit, site.image, site.row, site.column};
  }
};

// Grid: that of the patches.
struct TraceShadows : ShadowPass {
  GLR_INLINE void operator()(int x, int y, int image) const {
    const SamplePatch patch(x, y);
    const SampleSite site = {image, layer, patch.row, patch.column};
    if (patch.lies_in(scene.size)) scene.shadows.passage_word(site, shadow()) = trace(site).bits;
  }

  GLR_INLINE Passage trace(const SampleSite& site) const {
    Hit hit;
    if (!find(site, hit)) return {};
    const Receiver from(point(site, hit), entry_of(light));
    if (!from.faces_light) return {};
    return Obstacles(scene, site.image, from, ShadowRay::single(from, entry_of(light).is_near()))
        .passage();
  }
};
GLR_KERNEL_FOR(4, TraceShadows)

}  // namespace glr::mesh::kernels
