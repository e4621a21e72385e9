// The fixture of tests that draw: each starts clean, and must leave nothing behind.
#pragma once

#include <unistd.h>

#include "cc/base/counters.h"
#include "cc/gl/threads.h"
#include "tests/fakes/egl.h"
#include "tests/fakes/faults.h"
#include "tests/native/harness.h"

namespace glr::testing {

inline const Attributes kGl = {{"engine", "gl"}}, kCompute = {{"engine", "compute"}};

inline std::vector<Array> rasterize_with_gl(const Device& device, std::vector<Array> inputs) {
  return run("Rasterize", device, std::move(inputs), kGl);
}

// For what happens once in a process. The new one must end with `output` on stderr.
inline void in_new_process(const std::function<void()>& test, const char* output = "") {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT((test(), _exit(::testing::Test::HasFailure())), ::testing::ExitedWithCode(0), output);
}

template <class Action>
void expect_message(const Action& action, const char* part) {
  const std::string message = error_of(action).value().what();
  EXPECT_NE(message.find(part), std::string::npos) << message;
}

class Drawing : public ::testing::Test {
 protected:
  // What the host route draws, which the Python tests compare with an independent reference.
  static std::vector<Array> expected(const std::vector<Array>& inputs) {
    return rasterize_with_gl(Device{}, inputs);
  }

  static void expect_no_leak() {
    gl::release();
    EXPECT_EQ(fake_cuda::state().live_handles, 0);
    EXPECT_EQ(fake_egl_live_objects(), 0);
    EXPECT_EQ(counters.registrations, counters.unregistrations);
    EXPECT_EQ(counters.live_targets, 0);
    EXPECT_EQ(counters.target_bytes, 0);
    EXPECT_EQ(fake_cuda::state().violations, std::vector<std::string>());
  }

  void TearDown() override {
    fake_stop_failing();
    fake_cuda::move_arrays(false);
    fake_cuda::limit_memory(SIZE_MAX);
    gl::set_cache_budget(std::nullopt);
    expect_no_leak();
  }
};

}  // namespace glr::testing
