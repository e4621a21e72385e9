layout(location = 0) flat out ivec3 outline;  // The first span's record, the spans, the orientation.
layout(location = 1) flat out ivec3 rules;    // Blend, even-odd, a bit for each channel written.
layout(location = 2) flat out vec4 color;
layout(location = 3) flat out float opacity;

void main() {
  const int quad = gl_VertexID / 6;
  const int image = quad / run.z / run.y, index = run.x + quad / run.z % run.y;
  const int order = image * places_of_image + index, place = records[order / 4][order % 4] - 1;
  gl_Position = vec4(2, 2, 2, 1);
  if (place < 0) return;
  const int at = records_at.x + kShapeRecords * place;
  const ivec4 footprint = records[at + 1], head = records[at + 2], parts = records[at + 3];
  const int layer = footprint.z / 4 + quad % run.z;
  if (4 * layer >= footprint.w) return;

  const vec4 turned = intBitsToFloat(records[at]);
  const vec2 axis = intBitsToFloat(head.xy);
  const int traits = head.z & 15, paint = paints_at + head.w;
  opacity = numbers[paint];
  outline = ivec3(records_at.y + kSpanRecords * parts.x, parts.y, int(traits == 1) - int(traits == 2));
  rules = ivec3(parts.zw, 0);
  for (int i = 0; i < 4; ++i) {
    const int channel = 4 * layer + i;
    const bool written = channel >= footprint.z && channel < footprint.w;
    color[i] = written ? numbers[paint + 1 + channel - footprint.z] : 0;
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
