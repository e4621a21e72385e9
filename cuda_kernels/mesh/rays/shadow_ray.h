// Rays from the surfaces that samples show toward a light, and the triangles that they meet.
//
// A ray is three affine functions of a point: x and y are 0 on it, and z runs from 0 at its start
// to 1 at the light. They are carried into each mesh's own space, so no matrix is inverted.
//
// No bias has a unit. A ray starts a little toward the camera, where nothing lies, and a triangle
// counts only if the start lies off its plane by more than rounding.
#pragma once

#include "cuda_kernels/mesh/scene/surface.h"

namespace glr::mesh::kernels {

using namespace glr::kernels;

// Where the ray of one sample starts.
struct Receiver {
  Vector3 start, to_light;
  Vector3 lift;  // Where it starts for the triangles of its own slot, from there.
  uint32_t slot;
  bool faces_light;

  GLR_INLINE Receiver(const SurfacePoint& point, const Light& light)
      : lift{}, slot(point.run.slot) {
    constexpr float kShareOfASample = 1.0f / 64;
    const Vector3 toward_eye = point.toward_eye().direction;
    const Unit across(first_three(read_only(point.viewpoint().to_clip.row[0])));
    const float width = quotient(2 * point.sample.w * across.inverse_length,
                                 static_cast<float>(point.scene.size.width));
    start = point.position + kShareOfASample * width * toward_eye;
    to_light = light.seen_from(point.whole, start);

    const Vector3 direction = Unit(to_light).direction,
                  either = Unit(point.face_normal()).direction;
    const Vector3 plane = dot(either, toward_eye) < 0 ? -either : either;
    const float height = dot(plane, direction);
    faces_light = height > 0;
    if (height < kGrazing && point.part.normals_kind != Normals::kOfFaces)
      follow_normals(point, plane, direction,
                     clamp((kGrazing - height) * (1.25f / kGrazing), 0, 1));
  }

 private:
  static constexpr float kGrazing = 0.25f, kLeastSmooth = 0.8f;  // Cosines.

  // Flat faces would cast jagged shadows on a surface that is shaded as a smooth one. So at a
  // grazing angle the ray starts on that surface, above the planes of the corners' normals.
  GLR_INLINE void follow_normals(const SurfacePoint& point, const Vector3& plane,
                                 const Vector3& direction, float share) {
    const Rows<3> for_normals = point.placement.for_normals.read(),
                  to_world = point.placement.to_world.read();
    Vector3 smooth = {}, rise = {};
    for (int i = 0; i < 3; ++i) {
      const Vector3 own = point.part.normals.vector(point.whole, point.normal_row(i));
      const Vector3 either = Unit(for_normals.times_direction(own)).direction;
      const Vector3 normal = dot(either, plane) < 0 ? -either : either;
      if (dot(normal, plane) < kLeastSmooth) return;
      const Vector3 corner = to_world.times_point(point.face.corner[i]);
      smooth += point.sample.weight[i] * normal;
      rise += point.sample.weight[i] * larger(dot(corner - point.position, normal), 0) * normal;
    }
    lift = share * rise;
    faces_light |= dot(smooth, direction) > 0 && dot(lift, plane) > 0;
  }
};

// A ray, or a fan of them whose starts lie from x = 0 to x = 1.
struct ShadowRay {
  Rows<3> functions;
  float width;       // 0 or 1.
  float length;      // 1, or infinite for a light that is far away.
  Vector3 at_start;  // How large the terms of each function are there.

  static GLR_INLINE ShadowRay single(const Receiver& from, bool is_near) {
    const Vector3 d = Unit(from.to_light).direction, size = magnitudes(d);
    // Each of x and y leaves out an axis, so that they fit boxes closely.
    const bool is_x = size.x >= larger(size.y, size.z), is_y = !is_x && size.y >= size.z;
    const Vector3 x = is_x || is_y ? Vector3{d.y, -d.x, 0} : Vector3{d.z, 0, -d.x},
                  y = is_x ? Vector3{d.z, 0, -d.x} : Vector3{0, d.z, -d.y};
    return through(from, x, y, Unit(from.to_light).inverse_length * d, 0, is_near);
  }

  // `step` leads to the start of its last ray. x and y have the same unit.
  static GLR_INLINE ShadowRay fan(const Receiver& from, const Vector3& step, bool is_near) {
    const Unit d(from.to_light), normal(cross(d.direction, step));
    const Vector3 y = normal.inverse_length * normal.direction;
    return through(from, cross(y, d.direction), y, d.inverse_length * cross(step, y), 1, is_near);
  }

  // In the space of a slot.
  GLR_INLINE ShadowRay within(const Standing& standing, const Vector3& lift) const {
    const Rows<3> to_world = standing.to_world.read();
    ShadowRay own = *this;
    for (Vector4& f : own.functions.row) {
      const float constant = f.w - dot(first_three(f), lift);
      f = f.x * to_world.row[0] + f.y * to_world.row[1] + f.z * to_world.row[2];
      f.w += constant;
    }
    return own;
  }

  GLR_INLINE bool meets(const Cuboid& box) const {
    Range x(functions.row[0], box);
    const Range z(functions.row[2], box);
    x.centre -= 0.5f * width;
    return x.comes_within(0.5f * width) & Range(functions.row[1], box).comes_within(0) &
           (z.most() >= 0) & (z.least() <= length);
  }

 private:
  static GLR_INLINE ShadowRay through(const Receiver& from, const Vector3& x, const Vector3& y,
                                      const Vector3& z, float width, bool is_near) {
    const auto from_start = [&](const Vector3& f)
                                GLR_INLINED { return extended(f, -dot(f, from.start)); };
    return {{{from_start(x), from_start(y), from_start(z)}},
            width,
            is_near ? 1 : 3e38f,
            size_of(from.start) * Vector3{size_of(x), size_of(y), size_of(z)}};
  }
};

// A triangle whose box a ray meets.
struct Caster {
  static constexpr float kRounding = 1e-6f;

  const Part* part;
  int image;  // Among all.
  uint32_t slot;
  Face face;        // In its mesh's own space,
  Vector3 seen[3];  // and as the ray's x, y and z.

  GLR_INLINE bool find(const Part& owner, int whole, uint32_t own_slot, uint32_t id,
                       const ShadowRay& ray) {
    part = &owner, image = whole, slot = own_slot;
    if (!owner.find(whole, id, face.corners, face.corner)) return false;
    for (int i = 0; i < 3; ++i) seen[i] = ray.functions.times_point(face.corner[i]);
    return true;
  }

  GLR_INLINE bool has(uint32_t feature) const { return part->features & feature; }

  GLR_INLINE AlphaPoint at(const Vector3& weights) const {
    return {part, image, face.corners, weights, {}};
  }

  // Twice its area, times the change of the weights with x and with y.
  GLR_INLINE Vector3 per_x() const {
    return {seen[1].y - seen[2].y, seen[2].y - seen[0].y, seen[0].y - seen[1].y};
  }

  GLR_INLINE Vector3 per_y() const {
    return {seen[2].x - seen[1].x, seen[0].x - seen[2].x, seen[1].x - seen[0].x};
  }

  GLR_INLINE Vector3 normal() const { return cross(seen[1] - seen[0], seen[2] - seen[0]); }

  GLR_INLINE Vector3 blend(const Vector3& weights) const {
    return weights.x * seen[0] + weights.y * seen[1] + weights.z * seen[2];
  }

  // Whether a single ray passes through it, and with which weights. Two triangles find exactly
  // opposite values for an edge that they share, so the ray meets just one of them.
  GLR_INLINE bool is_hit(const ShadowRay& ray, Vector3& weights) const {
    float areas[3];
    int positive = 0;
    for (int i = 0; i < 3; ++i) {
      const Vector3 &p = seen[(i + 1) % 3], &q = seen[(i + 2) % 3];
      areas[i] = unfused(p.x, q.y) - unfused(p.y, q.x);
      positive += areas[i] != 0 ? areas[i] > 0 : p.y != q.y ? p.y > q.y : p.x < q.x;
    }
    const float area = areas[0] + areas[1] + areas[2];
    if (positive % 3 != 0 || area == 0) return false;
    weights = quotient(1, area) * Vector3{areas[0], areas[1], areas[2]};
    const float size =
        larger(size_of(face.corner[0]), larger(size_of(face.corner[1]), size_of(face.corner[2])));
    const auto scale = [&](int i)
                           GLR_INLINED { return size_of(first_three(ray.functions.row[i])); };
    const Vector3 noise = kRounding * (size * Vector3{scale(0), scale(1), scale(2)} + ray.at_start);
    const float z = blend(weights).z,
                unsure = quotient(dot(magnitudes(normal()), noise), fabsf(area));
    return z > unsure && z < ray.length - unsure;
  }
};

// Calls visit(caster, the ray in its space) until that returns true.
template <class Visit>
GLR_INLINE void for_each_caster(const Scene& scene, int image, const Receiver& from,
                                const ShadowRay& ray, const Visit& visit) {
  const Convoy convoy;
  bool active = true;
  for (TreeWalk slots(convoy, scene.trees.slots, image, ray, true); slots.next(ray, active);) {
    const uint32_t slot = slots.item();
    const Standing& standing = scene.trees.standings[image][slot];
    const ShadowRay own = ray.within(standing, slot == from.slot ? from.lift : Vector3{});
    const Part& part = entry_of(scene.parts, standing.part);
    const bool enters = slots.is_own();
    TreeWalk walk(convoy, entry_of(scene.trees.parts, standing.part), image, own, active & enters);
    while (walk.next(own, active & enters)) {
      Caster caster;
      if (active && walk.is_own() &&
          caster.find(part, scene.first_image + image, slot, walk.item(), own))
        active = !visit(caster, own);
      if (!convoy.any(active)) return;
    }
  }
}

}  // namespace glr::mesh::kernels
