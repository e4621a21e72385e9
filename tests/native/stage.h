// A small scene that has one of everything, as the inputs of RenderScene.
#pragma once

#include "tests/native/harness.h"

namespace glr::testing {

struct Stage {
  static constexpr int kImages = 2, kFloats = 10;

  explicit Stage(const char* engine, int samples = 1) {
    const auto floats = [](op::Shape shape, const std::vector<float>& values) {
      return Array::of(std::move(shape), values);
    };
    inputs = {
        Array{{kImages, 0, 8 * samples, 12 * samples}, {}},
        Array{{kImages, 0, 8, 12, 3}, {}},
        Array{{kImages, 0, 8, 12, 3}, {}},
        Array{{kImages, 0, 8, 12}, {}},
        floats({4, 4}, {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, -2, 0, 0, 0, 1}),
        floats({4, 4}, {2, 0, 0, 0, 0, 2, 0, 0, 0, 0, -1.2f, -1, 0, 0, -1, 0}),
        floats({3}, {1, 2, 3}),
        random<float>({9, 3}, 0, 1),
        random<float>({7, 4, 3}, 0, 1),
        floats({4, 3}, {-0.5f, -0.5f, 0, 0.5f, -0.4f, 0.1f, 0.6f, 0.5f, 0, -0.4f, 0.6f, 0.3f}),
        random<float>({kImages, 4, 2}, -1, 2),
        floats({}, {0.4f}),
        floats({2, 4, 4}, {1,  0, 0, 0.3f,  0, 1, 0, 0, 0, 0, 1, 0,    0, 0, 0, 1,
                           -1, 0, 0, -0.3f, 0, 1, 0, 0, 0, 0, 1, 0.2f, 0, 0, 0, 1}),
        random<float>({2, 3}, 0.5, 1),
        Array::of<uint32_t>({2, 3}, {0, 1, 2, 0, 2, 3}),
        Array::of<uint32_t>({kImages, 2}, {0, 2, 1, 0}),
        Array::of<uint32_t>({2}, {0, 2}),
        Array::of<uint8_t>({2, 2, 1}, {9, 90, 200, 255})};
    attributes = {{"image_count", "2"},
                  {"label_count", "1"},
                  {"float_count", "10"},
                  {"word_count", "3"},
                  {"byte_count", "1"},
                  {"engine", engine},
                  {"plan",
                   "image kind=color\nimage kind=normal\nlabel kind=instance_id\n"
                   "stage view=0 projection=1 crease_cosine=7 lit=1\n"
                   "light kind=point place=2\nlight kind=harmonics color=3\n"
                   "texture floats=4 srgb=1\ntexture bytes=0\n"
                   "mesh vertices=5 triangles=0 texture=0 texture_uv=6 filter=anisotropic\n"
                   "mesh vertices=5 triangles=0 texture=1 texture_uv=6 specular=7 two_sided=1\n"
                   "group items=0,1\n"
                   "group items=0,1,2 index=1 starts=2 slots=4 transforms=8 colors=9"}};
  }

  // The same tensors with PBR, alpha, a spot, an environment and shadows. A texture has alpha.
  Stage& enrich() {
    constexpr int kPlanes = 3 * (1 + 2 * 2);
    inputs[0].shape[2] *= kPlanes;
    inputs[8] = random<float>({7, 4, 4}, 0, 1);
    inputs[7] = random<float>({2, 9, 3}, 0, 1);
    inputs[13] = random<float>({3}, 0, 0.2f);
    attributes["plan"] =
        "image kind=color\nimage kind=normal\nlabel kind=instance_id\n"
        "stage view=0 projection=1 crease_cosine=7 lit=1 blended=2 planes=15\n"
        "light kind=spot place=2 target=9 shadow=1\nlight kind=directional place=2 shadow=1\n"
        "light kind=environment color=3\n"
        "texture floats=4 srgb=1\ntexture bytes=0\n"
        "mesh vertices=5 triangles=0 texture=0 texture_uv=6 pbr=1 alpha=blend roughness=7\n"
        "map kind=normal texture=1 texture_uv=6\n"
        "mesh vertices=5 triangles=0 texture=0 texture_uv=6 pbr=1 alpha=mask two_sided=1\n"
        "group items=0,1\n"
        "group items=0,1,2 index=1 starts=2 slots=4 transforms=8";
    return *this;
  }

  std::vector<Array> render(const Device& device) const {
    return run("RenderScene", device, inputs, attributes);
  }

  // Of half the images' squares.
  std::vector<Array> differentiate(const Device& device) const {
    const std::vector<Array> found = render(Device{});
    std::vector<Array> all = inputs;
    all.insert(all.end(), {found[3], found[0], found[1], found[0], found[1]});
    return run("RenderSceneGradient", device, all, attributes);
  }

  std::vector<Array> inputs;
  Attributes attributes;
};

}  // namespace glr::testing
