#version 330
// Lights a textured surface through a tangent-space normal map of two channels.
uniform sampler2D albedo, normal_map;
uniform vec3 lamp;
in mat3 frame;
in vec3 world;
in vec2 st;
out vec3 color;

void main() {
    vec3 n;
    n.xy = texture(normal_map, st).rg - 0.5;
    n.z = sqrt(1.0 - dot(n.xy, n.xy));
    float lit = max(dot(normalize(frame * n), normalize(lamp - world)), 0.0);
    color = texture(albedo, st).rgb * (0.2 + lit);
}
