#version 450 core
#extension GL_ARB_shader_viewport_layer_array : require

layout(location = 0) in vec4 position;
layout(location = 0) uniform uint vertices_per_image;
layout(location = 0) out vec4 point;

void main() {
  // Negating y puts row 0 on top, and turns GL's fill rule into the top-left rule of the image.
  gl_Position = point = vec4(position.x, -position.y, position.zw);
  gl_Layer = int(uint(gl_VertexID) / vertices_per_image);
}
