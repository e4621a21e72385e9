// The memory that a kernels::Tally adds to. Reserve every array first, and then allocate.
#pragma once

#include "cc/device/jobs.h"
#include "cc/op/summation.h"
#include "cuda_kernels/core/tally.h"

namespace glr::op {

class SumPool {
 public:
  // With one image, all share the array. `is_crowded` is for one that most pixels add to.
  kernels::RowSums reserve(int64_t images, int64_t rows, int channels, bool is_crowded = false) {
    constexpr int kMostCopied = 256;
    const int per_row = channels == 1 ? 1 : static_cast<int>(padded(channels));
    const int64_t floats = padded(images * rows * per_row);
    const bool has_copies = is_crowded && floats <= kMostCopied;
    const kernels::RowSums sums{floats_, images > 1 ? rows * per_row : 0, per_row,
                                has_copies ? static_cast<int>(floats) : 0};
    floats_ += floats * (has_copies ? kernels::RowSums::kCopies : 1);
    return sums;
  }

  // All sums start as zeros.
  void allocate(const Operation& operation, const Device& device) {
    if (floats_ > 0) data_ = operation.zeroed_scratch<float>(device, 1, floats_).data;
  }

  struct Delivery {
    kernels::RowSums sums;
    const Argument* output;  // Its last axis has the channels.
  };

  void deliver(const Device& device, const std::vector<Delivery>& deliveries) const {
    PointJobs<kernels::DeliverSums> jobs;
    for (const auto& [sums, output] : deliveries) {
      const int channels = output->shape.empty() ? 1 : output->extent(-1);
      jobs.add({data_, sums, channels, static_cast<float*>(output->data)},
               count_elements(output->shape) / channels);
    }
    jobs.launch(device);
  }

  float* data() const { return data_; }
  Totals<float> totals() const { return {data_, floats_}; }

 private:
  static int64_t padded(int64_t floats) {
    return (floats + kernels::kChannelGroup - 1) / kernels::kChannelGroup * kernels::kChannelGroup;
  }

  int64_t floats_ = 0;
  float* data_ = nullptr;
};

}  // namespace glr::op
