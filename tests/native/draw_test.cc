// The GPU's routes for 2D scenes, with its tile size and its slices, against the host's.

#include "tests/native/fixture.h"
#include "tests/native/strokes.h"

namespace glr::testing {
namespace {

using Scenes = Drawing;

TEST_F(Scenes, BothEnginesMatchTheHostWithoutAHostCopy) {
  const Array wanted = run("Draw", Device{}, strokes(), on("compute"))[0];
  const int64_t copied = counters.host_copy_bytes;
  // The cusps of these strokes crowd some rows with edges, and each route samples those
  // differently.
  EXPECT_LT(difference<float>(run("Draw", gpu(), strokes(), on("compute"))[0], wanted), 0.02);
  EXPECT_LT(difference<float>(run("Draw", gpu(), strokes(), on("gl"))[0], wanted), 0.05);
  EXPECT_EQ(counters.host_copy_bytes, copied);
}

TEST_F(Scenes, TheGradientMatchesTheHost) {
  std::vector<Array> inputs = strokes();
  inputs.push_back(random<float>({kImages, kHeight, kWidth, kChannels}, -1, 2));
  const auto actual = run("DrawGradient", gpu(), inputs, on("compute"));
  const auto wanted = run("DrawGradient", Device{}, inputs, on("compute"));
  for (const int output : {0, 4})
    EXPECT_LT(difference<double>(actual[output], wanted[output]), 0.01);
  for (const int output : {1, 2, 3, 5})
    EXPECT_LT(difference<float>(actual[output], wanted[output]), 0.01);
}

TEST_F(Scenes, SlicesGiveTheSamePictureAndASteadyCallRegistersNothing) {
  const Device device = gpu();
  const std::vector<Array> whole = run("Draw", device, strokes(), on("gl"));
  const int64_t registrations = counters.registrations, draws = counters.gl_draws;
  EXPECT_EQ(run("Draw", device, strokes(), on("gl")), whole);
  EXPECT_EQ(counters.registrations, registrations);
  gl::set_cache_budget(0);
  EXPECT_EQ(run("Draw", device, strokes(), on("gl")), whole);
  EXPECT_EQ(counters.gl_draws - draws, 1 + kImages);
}

TEST(Lists, MembersOfOneNameStandTogetherAndEachItemHasItsOwnLetters) {
  const op::Signature& signature = declaration("DrawGradient").signature({2});
  EXPECT_EQ(signature.inputs[1].label(), "points[1]");
  EXPECT_EQ(signature.inputs[3].axes, std::vector<std::string>({"B", "n1"}));
  EXPECT_EQ(signature.outputs[1].source, 1);
  EXPECT_EQ(declaration("DrawGradient").count_items(signature.inputs.size()), 2);
}

TEST(Lists, ALowerCaseAxisIsItsLetterOrOne) {
  std::vector<Array> inputs = strokes();
  inputs[7] = Array::of<float>({2}, {1, 1});
  const std::string message =
      error_of([&] { run("Draw", Device{}, inputs, on("compute")); }).value().what();
  EXPECT_NE(message.find("but opacity[0] [B, n0] is [2]"), std::string::npos) << message;
}

}  // namespace
}  // namespace glr::testing
