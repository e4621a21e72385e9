// Boundaries in a rich scene's image that are not the edges of its triangles.
#pragma once

#include "cuda_kernels/mesh/edges/crossing_map.h"
#include "cuda_kernels/mesh/scene/composite.h"

namespace glr::mesh::kernels {

using namespace glr::kernels;

// A shadow's outline would pass for a jump across a seam, but has a gradient of its own.
// Grid: (lanes, workers, images).
struct DropSeamsUnderShadows {
  CrossingMap<PlacedMeshes> map;
  ShadowPlanes shadows;
  int lanes, workers;

  GLR_INLINE void operator()(int lane, int worker, int image) const {
    for (uint32_t item = worker * lanes + lane; item < map.counts[image]->pairs;
         item += workers * lanes) {
      const Pair pair = map.marked_pair(image, item);
      if (!has_outline(image, pair)) continue;
      GLR_ROLLED for (int layer = 0; layer < map.layers; ++layer) {
        Record& record = map.record(image, layer, pair);
        if (record.best != Record::kSettled) continue;
        Crossing crossing;
        map.load(image, layer, pair, crossing);
        if (!crossing.is_certain()) record.best = Record::kNone;
      }
    }
  }

  GLR_INLINE bool has_outline(int image, const Pair& pair) const {
    bool found = false;
    GLR_ROLLED for (int plane = 0; plane < shadows.count * shadows.layers; ++plane) {
      const SampleSite site = {image, plane % shadows.layers, pair.row, pair.column};
      const int shadow = plane / shadows.layers;
      found |= shadows.passage(site, shadow)
                   .has_outline_to(shadows.passage(site.moved(1, pair.is_vertical), shadow));
    }
    return found;
  }
};
GLR_KERNEL(DropSeamsUnderShadows)

// The boundary term of edge_gradients.h, where a cut-out ends inside its triangles. That outline
// moves with the surface, and across it as alpha changes. Grid: (columns, rows, images).
struct PullBackCutOuts {
  Scene scene;
  CrossingMap<PlacedMeshes> map;
  Batch<const float> image_gradient;
  Adder<float> adder;

  GLR_INLINE void operator()(int column, int row, int image) const {
    Hit hit;
    if (!find_cut_out(image, row, column, hit)) return;
    const SurfacePoint point(scene, hit, image, row, column);
    GLR_ROLLED for (int side = 0; side < 4; ++side) {
      const bool is_vertical = side % 2;
      const int direction = side < 2 ? -1 : 1;
      const Pair own = {row, column, is_vertical}, other = own.moved(direction),
                 pair = side < 2 ? other : own;
      if (!pair.lies_in(scene.size) || shows(image, other, hit.id)) continue;
      const AlphaPoint start = point.for_alpha();
      const Vector3 step = static_cast<float>(direction) * point.step_of_weights(is_vertical);
      AlphaPoint beyond = start;
      beyond.weights += step;
      if (Crossing crossing; !beyond.is_cut_away() ||
                             (map.find(image, pair, crossing) >= 0 && crossing.is_certain())) {
        continue;
      }
      const CutEdge edge(start, step, point.step_of_weights(!is_vertical), 1);
      const float gain = gain_of(image, own, other, edge.at);
      if (gain != 0) pull_back(point, edge, is_vertical, direction, gain);
    }
  }

  // Only a sample's last layer can be one.
  GLR_INLINE bool find_cut_out(int image, int row, int column, Hit& hit) const {
    int last = 0;
    while (last + 1 < map.layers && map.id_at(image, last + 1, row, column) != kNoTriangle) ++last;
    return hit.find(scene, image, map.id_at(image, last, row, column)) &&
           scene.parts[scene.placed.placements[image][hit.run.slot].part].features & Part::kMasked;
  }

  GLR_INLINE bool shows(int image, const Pair& at, uint32_t id) const {
    bool found = false;
    GLR_ROLLED for (int layer = 0; layer < map.layers; ++layer) found |=
        map.id_at(image, layer, at.row, at.column) == id;
    return found;
  }

  // The loss for each unit of area that the cut-out wins.
  GLR_INLINE float gain_of(int image, const Pair& own, const Pair& other, float at) const {
    const int64_t near = map.size.offset(own.row, own.column) * map.channels,
                  far = map.size.offset(other.row, other.column) * map.channels;
    const float *values = map.values[image], *g = image_gradient[image];
    float gain = 0;
    for (int64_t c = 0; c < map.channels; ++c) {
      const float upstream = (1 - at) * g[near + c] + at * g[far + c];
      if (upstream != 0) gain += upstream * (values[near + c] - values[far + c]);
    }
    return gain;
  }

  GLR_INLINE void pull_back(const SurfacePoint& point, const CutEdge& edge, bool is_vertical,
                            int direction, float gain) const {
    const Tally tally(adder, point.image, 4);
    if (edge.along < 0) {
      const float squared_slope = edge.along * edge.along + edge.across * edge.across;
      edge.point.pull_back_excess(quotient(-gain * edge.along, squared_slope), tally);
    }
    const ClipCorners clip(point.placement, point.face);
    const Vector3& b = edge.point.weights;
    const Vector4 p = b.x * clip.corner[0] + b.y * clip.corner[1] + b.z * clip.corner[2];
    const int samples = is_vertical ? -scene.size.height : scene.size.width;
    const float own = quotient(0.5f * gain * static_cast<float>(direction * samples), p.w);
    const Vector4 g = {is_vertical ? 0 : own, is_vertical ? own : 0, 0,
                       -own * quotient(is_vertical ? p.y : p.x, p.w)};
    if (!is_finite(g)) return;
    scene.add_to_corners(tally, point.image, point.id, point.run.slot, point.face.corners,
                         point.face.corner, {b.x * g, b.y * g, b.z * g}, {});
  }
};
GLR_KERNEL_FOR(1, PullBackCutOuts)

}  // namespace glr::mesh::kernels
