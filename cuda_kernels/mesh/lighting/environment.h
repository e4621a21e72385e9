// An environment: an equirectangular image, and its means over ever wider lobes.
#pragma once

#include "cuda_kernels/mesh/scene/field.h"

namespace glr::mesh::kernels {

using namespace glr::kernels;

constexpr float kPi = 3.14159265f;

// Level 0 is for diffuse light. Level i after it is for GGX's lobe with a roughness^2 of 2^(1 - i).
// The level after the last one is the image itself. prefilter.h makes them.
//
// A level has `steps` + 1 rows, from pole to pole, so that each pole has one value; and twice as
// many columns as steps. A texel is about as wide as its lobe's core, and has whole groups of
// channels.
struct Environment {
  static constexpr int kWideLevels = 4, kMostLevels = 7, kFewestSteps = 16;

  ImageSize size;  // Of the image.
  int levels;
  int groups;
  Batch<const Vector4> texels;  // All levels, end to end.
  RowSums sums;

  static GLR_INLINE int steps_of(int level) {
    return kFewestSteps << most(level - (kWideLevels - 1), 0);
  }

  static GLR_INLINE int start_of(int level) {
    int texels = 0;
    GLR_ROLLED for (int i = 0; i < level; ++i) texels += 2 * steps_of(i) * (steps_of(i) + 1);
    return texels;
  }
};

// A direction as a place in an environment, from 0 to 1.
struct Bearing {
  Vector3 direction;
  float u, v, radius;  // `radius` is its distance from the axis.

  GLR_INLINE explicit Bearing(const Vector3& d) : direction(d) {
    constexpr float kNearest = 1e-6f;
    radius = sqrtf(d.x * d.x + d.z * d.z);
    if (!(radius > kNearest)) {
      direction = {0, d.y < 0 ? -1.0f : 1.0f, -kNearest};
      radius = kNearest;
    }
    u = 0.5f + atan2f(direction.x, -direction.z) * (0.5f / kPi);
    v = atan2f(radius, fabsf(direction.y)) *
        (1 / kPi);  // From the nearer pole, to keep its digits.
  }

  GLR_INLINE bool is_below() const { return direction.y < 0; }

  // `g` is the gradient of u and v.
  GLR_INLINE Vector3 pull_back(const Vector2& g) const {
    const float x = quotient(direction.x, radius), z = quotient(direction.z, radius);
    const float around = quotient(g.x, 2 * kPi * radius), away = g.y * (1 / kPi);
    const float height = fabsf(direction.y);
    return {away * height * x - around * z, is_below() ? away * radius : -away * radius,
            away * height * z + around * x};
  }
};

// The four texels around a bearing in one level. The first two are the nearer to its pole.
class EnvironmentCell {
 public:
  GLR_INLINE EnvironmentCell(const Environment& environment, const Field& image, int level,
                             const Bearing& at)
      : environment_(environment), image_(image), is_image_(level == environment.levels) {
    const int steps = is_image_ ? environment.size.height : Environment::steps_of(level);
    const int columns = is_image_ ? environment.size.width : 2 * steps,
              last_row = steps - is_image_;
    scale_ = {static_cast<float>(columns), static_cast<float>(steps)};
    const float x = clamp(at.u, 0, 1) * scale_.x - 0.5f,
                y = clamp(at.v, 0, 0.5f) * scale_.y - (is_image_ ? 0.5f : 0);
    const auto column = static_cast<int>(floorf(x)), row = static_cast<int>(floorf(y));
    right_ = x - floorf(x);
    farther_ = y - floorf(y);
    // An image has many values at its pole, and no slope there.
    if (row < 0) scale_.x *= at.radius * 2 * scale_.y * (1 / kPi);
    const int start = is_image_ ? 0 : Environment::start_of(level);
    for (int i = 0; i < 4; ++i) {
      const int from_pole = least(most(row + i / 2, 0), last_row), across = column + i % 2;
      const int inside = across < 0 ? columns - 1 : across < columns ? across : 0;
      texel_[i] = start + int64_t{at.is_below() ? last_row - from_pole : from_pole} * columns +
                  (is_image_ || from_pole > 0 ? inside : 0);
    }
    key_ = static_cast<uint32_t>(texel_[3]);
  }

  GLR_INLINE Vector4 read(int image, int first) const {
    Vector4 values[4];
    read_all(image, first, values);
    return blend(values);
  }

  // Returns what `read` does, and adds to the gradient of the bearing.
  GLR_INLINE Vector4 pull_back(int image, int first, const Vector4& g, Vector2& of_bearing,
                               const Tally& tally) const {
    Vector4 values[4];
    read_all(image, first, values);
    float loss[4];
    weigh(g, values, loss);
    of_bearing.x +=
        scale_.x * ((1 - farther_) * (loss[1] - loss[0]) + farther_ * (loss[3] - loss[2]));
    of_bearing.y += scale_.y * ((1 - right_) * (loss[2] - loss[0]) + right_ * (loss[3] - loss[1]));
    tally.add<4>(is_image_ ? image_.sums : environment_.sums, image, key_, texel_,
                 {weight(0) * g, weight(1) * g, weight(2) * g, weight(3) * g}, first);
    return blend(values);
  }

 private:
  GLR_INLINE float weight(int i) const {
    return (i % 2 ? right_ : 1 - right_) * (i / 2 ? farther_ : 1 - farther_);
  }

  GLR_INLINE Vector4 blend(const Vector4 (&values)[4]) const {
    return weight(0) * values[0] + weight(1) * values[1] + weight(2) * values[2] +
           weight(3) * values[3];
  }

  GLR_INLINE void read_all(int image, int first, Vector4 (&values)[4]) const {
    if (is_image_) {
      for (int i = 0; i < 4; ++i) values[i] = image_.read(image, texel_[i], first);
    } else {
      const Vector4* const all = environment_.texels[image] + first / kChannelGroup;
      for (int i = 0; i < 4; ++i) values[i] = read_only(all[texel_[i] * environment_.groups]);
    }
  }

  const Environment& environment_;
  const Field& image_;
  bool is_image_;
  Vector2 scale_;
  float right_, farther_;
  int64_t texel_[4];
  uint32_t key_;
};

// The two levels around a roughness. The first is the rougher.
struct LevelPair {
  int first;
  float blend, slope;  // The weight of the second, and its change with the roughness.

  GLR_INLINE LevelPair(const Environment& environment, float roughness) {
    const float width = roughness * roughness, halvings = -binary_log(clamp(width, 1e-6f, 1));
    first = least(1 + static_cast<int>(halvings), environment.levels - 1);
    if (first + 1 < environment.levels) {
      blend = halvings - floorf(halvings);
      slope = quotient(-2 / 0.6931471806f, roughness);
    } else {
      const float inverse_width = float_of((126 + first) << 23);  // Of the first.
      blend = 1 - width * inverse_width;
      slope = -2 * roughness * inverse_width;
    }
  }
};

}  // namespace glr::mesh::kernels
