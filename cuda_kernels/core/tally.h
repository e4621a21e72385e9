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

  // `number` should differ between threads that run at the same time. No colour may have more
  // than `channels`.
  GLR_INLINE Tally(const Adder<float>& adder, int number, int channels = 3,
                   [[maybe_unused]] void* cache = nullptr)
      : adder_(adder), copy_(number & (RowSums::kCopies - 1)), channels_(channels) {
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

  // Adds to several rows, at the group of channels that starts at `first`. Threads that have the
  // same first row and `key` must have the same rows.
  template <int kCount>
  GLR_INLINE void add(const RowSums& to, int image, uint32_t key, const int64_t (&rows)[kCount],
                      const Vector4 (&values)[kCount], int first = 0) const {
    const RowSums sums = to;
    if (!sums.is_wanted()) return;
    const bool is_single = sums.per_row == 1;
    const int64_t start = sums.at(image, 0) + copy_ * sums.per_copy + (is_single ? 0 : first);
    int64_t index[kCount];
    Vector4 terms[kCount];
    for (int i = 0; i < kCount; ++i) {
      index[i] = start + rows[i] * sums.per_row;
      terms[i] = values[i];
    }
    if (is_single) {
      for (Vector4& term : terms) term = {total_of(term), 0, 0, 0};
    }
    add_terms(key, index, terms, is_single, channels_ > 3);
  }

  GLR_INLINE void add(const RowSums& sums, int image, int64_t row, const Vector4& value,
                      int first = 0) const {
    add<1>(sums, image, 0, {row}, {value}, first);
  }

  // To an array that has one number for each image.
  GLR_INLINE void add_number(const RowSums& sums, int image, float value) const {
    add(sums, image, 0, {value, 0, 0, 0});
  }

  // To an array of two or three channels.
  template <int kCount>
  GLR_INLINE void add_vectors(const RowSums& sums, int image, uint32_t key,
                              const int64_t (&rows)[kCount],
                              const Vector3 (&values)[kCount]) const {
    if (!sums.is_wanted()) return;
    int64_t index[kCount];
    Vector4 terms[kCount];
    for (int i = 0; i < kCount; ++i) {
      index[i] = sums.at(image, 0) + copy_ * sums.per_copy + 4 * rows[i];
      terms[i] = extended(values[i]);
    }
    add_terms(key, index, terms, false, false);
  }

  // To consecutive rows of four.
  template <int kCount>
  GLR_INLINE void add_rows(const RowSums& sums, int image, int64_t first_row,
                           const Rows<kCount>& matrix) const {
    if (!sums.is_wanted()) return;
    int64_t index[kCount];
    for (int i = 0; i < kCount; ++i)
      index[i] = sums.at(image, first_row) + copy_ * sums.per_copy + 4 * i;
    Rows<kCount> terms = matrix;
    add_terms(0, index, terms.row, false, true);
  }

 private:
  static GLR_OUT_OF_LINE void send(const Adder<float> adder, int64_t index, Vector4 value) {
    const float terms[] = {value.x, value.y, value.z, value.w};
    for (int i = 0; i < 4; ++i) {
      if (terms[i] != 0) adder(adder.totals[index + i], terms[i]);
    }
  }

#ifdef __CUDA_ARCH__
  template <int kCount>
  GLR_INLINE void add_terms(uint32_t key, const int64_t (&index)[kCount], Vector4 (&terms)[kCount],
                            [[maybe_unused]] bool is_single, bool has_fourth) const {
    if (adder_.pass != Pass::kAnyOrder) {  // Which threads arrive together is not repeatable.
      for (int i = 0; i < kCount; ++i) send(adder_, index[i], terms[i]);
      return;
    }
    if (!merge_neighbours(index[0], key, terms, has_fourth)) return;
#if __CUDA_ARCH__ >= 900
    if (!is_single) {
      for (int i = 0; i < kCount; ++i) {
        const Vector4& v = terms[i];
        atomicAdd(reinterpret_cast<float4*>(adder_.totals + index[i]),
                  float4{v.x, v.y, v.z, has_fourth ? v.w : 0});
      }
      return;
    }
    for (int i = 0; i < kCount; ++i) atomicAdd(adder_.totals + index[i], terms[i].x);
#else
    for (int i = 0; i < kCount; ++i) {
      const float all[] = {terms[i].x, terms[i].y, terms[i].z, terms[i].w};
      for (int c = 0; c < 4; ++c) {
        if (all[c] != 0) atomicAdd(adder_.totals + index[i] + c, all[c]);
      }
    }
#endif
  }

  // Sums each run of lanes with one index and key into its first lane, for which it returns true.
  template <int kCount>
  static GLR_INLINE bool merge_neighbours(int64_t index, uint32_t key, Vector4 (&terms)[kCount],
                                          bool has_fourth) {
    const uint32_t present = __activemask(), lane = threadIdx.x % 32;
    bool follows = (__shfl_up_sync(present, index, 1) == index) & (present << 1 >> lane & 1);
    if constexpr (kCount > 1) follows &= __shfl_up_sync(present, key, 1) == key;
    // A lane's bit says that it follows, and so do those after it, `distance` in all.
    uint32_t chains = __ballot_sync(present, follows);
    GLR_ROLLED for (int distance = 1; chains; chains &= chains >> distance, distance *= 2) {
      const bool takes = chains & 2u << lane;
      const auto take = [&](float& own) {
        const float other = __shfl_down_sync(present, own, distance);
        if (takes) own += other;
      };
      for (Vector4& term : terms) take(term.x), take(term.y), take(term.z);
      for (int i = 0; has_fourth && i < kCount; ++i) take(terms[i].w);
    }
    return !follows;
  }
#else
  template <int kCount>
  GLR_INLINE void add_terms(uint32_t, const int64_t (&index)[kCount],
                            const Vector4 (&terms)[kCount], bool, bool) const {
    for (int i = 0; i < kCount; ++i)
      cache_ ? hold(index[i], terms[i]) : send(adder_, index[i], terms[i]);
  }

  GLR_INLINE void hold(int64_t index, const Vector4& value) const {
    const uint32_t slot = static_cast<uint32_t>(index) * 0x9E3779B1u >> 24;
    if (cache_->index[slot] == index) return cache_->sum[slot] += value;
    if (cache_->index[slot] >= 0) send(adder_, cache_->index[slot], cache_->sum[slot]);
    cache_->index[slot] = index;
    cache_->sum[slot] = value;
  }

  Cache* cache_;
#endif

  Adder<float> adder_;
  int copy_, channels_;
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
