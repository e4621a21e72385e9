// Marches rays down to rolling hills, with normals by differences and a soft shadow.
#define STEPS 96
#define FAR 12.0
uniform vec3 eye, sun;
uniform vec2 hills;
in vec2 uv;
out vec3 color;

float scene(vec3 p) {
    return 0.8 * (p.y - hills.x * sin(hills.y * p.x) * cos(1.3 * p.z));
}

vec3 normal_at(vec3 p) {
    const vec2 e = vec2(0.02, 0.0);
    return normalize(vec3(scene(p + e.xyy) - scene(p - e.xyy),
                          scene(p + e.yxy) - scene(p - e.yxy),
                          scene(p + e.yyx) - scene(p - e.yyx)));
}

float march(vec3 origin, vec3 direction) {
    float t = 0.0;
    for (int i = 0; i < STEPS; i++) {
        float d = scene(origin + t * direction);
        t += d;
        if (abs(d) < 1e-6) return t;
        if (t > FAR) break;
    }
    return min(t, FAR);
}

float soft_shadow(vec3 p, vec3 to_light) {
    float light = 1.0;
    for (float t = 0.25; t < 2.1; t += 0.25) {
        light = min(light, 3.0 * scene(p + t * to_light) / t);
        if (light <= 0.0) return 0.0;
    }
    return smoothstep(0.0, 1.0, light);
}

void main() {
    vec3 direction = normalize(vec3(1.4 * (uv.x - 0.5), -0.9 - 0.7 * uv.y, -1.0));
    float t = march(eye, direction);
    vec3 p = eye + t * direction, to_light = normalize(sun);
    float lit = max(dot(normal_at(p), to_light), 0.0) * soft_shadow(p, to_light);
    color = mix(vec3(0.6, 0.7, 0.9), 0.1 + vec3(0.9, 1.1, 0.5) * lit, exp(-0.08 * t));
}
