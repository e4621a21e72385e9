// What one pixel sees of a scene, worked out from the id of its triangle.
#pragma once

#include "cuda_kernels/mesh/lighting/lights.h"
#include "cuda_kernels/mesh/lighting/normals.h"
#include "cuda_kernels/mesh/pixel_derivatives.h"
#include "cuda_kernels/mesh/scene/opacity.h"

namespace glr::mesh::kernels {

using namespace glr::kernels;

struct Hit {
  Run run;
  Face face;  // In its mesh's own space.
  uint32_t id;

  GLR_INLINE bool find(const Scene& scene, int image, uint32_t seen) {
    id = seen;
    return scene.placed.locate(image, id, run, face.corners, face.corner);
  }

  GLR_INLINE uint32_t triangle() const { return id - run.first_triangle; }
};

struct ClipCorners {
  Vector4 corner[3];

  GLR_INLINE ClipCorners(const Placement& placement, const Face& face) {
    const Rows<4> to_clip = placement.to_clip.read();
    for (int i = 0; i < 3; ++i) corner[i] = to_clip_space(to_clip, face.corner[i]);
  }
};

// The factors of a surface's unlit colour, for a group of channels.
struct Albedo {
  Vector4 painted, texel, tint, diffuse;

  GLR_INLINE Vector4 product() const { return painted * texel * tint * diffuse; }
};

struct SurfacePoint : Hit {
  const Scene& scene;
  int image, whole;  // In the slice, and among all.
  const Placement& placement;
  const Part& part;
  uint32_t features;
  Sample sample;
  Vector3 position;

  GLR_INLINE SurfacePoint(const Scene& scene, const Hit& hit, int image, int row, int column)
      : Hit(hit),
        scene(scene),
        image(image),
        whole(scene.first_image + image),
        placement(scene.placed.placements[image][hit.run.slot]),
        part(entry_of(scene.parts, placement.part)),
        features(part.features),
        sample(ClipCorners(placement, hit.face).corner, scene.size, row, column),
        position(placement.to_world.read().times_point(blend(hit.face.corner))) {}

  GLR_INLINE bool has(uint32_t feature) const { return features & feature; }
  GLR_INLINE bool wants(uint32_t feature) const { return features & feature << Part::kWantedShift; }

  // A colour of the material.
  GLR_INLINE Vector4 read_or(float missing, Part::Feature feature, const Field& field,
                             int first) const {
    return has(feature) ? field.read(whole, 0, first) : all_four(missing);
  }

  GLR_INLINE const Viewpoint& viewpoint() const { return *scene.viewpoints[image]; }

  template <class Value>
  GLR_INLINE Value blend(const Value (&values)[3]) const {
    return sample.weight[0] * values[0] + sample.weight[1] * values[1] +
           sample.weight[2] * values[2];
  }

  GLR_INLINE void read_corners(const Field& field, int first, Vector4 (&values)[3]) const {
    const float* const all = field.values[whole];
    const int channels = field.channels;
    with_channel_reader(channels, first, [&](const auto& read) GLR_INLINED {
      for (int i = 0; i < 3; ++i)
        values[i] = read(all + int64_t{channels} * face.corners.vertex[i]);
    });
  }

  GLR_INLINE Vector4 interpolate(const Field& field, int first = 0) const {
    Vector4 values[3];
    read_corners(field, first, values);
    return blend(values);
  }

  GLR_INLINE int64_t normal_row(int corner) const {
    return part.normals_kind == Normals::kCornerSums ? 3 * int64_t{triangle()} + corner
                                                     : face.corners.vertex[corner];
  }

  GLR_INLINE Vector3 face_normal() const {
    return placement.for_normals.read().times_direction(face.normal());
  }

  // In the scene's space. Where the corners' normals give no direction, the face's stands in.
  GLR_INLINE Unit normal(bool& is_of_face) const {
    Unit found;
    if (part.normals_kind != Normals::kOfFaces) {
      const Rows<3> matrix = placement.for_normals.read();
      Vector3 normals[3];
      for (int i = 0; i < 3; ++i) {
        normals[i] = matrix.times_direction(part.normals.vector(whole, normal_row(i)));
        if (part.normals_kind != Normals::kGiven) normals[i] = Unit(normals[i]).direction;
      }
      found = Unit(blend(normals));
    }
    is_of_face = !found.exists();
    return is_of_face ? Unit(face_normal()) : found;
  }

  GLR_INLINE Unit toward_eye() const {
    const Vector4 eye = read_only(viewpoint().eye);
    return Unit(first_three(eye) - eye.w * position);
  }

  // A two-sided face is lit on the side that the camera sees. The triangle's own plane decides,
  // since a smooth normal may lean away from the camera.
  GLR_INLINE bool is_turned(const Vector3& normal, const Vector3& toward_eye) const {
    if (!has(Part::kTwoSided)) return false;
    const Vector3 plane = Unit(face_normal()).direction;
    return (dot(plane, normal) > 0) != (dot(plane, toward_eye) > 0);
  }

  GLR_INLINE float shininess() const {
    return has(Part::kShininess) ? part.shininess.number_or(0, whole) : 32;
  }

  GLR_INLINE Lighting<false> lighting(const Vector3& normal, bool& turned) const {
    const bool is_shiny = has(Part::kSpecular);
    LitPoint at = {position, normal, {0, 0, 0}, shininess(), 0, 0};
    if (is_shiny || has(Part::kTwoSided)) at.toward_eye = toward_eye().direction;
    turned = is_turned(normal, at.toward_eye);
    if (turned) at.normal = -normal;
    return {scene, whole, at, is_shiny};
  }

  // How the weights change with a step to the next column or row, and how the position does.
  GLR_INLINE Vector3 step_of_weights(bool is_vertical) const {
    const StepScale scale(sample, scene.size);
    const Sample& s = sample;
    return is_vertical
               ? scale.row * Vector3{s.slope_y(1, 0, 0), s.slope_y(0, 1, 0), s.slope_y(0, 0, 1)}
               : scale.column * Vector3{s.slope_x(1, 0, 0), s.slope_x(0, 1, 0), s.slope_x(0, 0, 1)};
  }

  GLR_INLINE Vector3 step(bool is_vertical) const {
    const Vector3 change = step_of_weights(is_vertical);
    return placement.to_world.read().times_direction(change.y * (face.corner[1] - face.corner[0]) +
                                                     change.z * (face.corner[2] - face.corner[0]));
  }

  GLR_INLINE AlphaPoint for_alpha() const {
    return {&part,
            whole,
            face.corners,
            {sample.weight[0], sample.weight[1], sample.weight[2]},
            {step_of_weights(false), step_of_weights(true)}};
  }

  // These two are for a map that has a texture.
  GLR_INLINE void read_uv(const Map& map, Vector2 (&uv)[3]) const {
    for (int i = 0; i < 3; ++i) uv[i] = map.uv.pair(whole, face.corners.vertex[i]);
  }

  GLR_INLINE TextureLookup look_up(const Map& map) const {
    Vector2 uv[3];
    read_uv(map, uv);
    const Vector2 at = blend(uv);
    const StepScale scale(sample, scene.size);
    return {map.sampling,
            entry_of(map.texture),
            whole,
            {at.x, at.y},
            {{scale.column * sample.slope_x(uv[0].x, uv[1].x, uv[2].x),
              scale.row * sample.slope_y(uv[0].x, uv[1].x, uv[2].x)},
             {scale.column * sample.slope_x(uv[0].y, uv[1].y, uv[2].y),
              scale.row * sample.slope_y(uv[0].y, uv[1].y, uv[2].y)}}};
  }

  // All but the texel.
  GLR_INLINE Albedo paint(int first) const {
    return {has(Part::kColors) ? interpolate(part.colors, first) : all_four(1), all_four(1),
            scene.tints.data ? read_only(scene.tints[image][scene.tint_at(run.slot, first)])
                             : all_four(1),
            read_or(1, Part::kDiffuse, part.diffuse, first)};
  }
};

}  // namespace glr::mesh::kernels
