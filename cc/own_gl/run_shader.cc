#include "cc/op/bad_values.h"
#include "cc/op/summation.h"
#include "cc/own_gl/bytecode.h"
#include "cuda_kernels/own_gl/machine/machine.h"

namespace glr::own_gl {

using namespace op;

namespace {

using kernels::kLanes;
using kernels::ShaderArray;

struct Array {
  explicit Array(Operation* owner) : owner(owner) {}

  Operation* owner;
  Input<uint32_t> words{owner, "array", "B Y X C"};
};

// An array that the code also finds the gradient of.
struct Source {
  explicit Source(Operation* owner) : owner(owner) {}

  Operation* owner;
  Input<uint32_t> words{owner, "source", "B U V D"};
  Output<float> gradient{owner, "source", "B U V D", &words};
};

struct Result {
  explicit Result(Operation* owner) : owner(owner) {}

  Operation* owner;
  Input<float> like{owner, "like", "0 P Q E"};
  Output<uint32_t> words{owner, "result", "B P Q E"};
};

int64_t count_words(const Argument& array) {
  return count_elements({array.shape.end() - 3, array.shape.end()});
}

ShaderArray view(const Argument& array, kernels::Adder<float> add = {}) {
  return {array.view<uint32_t>(),
          static_cast<uint32_t>(count_words(array)),
          {array.extent(-3), array.extent(-2), array.extent(-1)},
          add};
}

// The code reads the sources and then the arrays by their numbers. A gradient has its source's.
struct RunShader final : Operation {
  using Operation::Operation;

  List<Source> sources{this, "source_count"};
  List<Array> arrays{this, "array_count"};
  List<Result> results{this, "result_count"};
  // Empty. Its shape carries the invocations of each image.
  Input<float> size{this, "size", "0 H W"};
  Choice<bool> is_list{this, "layout", {"pixels", "list"}};
  Text code{this, "code"};

  void check() const override {
    const auto check_count = [](const Argument& array) {
      if (count_words(array) <= INT32_MAX) return;
      throw Error(Code::kInvalidArgument,
                  "one image of a shader may have at most 2^31 numbers in "
                  "each tensor, got shape ",
                  to_string(array.shape), "; render it in tiles");
    };
    for (const Argument* input : inputs) check_count(*input);
    const kernels::Grid all = tiles();
    if (int64_t{all.x} * all.y > INT32_MAX / std::max(all.z, 1)) {
      throw Error(Code::kInvalidArgument,
                  "a call may have at most 2^37 pixels; use smaller batches");
    }
  }

  kernels::Grid tiles() const {
    const auto divide = [](int count, int each) { return count / each + (count % each > 0); };
    if (is_list.get()) return {divide(extent("W"), kLanes), 1, extent("B")};
    return {divide(extent("W"), 8), divide(extent("H"), kLanes / 8), extent("B")};
  }

  kernels::ShaderArrays upload_all(const Device& device,
                                   const std::vector<ShaderArray>& all) const {
    return {all.empty() ? nullptr : upload(device, all), static_cast<uint32_t>(all.size())};
  }

  void run(const Device& device) const override {
    const std::shared_ptr<const Bytecode> program = Bytecode::of(code.get());
    std::vector<ShaderArray> read, written;
    std::vector<Totals<float>> totals;
    for (const Source& source : sources) {
      read.push_back(view(source.words));
      totals.push_back(zeroed(device, source.gradient));
    }
    for (const Array& array : arrays) read.push_back(view(array.words));
    for (const Result& result : results) {
      fill_with_zeros(device, result.words.data, result.words.bytes());
      written.push_back(view(result.words));
    }
    kernels::ShaderRun run{};
    run.code = device.is_gpu() ? upload(device, program->code) : program->code.data();
    run.start = program->start;
    run.most_turns = program->most_turns;
    run.table_size = static_cast<uint32_t>(program->table.size());
    if (run.table_size) run.table = upload(device, program->table);
    run.inputs = upload_all(device, read);
    run.outputs = upload_all(device, written);
    run.size = image_size();
    run.is_list = is_list.get();
    run.tiles = tiles();
    run.progress = scratch<kernels::Progress>(device, 1, 1).data;
    if (device.is_gpu()) {
      run.endless_loop = watch_for(Bad::kEndlessLoop, *this);
      run.warning = watch_for(Bad::kOtherPicture, *this);
    }
    const int workers = find_room(device, *program, run);
    if (workers == 0) return;

    const auto list_gradients = [&](Adders& adders) {
      std::vector<ShaderArray> all;
      for (size_t i = 0; i < totals.size(); ++i) {
        all.push_back(view(sources[i].gradient, adders(totals[i])));
      }
      return all;
    };
    Summation(*this, device).run_listed(list_gradients, [&](const auto& gradients) {
      run.gradients = upload_all(device, gradients);
      fill_with_zeros(device, run.progress, sizeof *run.progress);
      device.is_gpu() ? run_on_gpu(device, workers, run) : run_on_host(workers, run);
    });
  }

  // Returns the number of workers.
  int find_room(const Device& device, const Bytecode& program, kernels::ShaderRun& run) const {
    // With more registers in its shared memory, a GPU would run too few warps at once.
    constexpr uint32_t kMostIfAllAreFast = 80, kFastOfMany = 32;
    constexpr int64_t kBudget = 256 << 20;
    const uint32_t each = kLanes * sizeof(uint32_t);
    const bool is_all_fast = !device.is_gpu() || program.registers <= kMostIfAllAreFast;
    run.fast_bytes = each * (is_all_fast ? program.registers : kFastOfMany);
    run.slow_bytes = each * program.registers - run.fast_bytes;
    const int64_t bytes =
        run.slow_bytes + int64_t{each} * kernels::kLoopSlots * program.kept_values + each;
    const int workers =
        static_cast<int>(std::min({int64_t{run.tiles.x} * run.tiles.y * run.tiles.z,
                                   int64_t{device.is_gpu() ? 32 * 144 : 64}, kBudget / bytes}));
    run.scratch = scratch<char>(device, workers, bytes);
    return workers;
  }

  static void run_on_gpu(const Device& device, int workers, const kernels::ShaderRun& run) {
    const auto start = [&](const auto& kernel) {
      launch_teams_on_gpu(device, {workers}, kernel, run.fast_bytes, kernels::kWarpThreads);
    };
    run.slow_bytes ? start(kernels::RunLargeShader{run}) : start(kernels::RunSmallShader{run});
  }

  static void run_on_host(int workers, const kernels::ShaderRun& run) {
    launch_teams_on_host({workers}, kernels::RunSmallShader{run}, run.fast_bytes);
    if (run.progress->has_warned) warn_on_host(Bad::kOtherPicture);
    if (!run.progress->has_endless_loop) return;
    throw Error(Code::kInvalidArgument,
                describe_bad_value(Bad::kEndlessLoop, uint64_t{run.most_turns} << 32));
  }
};
GLR_OPERATION(RunShader, "shader");

}  // namespace
}  // namespace glr::own_gl
