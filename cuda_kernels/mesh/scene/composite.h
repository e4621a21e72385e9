// Shades each layer of a rich scene's samples, and lays them over each other; and the way back.
#pragma once

#include "cuda_kernels/mesh/scene/appearance.h"
#include "cuda_kernels/mesh/scene/shade.h"
#include "cuda_kernels/mesh/scene/shade_gradient.h"

namespace glr::mesh::kernels {

using namespace glr::kernels;

// The surfaces that one sample shows, from the front.
struct SampleLayers {
  const Scene& scene;
  const uint32_t* ids;  // The image's.
  int image, row, column;

  GLR_INLINE bool find(int layer, Hit& hit) const {
    const int64_t index = scene.size.offset(layer * scene.size.height + row, column);
    return layer < scene.layers && hit.find(scene, image, read_only(ids[index]));
  }

  GLR_INLINE SurfacePoint point(const Hit& hit) const { return {scene, hit, image, row, column}; }
};

// Grid: that of the tiles.
template <bool kIsUsual>
struct CompositeSamples : ShadedImages {
  using Memory = SampleTile;

  Scene scene;
  Batch<const uint32_t> seen;
  Sampled<kIsUsual> sampled;

  GLR_INLINE void operator()(const Team& team, int x, int y, int image) const {
    static_cast<Memory*>(team.memory)
        ->visit(
            team, x, y, scene.size, seen[image],
            [&](int row, int column, uint32_t) GLR_INLINED {
              const SamplePlace place = sampled.place(image, row, column);
              GLR_ROLLED for (int first = 0; first < sampled.channels_to_shade();
                              first += kChannelGroup)
                  composite({scene, seen[image], image, row, column}, place, first);
            },
            [&](int row, int column) GLR_INLINED {
              const SamplePlace place = sampled.place(image, row, column);
              GLR_ROLLED for (int first = 0; first < sampled.channels_to_shade();
                              first += kChannelGroup) finish(image, place, first, {}, {}, 1);
              clear_geometry(place);
            });
  }

  GLR_INLINE void composite(const SampleLayers& layers, const SamplePlace& place, int first) const {
    Vector4 color = {}, albedo = {};
    float clear = 1;
    bool lacks_geometry = first == 0;
    Hit hit;
    GLR_ROLLED for (int layer = 0;
                    clear > 0 && (!kIsUsual || layer == 0) && layers.find(layer, hit); ++layer) {
      const SurfacePoint point = layers.point(hit);
      bool is_of_face;
      const Vector3 normal = scene.is_lit || images[kNormal].exists()
                                 ? point.normal(is_of_face).direction
                                 : Vector3{0, 0, 0};
      const Look look = Appearance(point, normal, layer, layers.row, layers.column, first).look();
      if (look.alpha == 0) continue;
      if (lacks_geometry) {
        write_place(point, place);
        write_normal(point, place, look.normal);
        lacks_geometry = false;
      }
      color += clear * look.alpha * look.color;
      albedo += clear * look.alpha * look.albedo;
      clear *= 1 - look.alpha;
    }
    if (lacks_geometry) clear_geometry(place);
    finish(layers.image, place, first, color, albedo, clear);
  }

  GLR_INLINE void finish(int image, const SamplePlace& place, int first, Vector4 color,
                         const Vector4& albedo, float clear) const {
    if (clear > 0)
      color += clear * scene.background.read_or(0, scene.first_image + image, 0, first);
    write(kColor, place, sampled.channels(), color, first);
    write(kAlbedo, place, sampled.channels(), albedo, first);
    write(kMask, place, 1, all_four(1 - clear));
  }
};

using CompositeUsualSamples = CompositeSamples<true>;
using CompositeAnySamples = CompositeSamples<false>;
GLR_TEAM_KERNEL_FOR(3, CompositeUsualSamples)
GLR_TEAM_KERNEL_FOR(2, CompositeAnySamples)

// It goes from the back, where the loss of all that lies behind a layer is one number.
// Grid: that of the tiles.
template <bool kIsUsual>
struct PullBackComposite : UpstreamImages {
  struct Memory : SampleTile {
    Tally::Cache cache;
  };

  Scene scene;
  Batch<const uint32_t> seen;
  Sampled<kIsUsual> sampled;
  Adder<float> adder;

  GLR_INLINE void operator()(const Team& team, int x, int y, int image) const {
    Memory& memory = *static_cast<Memory*>(team.memory);
    const Tally tally(sampled.adder_for(adder), x + y + image,
                      most(sampled.channels(), has_layers() ? 4 : 3), &memory.cache);
    memory.visit(
        team, x, y, scene.size, seen[image],
        [&](int row, int column, uint32_t) GLR_INLINED {
          pull_back(tally, {scene, seen[image], image, row, column},
                    sampled.place(image, row, column));
        },
        [&](int row, int column) GLR_INLINED {
          if (scene.background.sums.is_wanted())
            to_background(tally, image, sampled.place(image, row, column), 1);
        });
  }

  GLR_INLINE bool has_layers() const { return !kIsUsual && scene.layers > 1; }

  // Returns its loss.
  GLR_INLINE float to_background(const Tally& tally, int image, const SamplePlace& place,
                                 float clear) const {
    const int whole = scene.first_image + image;
    float loss = 0;
    GLR_ROLLED for (int first = 0; first < sampled.channels(); first += kChannelGroup) {
      const Vector4 g = upstream[kColor].read(place, sampled.channels(), first);
      tally.add(scene.background.sums, whole, 0, clear * g, first);
      loss += total_of(weighted(g, scene.background.read(whole, 0, first)));
    }
    return loss;
  }

  GLR_INLINE void pull_back(const Tally& tally, const SampleLayers& layers,
                            const SamplePlace& place) const {
    float alphas[kMostBlendedLayers + 1] = {1};
    int count = 1, nearest = 0;
    Hit hit;
    if (has_layers()) {
      nearest = -1;
      GLR_ROLLED for (count = 0; layers.find(count, hit); ++count) {
        const SurfacePoint point = layers.point(hit);
        alphas[count] = point.has(Part::kBlended) ? clamp(point.for_alpha().alpha(), 0, 1) : 1;
        if (nearest < 0 && alphas[count] > 0) nearest = count;
      }
    }
    const auto clear_before = [&](int layer) GLR_INLINED {
      float clear = 1;
      GLR_ROLLED for (int i = 0; i < layer; ++i) clear *= 1 - alphas[i];
      return clear;
    };
    float behind = 0;
    if (has_layers() && scene.background.exists())
      behind = to_background(tally, layers.image, place, clear_before(count));
    GLR_ROLLED for (int layer = count - 1; layer >= 0; --layer) {
      if (!layers.find(layer, hit)) continue;
      const float clear = clear_before(layer), alpha = alphas[layer];
      const float own = pull_back_layer(tally, layers, layers.point(hit), place, layer,
                                        {clear, clear * alpha, behind, layer == nearest});
      behind = (alpha > 0 ? alpha * own : 0) + (alpha < 1 ? (1 - alpha) * behind : 0);
    }
  }

  struct Depth {
    float clear, share;  // What the layers in front let through, and what this one takes of that.
    float behind;        // The loss of those behind it.
    bool is_nearest;
  };

  // Returns the loss of the layer, as if it were alone and opaque.
  GLR_INLINE float pull_back_layer(const Tally& tally, const SampleLayers& layers,
                                   const SurfacePoint& point, const SamplePlace& place, int layer,
                                   const Depth& depth) const {
    const auto has = [&](ImageKind kind)
                         GLR_INLINED { return depth.is_nearest && upstream[kind].plane.exists(); };
    const auto read = [&](ImageKind kind, int channels, int first = 0)
                          GLR_INLINED { return upstream[kind].read(place, channels, first); };
    SurfaceGradient g(point, tally);
    Vector3 of_edges[2] = {};
    float loss = read(kMask, 1).x;
    if (has(kNormal) || scene.is_lit) g.find_normal();
    GLR_ROLLED for (int first = 0; first < sampled.channels_to_shade(); first += kChannelGroup) {
      const Vector4 of_color = read(kColor, sampled.channels(), first),
                    of_albedo = read(kAlbedo, sampled.channels(), first);
      const bool has_normal = first == 0 && has(kNormal);
      if (is_zero(of_color) && is_zero(of_albedo) && !has_normal && !point.has(Part::kBlended))
        continue;
      const Appearance appearance(point, g.found_normal().direction, layer, layers.row,
                                  layers.column, first);
      const Vector3 of_normal =
          has_normal ? g.in_view(appearance.normal(), first_three(read(kNormal, 3))) : Vector3{};
      appearance.pull_back(
          {depth.share * of_color, depth.share * of_albedo, of_normal, 0},
          [&](const Look& look) GLR_INLINED {
            loss += total_of(weighted(of_color, look.color) + weighted(of_albedo, look.albedo));
            return depth.clear * (loss - depth.behind);
          },
          g, of_edges, tally);
    }
    if (has(kDepth)) g.depth(read(kDepth, 1).x);
    if (has(kPosition)) g.position(first_three(read(kPosition, 3)));
    if (has(kUv) && point.has(Part::kUv)) g.interpolated(point.part.uv, read(kUv, 2));
    g.finish<true>(of_edges);
    return loss;
  }
};

using PullBackUsualComposite = PullBackComposite<true>;
using PullBackAnyComposite = PullBackComposite<false>;
GLR_TEAM_KERNEL_FOR(2, PullBackUsualComposite)
GLR_TEAM_KERNEL_FOR(1, PullBackAnyComposite)

}  // namespace glr::mesh::kernels
