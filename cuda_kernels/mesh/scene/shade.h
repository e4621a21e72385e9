// From the triangle that each sample sees to all of a scene's images.
#pragma once

#include "cuda_kernels/mesh/scene/samples.h"
#include "cuda_kernels/mesh/scene/surface.h"

namespace glr::mesh::kernels {

using namespace glr::kernels;

// Where shading writes. Each may be missing.
struct ShadedImages {
  Plane<float> images[kImageKinds];
  uint32_t *triangle_id, *instance_id;  // Of pixels, or null.

  GLR_INLINE void write(ImageKind kind, const SamplePlace& place, int channels,
                        const Vector4& value, int first = 0) const {
    if (images[kind].exists())
      write_channels(images[kind].at(place.sample), channels, first, value);
  }

  GLR_INLINE void label(const SamplePlace& place, uint32_t triangle, uint32_t instance) const {
    if (triangle_id && place.is_middle) triangle_id[place.pixel] = triangle;
    if (instance_id && place.is_middle) instance_id[place.pixel] = instance;
  }

  // These three write what comes from the nearest surface alone.
  GLR_INLINE void clear_geometry(const SamplePlace& place) const {
    write(kNormal, place, 3, {});
    write(kDepth, place, 1, {});
    write(kPosition, place, 3, {});
    write(kUv, place, 2, {});
    label(place, kNoTriangle, kNoTriangle);
  }

  GLR_INLINE void write_place(const SurfacePoint& point, const SamplePlace& place) const {
    if (triangle_id || instance_id)
      label(place, point.part.first_id + point.triangle(), point.placement.instance);
    const Vector4 position = extended(point.position, 1);
    if (images[kDepth].exists())
      write(kDepth, place, 1, all_four(dot(read_only(point.viewpoint().depth), position)));
    if (images[kPosition].exists())
      write(kPosition, place, 3, position + point.scene.origin.read_or(0, point.whole));
    if (images[kUv].exists())
      write(kUv, place, 2, point.has(Part::kUv) ? point.interpolate(point.part.uv) : Vector4{});
  }

  GLR_INLINE void write_normal(const SurfacePoint& point, const SamplePlace& place,
                               const Vector3& normal) const {
    if (!images[kNormal].exists()) return;
    const Unit in_view(point.viewpoint().for_normals.read().times_direction(normal));
    write(kNormal, place, 3, extended(in_view.direction));
  }
};

// Grid: that of the tiles.
template <bool kIsUsual>
struct ShadeSamples : ShadedImages {
  using Memory = SampleTile;

  Scene scene;
  Batch<const uint32_t> seen;
  Sampled<kIsUsual> sampled;

  GLR_INLINE void operator()(const Team& team, int x, int y, int image) const {
    static_cast<Memory*>(team.memory)
        ->visit(
            team, x, y, scene.size, seen[image],
            [&](int row, int column, uint32_t id) GLR_INLINED {
              const SamplePlace place = sampled.place(image, row, column);
              Hit hit;
              if (!hit.find(scene, image, id)) return clear(image, place);
              shade(SurfacePoint(scene, hit, image, row, column), place);
            },
            [&](int row, int column)
                GLR_INLINED { clear(image, sampled.place(image, row, column)); });
  }

  GLR_INLINE void clear(int image, const SamplePlace& place) const {
    sampled.for_each_group([&](int first) GLR_INLINED {
      const Vector4 behind = scene.background.read_or(0, scene.first_image + image, 0, first);
      write(kColor, place, sampled.channels(), behind, first);
      write(kAlbedo, place, sampled.channels(), {}, first);
    });
    write(kMask, place, 1, {});
    clear_geometry(place);
  }

  GLR_INLINE void shade(const SurfacePoint& point, const SamplePlace& place) const {
    const Part& part = point.part;
    write(kMask, place, 1, all_four(1));
    write_place(point, place);
    bool is_of_face;
    const Vector3 normal = scene.is_lit || images[kNormal].exists()
                               ? point.normal(is_of_face).direction
                               : Vector3{0, 0, 0};
    write_normal(point, place, normal);
    sampled.for_each_group([&](int first) GLR_INLINED {
      const Vector4 texel =
          point.has(Part::kTextureUv) ? point.look_up(part.base_map).read(first) : all_four(1);
      const Vector4 albedo = texel * point.paint(first).product();
      write(kAlbedo, place, sampled.channels(), albedo, first);
      write(kColor, place, sampled.channels(), color(point, normal, albedo, first), first);
    });
  }

  GLR_INLINE Vector4 color(const SurfacePoint& point, const Vector3& normal, const Vector4& albedo,
                           int first) const {
    Vector4 sum = albedo;
    if (scene.is_lit) {
      bool is_turned;
      const Illumination light = point.lighting(normal, is_turned).gather(first);
      sum = albedo * light.diffuse;
      if (point.has(Part::kSpecular))
        sum += point.part.specular.read(point.whole, 0, first) * light.gloss;
    }
    return sum + point.read_or(0, Part::kEmission, point.part.emission, first);
  }
};

using ShadeUsualSamples = ShadeSamples<true>;
using ShadeAnySamples = ShadeSamples<false>;
GLR_TEAM_KERNEL_FOR(4, ShadeUsualSamples)
GLR_TEAM_KERNEL_FOR(3, ShadeAnySamples)

}  // namespace glr::mesh::kernels
