// From the triangle that each sample sees to all of a scene's images.
#pragma once

#include "cuda_kernels/mesh/scene/samples.h"
#include "cuda_kernels/mesh/scene/surface.h"

namespace glr::mesh::kernels {

using namespace glr::kernels;

// Grid: (columns, rows, images) of samples.
struct ShadeSamples {
  Scene scene;
  Batch<const uint32_t> seen;
  Plane<float> images[kImageKinds];
  SampleGrid grid;
  Batch<uint32_t> triangle_id, instance_id;  // Of pixels, or null.

  GLR_INLINE void operator()(int column, int row, int image) const {
    const int64_t pixel = scene.size.offset(row, column);
    const auto write = [&](ImageKind kind, int channels, const Vector4& value,
                           int first = 0) GLR_INLINED {
      if (images[kind].exists())
        write_channels(images[kind].at(image, pixel), channels, first, value);
    };
    uint32_t triangle = kNoTriangle, instance = kNoTriangle;
    Vector4 in_view = {}, position = {}, uv = {};
    float depth = 0;
    Hit hit;
    const bool is_covered = hit.find(scene, image, read_only(seen[image][pixel]));
    if (is_covered) {
      const SurfacePoint point(scene, hit, image, row, column);
      triangle = point.part.first_id + hit.triangle;
      instance = point.placement.instance;
      depth = dot(read_only(point.viewpoint().depth), extended(point.position, 1));
      if (images[kPosition].exists())
        position = extended(point.position) + scene.origin.read_or(0, point.whole);
      if (images[kUv].exists() && point.part.uv.exists()) uv = point.interpolate(point.part.uv);
      bool is_of_face;
      const Vector3 normal = scene.is_lit || images[kNormal].exists()
                                 ? point.normal(is_of_face).direction
                                 : Vector3{0, 0, 0};
      if (images[kNormal].exists()) {
        in_view =
            extended(Unit(point.viewpoint().for_normals.read().times_direction(normal)).direction);
      }
      GLR_ROLLED for (int first = 0; first < scene.channels; first += kChannelGroup) {
        const Vector4 albedo = point.albedo(first).product();
        write(kAlbedo, scene.channels, albedo, first);
        write(kColor, scene.channels, color(point, normal, albedo, first), first);
      }
    } else {
      GLR_ROLLED for (int first = 0; first < scene.channels; first += kChannelGroup) {
        write(kAlbedo, scene.channels, {}, first);
        write(kColor, scene.channels,
              scene.background.read_or(0, scene.first_image + image, 0, first), first);
      }
    }
    write(kMask, 1, all_four(is_covered));
    write(kNormal, 3, in_view);
    write(kDepth, 1, all_four(depth));
    write(kPosition, 3, position);
    write(kUv, 2, uv);
    if (!grid.is_middle(row, column)) return;
    if (triangle_id.data) triangle_id[image][grid.pixel_of(row, column)] = triangle;
    if (instance_id.data) instance_id[image][grid.pixel_of(row, column)] = instance;
  }

  GLR_INLINE Vector4 color(const SurfacePoint& point, const Vector3& normal, const Vector4& albedo,
                           int first) const {
    const Vector4 emission = point.part.emission.read_or(0, point.whole, 0, first);
    if (!scene.is_lit) return albedo + emission;
    bool is_turned;
    const Illumination light = point.lighting(normal, is_turned).gather(first);
    return albedo * light.diffuse +
           weighted(point.part.specular.read_or(0, point.whole, 0, first), light.gloss) + emission;
  }
};
GLR_KERNEL(ShadeSamples)

}  // namespace glr::mesh::kernels
