// Wild calls of every operation. Under the sanitizers, any access past a tensor stops the test.

#include "cc/own_gl/gl_function.h"
#include "tests/native/caller.h"
#include "tests/native/fixture.h"

namespace glr::testing {
namespace {

using Hostile = Drawing;

TEST_F(Hostile, EachOperationAnswersOrRefuses) {
  const char* chosen = std::getenv("TF_GLRENDER_TEST_SEEDS");
  const int seeds = chosen ? std::atoi(chosen) : 60;
  const Device card = gpu();
  own_gl::set_draw_handler([](const own_gl::DrawRequest&) {});
  for (const op::Declaration* declared : op::declarations()) {
    const std::string name = declared->signature().name.substr(3);
    if (name.rfind("RenderScene", 0) == 0) continue;  // scene_test.cc damages calls that work.
    int answers = 0;
    for (int seed = 0; seed < seeds; ++seed) {
      SCOPED_TRACE(concatenate(name, ", seed ", seed));
      const RandomCall call = random_call(*declared, seed);
      const std::optional<Error> error =
          error_of([&] { run(name, seed % 2 ? card : Device{}, call.inputs, call.attributes); });
      answers += !error;
      if (error && error->code() != Code::kInvalidArgument) ADD_FAILURE() << error->what();
    }
    // Random bytes make no program. tests/backends/test_raw_ops.py starts from calls that work.
    if (name != "Shade" && name != "GlFunction" && name != "MipMaps") {
      EXPECT_GE(answers, seeds / 5) << name;
    }
  }
}

}  // namespace
}  // namespace glr::testing
