// Where shapes lie in the scene, so that a view can pass over those that it does not see. What all
// images share is measured once, for each shape and for each chunk of them.
#pragma once

#include "cuda_kernels/shapes/scene.h"

namespace glr::shapes::kernels {

using namespace glr::kernels;

struct Extent {
  double left = 1e308, top = 1e308, right = -1e308, bottom = -1e308;  // Of the points.
  float scene_reach = 0, pixel_reach = 0;                             // Of strokes, beyond them.

  GLR_INLINE void include(const Extent& other) {
    *this = {fmin(left, other.left),
             fmin(top, other.top),
             fmax(right, other.right),
             fmax(bottom, other.bottom),
             larger(other.scene_reach, scene_reach),
             larger(other.pixel_reach, pixel_reach)};
  }

  GLR_INLINE void include(double x, double y) {
    if (!(fabs(x) + fabs(y) < 1e300)) return;  // It must not spoil a whole chunk.
    left = x < left ? x : left;
    right = x > right ? x : right;
    top = y < top ? y : top;
    bottom = y > bottom ? y : bottom;
  }

  GLR_INLINE bool is_empty() const { return left > right; }

  GLR_INLINE bool may_show(const Affine& transform, ImageSize size) const {
    if (is_empty()) return false;
    const Point centre = transform * Point{0.5 * (left + right), 0.5 * (top + bottom)};
    const double across = 0.500001 * (right - left) + scene_reach;
    const double down = 0.500001 * (bottom - top) + scene_reach;
    const auto meets = [&](double middle, const double* row, int side) {
      return fabs(middle - 0.5 * side) <=
             fabs(row[0]) * across + fabs(row[1]) * down + pixel_reach + 0.5 * side + 1;
    };
    return meets(centre.x, transform.at, size.width) &&
           meets(centre.y, transform.at + 3, size.height);
  }

  // Of one shape, in all of these images. They must share its points and their widths.
  static GLR_INLINE Extent of(const ShapeGroup& group, int index, int first_image, int images) {
    Extent extent;
    int count = 0;
    for (int i = 0; i < (group.lengths.is_batched() ? images : 1); ++i) {
      count = most(count, group.count_points(first_image + i, index));
    }
    if (count == 0) return extent;
    const int first = group.first_point(first_image, index);
    const double* points = group.points.row(first_image, index) + 2 * int64_t{first};
    if (group.kind == ShapeKind::kBoxes) {
      const double reach = 0.5 * (fabs(points[2]) + fabs(points[3]));
      extent.include(points[0] - reach, points[1] - reach);
      extent.include(points[0] + reach, points[1] + reach);
      return extent;
    }
    for (int i = 0; i < count; ++i) extent.include(points[2 * i], points[2 * i + 1]);
    if (group.kind == ShapeKind::kPolygons) return extent;
    const bool varies = group.style.is_batched() || group.width.is_batched() ||
                        group.miter_limit.is_batched() || group.pen.is_batched();
    for (int i = 0; i < (varies ? images : 1); ++i) {
      extent.include_stroke(group, first_image + i, index, first, count);
    }
    return extent;
  }

 private:
  GLR_INLINE void include_stroke(const ShapeGroup& group, int image, int index, int first,
                                 int count) {
    if (!group.is_stroke(image, index)) return;
    float width = 0;
    for (int i = 0; i < (group.width.strides[2] ? count : 1); ++i) {
      width = larger(group.width(image, index, first + i), width);
    }
    const bool is_mitered = static_cast<Join>(group.style(image, index, 2)) == Join::kMiter;
    const float reach =
        0.5f * width * larger(is_mitered ? group.miter_limit(image, index) : 0, 1.5f);
    if (static_cast<Mode>(group.style(image, index, 0)) == Mode::kPixelStroke) {
      pixel_reach = larger(smaller(reach, 3e38f), pixel_reach);
      return;
    }
    float stretch = 0;
    for (int row = 0; row < 2; ++row) {
      stretch = larger(
          fabsf(group.pen(image, index, row, 0)) + fabsf(group.pen(image, index, row, 1)), stretch);
    }
    scene_reach = larger(smaller(reach * stretch, 3e38f), scene_reach);
  }
};

// The groups that are surveyed have theirs in the first image. The others have them only for
// distances, where many points ask for each.
struct Extents {
  Batch<Extent> of_shapes;  // kChunkShapes for each chunk.
  Batch<Extent> of_chunks;

  GLR_INLINE Extent of(const ShapeGroup& group, int image, int index) const {
    return group.is_surveyed ? of_shapes[0][group.first_chunk * kChunkShapes + index]
                             : Extent::of(group, index, image, 1);
  }
};

struct Survey {
  GroupTable table;
  Extents extents;
  int images;
  bool takes_all;

  GLR_INLINE bool takes(const ShapeGroup& group, int image) const {
    return group.is_surveyed ? image == 0 : takes_all;
  }
};

// Grid: (chunks * kChunkShapes, 1, images or 1).
struct SurveyShapes {
  Survey survey;

  GLR_INLINE void operator()(int place, int, int image) const {
    const ShapeGroup& group = survey.table.groups[survey.table.group_of(place / kChunkShapes)];
    if (!survey.takes(group, image)) return;
    const int index = place - group.first_chunk * kChunkShapes;
    survey.extents.of_shapes[image][place] =
        index < group.shape_count
            ? Extent::of(group, index, image, group.is_surveyed ? survey.images : 1)
            : Extent{};
  }
};
GLR_KERNEL(SurveyShapes)

// Grid: (chunks, 1, images or 1).
struct SurveyChunks {
  Survey survey;

  GLR_INLINE void operator()(int chunk, int, int image) const {
    if (!survey.takes(survey.table.groups[survey.table.group_of(chunk)], image)) return;
    const Extent* shapes = survey.extents.of_shapes[image] + chunk * kChunkShapes;
    Extent all;
    for (int i = 0; i < kChunkShapes; ++i) all.include(shapes[i]);
    survey.extents.of_chunks[image][chunk] = all;
  }
};
GLR_KERNEL(SurveyChunks)

}  // namespace glr::shapes::kernels
