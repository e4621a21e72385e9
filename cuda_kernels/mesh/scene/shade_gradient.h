// The gradient of ShadeSamples. Each sample is shaded again, and passes its terms to a Tally.
#pragma once

#include "cuda_kernels/mesh/scene/samples.h"
#include "cuda_kernels/mesh/scene/surface_gradient.h"

namespace glr::mesh::kernels {

using namespace glr::kernels;

struct UpstreamImages {
  Upstream upstream[kImageKinds];
};

// Grid: that of the tiles.
template <bool kIsUsual>
struct PullBackSamples : UpstreamImages {
  struct Memory : SampleTile {
    Tally::Cache cache;
  };

  Scene scene;
  Batch<const uint32_t> seen;
  Sampled<kIsUsual> sampled;
  Adder<float> adder;

  GLR_INLINE void operator()(const Team& team, int x, int y, int image) const {
    Memory& memory = *static_cast<Memory*>(team.memory);
    const Tally tally(sampled.adder_for(adder), x + y + image, sampled.channels(), &memory.cache);
    memory.visit(
        team, x, y, scene.size, seen[image],
        [&](int row, int column, uint32_t id) GLR_INLINED {
          if (Hit hit; hit.find(scene, image, id))
            pull_back(tally, SurfacePoint(scene, hit, image, row, column),
                      sampled.place(image, row, column));
        },
        [&](int row, int column) GLR_INLINED {
          if (!scene.background.sums.is_wanted()) return;
          const SamplePlace place = sampled.place(image, row, column);
          sampled.for_each_group([&](int first) GLR_INLINED {
            tally.add(scene.background.sums, scene.first_image + image, 0,
                      upstream[kColor].read(place, sampled.channels(), first), first);
          });
        });
  }

  GLR_INLINE void pull_back(const Tally& tally, const SurfacePoint& point,
                            const SamplePlace& place) const {
    const auto has = [&](ImageKind kind) GLR_INLINED { return upstream[kind].plane.exists(); };
    const auto read = [&](ImageKind kind, int channels, int first = 0)
                          GLR_INLINED { return upstream[kind].read(place, channels, first); };
    SurfaceGradient g(point, tally);
    if (has(kNormal) || (has(kColor) && scene.is_lit)) g.find_normal();
    sampled.for_each_group([&](int first) GLR_INLINED {
      const Vector4 of_color = read(kColor, sampled.channels(), first),
                    of_albedo = read(kAlbedo, sampled.channels(), first);
      if (!is_zero(of_color) || !is_zero(of_albedo)) g.colors(first, of_color, of_albedo);
    });
    if (has(kNormal))
      g.normal(g.in_view(g.found_normal().direction, first_three(read(kNormal, 3))));
    if (has(kDepth)) g.depth(read(kDepth, 1).x);
    if (has(kPosition)) g.position(first_three(read(kPosition, 3)));
    if (has(kUv) && point.has(Part::kUv)) g.interpolated(point.part.uv, read(kUv, 2));
    g.finish();
  }
};

using PullBackUsualSamples = PullBackSamples<true>;
using PullBackAnySamples = PullBackSamples<false>;
GLR_TEAM_KERNEL_FOR(2, PullBackUsualSamples)
GLR_TEAM_KERNEL_FOR(2, PullBackAnySamples)

}  // namespace glr::mesh::kernels
