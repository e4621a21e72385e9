layout(location = 0) flat in int layer;
layout(location = 0) out vec4 color;

void main() {
  const ivec3 at = ivec3(layer / canvas.z, gl_FragCoord.yx) * background_strides.xyz;
  for (int i = 0; i < 4; ++i) {
    const int channel = min(layer % canvas.z * 4 + i, background_at.y);
    color[i] = numbers[background_at.x + at.x + at.y + at.z + channel * background_strides.w];
  }
}
