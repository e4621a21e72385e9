// Cards and set-ups that differ from the usual, as their documents describe them.

#include <glad/gl.h>

#include <future>

#include "cc/cuda/cubins.h"
#include "cc/cuda/launch.h"
#include "cc/gl/devices.h"
#include "cc/gl/objects.h"
#include "cc/op/engines.h"
#include "tests/native/fixture.h"
#include "tests/native/strokes.h"

namespace glr::testing {
namespace {

using namespace std::chrono_literals;

TEST(Cards, GetTheirOwnCubinThenEarlierOnesThenPtx) {
  const auto names_for = [](int architecture) {
    std::string names;
    for (const void* image : cuda::images_for(architecture)) {
      const std::string text = static_cast<const char*>(image);
      names += " " + text.substr(text.rfind(' ') + 1);
    }
    return names;
  };
  EXPECT_EQ(names_for(72), " 72 70 PTX");
  EXPECT_EQ(names_for(75), " 70 PTX");
  EXPECT_EQ(names_for(87), " 87 80 PTX");
  EXPECT_EQ(names_for(89), " 80 PTX");
  EXPECT_EQ(names_for(103), " 100 PTX");
  EXPECT_EQ(names_for(130), " PTX");
  EXPECT_EQ(error_of([] { cuda::images_for(61); }).value().code(), Code::kFailedPrecondition);
}

TEST(Cards, TakeTheNextImageWhenOneWillNotLoad) {
  in_new_process([] {
    fake_cuda::pretend_second_card("Orin", 87);
    fake_fail("cuModuleLoadData", 0, 2, CUDA_ERROR_NO_BINARY_FOR_GPU);
    expect_message([] { run("Rasterize", gpu(1), scene(1, 8), kCompute); }, "update the driver");
    fake_fail("cuModuleLoadData", 0, 1, CUDA_ERROR_NO_BINARY_FOR_GPU);
    EXPECT_EQ(run("Rasterize", gpu(1), scene(1, 8), kCompute), run("Rasterize", {}, scene(1, 8)));
  });
}

TEST(Cards, DrawWhileAnotherLoadsItsKernels) {
  in_new_process([] {
    std::future<void> other;
    fake_cuda::before_loading([&](int ordinal) {
      if (ordinal == 1) return;
      other =
          std::async(std::launch::async, [] { run("Rasterize", gpu(1), scene(1, 8), kCompute); });
      EXPECT_EQ(other.wait_for(20s), std::future_status::ready);
    });
    run("Rasterize", gpu(0), scene(1, 8), kCompute);
    other.get();
  });
}

TEST(Cards, ForTrainingTakeCompute) {
  for (const int architecture : {70, 75, 80, 86, 89, 90, 100, 103, 120}) {
    in_new_process([=] {
      fake_cuda::pretend_second_card("B", architecture);
      const bool has_graphics = architecture % 10 > 3 || architecture == 120;
      EXPECT_EQ(op::choose_engine(1).is_gl, has_graphics) << architecture;
    });
  }
}

TEST(Cards, WithNoMemoryForGlTakeCompute) {
  in_new_process(
      [] {
        fake_cuda::limit_memory(0);
        EXPECT_EQ(run("Rasterize", gpu(1), scene(1, 8)), run("Rasterize", {}, scene(1, 8)));
        EXPECT_FALSE(op::choose_engine(1).is_gl);
      },
      "using engine=\"compute\", because GL finds no memory");
}

TEST(Cards, ThatCannotStartGlSayWhy) {
  in_new_process([] {
    fake_cuda::pretend_second_card("NVIDIA A100-SXM4-40GB MIG 1g.5gb", 80);
    expect_message([] { gl::egl_device_for(1); }, "is a MIG slice");
    setenv("WSL_DISTRO_NAME", "Ubuntu", 1);
    expect_message([] { gl::egl_device_for(0); }, "do not install a Linux NVIDIA driver");
    EXPECT_TRUE(gl::egl_device_for(Device::kHost).is_software);
  });
}

TEST(Cards, ThatAreHiddenDrawNoCpuTensors) {
  in_new_process([] {
    fake_egl_pretend_a_hidden_card();
    unsetenv("CUDA_VISIBLE_DEVICES");
    EXPECT_TRUE(gl::egl_device_for(Device::kHost).is_nvidia);
    setenv("CUDA_VISIBLE_DEVICES", "", 1);
    expect_message([] { rasterize_with_gl({}, scene(1, 8)); }, "CUDA_VISIBLE_DEVICES hides");
  });
}

TEST(Cards, ThatAreResetFailTheCall) {
  in_new_process([] {
    gl::run({}, [](gl::Lease&) {
      EXPECT_EQ(gl::integer(GL_RESET_NOTIFICATION_STRATEGY), GL_LOSE_CONTEXT_ON_RESET);
    });
    glGetGraphicsResetStatus = []() -> GLenum { return GL_INNOCENT_CONTEXT_RESET; };
    expect_message([] { rasterize_with_gl({}, scene(1, 8)); }, "the GL context was lost");
  });
}

// Returns what the call after each of three bad ones prints.
std::string warnings_after(const char* name, const std::vector<Array>& inputs,
                           const Attributes& attributes) {
  ::testing::internal::CaptureStderr();
  for (int step = 0; step < 3; ++step) {
    const int waits = fake_cuda::state().host_waits;
    PlainCall call(name, gpu(), inputs, attributes);
    call.start();
    if (attributes.at("engine") == "compute") {
      EXPECT_EQ(fake_cuda::state().host_waits, waits);
    }
    call.results();
    run("Rasterize", {}, scene(1, 2));
  }
  return ::testing::internal::GetCapturedStderr();
}

TEST(Cards, ReportABadIndexOnceAndLater) {
  for (const Attributes& engine : {kGl, kCompute}) {
    in_new_process([&] {
      std::vector<Array> inputs = scene(1, 8);
      inputs[1] = Array::of<uint32_t>({2, 3}, {0, 1, 2, 9, 9, ~0u});
      EXPECT_EQ(warnings_after("Rasterize", inputs, engine), "");
      inputs[1] = Array::of<uint32_t>({2, 3}, {0, 1, 2, 0, 7, 2});
      EXPECT_EQ(
          warnings_after("Rasterize", inputs, engine),
          "tf_glrender: warning: rasterize: in an earlier call on a GPU, indices must be below "
          "the 3 vertices, got 7, and that triangle or line was skipped; count from 0, and pad "
          "with -1\n");
    });
  }
}

TEST(Cards, ReportABadLengthAndChannel) {
  in_new_process([] {
    std::vector<Array> inputs = strokes();
    EXPECT_EQ(warnings_after("Draw", inputs, on("compute")), "");
    inputs[1] = Array::of<uint32_t>({1}, {kPoints + 1});
    inputs[5] = Array::of<uint32_t>({1}, {99});
    const std::string text = warnings_after("Draw", inputs, on("compute"));
    EXPECT_NE(text.find(concatenate("points, got ", kPoints + 1)), std::string::npos) << text;
    EXPECT_NE(text.find("channels, got 99"), std::string::npos) << text;
    EXPECT_EQ(std::count(text.begin(), text.end(), '\n'), 2) << text;
  });
}

}  // namespace
}  // namespace glr::testing
