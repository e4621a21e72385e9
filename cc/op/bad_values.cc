#include "cc/op/bad_values.h"

#include <atomic>
#include <cstdio>
#include <mutex>
#include <utility>

#include "cc/cuda/driver.h"

namespace glr::op {
namespace {

constexpr int kMostWatches = 512;

struct Watch {
  Bad kind;
  std::string function;
  bool has_warned;
};

// The memory is ours and not CUDA's, so that it can be read whatever becomes of a context.
alignas(65536) std::atomic<uint64_t> words[kMostWatches];
std::atomic<int> words_in_use{0};

struct Watches {
  std::mutex mutex;
  std::vector<Watch> all;
  std::optional<bool> can_report;
};

Watches& watches() {
  static Watches& kept = *new Watches;
  return kept;
}

bool share_words_with_gpus() {
  const CUresult result = cuda::driver().cuMemHostRegister(
      words, sizeof words, CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP);
  if (result == CUDA_ERROR_NOT_SUPPORTED) return false;
  cuda::check(result, "cuMemHostRegister");
  return true;
}

struct Complaint {
  std::string fault, outcome, remedy;
};

Complaint complaint_of(Bad kind, uint64_t word) {
  const auto value = static_cast<int32_t>(word);
  const uint64_t limit = (word & ~kernels::BadValue::kIsSet) >> 32;
  switch (kind) {
    case Bad::kIndex:
      return {concatenate("indices must be below the ", limit, " vertices, got ", value),
              "and that triangle or line was skipped", "count from 0, and pad with -1"};
    case Bad::kLength:
      return {concatenate("lengths must be from 0 to the ", limit, " points, got ", value),
              "which was clamped", "pad the points to the longest"};
    case Bad::kChannel:
      return {concatenate("channel must leave room for the colour in the ", limit,
                          " channels, got ", value),
              "and what lay beyond was skipped", "count from 0, or pass more channels"};
    case Bad::kInstance:
      return {concatenate("instances.index must index the ", limit, " meshes, got ", value),
              "and that instance was skipped", "count from 0, and pad with -1"};
    case Bad::kEndlessLoop:
      return {concatenate("a shader's loops may take at most ", limit,
                          " turns in all, and needed more"),
              "so its results were NaN", "look for a loop that never ends"};
    case Bad::kOtherPicture:
      return {"a shader's gradient came from another picture than GL drew",
              "as happens with hashes such as fract(sin(x) * 43758.5)",
              "use engine=\"compute\", with which both agree"};
    default:
      return {concatenate("an image may show at most ", limit, " triangles, got more"),
              "and the last were skipped", "use coarser meshes far away"};
  }
}

}  // namespace

std::string describe_bad_value(Bad kind, uint64_t word) {
  const Complaint complaint = complaint_of(kind, word);
  return complaint.fault + "; " + complaint.remedy;
}

kernels::BadValue watch_for(Bad kind, const Operation& operation) {
  auto& [mutex, all, can_report] = watches();
  std::unique_lock lock(mutex);
  if (!can_report) can_report = share_words_with_gpus();
  const std::string& function = operation.signature->function;
  size_t index = 0;
  while (index < all.size() && (all[index].kind != kind || all[index].function != function))
    ++index;
  if (index == all.size()) all.push_back({kind, function, false});
  words_in_use = static_cast<int>(all.size());
  if (!*can_report || all[index].has_warned) return {};
  lock.unlock();  // The driver may be busy loading kernels for this GPU.
  CUdeviceptr on_device;
  GLR_CUDA(cuMemHostGetDevicePointer, &on_device, words + index, 0);
  return {reinterpret_cast<uint64_t*>(on_device)};
}

void warn_on_host(Bad kind) {
  static std::atomic<uint32_t> given{0};
  const uint32_t bit = 1u << static_cast<int>(kind);
  if (given.fetch_or(bit) & bit) return;
  const auto [fault, outcome, remedy] = complaint_of(kind, 0);
  std::fprintf(stderr, "tf_glrender: warning: %s, %s; %s\n", fault.c_str(), outcome.c_str(),
               remedy.c_str());
}

void warn_of_bad_values() {
  for (int index = 0, count = words_in_use; index < count; ++index) {
    if (words[index].load(std::memory_order_relaxed) == 0) continue;
    const std::lock_guard lock(watches().mutex);
    const uint64_t word = words[index].exchange(0);
    Watch& watch = watches().all[index];
    if (std::exchange(watch.has_warned, true)) continue;
    const auto [fault, outcome, remedy] = complaint_of(watch.kind, word);
    const std::string text = concatenate(fault, ", ", outcome, "; ", remedy);
    std::fprintf(stderr, "tf_glrender: warning: %s: in an earlier call on a GPU, %s\n",
                 watch.function.c_str(), text.c_str());
  }
}

}  // namespace glr::op
