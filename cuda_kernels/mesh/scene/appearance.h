// How one point of a rich scene looks, with either kind of material, for a group of channels.
#pragma once

#include "cuda_kernels/mesh/scene/tangents.h"

namespace glr::mesh::kernels {

using namespace glr::kernels;

// What it gives, or the gradient of that.
struct Look {
  Vector4 color, albedo;
  Vector3 normal;
  float alpha;
};

class Appearance {
 public:
  // `normal` is the mesh's own.
  GLR_INLINE Appearance(const SurfacePoint& point, const Vector3& normal, int layer, int row,
                        int column, int first)
      : at_(point),
        pbr_(point.has(Part::kPbr) ? &entry_of(point.part.pbr) : nullptr),
        site_{point.image, layer, row, column},
        first_(first),
        smooth_(normal),
        normal_(normal),
        factors_(point.paint(first)) {
    for (Vector4& texel : texels_) texel = all_four(1);
    for_each_map([&](int kind, const Map& map) GLR_INLINED {
      const Vector4 texel = at_.look_up(map).read(first);
      for (int i = 0; i < kMapKinds; ++i) texels_[i] = i == kind ? texel : texels_[i];
    });
    factors_.texel = texels_[kBaseMap];
    if (!pbr_) return;
    const Part& part = point.part;
    factors_ = {with_alpha(factors_.painted, part.colors.channels),
                with_alpha(factors_.texel, part.base_map.channels()), with_alpha(factors_.tint, 3),
                with_alpha(factors_.diffuse, part.diffuse.channels)};
    if (has_normal_map()) normal_ = mapped_normal().direction();
  }

  GLR_INLINE Look look() const {
    const Vector4 albedo = factors_.product();
    Vector4 color = albedo;
    if (is_lit()) {
      bool is_turned;
      const Illumination light = lighting(is_turned).gather(first_);
      color = reflected(albedo, light);
    }
    return {color + emission() * texels_[kEmissionMap], albedo, normal_, alpha()};
  }

  // `of_alpha(look)` gives the gradient of alpha, which depends on the colours.
  template <class OfAlpha>
  GLR_INLINE void pull_back(const Look& g, const OfAlpha& of_alpha, SurfaceGradient& surface,
                            Vector3 (&of_edges)[2], const Tally& tally) const {
    const Vector4 albedo = factors_.product();
    Vector4 of_texels[kMapKinds] = {};
    Vector4 color = albedo, of_albedo = g.albedo;
    Vector3 of_normal = g.normal;
    if (is_lit()) {
      color = through_light(albedo, g.color, of_albedo, of_normal, of_texels, surface, tally);
    } else {
      of_albedo += g.color;
    }
    tally.add(at_.part.emission.sums, at_.whole, 0, weighted(g.color, texels_[kEmissionMap]),
              first_);
    of_texels[kEmissionMap] = weighted(g.color, emission());

    const float own = of_alpha(Look{color + emission() * texels_[kEmissionMap], albedo, {}, 0});
    if (at_.has(Part::kBlended) && albedo.w * opacity() == alpha()) {
      of_albedo.w = own * opacity();
      tally.add_number(pbr_->opacity.sums, at_.whole, own * albedo.w);
    }
    surface.paint<true>(factors_, first_, of_albedo);
    of_texels[kBaseMap] = weighted(of_albedo, factors_.painted * factors_.tint * factors_.diffuse);
    if (pbr_)
      of_texels[kBaseMap] = gradient_with_alpha(of_texels[kBaseMap], at_.part.base_map.channels());

    if (has_normal_map()) {
      const Vector3 of_mapped = mapped_normal().pull_back(of_normal, surface, of_edges, tally);
      const Vector4& texel = texels_[kNormalMap];
      const float scale = pbr_->normal_scale.number_or(1, at_.whole);
      of_texels[kNormalMap] = 2 * Vector4{scale * of_mapped.x, scale * of_mapped.y, of_mapped.z, 0};
      tally.add_number(pbr_->normal_scale.sums, at_.whole,
                       of_mapped.x * (2 * texel.x - 1) + of_mapped.y * (2 * texel.y - 1));
    } else {
      surface.normal(of_normal);
    }
    for_each_map([&](int kind, const Map& map) GLR_INLINED {
      Vector4 of_texel = {};
      for (int i = 0; i < kMapKinds; ++i) of_texel = i == kind ? of_texels[i] : of_texel;
      if (!is_zero(of_texel)) surface.texel(map, first_, of_texel);
    });
  }

  GLR_INLINE const Vector3& normal() const { return normal_; }

 private:
  template <class Visit>
  GLR_INLINE void for_each_map(const Visit& visit) const {
    GLR_ROLLED for (int kind = pbr_ ? 0 : kBaseMap; kind < kMapKinds; ++kind) {
      if (const Map& map = at_.part.map(kind); map.texture) visit(kind, map);
    }
  }

  GLR_INLINE bool is_lit() const { return at_.scene.is_lit && !(pbr_ && pbr_->is_unlit); }
  GLR_INLINE bool has_normal_map() const { return pbr_ && pbr_->maps[kNormalMap].texture; }
  GLR_INLINE float opacity() const { return pbr_->opacity.number_or(1, at_.whole); }

  GLR_INLINE float alpha() const {
    return at_.has(Part::kBlended) ? clamp(factors_.product().w * opacity(), 0, 1) : 1;
  }

  GLR_INLINE Vector4 emission() const {
    return at_.read_or(0, Part::kEmission, at_.part.emission, first_);
  }

  // These two are not clamped.
  GLR_INLINE float metallic() const {
    return pbr_->metallic.number_or(0, at_.whole) * texels_[kMetalMap].z;
  }

  GLR_INLINE float roughness() const {
    return pbr_->roughness.number_or(1, at_.whole) * texels_[kMetalMap].y;
  }

  GLR_INLINE MappedNormal mapped_normal() const {
    const Vector4& texel = texels_[kNormalMap];
    const float scale = pbr_->normal_scale.number_or(1, at_.whole);
    return {at_, smooth_, {scale * (2 * texel.x - 1), scale * (2 * texel.y - 1), 2 * texel.z - 1}};
  }

  GLR_INLINE Lighting<true> lighting(bool& is_turned) const {
    LitPoint at = {at_.position, normal_, at_.toward_eye().direction, at_.shininess(), 0, 1};
    is_turned = at_.is_turned(smooth_, at.toward_eye);
    if (is_turned) at.normal = -normal_;
    if (pbr_) {
      at.roughness = clamp(roughness(), 0, 1);
      at.occlusion +=
          pbr_->occlusion_strength.number_or(1, at_.whole) * (texels_[kOcclusionMap].x - 1);
    }
    return {at_.scene, at_.whole, at, pbr_ || at_.has(Part::kSpecular), pbr_ != nullptr, site_};
  }

  // The factors of an Illumination.
  GLR_INLINE Illumination colors(const Vector4& albedo) const {
    if (!pbr_) return {albedo, at_.read_or(0, Part::kSpecular, at_.part.specular, first_), {}};
    const float metal = clamp(metallic(), 0, 1);
    return {(1 - metal) * albedo, all_four((1 - metal) * kDielectric) + metal * albedo,
            all_four(1)};
  }

  GLR_INLINE Vector4 reflected(const Vector4& albedo, const Illumination& light) const {
    const Illumination own = colors(albedo);
    return own.diffuse * light.diffuse + weighted(own.gloss, light.gloss) +
           weighted(own.grazing, light.grazing);
  }

  // Returns the reflected colour, whose gradient is `g`.
  GLR_INLINE Vector4 through_light(const Vector4& albedo, const Vector4& g, Vector4& of_albedo,
                                   Vector3& of_normal, Vector4 (&of_texels)[kMapKinds],
                                   SurfaceGradient& surface, const Tally& tally) const {
    bool is_turned;
    const Lighting<true> all = lighting(is_turned);
    const Illumination own = colors(albedo);
    LitPoint of = {};
    const Illumination light = all.gather_and_pull_back(
        first_, {weighted(g, own.diffuse), weighted(g, own.gloss), g * own.grazing}, of, tally);
    surface.position(of.position);
    of_normal += is_turned ? -of.normal : of.normal;
    if (all.is_shiny) surface.toward_eye(of.toward_eye);
    const Vector4 of_diffuse = weighted(g, light.diffuse), of_gloss = weighted(g, light.gloss);
    const int image = at_.whole;
    if (!pbr_) {
      of_albedo += of_diffuse;
      tally.add(at_.part.specular.sums, image, 0, of_gloss, first_);
      tally.add_number(at_.part.shininess.sums, image, of.shininess);
      return reflected(albedo, light);
    }
    const float metal = clamp(metallic(), 0, 1);
    of_albedo += (1 - metal) * of_diffuse + metal * of_gloss;
    const float of_metal = metal == metallic() ? dot(of_gloss, albedo) - dot(of_diffuse, albedo) -
                                                     kDielectric * total_of(of_gloss)
                                               : 0;
    const float of_roughness = all.at.roughness == roughness() ? of.roughness : 0;
    tally.add_number(pbr_->metallic.sums, image, of_metal * texels_[kMetalMap].z);
    tally.add_number(pbr_->roughness.sums, image, of_roughness * texels_[kMetalMap].y);
    tally.add_number(pbr_->occlusion_strength.sums, image,
                     of.occlusion * (texels_[kOcclusionMap].x - 1));
    of_texels[kMetalMap] = {0, of_roughness * pbr_->roughness.number_or(1, image),
                            of_metal * pbr_->metallic.number_or(0, image), 0};
    of_texels[kOcclusionMap].x = of.occlusion * pbr_->occlusion_strength.number_or(1, image);
    return reflected(albedo, light);
  }

  const SurfacePoint& at_;
  const Pbr* pbr_;
  SampleSite site_;
  int first_;
  Vector3 smooth_, normal_;
  Albedo factors_;
  Vector4 texels_[kMapKinds];
};

}  // namespace glr::mesh::kernels
