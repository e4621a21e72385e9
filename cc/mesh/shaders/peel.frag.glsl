#version 450 core

// Draws the triangles that come after an earlier layer, by depth and then by index.
//
// That layer's depths come from unsnapped vertices, so GL's own may order the triangles otherwise.
// A first pass therefore draws nothing, and replaces each with GL's depth for the same triangle.

struct PeeledPixel {
  uint depth;
  uint triangle_id;
};

layout(std430, binding = 0) buffer Layer { PeeledPixel pixels[]; };

layout(location = 1) uniform uint triangles_per_image;
layout(location = 2) uniform uvec2 size;  // (width, height)
layout(location = 3) uniform bool is_first_pass;

layout(location = 0) out uint drawn;

void main() {
  uint image = uint(gl_PrimitiveID) / triangles_per_image;
  uint id = uint(gl_PrimitiveID) - image * triangles_per_image;
  uint at = (image * size.y + uint(gl_FragCoord.y)) * size.x + uint(gl_FragCoord.x);
  uint depth = uint(roundEven(gl_FragCoord.z * 16777215.0));
  uint front_id = pixels[at].triangle_id;
  if (is_first_pass) {
    if (id == front_id) pixels[at].depth = depth;
    discard;
  }
  uint front_depth = pixels[at].depth;
  if (depth < front_depth || (depth == front_depth && id <= front_id)) discard;
  drawn = uint(gl_PrimitiveID) + 1u;
}
