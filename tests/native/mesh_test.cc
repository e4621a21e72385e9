// The GPU's routes for the other mesh operations, against the host's.

#include <numeric>

#include "cc/op/engines.h"
#include "tests/native/fixture.h"

namespace glr::testing {
namespace {

constexpr int kSide = 24;

std::vector<Array> soup(int count = 9, int side = kSide) {
  Array positions = random<float>({2, 3 * count, 4}, -1, 1);
  for (size_t i = 3; i < positions.bits.size(); i += 4) positions.bits[i] = kernels::bits_of(1);
  std::vector<uint32_t> triangles(3 * count);
  std::iota(triangles.begin(), triangles.end(), 0);
  return {positions, Array::of({count, 3}, triangles), Array{{0, side, side}, {}}};
}

using Meshes = Drawing;

TEST_F(Meshes, ALayerIsPeeledWithoutAHostCopy) {
  std::vector<Array> inputs = soup();
  const std::vector<Array> front = expected(inputs);
  inputs.insert(inputs.end(), {front[0], front[2]});
  const std::vector<Array> wanted = run("RasterizeBehind", Device{}, inputs, kGl);
  ASSERT_FALSE(wanted == front);
  const int64_t copied = counters.host_copy_bytes;
  EXPECT_EQ(run("RasterizeBehind", gpu(), inputs, kGl), wanted);
  EXPECT_EQ(counters.host_copy_bytes, copied);
}

TEST_F(Meshes, ComputeDrawsTheSameOnAGpuAndNeverWaits) {
  const std::pair<int, int> cases[] = {{9, 40}, {100, 40}, {300, 20}, {300, 100}, {20'000, 128}};
  for (const auto& [count, side] : cases) {
    const std::vector<Array> inputs = soup(count, side);
    const int waits = fake_cuda::state().host_waits;
    PlainCall call("Rasterize", gpu(), inputs, kCompute);
    call.start();
    EXPECT_EQ(fake_cuda::state().host_waits, waits);
    EXPECT_EQ(call.results(), run("Rasterize", Device{}, inputs, kCompute));
  }
}

TEST_F(Meshes, AGridTooLargeForOneLaunchTakesSeveral) {
  for (const op::Shape& pixels : {op::Shape{70'000, 1, 1}, {1, 2'200'000, 1}}) {
    op::Shape vectors = pixels;
    vectors.push_back(3);
    const std::vector<Array> inputs = {
        random<float>({3, 1}, 1, 2), Array::of<uint32_t>({1, 3}, {0, 1, 2}),
        Array{pixels, std::vector<uint32_t>(op::count_elements(pixels))},
        random<float>(vectors, 0, 1)};
    EXPECT_TRUE(run("Interpolate", gpu(), inputs) == run("Interpolate", Device{}, inputs));
  }
}

TEST_F(Meshes, WithoutInteropAutoWarnsOnceAndDrawsTheSame) {
  const std::vector<Array> inputs = scene(2, 8), wanted = expected(inputs);
  ASSERT_TRUE(op::choose_engine(1).is_gl);
  fake_fail("cuGraphicsGLRegister", 0, 1000, CUDA_ERROR_UNKNOWN);
  ::testing::internal::CaptureStderr();
  for (int call = 0; call < 3; ++call) EXPECT_EQ(run("Rasterize", gpu(1), inputs), wanted);
  const std::string log = ::testing::internal::GetCapturedStderr();
  EXPECT_EQ(std::count(log.begin(), log.end(), '\n'), 1);
  EXPECT_NE(log.find("cannot share GL memory with CUDA"), std::string::npos);
  EXPECT_EQ(error_of([&] { rasterize_with_gl(gpu(1), inputs); }).value().code(),
            Code::kFailedPrecondition);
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
