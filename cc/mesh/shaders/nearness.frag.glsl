#version 450 core

// Draws triangle ids for the half range of depths, in which the far plane has z = 0. The depth
// buffer holds -z / w as a float, which GL's own depth could not give it.

layout(location = 0) in vec4 point;
layout(location = 2) uniform uvec2 size;  // (width, height)

layout(location = 0) out uint drawn;

void main() {
  // GL interpolates between snapped corners, so the point lies slightly off this pixel's centre.
  // Follow the plane from there to the centre, unless it is a sliver's, which could lead anywhere.
  vec3 seen = point.xyz / point.w;
  vec2 miss = gl_FragCoord.xy - (0.5 * seen.xy + 0.5) * vec2(size);
  float change = dot(miss, vec2(dFdx(seen.z), dFdy(seen.z)));
  float nearness = -seen.z - (abs(change) < abs(seen.z) / 256.0 ? change : 0.0);
  if (!(nearness >= 0.0)) discard;
  gl_FragDepth = max(nearness, 1e-37);  // The background's is 0.
  drawn = uint(gl_PrimitiveID) + 1u;
}
