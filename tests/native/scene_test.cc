// Scenes take other routes on a GPU: kernels of their own, loose bounds, and tables to upload.

#include "tests/native/fixture.h"
#include "tests/native/stage.h"

namespace glr::testing {
namespace {

using Scenes = Drawing;

TEST_F(Scenes, AGpuGivesWhatTheHostGives) {
  for (const Attributes& options : std::vector<Attributes>{
           {}, {{"edges", "antialias"}}, {{"shading", "creased"}, {"repeatable", ""}}}) {
    for (const int samples : {1, 2}) {
      for (const char* engine : {"compute", "gl"}) {
        Stage stage(engine, samples);
        stage.attributes.insert(options.begin(), options.end());
        EXPECT_EQ(stage.render(gpu()), stage.render(Device{}));
        const std::vector<Array> found = stage.differentiate(gpu()),
                                 wanted = stage.differentiate(Device{});
        for (int i = 0; i < Stage::kFloats; ++i)
          EXPECT_LT(difference<float>(found[i], wanted[i]), 1e-4) << i;
      }
    }
  }
}

TEST_F(Scenes, DamagedCallsAreAnsweredOrRefused) {
  const char* chosen = std::getenv("TF_GLRENDER_TEST_SEEDS");
  const int seeds = 4 * (chosen ? std::atoi(chosen) : 60);
  const Device card = gpu();
  int answers = 0;
  for (int seed = 0; seed < seeds; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 generator(seed);
    const auto pick = [&](auto& items) -> auto& { return items[generator() % std::size(items)]; };
    constexpr uint32_t kWild[] = {0,          1,          3,          19,         0x7FFFFFFF,
                                  0x80000000, 0xFFFFFFFF, 0x7F800000, 0x7F7FFFFF, 0x4E6E6B28};
    const char* const edges[] = {"gradients", "antialias", "none"};
    const char* const shadings[] = {"auto", "flat", "creased"};
    Stage stage(seed % 8 < 2 ? "gl" : "compute", 1 + seed / 8 % 2);
    stage.attributes.insert({{"edges", pick(edges)}, {"shading", pick(shadings)}});
    for (int turn = 0; turn < 3; ++turn) {
      if (Array& input = pick(stage.inputs); !input.bits.empty()) pick(input.bits) = pick(kWild);
    }
    if (char& letter = pick(stage.attributes["plan"]); std::isdigit(letter) || seed % 4 == 3)
      letter = pick("0123456789 \n");
    std::vector<Array> all = stage.inputs;
    const Array image = random<float>({Stage::kImages, 8, 12, 3}, 0, 1);
    const op::Shape& size = stage.inputs[0].shape;
    all.insert(all.end(),
               {random<uint32_t>({size[0], size[2], size[3]}, 0, 9), image, image, image, image});
    const Device device = seed % 2 ? card : Device{};
    for (const auto& error : {error_of([&] { stage.render(device); }), error_of([&] {
                                run("RenderSceneGradient", device, all, stage.attributes);
                              })}) {
      answers += !error;
      if (error && error->code() != Code::kInvalidArgument) ADD_FAILURE() << error->what();
    }
  }
  EXPECT_GE(answers, seeds);
}

}  // namespace
}  // namespace glr::testing
