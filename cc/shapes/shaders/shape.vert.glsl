layout(location = 0) flat out ivec4 outline;  // First vertex, first block, edges, orientation.
layout(location = 1) flat out ivec3 rules;    // Blend, even-odd, a bit for each channel written.
layout(location = 2) flat out vec4 color;
layout(location = 3) flat out float opacity;

void main() {
  const int quad = gl_VertexID / 6;
  const int image = quad / run.z / run.y, index = run.x + quad / run.z % run.y;
  const ivec4 footprint = records[start_of(footprints_at, image) + index];
  const int layer = footprint.z / 4 + quad % run.z;
  gl_Position = vec4(2, 2, 2, 1);
  if (4 * layer >= footprint.w) return;

  const int at = start_of(shapes_at, image) + 4 * index;
  const vec4 turned = intBitsToFloat(records[at]);
  const ivec4 head = records[at + 1], parts = records[at + 2], tail = records[at + 3];
  const vec2 axis = intBitsToFloat(head.xy);
  opacity = intBitsToFloat(head.z);
  outline = ivec4(start_of(vertices_at, image) + parts.x,
                  start_of(blocks_at, image) + 2 * (parts.x / kBlockEdges), parts.y, head.w);
  rules = ivec3(tail.yz, 0);
  for (int i = 0; i < 4; ++i) {
    const int k = 4 * layer + i - parts.w;
    const bool written = k >= 0 && k < tail.x;
    color[i] = written ? numbers[start_of(colors_at, image) + parts.z + k] : 0;
    rules.z |= int(written) << i;
  }

  // The smaller of two quads that hold the centre of every pixel that the shape touches.
  const vec2 corner = quad_corner(gl_VertexID);
  const vec4 upright = vec4(uvec4(footprint.xxyy) >> uvec4(0, 16, 0, 16) & 0xFFFFu);
  const vec4 grown = turned + (0.5 * (abs(axis.x) + abs(axis.y)) + 0.05) * vec4(-1, -1, 1, 1);
  const vec2 sides = grown.zw - grown.xy, upright_sides = upright.zw - upright.xy;
  vec2 pixel = mix(upright.xy, upright.zw, corner);
  if (sides.x * sides.y < upright_sides.x * upright_sides.y && max(sides.x, sides.y) < 4096) {
    const vec2 point = mix(grown.xy, grown.zw, corner);
    pixel = point.x * axis + point.y * vec2(-axis.y, axis.x);
  }
  gl_Position = clip_position(pixel);
  gl_Layer = image * canvas.z + layer;
}
