#include <algorithm>
#include <thread>

#include "cc/gl/devices.h"
#include "tests/native/fixture.h"

namespace glr::testing {
namespace {

using Interop = Drawing;

TEST_F(Interop, DrawsTheKnownTriangleWithoutAHostCopy) {
  const int64_t copied = counters.host_copy_bytes;
  const std::vector<Array> results = rasterize_with_gl(gpu(), scene(1, 8));
  EXPECT_EQ(counters.host_copy_bytes, copied);
  EXPECT_EQ(std::count(results[0].bits.begin(), results[0].bits.end(), 0), 15);
  EXPECT_EQ(results, expected(scene(1, 8)));
}

TEST_F(Interop, WrongCard) {
  // The fake driver refuses to register an object of another card's context.
  EXPECT_EQ(gl::egl_device_for(0).index, 2);
  EXPECT_EQ(gl::egl_device_for(1).index, 0);
  EXPECT_EQ(gl::egl_device_for(Device::kHost).index, 1);
  for (const int ordinal : {0, 1}) {
    int card = -1;
    gl::run(gpu(ordinal), [&](gl::Lease&) { card = fake_egl_current_card(); });
    EXPECT_EQ(card, ordinal);
    EXPECT_EQ(rasterize_with_gl(gpu(ordinal), scene(2, 8)), expected(scene(2, 8)));
  }
  EXPECT_EQ(error_of([] { gl::egl_device_for(2); }).value().code(), Code::kFailedPrecondition);
}

TEST_F(Interop, ASteadyCallRegistersNothingMapsOnceAndNeverWaits) {
  const Device device = gpu();
  rasterize_with_gl(device, scene(3, 16));
  const fake_cuda::State before = fake_cuda::state();
  const int64_t registrations = counters.registrations;
  for (int step = 0; step < 100; ++step) rasterize_with_gl(device, scene(3, 16));
  const fake_cuda::State after = fake_cuda::state();
  EXPECT_EQ(counters.registrations, registrations);
  EXPECT_EQ(after.live_handles, before.live_handles);
  EXPECT_EQ(after.maps - before.maps, 100);
  EXPECT_EQ(after.unmaps - before.unmaps, 100);
  EXPECT_EQ(after.host_waits, before.host_waits);
}

TEST_F(Interop, AnotherStreamWaitsForTheLastDownload) {
  PlainCall first("Rasterize", gpu(), scene(2, 16, -0.3f), kGl);
  PlainCall second("Rasterize", gpu(), scene(2, 16, 0.3f), kGl);
  first.start();
  second.start();
  EXPECT_EQ(second.results(), expected(scene(2, 16, 0.3f)));
  EXPECT_EQ(first.results(), expected(scene(2, 16, -0.3f)));
}

TEST_F(Interop, EvictionWaitsForTheLastDownload) {
  PlainCall call("Rasterize", gpu(), scene(2, 16), kGl);
  call.start();
  gl::release();
  EXPECT_EQ(call.results(), expected(scene(2, 16)));
}

TEST_F(Interop, FollowsAnArrayThatMoves) {
  fake_cuda::move_arrays(true);
  const Device device = gpu();
  for (const float shift : {-0.3f, 0.0f, 0.3f}) {
    EXPECT_EQ(rasterize_with_gl(device, scene(2, 16, shift)), expected(scene(2, 16, shift)));
  }
}

TEST_F(Interop, EvictsTheLeastRecentlyUsedAndStaysWithinTheBudget) {
  const Device device = gpu();
  constexpr int64_t kBudget = 250'000;  // Three targets of about 100 x 100 do not fit.
  gl::set_cache_budget(kBudget);
  const auto is_cached = [&](int side) {
    const int64_t created = counters.targets_created;
    rasterize_with_gl(device, scene(1, side));
    EXPECT_LE(counters.target_bytes, kBudget);
    return counters.targets_created == created;
  };
  EXPECT_FALSE(is_cached(101));
  EXPECT_FALSE(is_cached(102));
  EXPECT_TRUE(is_cached(101));
  EXPECT_FALSE(is_cached(103));
  EXPECT_TRUE(is_cached(101));
  EXPECT_FALSE(is_cached(102));
  EXPECT_EQ(counters.registrations - counters.unregistrations, 3);  // Two targets, one buffer.
}

TEST_F(Interop, SlicesALargeBatch) {
  const std::vector<Array> whole = expected(scene(7, 32));
  gl::set_cache_budget(2 * 3 * (32 * 32 * 8 + 60));  // Three images at a time.
  const int64_t draws = counters.gl_draws;
  EXPECT_EQ(rasterize_with_gl(gpu(), scene(7, 32)), whole);
  EXPECT_EQ(counters.gl_draws - draws, 3);
}

TEST_F(Interop, ServesManyThreadsOnTheirOwnStreams) {
  std::vector<std::thread> threads;
  for (int i = 0; i < 8; ++i) {
    threads.emplace_back([shift = 0.1f * static_cast<float>(i - 4)] {
      const Device device = gpu();
      const std::vector<Array> wanted = expected(scene(1, 16, shift));
      for (int step = 0; step < 20; ++step) {
        EXPECT_EQ(rasterize_with_gl(device, scene(1, 16, shift)), wanted);
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
}

TEST_F(Interop, AGpuSkipsAnIndexPastTheLastVertex) {
  std::vector<Array> inputs = scene(1, 8);
  const std::vector<Array> alone = expected(inputs);
  inputs[1] = Array::of<uint32_t>({2, 3}, {0, 1, 2, 0, 1, 3});
  EXPECT_EQ(rasterize_with_gl(gpu(), inputs), alone);
  EXPECT_EQ(error_of([&] { expected(inputs); }).value().code(), Code::kInvalidArgument);
}

TEST_F(Interop, AGradientIsClearedAndSummedOnTheStream) {
  const std::vector<Array> mesh = scene(2, 12), fragments = expected(mesh);
  const std::vector<Array> inputs = {mesh[0], mesh[1], fragments[0], fragments[1], fragments[2]};
  EXPECT_EQ(run("RasterizeGradient", gpu(), inputs), run("RasterizeGradient", Device{}, inputs));
}

}  // namespace
}  // namespace glr::testing
