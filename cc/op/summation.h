// Runs kernels that add into shared arrays, repeatably where the framework asks for that.
#pragma once

#include <tuple>
#include <utility>

#include "cc/op/arguments.h"
#include "cuda_kernels/core/sums.h"

namespace glr::op {

template <class Real>
struct Totals {
  Real* data;
  int64_t count;  // 0 if they are not wanted.
};

// The part of an output that some images add to.
template <class Real>
Totals<Real> totals_of(const Output<Real>& output, int first_image, int images) {
  const kernels::Batch<Real> all = output.batch();
  if (!output.is_wanted) return {all[first_image], 0};
  return {all[first_image],
          output.images > 1 ? images * all.stride() : count_elements(output.shape)};
}

// All of an output, filled with zeros if it is wanted.
template <class Real>
Totals<Real> zeroed(const Device& device, const Output<Real>& output) {
  if (!output.is_wanted) return {output.batch().data, 0};
  fill_with_zeros(device, output.data, output.bytes());
  return {output.batch().data, count_elements(output.shape)};
}

inline void zero_wanted_outputs(const Operation& operation, const Device& device) {
  for (const Argument* output : operation.outputs) {
    if (output->is_wanted) fill_with_zeros(device, output->data, output->bytes());
  }
}

// Makes the kernels::Adder for each of the arrays that one pass adds to.
class Adders {
 public:
  template <class Real>
  kernels::Adder<Real> operator()(Totals<Real> totals) {
    const int64_t first = std::exchange(count_, count_ + totals.count);
    const kernels::Pass pass = totals.count ? pass_ : kernels::Pass::kUnwanted;
    if (!sums_) return {totals.data, pass, nullptr, nullptr};
    const kernels::Adder<Real> adder{totals.data, pass, peaks_ + first, sums_ + first};
    if (finish_on_) {
      constexpr int kRow = kernels::FinishSums<Real>::kRow;
      launch(*finish_on_, {kRow, static_cast<int>((totals.count + kRow - 1) / kRow)},
             kernels::FinishSums<Real>{adder, totals.count});
    }
    return adder;
  }

 private:
  friend class Summation;

  kernels::Pass pass_ = kernels::Pass::kAnyOrder;
  int64_t count_ = 0;
  int64_t* sums_ = nullptr;
  uint32_t* peaks_ = nullptr;
  const Device* finish_on_ = nullptr;
};

class Summation {
 public:
  Summation(const Operation& operation, const Device& device)
      : operation_(operation), device_(device) {}

  // Calls scatter(adders...), with a kernels::Adder for each of `totals`. It may call it twice, so
  // the kernels must have no other effect that a second run would change.
  template <class Scatter, class... Real>
  void run(const Scatter& scatter, Totals<Real>... totals) {
    // Braces keep the order.
    run_listed([&](Adders& adders) { return std::tuple{adders(totals)...}; },
               [&](const auto& all) { std::apply(scatter, all); });
  }

  // The same for any number of arrays: calls scatter(list(adders)). Each call of `list` must ask
  // for the same totals in the same order.
  template <class List, class Scatter>
  void run_listed(const List& list, const Scatter& scatter) {
    Adders adders;
    const auto in_any_order = list(adders);
    const int64_t count = adders.count_;
    if (count == 0 || !operation_.call->must_repeat()) return scatter(in_any_order);
    adders.sums_ = blank_memory(count);
    adders.peaks_ = reinterpret_cast<uint32_t*>(adders.sums_ + count);
    for (const kernels::Pass pass : {kernels::Pass::kMeasure, kernels::Pass::kExact}) {
      adders.pass_ = pass;
      adders.count_ = 0;
      scatter(list(adders));
    }
    adders.count_ = 0;
    adders.finish_on_ = &device_;
    list(adders);
  }

 private:
  // Zeros for this many sums, and then as many peaks.
  int64_t* blank_memory(int64_t count) {
    const int64_t bytes = count * int64_t{sizeof(int64_t) + sizeof(uint32_t)};
    if (bytes > capacity_) {
      memory_ = operation_.scratch(device_, bytes);
      capacity_ = bytes;
    }
    fill_with_zeros(device_, memory_, bytes);
    return static_cast<int64_t*>(memory_);
  }

  const Operation& operation_;
  Device device_;
  void* memory_ = nullptr;
  int64_t capacity_ = 0;
};

// Fills an output with the sums of one kernel, which kernel_for(adder) makes.
template <class KernelFor>
void sum_into(const Output<float>& output, const Operation& operation, const Device& device,
              kernels::Grid grid, const KernelFor& kernel_for) {
  const auto scatter = [&](kernels::Adder<float> add) { launch(device, grid, kernel_for(add)); };
  Summation(operation, device).run(scatter, zeroed(device, output));
}

}  // namespace glr::op
