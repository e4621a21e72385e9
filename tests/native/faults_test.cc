#include <glad/gl.h>

#include "tests/native/fixture.h"

namespace glr::testing {
namespace {

class Faults : public Drawing {
 protected:
  // Fails the first matching call of a render, then the second, and so on. Returns their number.
  static int fail_each_in_turn(const Device& device, const char* prefix, int code) {
    const std::vector<Array> inputs = scene(3, 16), wanted = expected(inputs);
    gl::set_cache_budget(2 * 2 * (16 * 16 * 12 + 60));  // Two slices.
    for (int skip = 0;; ++skip) {
      SCOPED_TRACE(skip);
      gl::release();
      fake_fail(prefix, skip, 1, code);
      const std::optional<Error> error = error_of([&] { rasterize_with_gl(device, inputs); });
      if (fake_stop_failing() == 0) return skip;
      const std::string message = error ? error->what() : "nothing was thrown";
      EXPECT_EQ(message.rfind("rasterize: ", 0), 0) << message;
      EXPECT_NE(message.find("doctor"), std::string::npos) << message;
      EXPECT_EQ(rasterize_with_gl(device, inputs), wanted);
      expect_no_leak();
    }
  }
};

TEST_F(Faults, EachCudaCall) { EXPECT_GE(fail_each_in_turn(gpu(), "cu", CUDA_ERROR_UNKNOWN), 25); }

TEST_F(Faults, EachGlCheckOnAGpu) {
  EXPECT_GE(fail_each_in_turn(gpu(), "gl", GL_INVALID_OPERATION), 9);
}

TEST_F(Faults, EachGlCheckOnTheHost) {
  EXPECT_GE(fail_each_in_turn(Device{}, "gl", GL_INVALID_OPERATION), 13);
}

TEST_F(Faults, ALostContextIsNamed) {
  fake_fail("cuLaunchKernel", 0, 1, CUDA_ERROR_ILLEGAL_ADDRESS);
  const Error error = error_of([] { rasterize_with_gl(gpu(), scene(1, 8)); }).value();
  EXPECT_NE(std::string(error.what()).find("context is lost"), std::string::npos);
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
