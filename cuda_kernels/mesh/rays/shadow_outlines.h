// Fills in the outlines of a scene's ShadowPlanes, after its passages.
#pragma once

#include "cuda_kernels/mesh/rays/shadows.h"

namespace glr::mesh::kernels {

using namespace glr::kernels;

// Where the outline of a shadow passes between two samples of one surface. The rays from the line
// between them form a fan. Of all that crosses it, what reaches farthest from the darker sample
// casts the outline.
struct ShadowOutline {
  SampleSite darker, lighter;
  bool darker_is_first;
  bool exists = false;
  float at = -1;  // From the darker sample.
  Caster caster;
  Vector3 weights;  // Of the point that casts it.
  float height;     // The ray's z there.
  Vector3 normal;   // Of the plane through the light and the outline, scaled so that its product
                    // with a move of the ray or the caster is the move of the outline.
  float slope = 0;  // Of alpha along the fan, if a cut-out ends there.
  float steepness;  // The squared sine of its angle to the pair, in the image.

  GLR_INLINE ShadowOutline(const ShadowPass& pass, const SampleSite& first, bool is_vertical) {
    const Scene& scene = pass.scene;
    const Light& light = entry_of(pass.light);
    const SampleSite second = first.moved(1, is_vertical);
    const uint32_t states[] = {scene.shadows.passage(first, light.shadow).state(),
                               scene.shadows.passage(second, light.shadow).state()};
    darker_is_first = states[0] > states[1];
    darker = darker_is_first ? first : second;
    lighter = darker_is_first ? second : first;
    Hit hits[2];
    if (!pass.find(darker, hits[0]) || !pass.find(lighter, hits[1])) return;
    const SurfacePoint dark = pass.point(darker, hits[0]), bright = pass.point(lighter, hits[1]);
    const Vector3 step = bright.position - dark.position;
    const float expected =
        smaller(size_of(dark.step(is_vertical)), size_of(bright.step(is_vertical)));
    if (!(size_of(step) <= 3 * expected)) return;

    const Receiver from(dark, light);
    const ShadowRay fan = ShadowRay::fan(from, step, light.is_near());
    // The line cuts through a curved surface, which must not count as a caster.
    const Fan crossed = {light.is_near() ? 1.0f : 0.0f,
                         0.5f * size_of(step) * Unit(from.to_light).inverse_length, fan.length};
    const bool is_blocked = (darker_is_first ? states[0] : states[1]) == Passage::kBlocked;
    Vector3 along = {};  // The outline's direction, in the weights.
    for_each_caster(scene, first.image, from, fan,
                    [&](const Caster& each, const ShadowRay&) GLR_INLINED {
                      if (each.has(Part::kBlended) != is_blocked) offer(crossed, each, along);
                      return false;
                    });
    if (!exists) return;

    const Vector3(&corner)[3] = caster.face.corner;
    const Vector3 edge = scene.trees.standings[first.image][caster.slot].to_world.times_direction(
        along.y * (corner[1] - corner[0]) + along.z * (corner[2] - corner[0]));
    normal = cross(Unit(edge).direction, Unit(from.to_light - crossed.near * at * step).direction);
    const float speed = dot(normal, step);
    exists = fabsf(speed) > 1e-6f * size_of(step);
    // On a curved surface the face may call it steep while the fan runs along it.
    const float along_fan = Unit({speed, dot(normal, dark.step(!is_vertical)), 0}).direction.x;
    steepness = smaller(steepness_to(is_vertical, dark, dark.position + at * step),
                        4 * along_fan * along_fan);
    normal = quotient(1, speed * (1 - crossed.near * height)) * normal;
  }

  GLR_INLINE float from_first() const { return darker_is_first ? at : 1 - at; }

 private:
  struct Fan {
    float near;  // 1 if its rays meet at z = 1, and 0 if they are parallel.
    float lowest, highest;

    GLR_INLINE float ray_of(const Vector3& p) const { return quotient(p.x, 1 - near * p.z); }
  };

  GLR_INLINE float steepness_to(bool is_vertical, const SurfacePoint& on,
                                const Vector3& place) const {
    const Rows<4> to_clip = on.viewpoint().to_clip.read();
    const Vector3 direction = cross(normal, Unit(on.face_normal()).direction);
    const auto speed = [&](int axis, int samples) GLR_INLINED {
      const float ratio = quotient(to_clip.at_point(axis, place), to_clip.at_point(3, place));
      const Vector4 slopes = to_clip.row[axis] + -ratio * to_clip.row[3];
      return static_cast<float>(samples) * dot(first_three(slopes), direction);
    };
    const Vector3 own =
        Unit({speed(0, on.scene.size.width), speed(1, on.scene.size.height), 0}).direction;
    return is_vertical ? own.x * own.x : own.y * own.y;
  }

  GLR_INLINE void offer(const Fan& fan, const Caster& each, Vector3& along) {
    // The ends of the line that the fan's plane cuts from it, as weights, and the edges there.
    Vector3 ends[2] = {}, edges[2] = {};
    int found = 0;
    for (int i = 0; i < 3; ++i) {
      const float a = each.seen[i].y, b = each.seen[(i + 1) % 3].y;
      if ((a < 0) == (b < 0)) continue;
      const Vector3 edge = axis((i + 1) % 3) - axis(i), end = axis(i) + quotient(a, a - b) * edge;
      ends[1] = ends[0], edges[1] = edges[0];
      ends[0] = end, edges[0] = edge;
      ++found;
    }
    if (found < 2) return;
    float places[] = {fan.ray_of(each.blend(ends[0])), fan.ray_of(each.blend(ends[1]))};
    const auto consider = [&](float place, const Vector3& own, const Vector3& direction,
                              float own_slope) GLR_INLINED {
      constexpr float kRoom = 1.0f / 16;
      const float z = each.blend(own).z;
      if (!(place > larger(at, -kRoom) && place < 1 + kRoom && z > fan.lowest && z < fan.highest))
        return;
      exists = true;
      at = place, caster = each, weights = own, height = z, along = direction, slope = own_slope;
    };
    if (!each.has(Part::kMasked)) {
      for (int i = 0; i < 2; ++i) consider(places[i], ends[i], edges[i], 0);
      return;
    }
    if (places[0] > places[1]) {
      exchange(places[0], places[1]), exchange(ends[0], ends[1]), exchange(edges[0], edges[1]);
    }
    const float begin = larger(places[0], 0), end = smaller(places[1], 1);
    if (!(end > larger(begin, at))) return;
    const Vector3 cut = ends[1] - ends[0], rise = each.blend(cut), base = each.blend(ends[0]);
    const auto weights_at = [&](float ray) GLR_INLINED {
      return ends[0] +
             quotient(ray * (1 - fan.near * base.z) - base.x, rise.x + ray * fan.near * rise.z) *
                 cut;
    };
    const AlphaPoint start = each.at(weights_at(begin));
    if (!each.at(weights_at(end)).is_cut_away()) {
      consider(places[1], ends[1], edges[1], 0);
    } else if (!start.is_cut_away()) {
      const Vector3 step = quotient(1, end - begin) * (weights_at(end) - start.weights);
      const Vector3 across = quotient(1, each.normal().z) * each.per_y();
      const CutEdge edge(start, step, across, end - begin);
      if (edge.along < 0) {
        consider(begin + edge.at, edge.point.weights, edge.along * across - edge.across * step,
                 edge.along);
      }
    }
  }

  static GLR_INLINE Vector3 axis(int i) {
    return {i == 0 ? 1.0f : 0.0f, i == 1 ? 1.0f : 0.0f, i == 2 ? 1.0f : 0.0f};
  }
};

// A team's pairs of samples, and its memory. Few have an outline, so those are listed first.
struct PairTile {
  static constexpr int kSide = 32;

  uint16_t pairs[2 * kSide * kSide];
  uint32_t count;

  // Calls work(site, is_vertical) for the pairs whose bits choose(site) gives.
  template <class Choose, class Work>
  GLR_INLINE void visit(const Team& team, const SampleSite& corner, ImageSize size,
                        const Choose& choose, const Work& work) {
    const auto site_of = [&](int item) GLR_INLINED {
      return corner.moved(item % kSide, false).moved(item / kSide, true);
    };
    if (team.lane() == 0) count = 0;
    team.sync();
    team.for_all<kSide * kSide>([&](int item) GLR_INLINED {
      const SampleSite site = site_of(item);
      if (site.row >= size.height || site.column >= size.width) return;
      const int chosen = choose(site);
      for (int axis = 0; axis < 2; ++axis) {
        if (chosen >> axis & 1) pairs[Team::count(count)] = static_cast<uint16_t>(2 * item + axis);
      }
    });
    team.sync();
    team.for_each(static_cast<int>(count),
                  [&](int i) GLR_INLINED { work(site_of(pairs[i] / 2), pairs[i] % 2 == 1); });
  }
};

// Grid: (tiles across, tiles down, images).
struct FindShadowOutlines : ShadowPass {
  using Memory = PairTile;

  GLR_INLINE void operator()(const Team& team, int x, int y, int image) const {
    const ShadowPlanes& planes = scene.shadows;
    static_cast<Memory*>(team.memory)
        ->visit(
            team, {image, layer, y * Memory::kSide, x * Memory::kSide}, scene.size,
            [&](const SampleSite& site) GLR_INLINED {
              planes.outline_word(site, shadow()) = 0;
              return has_outline(site, false) | has_outline(site, true) << 1;
            },
            [&](const SampleSite& site, bool is_vertical) GLR_INLINED {
              const ShadowOutline outline(*this, site, is_vertical);
              if (!outline.exists) return;
              const float beyond = clamp(outline.from_first() - 0.5f, -0.5f, 0.5f);
              atomic_or(&planes.outline_word(site, shadow()),
                        ShadowPlanes::encode_outline(outline.steepness * beyond, is_vertical));
            });
  }

  GLR_INLINE bool has_outline(const SampleSite& site, bool is_vertical) const {
    const SampleSite other = site.moved(1, is_vertical);
    return other.row < scene.size.height && other.column < scene.size.width &&
           scene.shadows.passage(site, shadow())
               .has_outline_to(scene.shadows.passage(other, shadow()));
  }
};
GLR_TEAM_KERNEL_FOR(2, FindShadowOutlines)

}  // namespace glr::mesh::kernels
