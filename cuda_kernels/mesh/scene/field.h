// One of a scene's float tensors, as rows of channels, and where its gradient goes.
#pragma once

#include "cuda_kernels/core/tally.h"

namespace glr::mesh::kernels {

using namespace glr::kernels;

struct alignas(16) Field {
  Batch<const float> values = {};  // Null if the scene has none.
  RowSums sums;
  int channels = 0;

  GLR_INLINE bool exists() const { return values.data != nullptr; }

  // The group of channels that starts at `first`.
  GLR_INLINE Vector4 read(int image, int64_t row = 0, int first = 0) const {
    return read_channels(values[image] + row * channels, channels, first);
  }

  GLR_INLINE Vector4 read_or(float missing, int image, int64_t row = 0, int first = 0) const {
    return exists() ? read(image, row, first) : all_four(missing);
  }

  // Of a field with three channels, and of one with two.
  GLR_INLINE Vector3 vector(int image, int64_t row = 0) const {
    return read_only(reinterpret_cast<const Vector3*>(values[image])[row]);
  }

  GLR_INLINE Vector2 pair(int image, int64_t row) const {
    const float* const first = values[image] + 2 * row;
    return {read_only(first[0]), read_only(first[1])};
  }

  GLR_INLINE float number_or(float missing, int image) const {
    return exists() ? read_only(*values[image]) : missing;
  }
};

}  // namespace glr::mesh::kernels
