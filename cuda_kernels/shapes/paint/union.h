// The coverage of the union of some shapes, in each channel, and its gradient.
#pragma once

#include "cuda_kernels/shapes/paint/canvas.h"
#include "cuda_kernels/shapes/paint/edge_walk.h"
#include "cuda_kernels/shapes/paint/row_sweep.h"

namespace glr::shapes::kernels {

using namespace glr::kernels;

// The shapes of one tile that paint one channel, or any if that is negative.
struct Members {
  static constexpr bool kIsOneOutline = false;

  const Scene* scene;
  TileBits bits;
  int image, channel;

  GLR_INLINE Members(const Scene& scene, int image, int x, int y, ShapeRange range, int channel)
      : scene(&scene), bits(scene.bins.of(image, x, y, range)), image(image), channel(channel) {
    // They are gone through many times, so the empty words at both ends are dropped.
    ShapeRange& own = bits.range;
    while (own.first < own.end && !bits.word(own.first_word()))
      own.first = 32 * own.first_word() + 32;
    while (own.first < own.end && !bits.word(own.end_word() - 1))
      own.end = 32 * own.end_word() - 32;
  }

  template <class Visit>
  GLR_INLINE void for_outlines_near(const Rectangle& area, const Visit& visit) const {
    for (int word = bits.range.first_word(); word < bits.range.end_word(); ++word) {
      for (uint32_t rest = bits.word(word); rest; rest &= rest - 1) {
        const Shape& shape = scene->shapes[scene->place_of(image, 32 * word + lowest_bit(rest))];
        const bool paints =
            channel < 0 || (channel >= shape.first_channel && channel < shape.end_channel);
        if (paints &&
            area.meets({static_cast<float>(shape.left), static_cast<float>(shape.top),
                        static_cast<float>(shape.right), static_cast<float>(shape.bottom)})) {
          visit(scene->outline(shape));
        }
      }
    }
  }
};

// Grid: (tiles across * channels, tiles down, images).
struct UnionCanvas {
  Scene scene;
  ImageSize size;
  ShapeRange shapes;
  int channels;  // 1 if all shapes paint the same ones.
  bool antialias;
  Batch<float> coverage;

  GLR_INLINE Members members(int x, int y, int image) const {
    return {scene, image, x / channels, y, shapes, channels > 1 ? x % channels : -1};
  }
};

// It writes only the tiles that have shapes.
template <class Tiling>
struct CoverUnion {
  static constexpr int kSide = Tiling::kSide;
  using Mask = typename Tiling::Mask;

  struct Memory {
    Mask touched[kSide];
    uint32_t cells[kSide][kSide + 1];
  };

  UnionCanvas canvas;

  GLR_INLINE void operator()(const Team& team, int x, int y, int image) const {
    const Members members = canvas.members(x, y, image);
    if (!members.bits.any()) return;
    Memory& memory = *static_cast<Memory*>(team.memory);
    const int left = x / canvas.channels * kSide, top = y * kSide;
    // Rows take different ways, so neighbouring lanes would only wait for each other.
    constexpr int kGap = Team::kSize > kSide ? Team::kSize / kSide : 1;
    team.for_each(kGap * least(kSide, canvas.size.height - top), [&](int item) {
      if (item % kGap) return;
      const int row = item / kGap;
      for (uint32_t& cell : memory.cells[row]) cell = 0;
      memory.touched[row] = 0;
      RowSweep<kSide, Mask, Members>::run(members, canvas.antialias,
                                          {static_cast<float>(left), static_cast<float>(top + row)},
                                          {memory.cells[row], memory.touched[row]});
      float* values = canvas.coverage[image] +
                      canvas.size.offset(top + row, left) * canvas.channels + x % canvas.channels;
      uint32_t sum = 0;
      for (int column = 0; column < least(kSide, canvas.size.width - left); ++column) {
        values[column * canvas.channels] = coverage_of(sum += memory.cells[row][column]);
      }
    });
  }
};

template <class Tiling>
struct CoverUnionBackward {
  static constexpr int kSide = Tiling::kSide;
  struct Memory {};

  UnionCanvas canvas;
  Batch<const float> coverage_gradient;
  SceneGradient result;

  GLR_INLINE void operator()(const Team& team, int x, int y, int image) const {
    const Members members = canvas.members(x, y, image);
    const int left = x / canvas.channels * kSide, top = y * kSide;
    const auto read = [&](const float* values, int row, int column) {
      if (top + row >= canvas.size.height || left + column >= canvas.size.width) return 0.0f;
      return values[canvas.size.offset(top + row, left + column) * canvas.channels +
                    x % canvas.channels];
    };
    const auto gain = [&](int row, int column) {
      return read(coverage_gradient[image], row, column);
    };
    const auto is_solid = [&](int row, int column) {
      return canvas.antialias && read(canvas.coverage[image], row, column) == 1;
    };
    const Vector2 origin = {static_cast<float>(left), static_cast<float>(top)};
    // Beyond the canvas, the other shapes are not known.
    const float width = smaller(static_cast<float>(canvas.size.width - left), kSide);
    const float height = smaller(static_cast<float>(canvas.size.height - top), kSide);
    // Each neighbourhood of lanes takes some of the shapes.
    constexpr int kLanes = Team::kSize < 32 ? 1 : 32;
    int turn = 0;
    const Rectangle area = edges_area<kSide>(origin, /*from_the_left=*/false);
    members.for_outlines_near(area, [&](const Outline& outline) {
      if (turn++ % (Team::kSize / kLanes) != team.lane() / kLanes) return;
      const auto integrate = [&](int edge, Vector2 a, Vector2 b) {
        if (!(Outline::is_edge(a, b) & Rectangle::around(a, b).meets(area))) return;
        EdgeIntegral<kSide> integral(a - origin, b - origin);
        if (!integral.clip(width, height)) return;
        integral.add_exposed(members, outline, origin, is_solid, gain);
        integral.pass_on(result, edge);
      };
      if constexpr (kLanes == 1) return outline.for_edges_near(area, integrate);
      outline.for_spans_near(area, [&](int first, int count) {
        for (int edge = first + team.lane() % kLanes; edge < first + count; edge += kLanes) {
          integrate(edge, outline.vertices[edge], outline.vertices[edge + 1]);
        }
      });
    });
  }
};

using CoverGpuUnion = CoverUnion<GpuTiling>;
using CoverGpuUnionBackward = CoverUnionBackward<GpuTiling>;
GLR_TEAM_KERNEL(CoverGpuUnion)
GLR_TEAM_KERNEL(CoverGpuUnionBackward)

}  // namespace glr::shapes::kernels
