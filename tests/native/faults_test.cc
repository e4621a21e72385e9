#include "tests/native/fixture.h"

namespace glr::testing {
namespace {

using Faults = Drawing;

TEST_F(Faults, ALostContextIsNamed) {
  fake_fail("cuLaunchKernel", 0, 1, CUDA_ERROR_ILLEGAL_ADDRESS);
  const Error error = error_of([] { rasterize_with_gl(gpu(), scene(1, 8)); }).value();
  EXPECT_NE(std::string(error.what()).find("context is lost"), std::string::npos);
}

TEST_F(Faults, ALostGlContextIsNamed) {
  fake_fail("glDrawElements", 0, 1, /*GL_CONTEXT_LOST=*/0x507);
  const Error error = error_of([] { rasterize_with_gl(gpu(), scene(1, 8)); }).value();
  EXPECT_NE(std::string(error.what()).find("context was lost"), std::string::npos);
}

TEST_F(Faults, ShortMemoryMeansMoreSlicesFromThenOn) {
  const Device device = gpu();
  const std::vector<Array> inputs = scene(24, 512), wanted = expected(inputs);
  fake_cuda::limit_memory(10 << 20);  // The batch's ids take 24 MiB.
  EXPECT_EQ(rasterize_with_gl(device, inputs), wanted);
  const int64_t registrations = counters.registrations;
  EXPECT_EQ(rasterize_with_gl(device, inputs), wanted);
  EXPECT_EQ(counters.registrations, registrations);
}

TEST_F(Faults, NoRoomForOneImageIsResourceExhausted) {
  const Device device = gpu();
  fake_cuda::limit_memory(100'000);
  const Error error = error_of([&] { rasterize_with_gl(device, scene(4, 256)); }).value();
  EXPECT_EQ(error.code(), Code::kResourceExhausted);
  EXPECT_NE(std::string(error.what()).find("set_memory_growth"), std::string::npos);
  EXPECT_EQ(rasterize_with_gl(device, scene(1, 8)), expected(scene(1, 8)));
}

}  // namespace
}  // namespace glr::testing
