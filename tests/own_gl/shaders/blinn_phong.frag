// Blinn-Phong under an array of lights, of which only some are switched on.
#define MAX_LIGHTS 3
struct Light {
    vec3 position;
    vec3 color;
    bool is_on;
};
uniform Light lights[MAX_LIGHTS];
uniform float shininess;
uniform vec3 albedo = vec3(0.7, 0.5, 0.4);
in vec3 eye_position;
smooth in vec3 eye_normal;
out vec3 color;

vec3 reflected(const in Light light, vec3 n) {
    vec3 to_light = light.position - eye_position, l = normalize(to_light);
    float facing = dot(n, l);
    if (facing <= 0.0) return vec3(0);
    float highlight = pow(max(dot(n, normalize(l - normalize(eye_position))), 0.0), shininess);
    return light.color * facing * (albedo + highlight) / (1.0 + 0.1 * dot(to_light, to_light));
}

void main() {
    vec3 n = normalize(gl_FrontFacing ? eye_normal : -eye_normal);
    color = 0.05 * albedo;
    for (int i = 0; i < MAX_LIGHTS; i++)
        if (lights[i].is_on) color += reflected(lights[i], n);
}
