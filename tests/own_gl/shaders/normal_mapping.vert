#version 330
// Builds a tangent frame, and passes it on as a matrix.
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec4 tangent;
layout(location = 3) in vec2 coordinates;
out mat3 frame;
out vec3 world;
out vec2 st;

void main() {
    vec3 n = normalize(normal), t = normalize(tangent.xyz - n * dot(n, tangent.xyz));
    frame = mat3(t, cross(n, t) * tangent.w, n);
    world = position;
    st = coordinates;
    gl_Position = vec4(position, 1.0);
}
