// Turns a surface's normal by a normal map, whose x points along u, and whose y points against v.
#pragma once

#include "cuda_kernels/mesh/scene/surface_gradient.h"

namespace glr::mesh::kernels {

using namespace glr::kernels;

class MappedNormal {
 public:
  // `mapped` is in the frame of the tangent, the bitangent and `normal`.
  GLR_INLINE MappedNormal(const SurfacePoint& point, const Vector3& normal, const Vector3& mapped)
      : point_(point), pbr_(entry_of(point.part.pbr)), normal_(normal), mapped_(mapped) {
    const Rows<3> to_world = point.placement.to_world.read();
    if (pbr_.tangents.exists()) {
      const Vector4 given = point.interpolate(pbr_.tangents);
      own_ = first_three(given);
      side_ = (given.w < 0) != point.placement.is_mirrored ? -1 : 1;
    }
    is_derived_ = !Unit(own_).exists();
    if (is_derived_) {
      Vector2 rise[2];
      read_rises(rise);
      orientation_ = cross(rise[0], rise[1]) < 0 ? -1 : 1;
      own_ = orientation_ * (rise[1].y * edge(0) - rise[0].y * edge(1));
      const Vector3 up = orientation_ * (rise[1].x * edge(0) - rise[0].x * edge(1));
      const Vector3 bitangent = cross(normal, Unit(to_world.times_direction(own_)).direction);
      side_ = dot(bitangent, to_world.times_direction(up)) < 0 ? -1 : 1;
    }
    placed_ = to_world.times_direction(own_);
    tangent_ = Unit(placed_ - dot(placed_, normal) * normal);
    result_ = Unit(mapped.x * tangent_.direction + mapped.y * bitangent() + mapped.z * normal);
  }

  GLR_INLINE Vector3 direction() const { return result_.exists() ? result_.direction : normal_; }

  // Returns the gradient of `mapped`. `of_edges` is for SurfaceGradient::finish.
  GLR_INLINE Vector3 pull_back(const Vector3& of_direction, SurfaceGradient& surface,
                               Vector3 (&of_edges)[2], const Tally& tally) const {
    if (!result_.exists()) {
      surface.normal(of_direction);
      return {};
    }
    const Vector3 g = result_.pull_back(of_direction), of_bitangent = side_ * mapped_.y * g;
    const Vector3 of_flat = tangent_.pull_back(mapped_.x * g + cross(of_bitangent, normal_));
    surface.normal(mapped_.z * g + cross(tangent_.direction, of_bitangent) -
                   dot(placed_, normal_) * of_flat - dot(of_flat, normal_) * placed_);
    const Vector3 of_own =
        surface.placed_direction(own_, of_flat - dot(of_flat, normal_) * normal_);
    if (is_derived_) {
      Vector2 rise[2];
      read_rises(rise);
      const Vector3 turned = orientation_ * of_own;
      of_edges[0] += rise[1].y * turned;
      of_edges[1] += -rise[0].y * turned;
      const float of_second = -dot(turned, edge(1)), of_third = dot(turned, edge(0));
      const uint32_t* const vertex = point_.face.corners.vertex;
      tally.add_vectors<3>(pbr_.maps[kNormalMap].uv.sums, point_.whole, point_.id,
                           {vertex[0], vertex[1], vertex[2]},
                           {{0, -of_second - of_third, 0}, {0, of_second, 0}, {0, of_third, 0}});
    } else {
      surface.interpolated(pbr_.tangents, extended(of_own));
    }
    return {dot(g, tangent_.direction), dot(g, bitangent()), dot(g, normal_)};
  }

 private:
  GLR_INLINE Vector3 bitangent() const { return side_ * cross(normal_, tangent_.direction); }

  // These two lead from the first corner to the others.
  GLR_INLINE Vector3 edge(int i) const { return point_.face.corner[i + 1] - point_.face.corner[0]; }

  GLR_INLINE void read_rises(Vector2 (&rise)[2]) const {
    Vector2 uv[3];
    point_.read_uv(pbr_.maps[kNormalMap], uv);
    for (int i = 0; i < 2; ++i) rise[i] = uv[i + 1] - uv[0];
  }

  const SurfacePoint& point_;
  const Pbr& pbr_;
  Vector3 normal_, mapped_;
  Vector3 own_ = {}, placed_;  // The tangent, in the mesh's space and in the scene's.
  Unit tangent_, result_;
  float side_ = 1, orientation_ = 1;
  bool is_derived_;
};

}  // namespace glr::mesh::kernels
