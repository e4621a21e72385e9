#include "cc/mesh/scene/reflectance.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace glr::mesh {

namespace {

using kernels::Unit;
using kernels::Vector3;
using Table = kernels::ReflectanceTable;

// Calls visit(x, y, share) for points that cover the unit disc evenly.
template <class Visit>
void for_each_point(const Visit& visit) {
  constexpr int kCount = 512;
  const float turn = kernels::kPi * (3 - std::sqrt(5.0f)), cosine = std::cos(turn),
              sine = std::sin(turn);
  float x = 1, y = 0;
  for (int i = 0; i < kCount; ++i) {
    const float radius = std::sqrt((static_cast<float>(i) + 0.5f) / kCount);
    visit(radius * x, radius * y, 1.0f / kCount);
    x = cosine * x - sine * std::exchange(y, sine * x + cosine * y);
  }
}

float fresnel(const Vector3& eye, const Vector3& half_way) {
  const float slant = std::max(1 - dot(eye, half_way), 0.0f);
  return slant * slant * slant * slant * slant;
}

// The normal is z, and the eye lies toward x.
void integrate(float cosine, float roughness, float (&values)[Table::kValues]) {
  const float a = std::max(roughness * roughness, 1e-3f), sine = std::sqrt(1 - cosine * cosine);
  const Vector3 eye = {sine, 0, cosine}, stretched = Unit({a * sine, 0, cosine}).direction;
  const auto root = [&](float c) { return std::sqrt(a * a + (1 - a * a) * c * c); };
  Vector3 centre = {};
  for_each_point([&](float x, float y, float share) {
    const float squared = x * x + y * y;
    const Vector3 scattered = {x, y, std::sqrt(1 - squared)};
    values[Table::kDiffuse] +=
        share * (1 - kernels::kDielectric) * (1 - fresnel(eye, Unit(eye + scattered).direction));
    // The facets that the eye sees are those of a stretched hemisphere, which mirrors it evenly
    // into a cap of directions.
    const float z = 1 - squared * (1 + stretched.z), scale = std::sqrt((1 - z * z) / squared);
    const Vector3 facet =
        Unit({a * (scale * x + stretched.x), a * scale * y, z + stretched.z}).direction;
    const Vector3 light = 2 * dot(eye, facet) * facet - eye;
    if (light.z <= 0) return;
    const float kept = share * light.z * (cosine + root(cosine)) /
                       (cosine * root(light.z) + light.z * root(cosine));
    values[Table::kGloss] += kept * (1 - fresnel(eye, facet));
    values[Table::kGrazing] += kept * fresnel(eye, facet);
    centre += kept * light;
  });
  const float toward_normal = sine * centre.z + cosine * centre.x;
  values[Table::kLean] = std::clamp(toward_normal / (toward_normal - centre.x), 0.0f, 1.0f);
  values[Table::kWidth] = 1 - centre.z / (values[Table::kGloss] + values[Table::kGrazing]);
}

Table make_table() {
  constexpr int kLast = Table::kSide - 1;
  Table table{};
  for (int row = 0; row <= kLast; ++row) {
    auto& own = table.values[row];
    for (int column = 0; column <= kLast; ++column) {
      integrate(std::max(static_cast<float>(column) / kLast, 1e-2f),
                static_cast<float>(row) / kLast, own[column]);
    }
    own[kLast][Table::kLean] = own[kLast - 1][Table::kLean];  // Head-on, it leans from nothing.
    for (auto& each : own) each[Table::kWidth] = std::max(own[kLast][Table::kWidth], 1e-4f);
  }
  return table;
}

}  // namespace

const Table& reflectance_table() {
  static const Table kTable = make_table();
  return kTable;
}

}  // namespace glr::mesh
