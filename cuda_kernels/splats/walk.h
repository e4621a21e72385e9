// How a team takes the pixels of one tile through their Gaussians, from the front.
//
// It stages a batch of Splats in its memory, and finds which of the tile's eight patches each one
// reaches. A patch is a warp's 8 x 4 pixels, and looks only at those.
#pragma once

#include "cuda_kernels/splats/tiles.h"

namespace glr::kernels::splats {

constexpr int kTilePixels = kTileSide * kTileSide;
constexpr int kPatchWidth = 8, kPatchHeight = 4, kPatchPixels = kPatchWidth * kPatchHeight;
constexpr int kPatches = kTilePixels / kPatchPixels;
constexpr int kWideQuads = 4;  // More than three channels are blended 16 at a time.

// A patch takes so many Splats between two looks at whether it has ended.
constexpr int kGpuStride = 8;
constexpr int kStride = Team::kSize == 1 ? 1 : kGpuStride;

// A value for each pixel of a tile: on a GPU, a register.
template <class Value>
struct PerPixel {
  Value values[kTilePixels / Team::kSize];

  GLR_INLINE Value& operator[](int pixel) { return values[Team::kSize == 1 ? pixel : 0]; }
};

// Pixels are numbered patch by patch.
template <class Visit>
GLR_INLINE void for_pixels_of(const Team& team, int patch, const Visit& visit) {
  if constexpr (Team::kSize > 1) {
    visit(team.lane());
  } else {
    for (int i = 0; i < kPatchPixels; ++i) visit(patch * kPatchPixels + i);
  }
}

struct Tile {
  int left, top;

  GLR_INLINE int column(int pixel) const {
    return left + pixel / kPatchPixels % 2 * kPatchWidth + pixel % kPatchWidth;
  }
  GLR_INLINE int row(int pixel) const {
    return top + pixel / (2 * kPatchPixels) * kPatchHeight + pixel % kPatchPixels / kPatchWidth;
  }
  GLR_INLINE Vector2 centre(int pixel) const { return {column(pixel) + 0.5f, row(pixel) + 0.5f}; }
};

// The light that still reaches one pixel.
struct Ray {
  static constexpr float kEnded = -3.402823466e38f;

  Vector2 centre;
  float transmittance;
  float farthest;  // It sees nothing that lies deeper.

  GLR_INLINE bool is_open() const { return farthest > kEnded; }

  struct Step {
    float alpha, weight;  // Both are 0 for a Splat that does not count.
  };

  GLR_INLINE Step pass(const Footprint& print) {
    const float log_alpha = print.log_alpha(centre.x - print.x, centre.y - print.y);
    const bool counts = (log_alpha >= kLeastLogAlpha) & (print.depth <= farthest);
    if (Team::kSize == 1 && !counts) return {0, 0};
    float alpha = counts ? smaller(two_to_the(log_alpha), kMostAlpha) : 0;
    if (product_plus(-alpha, transmittance, transmittance) <= kLeastTransmittance) {
      farthest = kEnded;
      alpha = 0;
    }
    const float weight = unfused(alpha, transmittance);
    transmittance = product_plus(-alpha, transmittance, transmittance);
    return {alpha, weight};
  }
};

// The images that one pass blends, or their gradients. Any may be null.
template <class Float>
struct Images {
  Batch<Float> color, mask, depth;
};

// A narrow pass, of one quad, blends the Splats' own features. A wide one takes 16 of the colours.
template <int kQuads>
struct Blending {
  static constexpr int kFeatures = 4 * kQuads;
  static constexpr bool kIsWide = kQuads > 1;

  Tiling tiling;
  Lists lists;
  int channels;
  Batch<const float> colors;
  Batch<const float> depth_limits;  // May be null.

  // The grid is (tile columns x groups, tile rows, images).
  GLR_INLINE int groups() const { return kIsWide ? (channels + kFeatures - 1) / kFeatures : 1; }

  // The pixel's place in an image, or -1 outside it.
  GLR_INLINE int64_t offset_of(Tile tile, int pixel) const {
    const int row = tile.row(pixel), column = tile.column(pixel);
    const bool is_inside = row < tiling.size.height && column < tiling.size.width;
    return is_inside ? tiling.size.offset(row, column) : -1;
  }

  GLR_INLINE Ray ray_of(Tile tile, int pixel, int image) const {
    const int64_t offset = offset_of(tile, pixel);
    if (offset < 0) return {tile.centre(pixel), 1, Ray::kEnded};
    const float limit = depth_limits.data ? depth_limits[image][offset] : 0;
    return {tile.centre(pixel), 1, fabsf(limit) > 0 ? limit : -Ray::kEnded};
  }

  // Where a pixel of these images has a feature of this pass, or null.
  template <class Float>
  GLR_INLINE Float* find(const Images<Float>& images, int image, int64_t offset, int group,
                         int feature) const {
    if (!kIsWide && feature == kNarrowChannels)
      return images.depth.data ? images.depth[image] + offset : nullptr;
    const int channel = group * kFeatures + feature;
    if (!images.color.data || channel >= channels) return nullptr;
    return images.color[image] + offset * channels + channel;
  }
};

template <int kQuads, int kBatch>
class Walk {
 public:
  // The last slot shows nowhere. It pads the patches' lists to whole strides.
  Footprint footprints[kBatch + 1];
  Quad features[kBatch + 1][kQuads];
  uint32_t indices[kBatch + 1];

  // Calls visit(patch, slots) for each kStride slots that a patch has, while it has an open pixel.
  // All of the patch's lanes make the call.
  template <class IsOpen, class Visit>
  GLR_INLINE void run(const Team& team, const Blending<kQuads>& pass, Tile tile, int group,
                      int image, const IsOpen& is_open, const Visit& visit) {
    const auto is_patch_open = [&](int patch) GLR_INLINED {
      bool found = false;
      for_pixels_of(team, patch, [&](int pixel) { found = found || is_open(pixel); });
      return team.any_neighbour(found);
    };
    if (team.lane() == 0) {
      footprints[kBatch] = {0, 0, 0, 0, 0, 2 * kLeastLogAlpha, 0, 0};
      for (Quad& quad : features[kBatch]) quad = {};
      indices[kBatch] = 0;
    }
    Cursor cursor(pass, tile, image);
    for (bool goes_on = true; goes_on;) {
      const int count = gather(team, cursor);
      team.sync();
      team.for_each(count, [&](int slot) { stage(pass, cursor, tile, group, image, slot); });
      team.sync();
      bool any_is_open = false;
      team.for_all<kPatches * Team::kNeighbours>([&](int lane) {
        const int patch = lane / Team::kNeighbours;
        if (!is_patch_open(patch)) return;
        const int length = list(team, patch, count);
        GLR_ROLLED
        for (int first = 0; first < length; first += kStride) {
          visit(patch, lists_[patch] + first);
          if (!is_patch_open(patch)) return;
        }
        any_is_open = true;
      });
      goes_on = team.sync_and_any(any_is_open) && count == kBatch;
    }
  }

 private:
  static constexpr int kWindow = 1024;  // Entries that are tested at once.

  static GLR_INLINE int bounded(uint32_t value, uint32_t bound) {
    return value < bound ? value : bound;
  }

  // A place in the cell's list, or in the sorted rest that follows it.
  struct Cursor {
    const Keyed* entries;
    int column, row;
    int next, end, rest, rest_end;
    int window = 0, found = 0, used = 0;

    GLR_INLINE Cursor(const Blending<kQuads>& pass, Tile tile, int image)
        : entries(pass.lists.entries[image]),
          column(tile.left >> pass.tiling.unit_shift),
          row(tile.top >> pass.tiling.unit_shift) {
      const ListHeader& header = *pass.lists.headers[image];
      const int cell = pass.tiling.cell_at(column, row);
      const int gaussians = pass.lists.gaussians;
      next = gaussians + bounded(header.starts[cell], pass.lists.room);
      end = gaussians + bounded(header.starts[cell + 1], pass.lists.room);
      rest = bounded(header.listed, gaussians), rest_end = bounded(header.seen, gaussians);
    }
  };

  // Fills `indices` with the places of the next entries whose boxes hold the tile.
  GLR_INLINE int gather(const Team& team, Cursor& at) {
    int count = 0;
    while (count < kBatch) {
      if (at.used == at.found) {
        if (at.next >= at.end) at.next = at.rest, at.end = at.rest_end, at.rest = at.rest_end;
        if (at.next >= at.end) break;
        const Keyed* window = at.entries + at.next;
        const auto holds_tile = [&](int i) {
          return TileBox{read_only(window[i].key)}.holds(at.column, at.row);
        };
        at.found = team.select(least(kWindow, at.end - at.next), holds_tile, found_);
        at.window = at.next, at.next += kWindow, at.used = 0;
      }
      const int taken = least(kBatch - count, at.found - at.used);
      team.for_each(taken, [&](int i) { indices[count + i] = at.window + found_[at.used + i]; });
      count += taken, at.used += taken;
    }
    return count;
  }

  GLR_INLINE void stage(const Blending<kQuads>& pass, const Cursor& at, Tile tile, int group,
                        int image, int slot) {
    const int index = bounded(read_only(at.entries[indices[slot]].index), pass.lists.gaussians - 1);
    indices[slot] = index;
    const Splat splat = pass.lists.splats[image][index];
    const Footprint& print = splat.footprint;
    footprints[slot] = print;
    if constexpr (kQuads == 1) {
      features[slot][0] = splat.features;
    } else {
      const int first = group * 4 * kQuads;
      const float* own = pass.colors[image] + int64_t{index} * pass.channels + first;
      for (int q = 0; q < kQuads; ++q) {
        Quad quad;
        for (int c = 0; c < 4; ++c)
          quad.values[c] = first + 4 * q + c < pass.channels ? read_only(own[4 * q + c]) : 0;
        features[slot][q] = quad;
      }
    }
    uint32_t patches = 0;
    for (int patch = 0; patch < kPatches; ++patch) {
      const Vector2 low = tile.centre(patch * kPatchPixels) - Vector2{print.x, print.y};
      patches |= print.reaches(low, low + Vector2{kPatchWidth - 1, kPatchHeight - 1}) << patch;
    }
    patches_[slot] = static_cast<uint8_t>(patches);
  }

  GLR_INLINE int list(const Team& team, int patch, int count) {
    const int seat = team.lane() % Team::kNeighbours;
    int length = 0;
    for (int slot = seat; slot - seat < count; slot += Team::kNeighbours) {
      const bool reaches = slot < count && (patches_[slot] >> patch & 1);
      length = team.append_if(reaches, static_cast<uint16_t>(slot), lists_[patch], length);
    }
    if (seat < kStride) lists_[patch][length + seat] = kBatch;
    team.sync_neighbours();
    return length;
  }

  alignas(16) uint16_t lists_[kPatches][kBatch + kGpuStride];
  uint16_t found_[kWindow];
  uint8_t patches_[kBatch];
};

}  // namespace glr::kernels::splats
