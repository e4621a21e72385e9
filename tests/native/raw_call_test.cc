// The call that PyTorch makes, on a stream of the fake driver.

#include "cc/bind/raw/call.h"

#include <list>

#include "tests/native/fixture.h"

namespace glr::testing {
namespace {

class RawCalls : public Drawing {
 protected:
  bind::RawArguments arguments_for(const char* engine) {
    bind::RawArguments arguments{{1}, {}, {}, {}, card_, false, [this](int64_t bytes) {
                                   return address_of(scratch_.emplace_back((bytes + 3) / 4));
                                 }};
    for (const op::AttributeSpec& spec : declaration("Rasterize").signature().attributes)
      arguments.attributes.push_back(spec.name == "engine" ? engine : spec.default_value());
    for (Array& input : inputs_) arguments.inputs.push_back({address_of(input.bits), input.shape});
    outputs_ = wanted_;
    for (Array& output : outputs_) {
      std::fill(output.bits.begin(), output.bits.end(), 7);
      arguments.outputs.push_back({address_of(output.bits), output.shape});
    }
    return arguments;
  }

  static uintptr_t address_of(std::vector<uint32_t>& words) {
    return reinterpret_cast<uintptr_t>(words.data());
  }

  const Device card_ = gpu();
  std::vector<Array> inputs_ = scene(2, 8), outputs_;
  const std::vector<Array> wanted_ = expected(inputs_);
  std::list<std::vector<uint32_t>> scratch_;
};

TEST_F(RawCalls, QueueTheirWorkOnTheGivenStream) {
  for (const char* engine : {"compute", "gl"}) {
    bind::run_raw(declaration("Rasterize"), arguments_for(engine));
    EXPECT_FALSE(outputs_[0] == wanted_[0]) << engine;
    fake_cuda::finish(card_.stream);
    EXPECT_EQ(outputs_[0], wanted_[0]) << engine;
  }
  EXPECT_FALSE(scratch_.empty());
}

TEST_F(RawCalls, RefuseAnOutputOfAnotherShape) {
  bind::RawArguments arguments = arguments_for("compute");
  arguments.outputs[0].shape = {2, 8, 7};
  const auto error = error_of([&] { bind::run_raw(declaration("Rasterize"), arguments); });
  EXPECT_STREQ(error.value().what(),
               "rasterize: triangle_id must have shape [2, 8, 8], got [2, 8, 7]");
}

}  // namespace
}  // namespace glr::testing
