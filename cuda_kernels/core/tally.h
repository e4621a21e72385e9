// Adds terms to many arrays of sums, from kernels whose threads take different branches.
//
// All the arrays lie in one pool, with their rows padded to whole groups of channels, which a GPU
// adds to in one step. Terms for the same place are summed before they reach memory: on a GPU by
// neighbouring threads, and on the CPU in a small cache. cc/op/sum_pool.h lays the pool out.
#pragma once

#include "cuda_kernels/core/channels.h"
#include "cuda_kernels/core/jobs.h"
#include "cuda_kernels/core/sums.h"

namespace glr::kernels {

// Where an array lies in the pool, in floats.
struct RowSums {
  // An array that every pixel adds to has this many copies, so that threads seldom queue.
  static constexpr int kCopies = 16;

  int64_t start = -1;     // Negative if it is not wanted.
  int64_t per_image = 0;  // 0 if all images share it.
  int per_row = 0;        // With 1, it takes the sum over all channels.
  int per_copy = 0;       // 0 if it has only one.

  GLR_INLINE bool is_wanted() const { return start >= 0; }
  GLR_INLINE int64_t at(int image, int64_t row) const {
    return start + image * per_image + row * per_row;
  }

  // A group of channels, summed over the copies.
  GLR_INLINE Vector4 total(const float* pool, int image, int64_t row, int first = 0) const {
    Vector4 sum = {};
    for (int copy = 0; copy < (per_copy ? kCopies : 1); ++copy)
      sum += read_gradient(pool + at(image, row) + copy * per_copy, per_row, first);
    return sum;
  }
};

class Tally {
 public:
  // The CPU's. What it holds back reaches the pool in a fixed order.
  struct Cache {
    static constexpr int kSize = 256;

    int64_t index[kSize];
    Vector4 sum[kSize];
  };

  // `number` should differ between threads that run at the same time.
  GLR_INLINE Tally(const Adder<float>& adder, int number, [[maybe_unused]] void* cache = nullptr)
      : adder_(adder), copy_(number & (RowSums::kCopies - 1)) {
#ifndef __CUDA_ARCH__
    cache_ = static_cast<Cache*>(cache);
    for (int i = 0; cache_ && i < Cache::kSize; ++i) cache_->index[i] = -1;
#endif
  }

  Tally(const Tally&) = delete;

#ifndef __CUDA_ARCH__
  ~Tally() {
    for (int i = 0; cache_ && i < Cache::kSize; ++i) {
      if (cache_->index[i] >= 0) send(adder_, cache_->index[i], cache_->sum[i]);
    }
  }
#endif

  // To the group of channels that starts at `first`.
  GLR_INLINE void add(const RowSums& sums, int image, int64_t row, const Vector4& value,
                      int first = 0) const {
    if (!sums.is_wanted()) return;
    const bool is_single = sums.per_row == 1;
    add(sums.at(image, row) + copy_ * sums.per_copy + (is_single ? 0 : first),
        is_single ? Vector4{total_of(value), 0, 0, 0} : value);
  }

  // g x point, to the first rows of a matrix.
  GLR_INLINE void add_outer(const RowSums& sums, int image, int64_t row, const Vector3& g,
                            const Vector4& point) const {
    if (!sums.is_wanted()) return;
    GLR_ROLLED for (int i = 0; i < 3; ++i) {
      add(sums, image, row + i, (i == 0 ? g.x : i == 1 ? g.y : g.z) * point);
    }
  }

 private:
  static GLR_OUT_OF_LINE void send(const Adder<float>& adder, int64_t index, Vector4 value) {
    const float terms[] = {value.x, value.y, value.z, value.w};
    for (int i = 0; i < 4; ++i) {
      if (terms[i] != 0) adder(adder.totals[index + i], terms[i]);
    }
  }

#ifdef __CUDA_ARCH__
  GLR_INLINE void add(int64_t index, Vector4 value) const {
    // Which threads arrive together is not repeatable.
    if (adder_.pass != Pass::kAnyOrder) return send(adder_, index, value);
    if (!merge_neighbours(index, value) || is_zero(value)) return;
    float* const total = adder_.totals + index;
#if __CUDA_ARCH__ >= 900
    if (index % 4 == 0) {
      atomicAdd(reinterpret_cast<float4*>(total), float4{value.x, value.y, value.z, value.w});
    } else {
      atomicAdd(total, value.x);
    }
#else
    if (value.x != 0) atomicAdd(total, value.x);
    if (value.y != 0) atomicAdd(total + 1, value.y);
    if (value.z != 0) atomicAdd(total + 2, value.z);
    if (value.w != 0) atomicAdd(total + 3, value.w);
#endif
  }

  // Sums each run of lanes with one index into its first lane, for which it returns true.
  static GLR_INLINE bool merge_neighbours(int64_t index, Vector4& value) {
    const uint32_t present = __activemask(), lane = threadIdx.x % 32;
    const bool follows = (__shfl_up_sync(present, index, 1) == index) & (present << 1 >> lane & 1);
    const int rest = __ffs(~(__ballot_sync(present, follows) >> lane >> 1)) - 1;
    GLR_ROLLED for (int distance = 1; __any_sync(present, distance <= rest); distance *= 2) {
      const auto from = [&](float own) { return __shfl_down_sync(present, own, distance); };
      const Vector4 other = {from(value.x), from(value.y), from(value.z), from(value.w)};
      if (distance <= rest) value += other;
    }
    return !follows;
  }
#else
  GLR_INLINE void add(int64_t index, const Vector4& value) const {
    if (!cache_) return send(adder_, index, value);
    const uint32_t slot = static_cast<uint32_t>(index) * 0x9E3779B1u >> 24;
    if (cache_->index[slot] == index) return cache_->sum[slot] += value;
    if (cache_->index[slot] >= 0) send(adder_, cache_->index[slot], cache_->sum[slot]);
    cache_->index[slot] = index;
    cache_->sum[slot] = value;
  }

  Cache* cache_;
#endif

  const Adder<float>& adder_;
  int copy_;
};

// Copies an array out of the pool, without its padding. Grid: (the rows of all images, 1, 1).
struct DeliverSums {
  const float* pool;
  RowSums sums;
  int channels;
  float* result;

  GLR_INLINE void operator()(int64_t row, int, int) const {
    for (int first = 0; first < channels; first += kChannelGroup)
      write_channels(result + row * channels, channels, first, sums.total(pool, 0, row, first));
  }
};
GLR_POINT_JOBS(DeliverSums)

}  // namespace glr::kernels
