// image = b_0 a_0 + b_1 a_1 + b_2 a_2, for the attributes a_i at the visible triangle's corners.
#pragma once

#include "cuda_kernels/core/stretches.h"
#include "cuda_kernels/mesh/triangle.h"

namespace glr::mesh::kernels {

using namespace glr::kernels;

// Channels go this many at a time, so that their reads overlap.
constexpr int kChannelsAtOnce = 3;

// Vertex attributes, and the triangle that each pixel takes them from.
struct AttributeLookup {
  Batch<const float> attributes;
  int channels;
  Topology topology;
  ImageSize size;
  Batch<const uint32_t> triangle_id;

  GLR_INLINE uint32_t id_at(int image, int64_t pixel) const {
    return read_only(triangle_id[image][pixel]);
  }

  GLR_INLINE bool find(int image, uint32_t id, const float* (&corner)[3]) const {
    Corners corners;
    if (!topology.find(image, id, corners)) return false;
    for (int i = 0; i < 3; ++i)
      corner[i] = attributes[image] + int64_t{corners.vertex[i]} * channels;
    return true;
  }

  static GLR_INLINE Vector3 values(const float* const (&corner)[3], int c) {
    return {read_only(corner[0][c]), read_only(corner[1][c]), read_only(corner[2][c])};
  }

  // Adds to the attributes' gradient, and is called as `sum_stretches` is. For each pixel and group
  // of channels, terms_of(row, column, first channel, terms) fills in the three corners' terms for
  // each channel, and returns the triangle.
  template <class TermsOf>
  GLR_INLINE void scatter(const Blocks& blocks, int x, int y, int image, float* gradient,
                          const Adder<float>& add, const TermsOf& terms_of) const {
    constexpr int kCount = 3 * kChannelsAtOnce;
    for (int first = 0; first < channels; first += least(kChannelsAtOnce, channels - first)) {
      const auto flat_terms = [&](int row, int column, float (&flat)[kCount]) GLR_INLINED {
        Vector3 terms[kChannelsAtOnce] = {};
        const uint32_t id = terms_of(row, column, first, terms);
        for (int c = 0; c < kChannelsAtOnce; ++c) {
          flat[c] = terms[c].x;
          flat[kChannelsAtOnce + c] = terms[c].y;
          flat[2 * kChannelsAtOnce + c] = terms[c].z;
        }
        return id;
      };
      blocks.sum_stretches<uint32_t, kCount>(
          x, y, flat_terms, [&](uint32_t id, const float (&sums)[kCount]) GLR_INLINED {
            const Corners corners = topology.corners_of(image, id);
            for (int i = 0; i < 3; ++i) {
              add.three(gradient + int64_t{corners.vertex[i]} * channels + first, sums[3 * i],
                        sums[3 * i + 1], sums[3 * i + 2]);
            }
          });
    }
  }
};

// Grid: (columns, rows / kRows, images).
struct BlendAttributes {
  static constexpr int kRows = 4;  // Whose reads overlap.

  AttributeLookup lookup;
  Batch<const Vector3> barycentrics;
  Batch<float> result;

  GLR_INLINE void operator()(int column, int band, int image) const {
    // Past the end, the last row is done again.
    const auto pixel = [&](int i) {
      return lookup.size.offset(least(band * kRows + i, lookup.size.height - 1), column);
    };
    uint32_t id[kRows];
    Vector3 b[kRows];
    for (int i = 0; i < kRows; ++i) id[i] = lookup.id_at(image, pixel(i));
    for (int i = 0; i < kRows; ++i) {
      b[i] = id[i] == kNoTriangle ? Vector3{} : read_only(barycentrics[image][pixel(i)]);
    }
    for (int i = 0; i < kRows; ++i)
      blend(image, id[i], b[i], result[image] + pixel(i) * lookup.channels);
  }

  GLR_INLINE void blend(int image, uint32_t id, const Vector3& b, float* values) const {
    const float* corner[3] = {};
    const bool is_covered = lookup.find(image, id, corner);
    if (!is_covered) lookup.topology.report(image, id);
    const auto value = [&](int c) { return is_covered ? dot(b, lookup.values(corner, c)) : 0; };
    if (lookup.channels == 3) {
      *reinterpret_cast<Vector3*>(values) = {value(0), value(1), value(2)};
      return;
    }
    GLR_ROLLED for (int c = 0; c < lookup.channels; ++c) values[c] = value(c);
  }
};
GLR_KERNEL(BlendAttributes)

// A channel's term in the gradient of the barycentrics. Where it is unused, an attribute may be
// NaN.
GLR_INLINE Vector3 weights_term(float upstream, const Vector3& values) {
  return upstream == 0 ? Vector3{} : upstream * values;
}

// Grid: (columns, rows, images that have barycentrics of their own).
struct GatherBarycentricGradient {
  AttributeLookup lookup;
  Batch<const float> image_gradient;
  int sharing_images;
  Batch<Vector3> barycentrics_gradient;

  GLR_INLINE void operator()(int column, int row, int first) const {
    const int64_t pixel = lookup.size.offset(row, column);
    Vector3 sum = {0, 0, 0};
    for (int image = first; image < first + sharing_images; ++image) {
      const float* corner[3];
      if (!lookup.find(image, lookup.id_at(image, pixel), corner)) continue;
      const float* upstream = image_gradient[image] + pixel * lookup.channels;
      for (int c = 0; c < lookup.channels; ++c)
        sum = sum + weights_term(upstream[c], lookup.values(corner, c));
    }
    barycentrics_gradient[first][pixel] = sum;
  }
};
GLR_KERNEL(GatherBarycentricGradient)

// Grid: that of the blocks.
struct ScatterAttributeGradient {
  AttributeLookup lookup;
  Blocks blocks;
  Batch<const Vector3> barycentrics;
  Batch<const float> image_gradient;
  Batch<Vector3> barycentrics_gradient;  // Null unless this kernel is to write it.
  Batch<float> attributes_gradient;
  Adder<float> add;

  GLR_INLINE void operator()(int x, int y, int image) const {
    const auto terms_of = [&](int row, int column, int first,
                              Vector3(&terms)[kChannelsAtOnce]) GLR_INLINED {
      const int64_t pixel = lookup.size.offset(row, column);
      uint32_t id = lookup.id_at(image, pixel);
      Vector3 of_weights = {0, 0, 0};
      if (id != kNoTriangle) {
        const Vector3 b = read_only(barycentrics[image][pixel]);
        float upstream[kChannelsAtOnce];
        for (int c = 0; c < kChannelsAtOnce; ++c) {
          upstream[c] = c < lookup.channels - first
                            ? read_only(image_gradient[image][pixel * lookup.channels + first + c])
                            : 0;
        }
        const float* corner[3] = {};
        if (!lookup.find(image, id, corner)) id = kNoTriangle;
        for (int c = 0; c < kChannelsAtOnce; ++c) {
          if (id == kNoTriangle || c >= lookup.channels - first) continue;
          terms[c] = upstream[c] * b;
          if (!barycentrics_gradient.data) continue;
          of_weights = of_weights + weights_term(upstream[c], lookup.values(corner, first + c));
        }
      }
      if (barycentrics_gradient.data) {
        Vector3& total = barycentrics_gradient[image][pixel];
        total = first == 0 ? of_weights : total + of_weights;
      }
      return id;
    };
    lookup.scatter(blocks, x, y, image, attributes_gradient[image], add, terms_of);
  }
};
GLR_KERNEL(ScatterAttributeGradient)

}  // namespace glr::mesh::kernels
