// Light from all around, and how each kind of material reflects it.
//
// Such light is taken as two means: a wide one around the normal, and a narrow one around the
// direction that the surface mirrors. A PbrMaterial's lobe is split in this way into its total,
// which a table gives, and a round shape.
#pragma once

#include "cuda_kernels/mesh/lighting/beams.h"

namespace glr::mesh::kernels {

using namespace glr::kernels;

// The two means, for a group of channels.
struct Glow {
  Vector4 wide, narrow;
};

// Where the narrow mean is taken. Its width is given twice: as a roughness for an environment, and
// as a power of the cosine for harmonics.
struct Aim {
  Vector3 direction;
  float roughness, exponent;
};

// The integrals of Microfacets, for evenly spaced cosines to the eye and roughnesses from 0 to 1.
struct ReflectanceTable {
  static constexpr int kSide = 32;

  // After the three shares: how far the lobe's centre lies from the mirror image toward the normal,
  // and 1 less the mean cosine of the lobe that is seen head-on.
  enum Value : int { kDiffuse, kGloss, kGrazing, kLean, kWidth, kValues };

  float values[kSide][kSide][kValues];  // The roughness comes first.
};

class Reflection {
 public:
  Shares shares;
  Aim aim;

  // `table` is null for a Material.
  GLR_INLINE Reflection(const LitPoint& at, const ReflectanceTable* table)
      : at_(at), table_(table), facing_(dot(at.normal, at.toward_eye)) {
    if (!table) {
      // Angles to the mirror image are twice those to the half-way vector.
      shares = {1, 1, 0};
      aim = {mirrored(), power(quotient(2, larger(at.shininess, 0) + 2), 0.25f), at.shininess / 4};
      return;
    }
    for (int i = 0; i < Table::kValues; ++i) found_[i] = read(i).x;
    const float open = at.occlusion, lean = found_[Table::kLean];
    shares = {open * found_[Table::kDiffuse], open * found_[Table::kGloss],
              open * found_[Table::kGrazing]};
    centre_ = Unit(mirrored() + lean * (at.normal - mirrored()));
    aim = {centre_.direction, at.roughness, quotient(1, found_[Table::kWidth]) - 2};
  }

  GLR_INLINE void pull_back(const Shares& of_shares, const Aim& of_aim, LitPoint& g) const {
    Vector3 of_mirrored = of_aim.direction;
    float of_facing = 0;
    if (table_) {
      const Vector3 of_centre = centre_.pull_back(of_aim.direction);
      const float open = at_.occlusion, lean = found_[Table::kLean], width = found_[Table::kWidth];
      const float of_found[] = {open * of_shares.diffuse, open * of_shares.gloss,
                                open * of_shares.grazing, dot(of_centre, at_.normal - mirrored()),
                                -quotient(of_aim.exponent, width * width)};
      for (int i = 0; i < Table::kValues; ++i) {
        const Vector3 entry = read(i);
        of_facing += of_found[i] * (facing_ < 0 ? -entry.y : entry.y);
        g.roughness += of_found[i] * entry.z;
      }
      g.roughness += of_aim.roughness;
      g.occlusion += of_shares.diffuse * found_[Table::kDiffuse] +
                     of_shares.gloss * found_[Table::kGloss] +
                     of_shares.grazing * found_[Table::kGrazing];
      g.normal += lean * of_centre;
      of_mirrored = (1 - lean) * of_centre;
    } else {
      g.shininess += of_aim.exponent / 4;
      if (of_aim.roughness != 0 && at_.shininess > 0)
        g.shininess -= quotient(of_aim.roughness * aim.roughness, 4 * (at_.shininess + 2));
    }
    of_facing += 2 * dot(of_mirrored, at_.normal);
    g.normal += 2 * facing_ * of_mirrored + of_facing * at_.toward_eye;
    g.toward_eye += of_facing * at_.normal - of_mirrored;
  }

 private:
  using Table = ReflectanceTable;

  GLR_INLINE Vector3 mirrored() const { return 2 * facing_ * at_.normal - at_.toward_eye; }

  // A value, and its slopes along the cosine and the roughness.
  GLR_INLINE Vector3 read(int value) const {
    constexpr int kLast = Table::kSide - 1;
    const float x = clamp(fabsf(facing_), 0, 1) * kLast, y = at_.roughness * kLast;
    const int column = least(static_cast<int>(x), kLast - 1),
              row = least(static_cast<int>(y), kLast - 1);
    const auto at = [&](int down, int across) GLR_INLINED {
      return read_only(entry_of(table_).values[row + down][column + across][value]);
    };
    const float right = x - static_cast<float>(column), below = y - static_cast<float>(row);
    const float upper_step = at(0, 1) - at(0, 0), lower_step = at(1, 1) - at(1, 0);
    const float upper = at(0, 0) + right * upper_step, lower = at(1, 0) + right * lower_step;
    return {upper + below * (lower - upper),
            kLast * (upper_step + below * (lower_step - upper_step)), kLast * (lower - upper)};
  }

  const LitPoint& at_;
  const Table* table_;
  float facing_;
  float found_[Table::kValues] = {};
  Unit centre_;
};

// One spherical harmonic, averaged around an axis with a power of the cosine as the weight.
struct Harmonic {
  float value, per_power;
  Vector3 per_axis;

  GLR_INLINE Harmonic(int term, const Vector3& d, float exponent) {
    const auto polynomial = [&]() GLR_INLINED -> Vector4 {  // Its slopes, and then its value.
      constexpr float kZonal = 0.2886751346f;               // 1 / sqrt(12)
      switch (term) {
        case 0:
          return {0, 0, 0, 1};
        case 1:
          return {0, 1, 0, d.y};
        case 2:
          return {0, 0, 1, d.z};
        case 3:
          return {1, 0, 0, d.x};
        case 4:
          return {d.y, d.x, 0, d.x * d.y};
        case 5:
          return {0, d.z, d.y, d.y * d.z};
        case 6:
          return {0, 0, 6 * kZonal * d.z, kZonal * (3 * d.z * d.z - 1)};
        case 7:
          return {d.z, 0, d.x, d.x * d.z};
        default:
          return {d.x, -d.y, 0, (d.x * d.x - d.y * d.y) / 2};
      }
    }();
    // The roots of 1, 3 and 15, over that of 4 pi. A band keeps 1 - lost / (exponent + offset).
    const float scale = term == 0 ? 0.2820947918f : term < 4 ? 0.4886025119f : 1.092548431f;
    const float lost = term == 0 ? 0 : term < 4 ? 1 : 3;
    const float inverse = quotient(1, exponent + (term < 4 ? 2 : 3));
    const float kept = scale * (1 - lost * inverse);
    value = kept * polynomial.w;
    per_power = scale * lost * inverse * inverse * polynomial.w;
    per_axis = kept * first_three(polynomial);
  }
};

}  // namespace glr::mesh::kernels
