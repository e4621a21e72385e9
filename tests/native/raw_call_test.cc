// The call that PyTorch makes, on a stream of the fake driver.

#include "cc/bind/raw/call.h"

#include <list>

#include "cc/op/engines.h"
#include "tests/native/fixture.h"
#include "tests/native/stage.h"

namespace glr::testing {
namespace {

struct Rasterizing final : bind::RawCall {
  static inline const op::Lengths kLengths = {1};

  Rasterizing(const Device& card, std::vector<Array>& arrays, const char* engine)
      : RawCall(kLengths) {
    device = card;
    for (const op::AttributeSpec& spec : declaration("Rasterize").signature().attributes)
      attributes.push_back(spec.name == "engine" ? engine : spec.default_value());
    for (Array& array : arrays) inputs.push_back({array.bits.data(), array.shape});
    run(declaration("Rasterize"));
  }

  void* output(int, const op::TensorSpec&, const op::Shape& shape) override {
    outputs.push_back({shape, std::vector<uint32_t>(op::count_elements(shape), 7)});
    return outputs.back().bits.data();
  }

  void* scratch(const Device&, int64_t bytes) override {
    return blocks.emplace_back((bytes + 3) / 4).data();
  }

  std::vector<Array> outputs;
  std::list<std::vector<uint32_t>> blocks;
};

class RawCalls : public Drawing {
 protected:
  std::vector<Array> inputs_ = scene(2, 8);
  const std::vector<Array> wanted_ = expected(inputs_);
};

TEST_F(RawCalls, QueueTheirWorkOnTheGivenStream) {
  const Device card = gpu();
  for (const char* engine : {"compute", "gl"}) {
    const Rasterizing call(card, inputs_, engine);
    EXPECT_FALSE(call.outputs[0] == wanted_[0]) << engine;
    fake_cuda::finish(card.stream);
    EXPECT_EQ(call.outputs[0], wanted_[0]) << engine;
  }
}

TEST_F(RawCalls, InACudaGraphTakeComputeOrRefuseWhatItCannotReplay) {
  in_new_process([&] {  // Here no earlier test has made `auto` give GL up.
    const Device card = gpu(1);
    fake_cuda::pretend_capture(card.stream);
    const int64_t draws = counters.gl_draws;
    const Rasterizing call(card, inputs_, "auto");
    fake_cuda::finish(card.stream);
    EXPECT_EQ(call.outputs[0], wanted_[0]);
    EXPECT_EQ(counters.gl_draws, draws);
    EXPECT_TRUE(op::choose_engine(1).is_gl);
    expect_message([&] { Rasterizing(card, inputs_, "gl"); }, "replay this call, which draws");
    expect_message([&] { Stage("compute").render(card); }, "replay this call, which copies");
    int count = 0;
    expect_message([&] { copy_to_host(card, &count, &count, 4); }, "replay this call, which reads");
  });
}

}  // namespace
}  // namespace glr::testing
