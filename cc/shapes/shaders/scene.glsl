// The records of cuda_kernels/shapes/scene.h, all in one buffer. The other scene shaders start with this.
#version 450 core
#extension GL_ARB_shader_viewport_layer_array : require

layout(std430, binding = 0) readonly buffer Records { ivec4 records[]; };
layout(std430, binding = 1) readonly buffer Vertices { vec2 vertices[]; };
layout(std430, binding = 2) readonly buffer Numbers { float numbers[]; };

// Where the arrays start, in the elements of their views. The places come first.
layout(location = 0) uniform int places_of_image;
layout(location = 1) uniform ivec3 records_at;  // Shapes, spans and blocks.
layout(location = 2) uniform int vertices_at;
layout(location = 3) uniform int paints_at;
layout(location = 5) uniform ivec3 canvas;  // Width, height, layers of one image.
layout(location = 6) uniform bool antialias;

// One draw paints a run of shapes in every image. A shape has a quad for each layer it may touch.
layout(location = 7) uniform ivec3 run;  // The first shape, the shapes, the quads of each.

layout(location = 8) uniform ivec2 background_at;  // The first value, and the last channel.
layout(location = 9) uniform ivec4 background_strides;

const int kBlockEdges = 8, kBundleSpans = 32;
const int kShapeRecords = 5, kSpanRecords = 5, kBlockRecords = 2;
const int kOver = 0, kMax = 2;

// Row 0 is GL's bottom row, so gl_FragCoord is the position in the image.
vec4 clip_position(vec2 pixel) { return vec4(2 * pixel / canvas.xy - 1, 0, 1); }

// The corners of a quad's two triangles, from 0 to 1.
vec2 quad_corner(int vertex) { return vec2(0x1A >> vertex % 6 & 1, 0x34 >> vertex % 6 & 1); }
