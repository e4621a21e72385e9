// The records of cuda_kernels/shapes/scene.h, all in one buffer. The other scene shaders start with this.
#version 450 core
#extension GL_ARB_shader_viewport_layer_array : require

layout(std430, binding = 0) readonly buffer Records { ivec4 records[]; };
layout(std430, binding = 1) readonly buffer Vertices { vec2 vertices[]; };
layout(std430, binding = 2) readonly buffer Numbers { float numbers[]; };

// Where each array starts, and its stride from image to image, in the elements of its view.
layout(location = 0) uniform ivec2 footprints_at;
layout(location = 1) uniform ivec2 shapes_at;
layout(location = 2) uniform ivec2 vertices_at;
layout(location = 3) uniform ivec2 blocks_at;
layout(location = 4) uniform ivec2 colors_at;
layout(location = 5) uniform ivec3 canvas;  // Width, height, layers of one image.
layout(location = 6) uniform bool antialias;

// One draw paints a run of shapes in every image. A shape has a quad for each layer it may touch.
layout(location = 7) uniform ivec3 run;  // The first shape, the shapes, the quads of each.

layout(location = 8) uniform ivec2 background_at;  // The first value, and the last channel.
layout(location = 9) uniform ivec4 background_strides;

const int kBlockEdges = 8, kRunBlocks = 16;
const int kOver = 0, kMax = 2;

int start_of(ivec2 array, int image) { return array.x + image * array.y; }

// Row 0 is GL's bottom row, so gl_FragCoord is the position in the image.
vec4 clip_position(vec2 pixel) { return vec4(2 * pixel / canvas.xy - 1, 0, 1); }

// The corners of a quad's two triangles, from 0 to 1.
vec2 quad_corner(int vertex) { return vec2(0x1A >> vertex % 6 & 1, 0x34 >> vertex % 6 & 1); }
