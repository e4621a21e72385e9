// The boundary term of an image's gradient.
//
// Take each pixel as the mean over its area. Where a boundary moves, the area that one side wins
// changes by the jump between the two sides' values. So the loss changes by the integral, along
// every boundary, of the image's gradient times that jump times the normal speed. The integral is
// sampled wherever a boundary passes between two pixel centres.
#pragma once

#include "cuda_kernels/mesh/edges/crossing_map.h"
#include "cuda_kernels/mesh/raster/rasterize.h"

namespace glr::mesh::kernels {

using namespace glr::kernels;

// Grid: (lanes, workers, images).
template <class Mesh>
struct ScatterBoundaryGradient {
  CrossingMap<Mesh> map;
  Batch<const float> image_gradient;
  typename Mesh::Sums positions_gradient;
  int lanes, workers;

  GLR_INLINE void operator()(int lane, int worker, int image) const {
    for (uint32_t item = worker * lanes + lane; item < map.counts[image]->pairs;
         item += workers * lanes) {
      const Pair pair = map.marked_pair(image, item);
      Crossing crossing;
      const int layer = map.find(image, pair, crossing);
      if (layer < 0) continue;
      const Profile profile = map.profile(image, layer, pair);
      const float* first =
          image_gradient[image] + map.size.offset(pair.row, pair.column) * map.channels;
      const float* second = first + (profile.second - profile.first);
      const float t = crossing.from_first();
      const float before = reach(image, layer, pair, crossing, -1);
      const float after = reach(image, layer, pair, crossing, 1);
      float gain = 0;
      for (int64_t c = 0; c < map.channels; ++c) {
        const float upstream = (1 - t) * first[c] + t * second[c];
        if (upstream == 0 || !profile.jumps(c, crossing.is_certain())) continue;
        gain += upstream * (continued(profile.before[c], profile.first[c], before) -
                            continued(profile.after[c], profile.second[c], after));
      }
      if (gain != 0) crossing.pull_back_area(gain, image, positions_gradient);
    }
  }

  static GLR_INLINE float continued(float outer, float inner, float steps) {
    return steps == 0 ? inner : inner + steps * (inner - outer);
  }

  // The jump is that at the boundary itself, so each side continues its last step up to there.
  // This is how many times. Where a surface turns away toward its contour, its values follow its
  // depth more closely than its place in the image.
  GLR_INLINE float reach(int image, int layer, const Pair& pair, const Crossing& crossing,
                         int side) const {
    const Pair inner = pair.moved(side > 0), outer = inner.moved(side);
    const Pair last_step = pair.moved(side);
    const bool is_front = (side < 0) == crossing.front_is_first;
    if (!last_step.lies_in(map.size) || map.marked.has(image, last_step)) return 0;
    if (!is_front) return crossing.back.exists ? 1 - crossing.at : 0;
    if (crossing.kind != Crossing::kContour) return crossing.at;
    const float depth = depth_at(image, layer, inner), step = depth - depth_at(image, layer, outer);
    if (fabsf(step) < 16 * crossing.depth_noise) return crossing.at;
    constexpr float kOnACircle = 2.5f;  // At most 1 / (sqrt(2) - 1).
    return clamp((crossing.front.depth.at(crossing.at) - depth) / step, crossing.at, kOnACircle);
  }

  // At a pair's first pixel.
  GLR_INLINE float depth_at(int image, int layer, const Pair& pair) const {
    Corners corners;
    Vector4 corner[3];
    if (!map.geometry.find(image, map.id_at(image, layer, pair.row, pair.column), corners, corner))
      return map.geometry.far_depth;
    return Sample(corner, map.size, pair.row, pair.column).depth;
  }
};
GLR_FOR_BOTH_MESHES(GLR_KERNEL_FOR, ScatterBoundaryGradient, 2, 2)

}  // namespace glr::mesh::kernels
