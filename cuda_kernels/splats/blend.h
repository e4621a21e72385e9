// Blends each pixel's Gaussians, and finds the gradients of that.
//
// A pixel is the sum of w_i c_i, where w_i = alpha_i T_i, and T_i is what the Gaussians in front
// let through. With g its gradient, that of alpha_i is
//
//   T_i g.c_i - (sum of w_j g.c_j behind i) / (1 - alpha_i).
//
// That sum is g.pixel less the terms so far. So the backward pass also walks from the front, and
// needs no record of where a pixel ended. The mask is one more channel, in which every c_i is 1.
#pragma once

#include "cuda_kernels/core/sums.h"
#include "cuda_kernels/splats/walk.h"

namespace glr::kernels::splats {

template <int kQuads>
struct Blend {
  using Memory = Walk<kQuads, 256>;

  Blending<kQuads> pass;
  Images<float> images;

  struct Pixel {
    Ray ray;
    float sums[4 * kQuads];
  };

  GLR_INLINE void operator()(const Team& team, int x, int y, int image) const {
    Memory& walk = *static_cast<Memory*>(team.memory);
    const Tile tile{x / pass.groups() * kTileSide, y * kTileSide};
    const int group = x % pass.groups();
    PerPixel<Pixel> pixels;
    team.for_all<kTilePixels>([&](int i) { pixels[i] = {pass.ray_of(tile, i, image), {}}; });

    const auto is_open = [&](int i) { return pixels[i].ray.is_open(); };
    walk.run(team, pass, tile, group, image, is_open, [&](int patch, const uint16_t* slots) {
      for (int each = 0; each < kStride; ++each) {
        const Footprint print = walk.footprints[slots[each]];
        const Quad* features = walk.features[slots[each]];
        for_pixels_of(team, patch, [&](int i) {
          const float weight = pixels[i].ray.pass(print).weight;
          if (Team::kSize == 1 && weight == 0) return;
          for (int q = 0; q < kQuads; ++q) {
            const Quad quad = features[q];
            for (int c = 0; c < 4; ++c) pixels[i].sums[4 * q + c] += weight * quad.values[c];
          }
        });
      }
    });

    team.for_all<kTilePixels>([&](int i) {
      const int64_t offset = pass.offset_of(tile, i);
      if (offset < 0) return;
      for (int c = 0; c < 4 * kQuads; ++c) {
        if (float* place = pass.find(images, image, offset, group, c)) *place = pixels[i].sums[c];
      }
      if (images.mask.data && group == 0)
        images.mask[image][offset] = 1 - pixels[i].ray.transmittance;
    });
  }
};

// A lane for each pixel finds two numbers for each Splat of a stride. Then the lanes change roles:
// each sums one row of the patch for one Splat. That takes far fewer steps than summing ten numbers
// across the warp for every Splat.
template <int kQuads>
struct PullBackBlend {
  struct alignas(8) Term {
    float weight;
    float slope;  // The gradient of ln alpha.
  };

  struct Memory {
    Walk<kQuads, kQuads == 1 ? 256 : 96> walk;
    Term terms[kPatches][kGpuStride][kPatchPixels + 1];  // The padding spreads them over banks.
    Quad upstream[kQuads][kTilePixels];
  };
  static_assert(sizeof(Memory) <= kGpuTeamBytes);

  struct Pixel {
    Ray ray;
    float behind;
    float of_mask, of_features[4 * kQuads];
  };

  Blending<kQuads> pass;
  Images<const float> images, upstream;
  SliceSums sums;
  Batch<float> colors_gradient;  // For a wide pass.
  Adder<float> add_to_sums, add_to_colors;

  GLR_INLINE void operator()(const Team& team, int x, int y, int z) const {
    const int image = sums.first_image + z;
    Memory& memory = *static_cast<Memory*>(team.memory);
    auto& walk = memory.walk;
    const Tile tile{x / pass.groups() * kTileSide, y * kTileSide};
    const int group = x % pass.groups();
    PerPixel<Pixel> pixels;
    team.for_all<kTilePixels>([&](int i) {
      pixels[i] = start(tile, i, group, image);
      for (int c = 0; c < 4 * kQuads; ++c)
        memory.upstream[c / 4][i].values[c % 4] = pixels[i].of_features[c];
    });

    const auto is_open = [&](int i) { return pixels[i].ray.is_open(); };
    walk.run(team, pass, tile, group, image, is_open, [&](int patch, const uint16_t* slots) {
      for (int each = 0; each < kStride; ++each) {
        const int slot = slots[each];
        const Footprint print = walk.footprints[slot];
        for_pixels_of(team, patch, [&](int i) {
          memory.terms[patch][each][i % kPatchPixels] = step(pixels[i], print, walk.features[slot]);
        });
      }
      team.sync_neighbours();
      add_up(team, memory, tile, patch, slots, group, image);
      team.sync_neighbours();
    });
  }

  GLR_INLINE Pixel start(Tile tile, int i, int group, int image) const {
    Pixel pixel{pass.ray_of(tile, i, image), 0, 0, {}};
    const int64_t offset = pass.offset_of(tile, i);
    if (offset < 0) return pixel;
    for (int c = 0; c < 4 * kQuads; ++c) {
      if (const float* given = pass.find(upstream, image, offset, group, c)) {
        pixel.of_features[c] = *given;
        pixel.behind += *given * *pass.find(images, image, offset, group, c);
      }
    }
    if (upstream.mask.data && group == 0) {
      pixel.of_mask = upstream.mask[image][offset];
      pixel.behind += pixel.of_mask * images.mask[image][offset];
    }
    return pixel;
  }

  static GLR_INLINE Term step(Pixel& pixel, const Footprint& print, const Quad* features) {
    const auto [alpha, weight] = pixel.ray.pass(print);
    if (Team::kSize == 1 && weight == 0) return {0, 0};
    float worth = pixel.of_mask;
    for (int q = 0; q < kQuads; ++q) {
      const Quad quad = features[q];
      for (int c = 0; c < 4; ++c) worth += pixel.of_features[4 * q + c] * quad.values[c];
    }
    const float own = weight * worth;
    pixel.behind -= own;
    const bool is_free = alpha > 0 && alpha < kMostAlpha;
    return {weight, is_free ? own - pixel.behind * quotient(alpha, 1 - alpha) : 0};
  }

  GLR_INLINE void add_up(const Team& team, const Memory& memory, Tile tile, int patch,
                         const uint16_t* slots, int group, int image) const {
    constexpr int kRowsAtOnce = Team::kNeighbours / kStride;
    const int each = team.lane() % kStride, first_row = team.lane() % Team::kNeighbours / kStride;
    const Footprint print = memory.walk.footprints[slots[each]];
    const Term* terms = memory.terms[patch][each];
    const Vector2 corner = tile.centre(patch * kPatchPixels) - Vector2{print.x, print.y};

    Quad found[2 + kQuads] = {};  // As in SplatSums.
    for (int row = first_row; row < kPatchHeight; row += kRowsAtOnce) {
      const Vector2 z = print.whitened(corner.x, corner.y + row);
      float plain = 0, first = 0, second = 0;
      for (int column = 0; column < kPatchWidth; ++column) {
        const int i = row * kPatchWidth + column;
        const Term term = terms[i];
        const float along = z.x + column * print.u, moment = term.slope * along;
        plain += term.slope, first += moment, second += moment * along;
        for (int q = 0; q < kQuads; ++q) {
          const Quad quad = memory.upstream[q][patch * kPatchPixels + i];
          for (int c = 0; c < 4; ++c) found[2 + q].values[c] += term.weight * quad.values[c];
        }
      }
      const float moments[] = {first, plain * z.y, second, first * z.y, plain * z.y * z.y, plain};
      for (int i = 0; i < 6; ++i) found[i / 4].values[i % 4] += moments[i];
    }
    for (int i = 0; i < 4 * (2 + kQuads); ++i) {
      float& value = found[i / 4].values[i % 4];
      if (i < 6 || i >= 8) value = team.sum_of_every(kStride, value);
    }
    if (print.log_opacity < kLeastLogAlpha) return;  // The padding.

    // The rows' lanes now have the same sums, and each adds another quad of them.
    const uint32_t index = memory.walk.indices[slots[each]];
    float* totals = reinterpret_cast<float*>(sums.of(image, index));
    GLR_UNROLLED
    for (int q = 0; q < 2 + kQuads; ++q) {
      if (q % kRowsAtOnce != first_row) continue;
      const float* v = found[q].values;
      if (kQuads == 1 || q < 2) {
        add_to_sums.four(totals + 4 * q, v[0], v[1], v[2], v[3]);
      } else if (add_to_colors.is_wanted()) {
        add_colors(image, index, 4 * (group * kQuads + q - 2), v);
      }
    }
  }

  GLR_INLINE void add_colors(int image, uint32_t index, int first, const float* v) const {
    if (first >= pass.channels) return;
    float* totals = colors_gradient[image] + int64_t{index} * pass.channels + first;
    if (pass.channels % 4 == 0) return add_to_colors.four(totals, v[0], v[1], v[2], v[3]);
    for (int c = 0; c < 4; ++c) {
      if (first + c < pass.channels) add_to_colors(totals[c], v[c]);
    }
  }
};

using BlendNarrow = Blend<1>;
using BlendWide = Blend<kWideQuads>;
using PullBackNarrowBlend = PullBackBlend<1>;
using PullBackWideBlend = PullBackBlend<kWideQuads>;
GLR_TEAM_KERNEL_FOR(5, BlendNarrow)
GLR_TEAM_KERNEL_FOR(4, BlendWide)
GLR_TEAM_KERNEL_FOR(4, PullBackNarrowBlend)
GLR_TEAM_KERNEL_FOR(3, PullBackWideBlend)

}  // namespace glr::kernels::splats
