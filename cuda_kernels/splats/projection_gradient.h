// From the sums over each Splat's pixels to the gradients of the Gaussians and the camera.
//
// With U = [u v; 0 w], ln alpha = ln opacity - ln 2 |U d|^2. So the centre's gradient is
// 2 ln 2 U^T sum(s z), and M's is U^T Z U M, where Z = (2 ln 2)^2 sum(s z z^T).
#pragma once

#include "cuda_kernels/core/sums.h"
#include "cuda_kernels/splats/projection.h"

namespace glr::kernels::splats {

// What one image adds to the gradients of one Gaussian's shape, and to its camera's.
struct ShapeGradient {
  Vector3 mean{}, scale{};
  Vector4 rotation{};
  float opacity = 0;
  Rows<3> view{};
  Rows<4> projection{};

  ShapeGradient() = default;

  // `of_ray` is the gradient of at.from_camera().
  GLR_INLINE ShapeGradient(const Projected& at, const Footprint& print, const SplatSums& sums,
                           float given_opacity, bool antialias, const Vector3& of_ray) {
    constexpr float k = 2 * kLn2;
    opacity = sums.plain / given_opacity;

    // Antialiasing adds half of ln det(M M^T) - ln det(covariance) to ln opacity.
    const float fading = antialias ? k * sums.plain : 0;
    const float xx = k * k * sums.second[0] - fading, xy = k * k * sums.second[1];
    const float yy = k * k * sums.second[2] - fading;
    const Vector3 e = print.u * at.spread[0] + print.v * at.spread[1], f = print.w * at.spread[1];
    const Vector3 of_e = xx * e + xy * f, of_f = xy * e + yy * f;
    Vector3 of_spread[2] = {print.u * of_e, print.v * of_e + print.w * of_f};
    if (antialias) {
      const Vector3 normal = cross(at.spread[0], at.spread[1]);
      const Vector3 of_normal = (sums.plain / dot(normal, normal)) * normal;
      of_spread[0] += cross(at.spread[1], of_normal);
      of_spread[1] += cross(of_normal, at.spread[0]);
    }
    const float of_centre[2] = {k * print.u * sums.first[0],
                                k * (print.v * sums.first[0] + print.w * sums.first[1])};

    const Vector4 point = extended(at.seen, 1);
    Vector3 torque{}, of_seen{0, 0, -sums.features.values[kNarrowChannels]};
    float of_w = 0;
    for (int i = 0; i < 2; ++i) {
      scale += product(of_spread[i], at.local[i]);
      const Vector3 of_local = product(of_spread[i], at.scale);
      torque += cross(of_local, at.local[i]);
      const Vector3 of_world = at.rotation.turn(of_local);
      add_to_view(at.jacobian[i], extended(of_world));
      const Vector3 of_jacobian = at.view.times_direction(of_world);
      const Vector3 of_row = (at.half[i] * at.inverse_w) * of_jacobian;
      float of_place = at.half[i] * of_centre[i];
      if (at.slope(i) == at.place[i]) of_place -= dot(of_row, first_three(at.projection.row[3]));
      const float of_clip = of_place * at.inverse_w;
      of_w -= of_clip * at.place[i] + dot(of_jacobian, at.jacobian[i]) * at.inverse_w;
      of_seen += of_clip * first_three(at.projection.row[i]);
      projection.row[i] = extended(of_row) + of_clip * point;
      projection.row[3] += -at.slope(i) * extended(of_row);
    }
    projection.row[3] += of_w * point;
    rotation = at.rotation.pull_back(torque);

    const Vector3 through_ray = at.inverse_view().times_direction(of_ray);
    of_seen += of_w * first_three(at.projection.row[3]);
    if (size_of(of_ray) != 0) {  // A view need not have an inverse, unless colours ask for it.
      of_seen += through_ray;
      add_to_view(-through_ray, extended(at.from_camera()));
    }
    add_to_view(of_seen, extended(at.mean, 1));
    mean = at.view.pull_back(of_seen);
  }

 private:
  GLR_INLINE void add_to_view(const Vector3& column, const Vector4& row) {
    const Rows<3> terms = outer(column, row);
    for (int i = 0; i < 3; ++i) view.row[i] += terms.row[i];
  }
};

// An output that is written for each image, or summed over those that share it. Null if unwanted.
template <class Value>
struct FieldGradient {
  Batch<Value> arrays;

  GLR_INLINE bool adds(int image) const { return image > 0 && arrays.stride() == 0; }

  GLR_INLINE void put(int image, int64_t index, const Value& value) const {
    if (!arrays.data) return;
    Value& place = arrays[image][index];
    place = adds(image) ? place + value : value;
  }
};

// A team takes its Gaussians through `sharing` images in turn, so shared fields need no atomic
// sums. Grid: (gaussians / kGpuTeamSize, 1, the slice's images / sharing).
template <bool kToCamera>
struct PullBackProjection {
  struct Memory {
    float camera[32][kGpuTeamSize / 32];  // The view's terms, and then the projection's.
  };

  Gaussians all;
  ImageSize size;
  int sharing;
  Batch<const Splat> splats;
  SliceSums sums;  // They may lie in the rows of `colors`, whose other floats are then 0.
  FieldGradient<Vector3> means, scales;
  FieldGradient<Vector4> rotations;
  FieldGradient<float> opacities, colors;  // Blending itself sums the gradients of wide colours.
  Batch<float> views, projections;
  Adder<float> add_to_views, add_to_projections;

  GLR_INLINE void operator()(const Team& team, int chunk, int, int z) const {
    const int first_image = sums.first_image + z;
    auto& camera = static_cast<Memory*>(team.memory)->camera;
    GLR_ROLLED
    for (int image = first_image; image < first_image + sharing; ++image) {
      if constexpr (kToCamera) {
        team.for_each(32, [&](int term) {
          for (float& part : camera[term]) part = 0;
        });
        team.sync();
      }
      team.for_all<kGpuTeamSize>([&](int lane) {
        const int index = chunk * kGpuTeamSize + lane;
        const ShapeGradient found = index < all.count ? pull_back(index, image) : ShapeGradient{};
        if constexpr (kToCamera) {
          const auto add = [&](int row, const Vector4& terms) GLR_INLINED {
            const float each[] = {terms.x, terms.y, terms.z, terms.w};
            for (int i = 0; i < 4; ++i) team.add_from_neighbours(camera[4 * row + i], each[i]);
          };
          for (int row = 0; row < 3; ++row) add(row, found.view.row[row]);
          for (int row = 0; row < 4; ++row) {
            if (row != 2) add(4 + row, found.projection.row[row]);
          }
        }
      });
      if constexpr (kToCamera) {
        team.sync();
        team.for_each(32, [&](int term) {
          float sum = 0;
          for (const float part : camera[term]) sum += part;
          term < 16 ? add_to_views(views[image][term], sum)
                    : add_to_projections(projections[image][term - 16], sum);
        });
      }
    }
  }

  GLR_INLINE ShapeGradient pull_back(int index, int image) const {
    const SplatSums own = *sums.of(image, index);
    const float* features = own.features.values;
    // Only a Gaussian that some pixel shows has sums, so none that is not finite goes further.
    const bool has_sums = !is_zero({own.first[0], own.first[1], own.second[0], own.second[1]}) ||
                          !is_zero({features[0], features[1], features[2], features[3]}) ||
                          own.second[2] != 0 || own.plain != 0;
    Vector3 of_ray{};
    if (all.harmonics) {
      with_harmonics(all.harmonics, [&](auto terms) GLR_INLINED {
        if (has_sums) of_ray = pull_back_color(index, image, features, terms);
        const bool is_set = colors.adds(image) || colors.arrays.data == sums.rows.data;
        if (colors.arrays.data && (has_sums || !is_set))
          terms.write(colors.arrays[image], index, colors.adds(image));
      });
    } else {
      for (int c = 0; c < kNarrowChannels; ++c) {
        if (c < all.channels) colors.put(image, int64_t{index} * all.channels + c, features[c]);
      }
    }
    ShapeGradient found;
    if (has_sums) {
      found = ShapeGradient(Projected(all, size, index, image), splats[image][index].footprint, own,
                            read_only(all.opacities[image][index]), all.antialias, of_ray);
    }
    means.put(image, index, found.mean);
    scales.put(image, index, found.scale);
    rotations.put(image, index, found.rotation);
    opacities.put(image, index, found.opacity);
    return found;
  }

  // Sets `terms` to the coefficients' gradients, and returns that of the ray from the camera.
  template <int kCount>
  GLR_INLINE Vector3 pull_back_color(int index, int image, const float* upstream,
                                     Coefficients<kCount>& terms) const {
    const Quad shown = splats[image][index].features;
    const auto unclamped = [&](int c) GLR_INLINED { return shown.values[c] > 0 ? upstream[c] : 0; };
    const Vector3 of_color{unclamped(0), unclamped(1), unclamped(2)};
    const Unit towards(Projected(all, size, index, image).from_camera());
    terms = terms.read(all.colors[image], index);
    Vector3 of_direction{};
    for_harmonics<kCount>(towards.direction,
                          [&](int k, float value, const Vector3& slope) GLR_INLINED {
                            of_direction += dot(of_color, terms[k]) * slope;
                            terms.set(k, value * of_color);
                          });
    return towards.pull_back(of_direction);
  }
};

using PullBackToGaussians = PullBackProjection<false>;
using PullBackToGaussiansAndCamera = PullBackProjection<true>;
GLR_TEAM_KERNEL_FOR(2, PullBackToGaussians)
GLR_TEAM_KERNEL_FOR(2, PullBackToGaussiansAndCamera)

}  // namespace glr::kernels::splats
