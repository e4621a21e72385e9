// Whole layers, [row][column][channel], for sheets and unions. Each kernel works only on the tiles
// that certain shapes touch, so a small sheet costs little on a large picture.
// Grid: (tiles across, tiles down, images).
#pragma once

#include "cuda_kernels/shapes/paint/canvas.h"

namespace glr::shapes::kernels {

using namespace glr::kernels;

struct TouchedTiles {
  Bins bins;
  ShapeRange shapes;
  ImageSize size;

  GLR_INLINE bool has(int x, int y, int image) const { return bins.of(image, x, y, shapes).any(); }

  // Calls visit(pixel), counted in the image.
  template <class Visit>
  GLR_INLINE void for_pixels(const Team& team, int x, int y, const Visit& visit) const {
    const int side = bins.tile_side, left = x * side, top = y * side;
    const int width = least(side, size.width - left), height = least(side, size.height - top);
    if constexpr (Team::kSize == 1) {
      for (int row = top; row < top + height; ++row) {
        for (int column = left; column < left + width; ++column) visit(size.offset(row, column));
      }
    } else {
      team.for_each(width * height,
                    [&](int i) { visit(size.offset(top + i / width, left + i % width)); });
    }
  }
};

// With nothing to copy from, it clears.
struct CopyLayer {
  struct Memory {};

  TouchedTiles tiles;
  int channels;
  Batch<const float> from;
  Batch<float> to;

  GLR_INLINE void operator()(const Team& team, int x, int y, int image) const {
    if (!tiles.has(x, y, image)) return;
    const float* source = from.data ? from[image] : nullptr;
    float* target = to[image];
    tiles.for_pixels(team, x, y, [&](int64_t pixel) GLR_INLINED {
      for (int64_t i = pixel * channels; i < (pixel + 1) * channels; ++i)
        target[i] = source ? source[i] : 0;
    });
  }
};
GLR_TEAM_KERNEL(CopyLayer)

constexpr int kMaskChannels = 4;

// What is laid over another layer, as below += factor * (color - alpha * below). Any may be null.
// For a sheet, the factor is its opacity times its clip and the luminance of its mask.
// For a union, it is the union's coverage over the sum of the shapes' own.
// For a clip's shapes, it is the union's coverage, and the colour and the alpha are 1.
struct Overlay {
  Batch<float> color, alpha;
  Batch<float> cover;  // With one channel, or with all.
  Batch<float> sum;
  Batch<float> mask;
};

struct LayOver {
  struct Memory {};

  TouchedTiles tiles;
  int channels, cover_channels;
  Strided<const float> opacity;
  Overlay overlay;
  Batch<float> color, alpha;  // Below. The picture itself has no alpha.

  struct Terms {
    float color, alpha, cover, share, luminance, opacity;

    GLR_INLINE float factor() const { return opacity * share * luminance; }
  };

  static GLR_INLINE float weight_of(int channel) {
    return channel == 0 ? 0.2126f : channel == 1 ? 0.7152f : 0.0722f;
  }

  GLR_INLINE int64_t cover_at(int64_t pixel, int c) const {
    return cover_channels > 1 ? pixel * channels + c : pixel;
  }

  GLR_INLINE Terms terms(int image, int64_t pixel, int c) const {
    const int64_t i = pixel * channels + c;
    Terms found = {1, 1, 1, 1, 1, opacity.data ? opacity(image, 0) : 1};
    if (overlay.color.data) found.color = overlay.color[image][i];
    if (overlay.alpha.data) found.alpha = overlay.alpha[image][i];
    if (overlay.cover.data) found.share = found.cover = overlay.cover[image][cover_at(pixel, c)];
    if (overlay.sum.data) {
      const float sum = overlay.sum[image][i];
      found.share = sum > found.cover ? found.cover / sum : 1;
    }
    if (overlay.mask.data) {
      const float* mask = overlay.mask[image] + pixel * kMaskChannels;
      found.luminance = weight_of(0) * mask[0] + weight_of(1) * mask[1] + weight_of(2) * mask[2];
    }
    return found;
  }

  GLR_INLINE void operator()(const Team& team, int x, int y, int image) const {
    if (!tiles.has(x, y, image)) return;
    tiles.for_pixels(team, x, y, [&](int64_t pixel) GLR_INLINED {
      for (int c = 0; c < channels; ++c) {
        const Terms own = terms(image, pixel, c);
        const float factor = own.factor(), kept = 1 - factor * own.alpha;
        if (factor == 0) continue;
        const int64_t i = pixel * channels + c;
        color[image][i] = kept * color[image][i] + factor * own.color;
        if (alpha.data) alpha[image][i] = kept * alpha[image][i] + factor * own.alpha;
      }
    });
  }
};
GLR_TEAM_KERNEL(LayOver)

// It reads the layers below as they were before, and turns their gradients into those from before.
struct LayOverBackward {
  struct Memory {
    float sums[kGpuTeamSize / 32];
  };

  LayOver forward;
  Batch<float> color_gradient, alpha_gradient;
  Overlay result;
  StridedSums<float> opacity_gradient;

  GLR_INLINE void operator()(const Team& team, int x, int y, int image) const {
    if (!forward.tiles.has(x, y, image)) return;
    float of_opacity = 0;
    forward.tiles.for_pixels(team, x, y,
                             [&](int64_t pixel) GLR_INLINED { of_opacity += pass(image, pixel); });
    if (!opacity_gradient.is_wanted()) return;
    float (&sums)[kGpuTeamSize / 32] = static_cast<Memory*>(team.memory)->sums;
    if (team.lane() % 32 == 0) sums[team.lane() / 32] = 0;
    team.add_from_neighbours(sums, of_opacity);
    if (team.lane() % 32 == 0) opacity_gradient.add(sums[team.lane() / 32], image, 0);
  }

  // Returns the gradient of the opacity.
  GLR_INLINE float pass(int image, int64_t pixel) const {
    float of_opacity = 0, of_luminance = 0, of_cover = 0;
    for (int c = 0; c < forward.channels; ++c) {
      const int64_t i = pixel * forward.channels + c;
      const LayOver::Terms own = forward.terms(image, pixel, c);
      const float factor = own.factor(), kept = 1 - factor * own.alpha;
      const float g = color_gradient[image][i];
      float of_alpha = -g * forward.color[image][i];
      color_gradient[image][i] = kept * g;
      if (alpha_gradient.data) {
        of_alpha += alpha_gradient[image][i] * (1 - forward.alpha[image][i]);
        alpha_gradient[image][i] *= kept;
      }
      if (result.color.data) result.color[image][i] = factor * g;
      if (result.alpha.data) result.alpha[image][i] = factor * of_alpha;
      const float of_factor = g * own.color + of_alpha * own.alpha;
      of_opacity += of_factor * own.share * own.luminance;
      of_luminance += of_factor * own.opacity * own.share;
      float of_share = of_factor * own.opacity * own.luminance;
      if (result.sum.data) {
        // Where no shape covers anything, the first to come will be alone, with a share of 1.
        const float sum = forward.overlay.sum[image][i];
        of_share = sum > 0 ? of_share / sum : 0;
        result.sum[image][i] = -own.share * of_share;
      }
      of_cover = forward.cover_channels > 1 ? of_share : of_cover + of_share;
      if (result.cover.data) result.cover[image][forward.cover_at(pixel, c)] = of_cover;
    }
    for (int c = 0; result.mask.data && c < kMaskChannels; ++c) {
      result.mask[image][pixel * kMaskChannels + c] =
          c < 3 ? LayOver::weight_of(c) * of_luminance : 0;
    }
    return of_opacity;
  }
};
GLR_TEAM_KERNEL(LayOverBackward)

}  // namespace glr::shapes::kernels
