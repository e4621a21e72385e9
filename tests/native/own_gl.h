// Small uses of users' own GL, for several tests.
#pragma once

#include <glad/gl.h>

#include "cc/own_gl/gl_function.h"
#include "tests/native/harness.h"

namespace glr::testing {

inline const Attributes kShader = {{"vertex_source", R"(#version 450
        in vec2 corner;
        void main() { gl_Position = vec4(corner, 0, 1); })"},
                                   {"fragment_source", R"(#version 450
        uniform sampler2D photo;
        layout(std140) uniform Block { float gain; };
        out vec3 color;
        out int id;
        void main() { color = gain * texelFetch(photo, ivec2(gl_FragCoord), 0).rgb; id = -7; })"},
                                   {"input_name", "corner,photo,gain"},
                                   {"role", "attribute,texture,uniform"},
                                   {"input_type", "float32,float32,float32"},
                                   {"filter", "linear,linear,linear"},
                                   {"wrap", "clamp,clamp,clamp"},
                                   {"output_name", "color,id,"},
                                   {"output_type", "float32,int32,uint8"},
                                   {"background", ",,"},
                                   {"depth_test", "true"}};

// The inputs of Shade for kShader: photos of 3 x 5 that hold 1, 2, 3 and so on, times `gain`.
inline std::vector<Array> shader_inputs(int images, float gain) {
  std::vector<float> photos(images * 45);
  for (size_t i = 0; i < photos.size(); ++i) photos[i] = static_cast<float>(i + 1);
  return {Array{{0, 3, 5, 3, 4}, {}},
          Array{{0, 3, 5, 1, 4}, {}},
          Array{{0, 0, 0, 0, 0}, {}},
          Array::of<float>({1, 3, 2, 4}, {-1, -1, 3, -1, -1, 3}),
          Array::of({images, 3, 5, 3, 4}, photos),
          Array::of<float>({1, 1, 1, 4}, {gain}),
          Array::of<uint32_t>({1, 3}, {0, 1, 2}),
          Array{{0, 3, 5}, {}},
          Array{{0, 3}, {}}};
}

inline void clear_to_buffer(const own_gl::DrawRequest& request) {
  float color[4] = {};
  glGetNamedBufferSubData(request.buffers[0], 0, sizeof color, color);
  glClearBufferfv(GL_COLOR, 0, color);
}

// The inputs of GlFunction for images of 1 x 1, each cleared to its four of the `colors`.
inline std::vector<Array> clearing_inputs(const std::vector<float>& colors) {
  own_gl::set_draw_handler(clear_to_buffer);
  return {Array::of({static_cast<int64_t>(colors.size()) / 4, 1, 1, 1, 1, 1, 4, 4}, colors),
          Array{{0, 1, 1, 4, 4}, {}}, Array{{0, 2}, {}}};
}

}  // namespace glr::testing
