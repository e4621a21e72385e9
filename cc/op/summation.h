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

class Summation {
 public:
  Summation(const Operation& operation, const Device& device)
      : operation_(operation), device_(device) {}

  // Calls scatter(adders...), with a kernels::Adder for each of `totals`. It may call it twice, so
  // the kernels must have no other effect that a second run would change.
  template <class Scatter, class... Real>
  void run(const Scatter& scatter, Totals<Real>... totals) {
    using kernels::Adder;
    using kernels::Pass;
    const auto pass_for = [](auto each, Pass pass) { return each.count ? pass : Pass::kUnwanted; };
    const int64_t count = (totals.count + ...);
    if (count == 0 || !operation_.call->must_repeat()) {
      return scatter(
          Adder<Real>{totals.data, pass_for(totals, Pass::kAnyOrder), nullptr, nullptr}...);
    }
    int64_t* const sums = blank_memory(count);
    const auto with_adders = [&](Pass pass, const auto& use) {
      int64_t next = 0;
      const auto adder_for = [&](auto each) {
        const int64_t first = std::exchange(next, next + each.count);
        return Adder<std::remove_pointer_t<decltype(each.data)>>{
            each.data, pass_for(each, pass), reinterpret_cast<uint32_t*>(sums + count) + first,
            sums + first};
      };
      std::apply(use, std::tuple{adder_for(totals)...});  // Braces keep the order.
    };
    with_adders(Pass::kMeasure, scatter);
    with_adders(Pass::kExact, scatter);
    with_adders(Pass::kExact, [&](Adder<Real>... adders) { (finish(adders, totals.count), ...); });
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

  template <class Real>
  void finish(const kernels::Adder<Real>& adder, int64_t count) const {
    constexpr int kRow = kernels::FinishSums<Real>::kRow;
    launch(device_, {kRow, static_cast<int>((count + kRow - 1) / kRow)},
           kernels::FinishSums<Real>{adder, count});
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
