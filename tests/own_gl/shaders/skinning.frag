// Stripes that stay on the skin, under wrapped diffuse light.
uniform vec3 light;
in vec3 skinned_normal, rest;
out vec3 color;

void main() {
    vec3 albedo = 0.6 + 0.3 * sin(2.0 * rest.xyx + vec3(0, 1, 2));
    color = albedo * (0.5 + 0.5 * dot(normalize(skinned_normal), light));
}
