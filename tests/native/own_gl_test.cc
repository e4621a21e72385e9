#include "tests/native/own_gl.h"

#include <numeric>

#include "cc/own_gl/egl_frames.h"
#include "cc/own_gl/shared_buffer.h"
#include "cc/own_gl/user_drawing.h"
#include "tests/native/fixture.h"

namespace glr::testing {
namespace {

using OwnGl = Drawing;

TEST_F(OwnGl, AShaderRunsFromTensorToTensorInSlices) {
  const int64_t copied = counters.host_copy_bytes, draws = counters.gl_draws;
  gl::set_cache_budget(2 * 2 * 3 * 15 * 16);
  const std::vector<Array> images = run("Shade", gpu(), shader_inputs(5, 1), kShader);
  EXPECT_EQ(images[0].bits, shader_inputs(5, 1)[4].bits);
  EXPECT_EQ(images[1].bits, std::vector<uint32_t>(5 * 15, -7));
  EXPECT_EQ(counters.gl_draws - draws, 3);
  EXPECT_EQ(counters.host_copy_bytes, copied);
}

TEST_F(OwnGl, ASteadyCallCompilesAndRegistersNothingMapsOnceAndNeverWaits) {
  const Device device = gpu();
  const auto step = [&](float value) {
    const std::vector<float> colors = {value, 1, 2, 3, 4, 5, 6, value};
    EXPECT_EQ(run("GlFunction", device, clearing_inputs(colors))[0].bits,
              Array::of({}, colors).bits);
    EXPECT_EQ(run("Shade", device, shader_inputs(2, value), kShader)[0].bits[0],
              kernels::bits_of(value));
  };
  step(1);
  const fake_cuda::State before = fake_cuda::state();
  const int64_t registrations = counters.registrations, links = fake_egl_links();
  const int objects = fake_egl_live_objects();
  for (int value = 2; value < 52; ++value) step(static_cast<float>(value));
  EXPECT_EQ(counters.registrations, registrations);
  EXPECT_EQ(fake_egl_links(), links);
  EXPECT_EQ(fake_egl_live_objects(), objects);
  EXPECT_EQ(fake_cuda::state().maps - before.maps, 100);
  EXPECT_EQ(fake_cuda::state().host_waits, before.host_waits);
}

TEST_F(OwnGl, ABufferIsOrderedOnTheUsersStream) {
  const Device device = gpu();
  std::array<char, 4> seen{1, 2, 3, 4};
  own_gl::SharedBuffer buffer(0, 4);
  own_gl::call_for_user(0, [&] { glNamedBufferSubData(buffer.name(), 0, 4, seen.data()); });
  const int waits = fake_cuda::state().host_waits;
  void* pointer = buffer.map(device.stream);
  {
    const cuda::ScopedContext context(0);
    fill_with_zeros(device, pointer, 2);
  }
  buffer.unmap(device.stream);
  EXPECT_EQ(fake_cuda::state().host_waits, waits);
  own_gl::call_for_user(0, [&] { glGetNamedBufferSubData(buffer.name(), 0, 4, seen.data()); });
  EXPECT_EQ(seen, (std::array<char, 4>{0, 0, 3, 4}));
  const Error error = error_of([&] { buffer.map(fake_cuda::new_stream(1)); }).value();
  EXPECT_NE(std::string(error.what()).find("primary context"), std::string::npos);
}

TEST_F(OwnGl, FramesOfBothTypesAreCopiedBeforeTheCallReturns) {
  std::vector<char> pixels(2 * 3 * 4), copied(pixels.size());
  std::iota(pixels.begin(), pixels.end(), 1);
  const own_gl::EglImage image(0, fake_cuda::new_egl_image(pixels, 2, 3));
  own_gl::copy_plane(0, {image.frame().planes[0], true, 0, 12, 2}, copied.data(), nullptr);
  EXPECT_EQ(copied, pixels);

  copied.resize(4);
  own_gl::copy_plane(0, {pixels.data(), false, 12, 2, 2}, copied.data(), gpu().stream);
  EXPECT_EQ(copied, (std::vector<char>{1, 2, 13, 14}));
  EXPECT_EQ(error_of([&] { own_gl::EglImage(0, pixels.data()); }).value().code(),
            Code::kInvalidArgument);
}

}  // namespace
}  // namespace glr::testing
