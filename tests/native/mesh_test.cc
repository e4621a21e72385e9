// The GPU's routes for the other mesh operations, against the host's.

#include <numeric>

#include "tests/native/fixture.h"

namespace glr::testing {
namespace {

constexpr int kSide = 24, kTriangles = 9;

std::vector<Array> soup() {
  Array positions = random<float>({2, 3 * kTriangles, 4}, -1, 1);
  for (size_t i = 3; i < positions.bits.size(); i += 4) positions.bits[i] = kernels::bits_of(1);
  std::vector<uint32_t> triangles(3 * kTriangles);
  std::iota(triangles.begin(), triangles.end(), 0);
  return {positions, Array::of({kTriangles, 3}, triangles), Array{{0, kSide, kSide}, {}}};
}

using Meshes = Drawing;

TEST_F(Meshes, ALayerIsPeeledWithoutAHostCopy) {
  std::vector<Array> inputs = soup();
  const std::vector<Array> front = expected(inputs);
  inputs.insert(inputs.end(), {front[0], front[2]});
  const std::vector<Array> wanted = run("RasterizeBehind", Device{}, inputs);
  ASSERT_FALSE(wanted == front);
  const int64_t copied = counters.host_copy_bytes;
  EXPECT_EQ(run("RasterizeBehind", gpu(), inputs, {{"engine", "gl"}}), wanted);
  EXPECT_EQ(counters.host_copy_bytes, copied);
}

TEST_F(Meshes, ThreadsThatShareATriangleFindTheSameEdges) {
  std::vector<Array> inputs = soup();
  inputs[2] = expected(inputs)[0];
  inputs[2].shape = {2, 1, kSide, kSide};
  inputs.insert(inputs.end(), 2, random<float>({2, kSide, kSide, 3}, 0, 1));
  for (const char* name : {"BoundaryGradient", "AntialiasGradient"}) {
    const Attributes repeatable = {{"repeatable", ""}};
    const std::vector<Array> wanted = run(name, Device{}, inputs, repeatable);
    EXPECT_EQ(run(name, gpu(), inputs, repeatable), wanted);
    EXPECT_LT(difference<float>(run(name, gpu(), inputs)[0], wanted[0]), 1e-5);
  }
}

}  // namespace
}  // namespace glr::testing
