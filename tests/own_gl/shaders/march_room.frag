// Marches the inside of a rounded room, with tetrahedral normals and ambient occlusion.
uniform vec3 room;
uniform float rounding, yaw;
uniform vec3 lamp;
in vec2 uv;
out vec4 color;

int evaluations = 0;
float scene(vec3);
float occlusion(const in vec3 p, const in vec3 n);

mat2 rotation(float a) { return mat2(cos(a), sin(a), -sin(a), cos(a)); }

void main() {
    vec3 direction = normalize(vec3((uv - 0.5) * vec2(2.4, -1.8), 1.0)), p = vec3(0);
    direction.xz *= rotation(yaw);
    float d;
    do {
        d = scene(p);
        p += d * direction;
    } while (d > 1e-6 && evaluations < 80);

    vec3 n = vec3(0);
    for (int i = 0; i < 4; ++i) {
        vec3 corner = 2.0 * vec3(i & 1, i >> 1, (i ^ (i >> 1)) & 1) - 1.0;
        n += corner * scene(p + 0.15 * corner);
    }
    n = normalize(n);
    float lit = 0.5 + 0.5 * dot(n, normalize(lamp - p));
    color = vec4((0.6 + 0.3 * n) * lit * occlusion(p, n), 0.3 * length(p));
}

float scene(vec3 p) {
    evaluations++;
    vec3 q = abs(p) - room;
    return rounding - length(max(q, 0.0)) - min(max(q.x, max(q.y, q.z)), 0.0);
}

float occlusion(const in vec3 p, const in vec3 n) {
    float hidden = 0.0, weight = 1.0;
    for (int i = 1; i <= 5; i++, weight *= 0.7) {
        float reach = 0.3 * float(i);
        hidden += weight * (reach - scene(p + reach * n));
    }
    return clamp(1.0 - hidden, 0.0, 1.0);
}
