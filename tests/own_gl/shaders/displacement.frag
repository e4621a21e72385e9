// Colours terrain by its altitude, and shades it by its slope.
in vec3 normal;
in vec2 st;
in float altitude;
out vec3 color;

void main() {
    vec3 ground = mix(vec3(0.3 * st, 0.2) + 0.2, vec3(0.9), smoothstep(0.0, 0.7, altitude));
    color = ground * (0.6 + 0.4 * dot(normalize(normal), vec3(0.6, 0, 0.8)));
}
