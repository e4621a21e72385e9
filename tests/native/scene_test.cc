// Scenes take other routes on a GPU: kernels of their own, loose bounds, and tables to upload.

#include "cc/cuda/context.h"
#include "cc/device/sort.h"
#include "tests/native/fixture.h"
#include "tests/native/stage.h"

namespace glr::testing {
namespace {

using Scenes = Drawing;

TEST_F(Scenes, AGpuGivesWhatTheHostGives) {
  for (const Attributes& options : std::vector<Attributes>{
           {}, {{"edges", "antialias"}}, {{"shading", "creased"}, {"repeatable", ""}}}) {
    for (const auto& [samples, is_rich] : {std::pair(1, false), {2, false}, {1, true}}) {
      for (const char* engine : {"compute", "gl"}) {
        Stage stage(engine, samples);
        if (is_rich) stage.enrich();
        stage.attributes.insert(options.begin(), options.end());
        const std::vector<Array> drawn = stage.render(gpu()), on_host = stage.render(Device{});
        // A GPU sums an environment in another order.
        EXPECT_LE(difference<float>(drawn[0], on_host[0]), is_rich ? 1e-5 : 0);
        for (size_t i = 1; i < drawn.size(); ++i) EXPECT_EQ(drawn[i], on_host[i]);
        const std::vector<Array> found = stage.differentiate(gpu()),
                                 wanted = stage.differentiate(Device{});
        for (int i = 0; i < Stage::kFloats; ++i)
          EXPECT_LT(difference<float>(found[i], wanted[i]), 1e-4) << i;
      }
    }
  }
}

TEST_F(Scenes, AGpusKernelsSort) {
  const Device card = gpu();
  const cuda::ScopedContext context(card.ordinal);
  for (const int64_t count : {0, 1, 5, 1024, 1025, 3000, 9000}) {
    std::mt19937_64 generator(count);
    std::vector<uint64_t> keys(2 * count), spare(2 * count);
    std::generate(keys.begin(), keys.end(), generator);
    std::vector<uint64_t> wanted = keys, found(2 * count);
    for (const int64_t start : {int64_t{0}, count})
      std::sort(wanted.begin() + start, wanted.begin() + start + count);
    SortedKeys both{{keys.data(), count}, {spare.data(), count}, count, 2};
    sort_keys(card, {&both});
    copy_to_host(card, found.data(), both.keys.data, 2 * count * int64_t{sizeof(uint64_t)});
    EXPECT_EQ(found, wanted);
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
    if (seed / 16 % 2) stage.enrich();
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
