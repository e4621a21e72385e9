// The gradient of a SurfacePoint.
#pragma once

#include "cuda_kernels/mesh/scene/surface.h"

namespace glr::mesh::kernels {

using namespace glr::kernels;

// Collects the gradient of a point's geometry, and then takes that back to the mesh. In each step,
// `g` is the gradient of what the step is named after.
class SurfaceGradient {
 public:
  GLR_INLINE SurfaceGradient(const SurfacePoint& point, const Tally& tally)
      : at_(point),
        scene_(point.scene),
        part_(point.part),
        tally_(tally),
        moves_(point.wants(Part::kVertices) || scene_.placement_sums.is_wanted()) {}

  GLR_INLINE void find_normal() { normal_ = at_.normal(is_of_face_); }

  GLR_INLINE const Unit& found_normal() const { return normal_; }

  GLR_INLINE void position(const Vector3& g) { of_position_ += g; }

  GLR_INLINE void normal(const Vector3& g) { of_normal_ += g; }

  GLR_INLINE void toward_eye(const Vector3& g) {
    const Vector3 of_eye = at_.toward_eye().pull_back(g);
    of_position_ += -read_only(at_.viewpoint().eye.w) * of_eye;
    tally_.add_rows<1>(scene_.viewpoint_sums, at_.image, Viewpoint::kEye,
                       {{extended(of_eye, -dot(of_eye, at_.position))}});
  }

  // Of a direction that is `own` in the mesh's space. Returns the gradient of that.
  GLR_INLINE Vector3 placed_direction(const Vector3& own, const Vector3& g) const {
    add_to_matrix(Placement::kToWorld, outer(g, extended(own)));
    return at_.placement.to_world.read().pull_back(g);
  }

  GLR_INLINE void depth(float g) {
    of_position_ += g * first_three(read_only(at_.viewpoint().depth));
    tally_.add_rows<1>(scene_.viewpoint_sums, at_.image, Viewpoint::kDepth,
                       {{g * extended(at_.position, 1)}});
  }

  // Returns the gradient of `normal`.
  GLR_INLINE Vector3 in_view(const Vector3& normal, const Vector3& g) const {
    const Rows<3> matrix = at_.viewpoint().for_normals.read();
    const Vector3 own = Unit(matrix.times_direction(normal)).pull_back(g);
    tally_.add_rows(scene_.viewpoint_sums, at_.image, Viewpoint::kForNormals,
                    outer(own, extended(normal)));
    return matrix.pull_back(own);
  }

  GLR_INLINE void interpolated(const Field& field, const Vector4& g, int first = 0) {
    if (moves_) {
      Vector4 values[3];
      float losses[3];
      at_.read_corners(field, first, values);
      weigh(g, values, losses);
      for (int i = 0; i < 3; ++i) of_weights_[i] += losses[i];
    }
    const float* const b = at_.sample.weight;
    const uint32_t* const vertex = at_.face.corners.vertex;
    tally_.add<3>(field.sums, at_.whole, at_.id, {vertex[0], vertex[1], vertex[2]},
                  {b[0] * g, b[1] * g, b[2] * g}, first);
  }

  // The texture is visited just once, for its value and its gradients together. So the light that
  // it is multiplied by comes first, and the gradient of the light last.
  GLR_INLINE void colors(int first, const Vector4& of_color, Vector4 of_albedo) {
    Albedo a = at_.paint(first);
    const bool has_texture = at_.has(Part::kTextureUv);
    if (has_texture) {
      of_albedo += scene_.is_lit ? of_color * scattered(first) : of_color;
      a.texel = texel(part_.base_map, first, weighted(of_albedo, a.product()));
    }
    const Vector4 direct = scene_.is_lit ? lit(first, a.product(), of_color) : of_color;
    if (!has_texture) of_albedo += direct;
    if (at_.wants(Part::kEmission)) tally_.add(part_.emission.sums, at_.whole, 0, of_color, first);
    paint<false>(a, first, of_albedo);
  }

  // `g` is the gradient of their product. That of the texel is left to the caller.
  template <bool kHasAlpha>
  GLR_INLINE void paint(const Albedo& a, int first, const Vector4& g) {
    const auto kept = [&](const Vector4& own, int channels) GLR_INLINED {
      return kHasAlpha && at_.has(Part::kPbr) ? gradient_with_alpha(own, channels) : own;
    };
    if (at_.wants(Part::kDiffuse) || scene_.tint_sums.is_wanted()) {
      const Vector4 of_rest = weighted(g, a.painted * a.texel);
      tally_.add(part_.diffuse.sums, at_.whole, 0,
                 kept(weighted(of_rest, a.tint), part_.diffuse.channels), first);
      tally_.add(scene_.tint_sums, at_.image, at_.run.slot, kept(weighted(of_rest, a.diffuse), 3),
                 first);
    }
    if (at_.has(Part::kColors))
      interpolated(part_.colors,
                   kept(weighted(g, a.texel * a.tint * a.diffuse), part_.colors.channels), first);
  }

  // Returns the texel.
  GLR_INLINE Vector4 texel(const Map& map, int first, const Vector4& g) {
    const TextureLookup lookup = at_.look_up(map);
    textures::kernels::LookupGradient of_lookup;
    const Vector4 value = lookup.pull_back(first, true, g, of_lookup, g, tally_);
    if (lookup.exists() && (moves_ || map.uv.sums.is_wanted()))
      coordinates(map, lookup.place_gradient(of_lookup));
    return value;
  }

  // `of_edges` is a further gradient of the two edges from the first corner.
  template <bool kHasEdges = false>
  GLR_INLINE void finish([[maybe_unused]] const Vector3* of_edges = nullptr) {
    Vector3 of_point[3] = {};
    if (normal_.exists()) pull_back_normal(of_point);
    if (!moves_) return;
    if constexpr (kHasEdges) {
      for (int i = 0; i < 2; ++i) of_point[0] += -of_edges[i], of_point[i + 1] += of_edges[i];
    }
    const Vector3 local = at_.placement.to_world.read().pull_back(of_position_);
    add_to_matrix(Placement::kToWorld,
                  outer(of_position_, extended(at_.blend(at_.face.corner), 1)));
    for (int i = 0; i < 3; ++i) {
      of_weights_[i] += dot(local, at_.face.corner[i] - at_.face.corner[0]);
      of_point[i] += at_.sample.weight[i] * local;
    }
    const ClipCorners clip(at_.placement, at_.face);
    CornerTerms terms = {};
    Vector3 of_weights = {of_weights_[0], of_weights_[1], of_weights_[2]};
    if (at_.has(Part::kTextureUv | Part::kPbr))
      of_weights += pull_back_slopes(at_.sample, clip.corner, of_slope_x_, of_slope_y_, terms);
    at_.sample.pull_back(clip.corner, of_weights, 0, terms);
    const auto corner = [&](int i) GLR_INLINED {
      return Vector4{terms[4 * i], terms[4 * i + 1], terms[4 * i + 2], terms[4 * i + 3]};
    };
    scene_.add_to_corners(tally_, at_.image, at_.id, at_.run.slot, at_.face.corners,
                          at_.face.corner, {corner(0), corner(1), corner(2)}, of_point);
  }

 private:
  GLR_INLINE Vector4 scattered(int first) const {
    bool is_turned;
    Lighting<false> lighting = at_.lighting(normal_.direction, is_turned);
    lighting.is_shiny = false;
    return lighting.gather(first).diffuse;
  }

  // Returns the gradient of the albedo.
  GLR_INLINE Vector4 lit(int first, const Vector4& albedo, const Vector4& g) {
    bool is_turned;
    const Lighting<false> lighting = at_.lighting(normal_.direction, is_turned);
    const Vector4 specular = at_.read_or(0, Part::kSpecular, part_.specular, first);
    LitPoint of = {};
    const Illumination light =
        lighting.gather_and_pull_back(first, {weighted(g, albedo), g * specular, {}}, of, tally_);
    of_position_ += of.position;
    of_normal_ += is_turned ? -of.normal : of.normal;
    if (lighting.is_shiny) {
      if (at_.wants(Part::kSpecular))
        tally_.add(part_.specular.sums, at_.whole, 0, g * light.gloss, first);
      if (at_.wants(Part::kShininess))
        tally_.add_number(part_.shininess.sums, at_.whole, of.shininess);
      toward_eye(of.toward_eye);
    }
    return g * light.diffuse;
  }

  GLR_INLINE void coordinates(const Map& map, const textures::kernels::Place& of) {
    const Sample& sample = at_.sample;
    const StepScale scale(sample, scene_.size);
    const Vector2 of_value = {of.u, of.v}, of_x = scale.column * Vector2{of.du[0], of.dv[0]},
                  of_y = scale.row * Vector2{of.du[1], of.dv[1]};
    Vector2 uv[3];
    at_.read_uv(map, uv);
    const Vector2 base = {sample.of_heaviest(uv[0].x, uv[1].x, uv[2].x),
                          sample.of_heaviest(uv[0].y, uv[1].y, uv[2].y)};
    for (int i = 0; i < 3; ++i) {
      const Vector2 rise = uv[i] - base;
      of_weights_[i] += dot(of_value, rise);
      of_slope_x_[i] += dot(of_x, rise);
      of_slope_y_[i] += dot(of_y, rise);
    }
    if (!map.uv.sums.is_wanted()) return;
    const auto term = [&](int i) GLR_INLINED {
      const Vector2 own =
          sample.weight[i] * of_value + sample.area_per_x(i) * of_x + sample.area_per_y(i) * of_y;
      return Vector3{own.x, own.y, 0};
    };
    const uint32_t* const vertex = at_.face.corners.vertex;
    tally_.add_vectors<3>(map.uv.sums, at_.whole, at_.id, {vertex[0], vertex[1], vertex[2]},
                          {term(0), term(1), term(2)});
  }

  GLR_INLINE void pull_back_normal(Vector3 (&of_point)[3]) {
    if (!moves_ && !at_.wants(Part::kNormals)) return;
    const Rows<3> matrix = at_.placement.for_normals.read();
    const Vector3 of_blend = normal_.pull_back(of_normal_);
    Rows<3> of_matrix = {};
    const auto through_matrix = [&](const Vector3& own, const Vector3& g) GLR_INLINED {
      for (int i = 0; scene_.has_moving_instances && i < 3; ++i)
        of_matrix.row[i] += outer(g, extended(own)).row[i];
      return matrix.pull_back(g);
    };
    if (is_of_face_) {
      const Vector3 g = through_matrix(at_.face.normal(), of_blend);
      for (int i = 0; i < 3; ++i) of_point[i] = at_.face.pull_back(i, g);
    } else {
      const int64_t rows[] = {at_.normal_row(0), at_.normal_row(1), at_.normal_row(2)};
      Vector3 terms[3];
      for (int i = 0; i < 3; ++i) {
        const Vector3 own = part_.normals.vector(at_.whole, rows[i]);
        Vector3 placed = matrix.times_direction(own), g = at_.sample.weight[i] * of_blend;
        if (part_.normals_kind != Normals::kGiven) {
          const Unit unit(placed);
          placed = unit.direction;
          g = unit.pull_back(g);
        }
        of_weights_[i] += dot(of_blend, placed);
        terms[i] = through_matrix(own, g);
      }
      tally_.add_vectors(part_.normals.sums, at_.whole, at_.id, rows, terms);
    }
    add_to_matrix(Placement::kForNormals, of_matrix);
  }

  GLR_INLINE void add_to_matrix(int first_row, const Rows<3>& g) const {
    if (!scene_.has_moving_instances) return;
    tally_.add_rows(scene_.placement_sums, at_.image,
                    int64_t{at_.run.slot} * Placement::kRows + first_row, g);
  }

  const SurfacePoint& at_;
  const Scene& scene_;
  const Part& part_;
  const Tally& tally_;
  bool moves_;  // Whether anything wants the gradient of where the triangle lies.

  Unit normal_;
  bool is_of_face_ = false;
  Vector3 of_position_ = {}, of_normal_ = {};
  float of_weights_[3] = {}, of_slope_x_[3] = {}, of_slope_y_[3] = {};
};

}  // namespace glr::mesh::kernels
