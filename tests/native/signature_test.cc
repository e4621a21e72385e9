#include "tests/native/harness.h"

namespace glr::testing {
namespace {

using op::kUnknown;
using Shapes = std::vector<op::Shape>;

Shapes infer(const char* name, const Shapes& inputs) {
  return op::infer_shapes(declaration(name).signature(), inputs);
}

op::Shape rasterized(const op::Shape& positions, const op::Shape& triangles) {
  return infer("Rasterize", {positions, triangles, {0, 5, 7}})[0];
}

std::string complaint(const char* name, const Shapes& inputs) {
  return error_of([&] { infer(name, inputs); }).value().what();
}

TEST(Signature, LettersAndNumbersGiveTheOutputs) {
  EXPECT_EQ(infer("Rasterize", {{2, 9, 4}, {6, 3}, {0, 5, 7}}),
            Shapes({{2, 5, 7}, {2, 5, 7, 3}, {2, 5, 7}}));
}

TEST(Signature, TheBatchAxisBroadcastsOrIsAbsent) {
  EXPECT_EQ(rasterized({9, 4}, {6, 3}), op::Shape({5, 7}));
  EXPECT_EQ(rasterized({1, 9, 4}, {6, 3}), op::Shape({1, 5, 7}));
  EXPECT_EQ(rasterized({1, 9, 4}, {4, 6, 3}), op::Shape({4, 5, 7}));
  EXPECT_EQ(rasterized({1, 9, 4}, {0, 6, 3}), op::Shape({0, 5, 7}));
}

TEST(Signature, AnUnknownBatchYieldsOnlyToOneThatIsNotShared) {
  EXPECT_EQ(rasterized({kUnknown, 9, 4}, {1, 6, 3}), op::Shape({kUnknown, 5, 7}));
  EXPECT_EQ(rasterized({kUnknown, 9, kUnknown}, {4, 6, 3}), op::Shape({4, 5, 7}));
}

TEST(Signature, AGradientHasTheShapeOfItsInput) {
  for (const op::Shape& vertices : Shapes{{9, 3}, {1, 9, 3}, {4, 9, 3}}) {
    EXPECT_EQ(infer("VertexNormalsGradient", {vertices, {4, 6, 3}, {4, 9, 3}})[0], vertices);
  }
}

TEST(Signature, MessagesNameTheArgumentsAndTheRemedy) {
  EXPECT_EQ(complaint("Rasterize", {{8, 100, 3}, {6, 3}, {0, 5, 7}}),
            "positions must have shape [B, V, 4], got [8, 100, 3]; append w = 1, or use "
            "render_mesh with a camera");
  EXPECT_EQ(complaint("Rasterize", {{2, 9, 4}, {3, 6, 3}, {0, 5, 7}}),
            "positions [B, V, 4] is [2, 9, 4], but triangles [B, T, 3] is [3, 6, 3]; give them the "
            "same B, or a batch of 1 to share");
}

TEST(Signature, DigitsMustFitTheArgumentsAndSpareNoneThatIsNeeded) {
  const std::vector<Array> mesh = scene(1, 4), fragments = run("Rasterize", Device{}, mesh);
  const std::vector<Array> inputs = {mesh[0], mesh[1], fragments[0], fragments[1],
                                     random<float>({1, 4, 4}, 1, 2)};
  const auto with = [&](const char* digits) {
    return run("RasterizeGradient", Device{}, inputs, {{"given", digits}});
  };
  EXPECT_EQ(with("11100")[0].bits, std::vector<uint32_t>(12));
  EXPECT_FALSE(with("11110") == with("11111"));
  for (const char* wrong : {"1111", "111111", "01111", "1111x"}) {
    EXPECT_TRUE(error_of([&] { with(wrong); })) << wrong;
  }
}

TEST(Signature, OnlyTheBatchAxisBroadcasts) {
  EXPECT_NE(complaint("VertexNormalsGradient", {{9, 3}, {6, 3}, {1, 3}}).find("the same V"),
            std::string::npos);
}

TEST(Signature, RefusesSizesThatWouldOverflow) {
  EXPECT_NE(complaint("Rasterize", {{INT32_MAX, 0, 4}, {0, 3}, {0, 32768, 32768}}).find("large"),
            std::string::npos);
}

}  // namespace
}  // namespace glr::testing
