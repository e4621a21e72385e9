// The gradient of ShadeSamples. Each sample is shaded again, and passes its terms to a Tally.
#pragma once

#include "cuda_kernels/mesh/scene/samples.h"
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
        moves_(part_.vertices.sums.is_wanted() || scene_.placement_sums.is_wanted()) {}

  GLR_INLINE void find_normal() { normal_ = at_.normal(is_of_face_); }

  GLR_INLINE void position(const Vector3& g) { of_position_ += g; }

  GLR_INLINE void depth(float g) {
    of_position_ += g * first_three(read_only(at_.viewpoint().depth));
    tally_.add(scene_.viewpoint_sums, at_.image, Viewpoint::kDepth, g * extended(at_.position, 1));
  }

  GLR_INLINE void normal_in_view(const Vector3& g) {
    const Rows<3> matrix = at_.viewpoint().for_normals.read();
    const Vector3 own = Unit(matrix.times_direction(normal_.direction)).pull_back(g);
    of_normal_ += matrix.pull_back(own);
    tally_.add_outer(scene_.viewpoint_sums, at_.image, Viewpoint::kForNormals, own,
                     extended(normal_.direction));
  }

  GLR_INLINE void interpolated(const Field& field, const Vector4& g, int first = 0) {
    for (int i = 0; i < 3; ++i) {
      if (moves_) of_weights_[i] += total_of(weighted(g, at_.at_corner(field, i, first)));
      tally_.add(field.sums, at_.whole, at_.face.corners.vertex[i], at_.sample.weight[i] * g,
                 first);
    }
  }

  GLR_INLINE void colors(int first, const Vector4& of_color, Vector4 of_albedo) {
    const Albedo a = at_.albedo(first);
    tally_.add(part_.emission.sums, at_.whole, 0, of_color, first);
    of_albedo += scene_.is_lit ? lit(first, a.product(), of_color) : of_color;
    const Vector4 of_surface = weighted(of_albedo, a.tint * a.diffuse);
    const Vector4 of_rest = weighted(of_albedo, a.painted * a.texel);
    tally_.add(part_.diffuse.sums, at_.whole, 0, weighted(of_rest, a.tint), first);
    tally_.add(scene_.tint_sums, at_.image, at_.run.slot, weighted(of_rest, a.diffuse), first);
    if (part_.colors.exists()) interpolated(part_.colors, weighted(of_surface, a.texel), first);
    if (part_.texture) texel(first, weighted(of_surface, a.painted));
  }

  GLR_INLINE void finish() {
    Vector3 of_point[3] = {};
    if (normal_.exists()) pull_back_normal(of_point);
    if (!moves_) return;
    const Vector3 local = at_.placement.to_world.read().pull_back(of_position_);
    add_to_matrix(Placement::kToWorld, of_position_, extended(at_.blend(at_.face.corner), 1));
    for (int i = 0; i < 3; ++i) {
      of_weights_[i] += dot(local, at_.face.corner[i] - at_.face.corner[0]);
      of_point[i] += at_.sample.weight[i] * local;
    }
    const ClipCorners clip(at_.placement, at_.face);
    CornerTerms terms = {};
    at_.sample.pull_back(clip.corner, {of_weights_[0], of_weights_[1], of_weights_[2]}, 0, terms);
    if (part_.texture) pull_back_slopes(at_.sample, clip.corner, of_slope_x_, of_slope_y_, terms);
    const auto corner = [&](int i) GLR_INLINED {
      return Vector4{terms[4 * i], terms[4 * i + 1], terms[4 * i + 2], terms[4 * i + 3]};
    };
    scene_.add_to_corners(tally_, at_.image, at_.run.slot, at_.face.corners, at_.face.corner,
                          {corner(0), corner(1), corner(2)}, of_point);
  }

 private:
  // Returns the gradient of the albedo.
  GLR_INLINE Vector4 lit(int first, const Vector4& albedo, const Vector4& g) {
    bool is_turned;
    const Lighting lighting = at_.lighting(normal_.direction, is_turned);
    const Vector4 specular = part_.specular.read_or(0, at_.whole, 0, first);
    LitPoint of = {};
    const Illumination light =
        lighting.gather_and_pull_back(first, {weighted(g, albedo), g * specular}, of, tally_);
    of_position_ += of.position;
    of_normal_ += is_turned ? -of.normal : of.normal;
    if (lighting.is_shiny) {
      tally_.add(part_.specular.sums, at_.whole, 0, g * light.gloss, first);
      tally_.add(part_.shininess.sums, at_.whole, 0, {of.shininess, 0, 0, 0});
      const Vector3 of_eye = at_.toward_eye().pull_back(of.toward_eye);
      of_position_ += -read_only(at_.viewpoint().eye.w) * of_eye;
      tally_.add(scene_.viewpoint_sums, at_.image, Viewpoint::kEye,
                 extended(of_eye, -dot(of_eye, at_.position)));
    }
    return g * light.diffuse;
  }

  GLR_INLINE void texel(int first, const Vector4& g) {
    const TextureLookup lookup = at_.look_up();
    if (!lookup.exists()) return;
    lookup.add_to_texels(first, g, tally_);
    if (!moves_ && !part_.texture_uv.sums.is_wanted()) return;
    textures::kernels::LookupGradient of_lookup;
    lookup.add_to_place(first, g, of_lookup);
    const textures::kernels::Place of = lookup.place_gradient(of_lookup);
    const Sample& sample = at_.sample;
    const StepScale scale(sample, scene_.size);
    const Vector2 of_value = {of.u, of.v}, of_x = scale.column * Vector2{of.du[0], of.dv[0]},
                  of_y = scale.row * Vector2{of.du[1], of.dv[1]};
    Vector4 uv[3];
    for (int i = 0; i < 3; ++i) uv[i] = at_.at_corner(part_.texture_uv, i);
    const Vector2 base = {sample.of_heaviest(uv[0].x, uv[1].x, uv[2].x),
                          sample.of_heaviest(uv[0].y, uv[1].y, uv[2].y)};
    for (int i = 0; i < 3; ++i) {
      const Vector2 rise = Vector2{uv[i].x, uv[i].y} - base;
      of_weights_[i] += dot(of_value, rise);
      of_slope_x_[i] += dot(of_x, rise);
      of_slope_y_[i] += dot(of_y, rise);
      const Vector2 own =
          sample.weight[i] * of_value + sample.area_per_x(i) * of_x + sample.area_per_y(i) * of_y;
      tally_.add(part_.texture_uv.sums, at_.whole, at_.face.corners.vertex[i],
                 {own.x, own.y, 0, 0});
    }
  }

  GLR_INLINE void pull_back_normal(Vector3 (&of_point)[3]) {
    if (!moves_ && !part_.normals.sums.is_wanted()) return;
    const Rows<3> matrix = at_.placement.for_normals.read();
    const Vector3 of_blend = normal_.pull_back(of_normal_);
    if (is_of_face_) {
      add_to_matrix(Placement::kForNormals, of_blend, extended(at_.face.normal()));
      for (int i = 0; i < 3; ++i) of_point[i] = at_.face.pull_back(i, matrix.pull_back(of_blend));
      return;
    }
    for (int i = 0; i < 3; ++i) {
      const Vector3 own = part_.normals.vector(at_.whole, at_.normal_row(i));
      Vector3 placed = matrix.times_direction(own), g = at_.sample.weight[i] * of_blend;
      if (part_.normals_kind != Normals::kGiven) {
        const Unit unit(placed);
        placed = unit.direction;
        g = unit.pull_back(g);
      }
      of_weights_[i] += dot(of_blend, placed);
      tally_.add(part_.normals.sums, at_.whole, at_.normal_row(i), extended(matrix.pull_back(g)));
      add_to_matrix(Placement::kForNormals, g, extended(own));
    }
  }

  GLR_INLINE void add_to_matrix(int first_row, const Vector3& g, const Vector4& value) const {
    if (!scene_.has_moving_instances) return;
    tally_.add_outer(scene_.placement_sums, at_.image,
                     int64_t{at_.run.slot} * Placement::kRows + first_row, g, value);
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

// Grid: (tiles across, tiles down, images).
struct PullBackSamples {
  using Memory = Tally::Cache;

  static constexpr int kWidth = 32, kHeight = 16;

  Scene scene;
  Batch<const uint32_t> seen;
  Upstream upstream[kImageKinds];
  Adder<float> adder;

  GLR_INLINE void operator()(const Team& team, int x, int y, int image) const {
    const Tally tally(adder, x + y + image, team.memory);
    GLR_ROLLED for (int item = team.lane(); item < kWidth * kHeight; item += Team::kSize) {
      const int row = y * kHeight + item / kWidth, column = x * kWidth + item % kWidth;
      if (row < scene.size.height && column < scene.size.width)
        pull_back(tally, image, row, column);
      team.sync_neighbours();
    }
  }

  GLR_INLINE void pull_back(const Tally& tally, int image, int row, int column) const {
    const auto has = [&](ImageKind kind) GLR_INLINED { return upstream[kind].plane.exists(); };
    const auto read = [&](ImageKind kind, int channels, int first = 0) GLR_INLINED {
      return upstream[kind].read(image, row, column, channels, first);
    };
    Hit hit;
    if (!hit.find(scene, image, read_only(seen[image][scene.size.offset(row, column)]))) {
      const RowSums& sums = scene.background.sums;
      for (int first = 0; sums.is_wanted() && first < scene.channels; first += kChannelGroup)
        tally.add(sums, scene.first_image + image, 0, read(kColor, scene.channels, first), first);
      return;
    }
    const SurfacePoint point(scene, hit, image, row, column);
    SurfaceGradient g(point, tally);
    if (has(kNormal) || (has(kColor) && scene.is_lit)) g.find_normal();
    GLR_ROLLED for (int first = 0; first < scene.channels; first += kChannelGroup) {
      const Vector4 of_color = read(kColor, scene.channels, first),
                    of_albedo = read(kAlbedo, scene.channels, first);
      if (!is_zero(of_color) || !is_zero(of_albedo)) g.colors(first, of_color, of_albedo);
    }
    if (has(kNormal)) g.normal_in_view(first_three(read(kNormal, 3)));
    if (has(kDepth)) g.depth(read(kDepth, 1).x);
    if (has(kPosition)) g.position(first_three(read(kPosition, 3)));
    if (has(kUv) && point.part.uv.exists()) g.interpolated(point.part.uv, read(kUv, 2));
    g.finish();
  }
};
GLR_HEAVY_TEAM_KERNEL(PullBackSamples)

}  // namespace glr::mesh::kernels
