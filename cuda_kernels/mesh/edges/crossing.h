// What lies between two neighbouring pixel centres that show different triangles.
#pragma once

#include "cuda_kernels/mesh/edges/span.h"

namespace glr::mesh::kernels {

using namespace glr::kernels;

// A pixel, and the one to its right or below it.
struct Pair {
  int row, column;
  bool is_vertical;

  GLR_INLINE int second_row() const { return row + is_vertical; }
  GLR_INLINE int second_column() const { return column + !is_vertical; }
  GLR_INLINE Pair moved(int steps) const {
    return {row + steps * is_vertical, column + steps * !is_vertical, is_vertical};
  }
  GLR_INLINE bool lies_in(ImageSize size) const {
    return row >= 0 && column >= 0 && second_row() < size.height && second_column() < size.width;
  }
};

struct Crossing {
  enum Kind {
    kNothing,       // What these triangles cannot explain, such as the outline of a peeled layer.
    kSeam,          // One surface seems to go on, across an edge.
    kFold,          // Two planes meet at an angle, but their triangles are too small to show how.
    kContour,       // The front surface ends, at an edge or a clip plane.
    kIntersection,  // The front surface passes through the back one.
  };

  // `back` runs from the other pixel, so its s is 1 - s.
  Span front, back;
  bool front_is_first;
  float depth_noise;
  float margin;  // By how much a surface must lie before the back plane to be apart from it.
  Kind kind;
  float at;  // From the front's pixel.

  template <class Mesh>
  GLR_INLINE void load(const Mesh& geometry, ImageSize size, int image, const Pair& pair,
                       uint32_t first_id, uint32_t second_id) {
    front.axes = Axes(size, pair.row, pair.column, pair.is_vertical, 1);
    back.axes = Axes(size, pair.second_row(), pair.second_column(), pair.is_vertical, -1);
    front.load(geometry, image, first_id);
    back.load(geometry, image, second_id);
    depth_noise = depth_noise_at(smaller(front.depth.value, back.depth.value), geometry.far_depth);
    front_is_first = !back.exists || (front.exists && leads());
    if (!front_is_first) {
      const Span first = front;
      front = back;
      back = first;
    }
    margin = 2 * depth_noise;
    if (back.exists) {
      margin = larger(2 * noise() + 0.1f * fabsf(back.depth.along), gap(front.end) / 8);
    }
    classify();
  }

  // Puts another triangle of the front surface in the place of the one at the pixel centre.
  template <class Mesh>
  GLR_INLINE void continue_with(const Mesh& geometry, int image, uint32_t triangle_id) {
    front.load(geometry, image, triangle_id);
    classify();
  }

  // The depths at which the front surface may go on, apart from the back one.
  struct Window {
    float nearest, farthest, slope;  // Only the far side slopes, along s.
  };

  GLR_INLINE Window window() const {
    const float slack = fabsf(front.depth.along) + fabsf(back.depth.along) + margin;
    const float nearest = larger(smaller(front.depth.at(front.end), front.depth.at(1)) - slack, -2);
    return back.exists ? Window{nearest, back.depth.at(1) - margin, -back.depth.along}
                       : Window{nearest, 2, 0};
  }

  // Whether the geometry alone shows that the image may jump here.
  GLR_INLINE bool is_certain() const { return kind == kContour || kind == kIntersection; }

  GLR_INLINE float from_first() const { return front_is_first ? at : 1 - at; }

  // Whether the boundary is steeper to this line than to the one across. The threshold avoids 45
  // degrees, where rounding could let both lines, or neither, claim an exact diagonal.
  GLR_INLINE bool is_steep() const {
    const Affine normal = level_set();
    return fabsf(normal.along) * (front.axes.is_vertical ? 0.999f : 1.001f) > fabsf(normal.across);
  }

  // Passes on `gain`, the loss for each unit of area that the first pixel's side wins.
  //
  // A boundary with the normal n, moving at v, wins v . n for each unit of length, and crosses
  // |n_s| lines of this direction there. So the two directions add up right if each takes the share
  // n_s^2 of the crossing's speed, v . n / n_s. They also do if each takes just v_s. That is for
  // short edges, whose n says little about a ragged outline; on long ones it adds the noise of
  // their sliding lengthwise.
  template <class Sums>
  GLR_INLINE void pull_back_area(float gain, int image, const Sums& result) const {
    if (is_on_edge() && !front.exit_is_longer(16)) {
      return front.pull_back(at, {signed_gain(gain), 0, 0}, image, result);
    }
    const Affine n = level_set();
    const float along = n.along / n.steepness(), across = n.across / n.steepness();
    const float share = along * along / (along * along + across * across);
    if (share > 0) pull_back_position(gain * share, image, result);
  }

  // Passes on `gain`, the gradient of `from_first`.
  template <class Sums>
  GLR_INLINE void pull_back_position(float gain, int image, const Sums& result) const {
    const Affine n = level_set();
    if (!is_on_edge()) return pull_back_depths(gain / n.along, image, result);
    const float own = signed_gain(gain);
    front.pull_back(at, {own, own * (n.across / n.along), 0}, image, result);
  }

 private:
  GLR_INLINE float signed_gain(float gain) const { return front_is_first ? gain : -gain; }
  GLR_INLINE bool has_two_planes() const { return kind == kFold || kind == kIntersection; }
  GLR_INLINE bool is_on_edge() const { return !has_two_planes() && front.exit != Span::kClipPlane; }

  GLR_INLINE float gap(float s) const { return back.depth.at(1 - s) - front.depth.at(s); }
  GLR_INLINE float steepness() const { return front.depth.steepness() + back.depth.steepness(); }
  GLR_INLINE float noise() const { return depth_noise + kSnap * steepness(); }
  GLR_INLINE bool overlap() const { return front.end > 1 - back.end + kSnap; }

  // The front's depth less the back's.
  GLR_INLINE Affine depth_difference() const {
    return {-gap(0), front.depth.along + back.depth.along, front.depth.across - back.depth.across};
  }

  // A function that is constant on the boundary.
  GLR_INLINE Affine level_set() const {
    return has_two_planes() ? depth_difference() : is_on_edge() ? front.border : front.depth;
  }

  // Raising the level set by d moves its crossing by -d / along, and `gain` is for d / along.
  // At a fixed pixel, a plane's depth changes as its point's does, less the slope times the shift.
  template <class Sums>
  GLR_INLINE void pull_back_depths(float gain, int image, const Sums& result) const {
    const auto pull = [&](const Span& span, float s, float of_depth) {
      span.pull_back(s, {-of_depth * span.depth.along, -of_depth * span.depth.across, of_depth},
                     image, result);
    };
    pull(front, at, -signed_gain(gain));
    if (has_two_planes()) pull(back, 1 - at, signed_gain(gain));
  }

  // Whether `front` really is the nearer.
  GLR_INLINE bool leads() const {
    const float lead = overlap() ? gap(0.5f * (front.end + 1 - back.end))
                                 : back.depth.at(back.end) - front.depth.at(front.end);
    if (fabsf(lead) > (overlap() && front.ends != back.ends ? noise() : depth_noise))
      return lead > 0;
    return front.ends != back.ends ? front.ends : front.id < back.id;
  }

  GLR_INLINE void classify() {
    at = front.end;
    kind = front.ends ? kContour : kNothing;
    if (!front.exists || !back.exists) return;
    const float begin = 1 - back.end;
    const Affine difference = depth_difference();
    const float angle = difference.steepness() - 2 * depth_noise;
    const float root = quotient(-difference.value, difference.along);
    // The front surface may reach the back plane with triangles beyond this one.
    const bool is_apart = gap(at) > margin;
    const bool planes_meet =
        !is_apart && angle > 0.2f * steepness() + 16 * depth_noise && fabsf(root - 0.5f) < 0.6f;
    if (overlap()) {
      // GL compared snapped triangles, so their intersection may lie just beyond a centre.
      const bool is_crossed = angle > 1e-3f * steepness() &&
                              gap(begin) > (back.ends ? 0 : -noise()) &&
                              gap(at) < (front.ends ? 0 : noise());
      if (difference.along > 0 && (is_crossed || planes_meet)) {
        kind = kIntersection;
      } else if (gap(at) < -noise()) {
        kind = kNothing;
      }
    } else if (front.ends && !is_apart) {
      const bool share_an_edge = begin < at + kSnap && fabsf(gap(at)) < noise();
      kind = planes_meet && !share_an_edge ? kFold : kSeam;
    }
    if (has_two_planes()) at = clamp(root, 0, 1);
  }
};

}  // namespace glr::mesh::kernels
