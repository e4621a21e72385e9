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

// The inputs of DrawScene: a ragged map of small polygons, in two groups, the first with a ramp.
std::vector<Array> ragged_map(int count) {
  std::vector<uint32_t> firsts(count), lengths(count);
  std::vector<double> points;
  std::mt19937 generator(0);
  for (int shape = 0; shape < count; ++shape) {
    firsts[shape] = static_cast<uint32_t>(points.size() / 2);
    lengths[shape] = 3 + shape % 3;
    for (uint32_t i = 0; i < 2 * lengths[shape]; ++i) {
      points.push_back(7.0 * (i % 2 ? shape / 97 : shape % 97) + generator() % 12000 / 1000.0);
    }
  }
  const Array one = Array::of<float>({1}, {1}), none{{0, count}, {}};
  const std::vector<Array> of_a_group = {
      none,
      Array::of({1, static_cast<int64_t>(points.size() / 2), 2}, points),
      Array::of({count}, firsts),
      Array::of({count}, lengths),
      Array::of<uint8_t>({1, 1}, {0}),
      Array::of<uint8_t>({1}, {0}),
      Array::of<uint8_t>({1}, {1}),
      Array::of<float>({1, 1}, {1}),
      Array::of<uint32_t>({1, 3}, {0, 0, 0}),
      one,
      Array::of<float>({1, 2, 2}, {1, 0, 0, 1}),
      Array::of<uint32_t>({1}, {0}),
      random<float>({count, 3}, 0, 1),
      random<float>({count}, 0.5, 1),
      Array::of<double>({2, 2, 3}, {1, 0, -20, 0, 1, -3, 0.9, 0.1, -300, 0, 1, -570})};
  std::vector<Array> inputs;
  for (const Array& input : of_a_group) inputs.insert(inputs.end(), 2, input);
  inputs[25] = random<float>({count, 1}, 0.5, 1);  // One channel, so that it may be a clip.
  inputs[29] = Array::of<double>({2, 3}, {1, 0, -2.5, 0, 1, -1.5});
  inputs.insert(
      inputs.end(),
      {none, Array::of<uint32_t>({1, 2}, {2, 1}), Array::of<double>({1, 2}, {30, 20}),
       Array::of<double>({1, 2}, {33, 24}), one, Array::of<float>({1}, {17}),
       Array::of<double>({1, 2, 3}, {1, 0, 0, 0, 1, 0}), Array{{1, 0}, {}},
       random<float>({1, 3}, 0.5, 1), random<float>({1, 3, 3}, 0, 1), Array::of<float>({1}, {0.8f}),
       random<float>({1, 1, 3}, 0, 1), Array{{0, kHeight, kWidth, 3}, {}}});
  return inputs;
}

TEST_F(Scenes, SheetsOverMoreShapesThanATileListsAtOnceMatchTheHost) {
  for (const char* plan : {"g(g)", "(gcg)", "(gmg)"}) {
    SCOPED_TRACE(plan);
    const Attributes attributes = {{"group_count", "2"},          {"ramp_table_count", "1"},
                                   {"sheet_count", "1"},          {"plan", plan},
                                   {"kind", "polygons,polygons"}, {"blend", "over,union"},
                                   {"paint", "ramp,color"},       {"antialias", "true"}};
    std::vector<Array> inputs = ragged_map(9000);
    const auto compare = [&](const char* name, std::vector<int> floats, std::vector<int> doubles) {
      const auto actual = run(name, gpu(), inputs, attributes);
      const auto wanted = run(name, Device{}, inputs, attributes);
      for (const int i : floats) EXPECT_LT(difference<float>(actual[i], wanted[i]), 2e-3) << i;
      for (const int i : doubles) EXPECT_LT(difference<double>(actual[i], wanted[i]), 0.01) << i;
    };
    compare("DrawScene", {0}, {});
    inputs.push_back(random<float>({2, kHeight, kWidth, 3}, -1, 2));
    compare("DrawSceneGradient", {8, 19, 20, 21}, {0, 1, 10, 12});
  }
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
