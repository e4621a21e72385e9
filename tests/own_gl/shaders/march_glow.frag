// Gathers the glow of a torus blended with a box, whose formulas come from pasted macros.
#define QUALITY 2
#if QUALITY == 1
#define STEPS 12
#elif QUALITY == 2 && !defined(PREVIEW)
#define STEPS 32
#else
#define STEPS 64
#endif
#define SHAPE(name, formula) float distance_to_##name(vec3 p) { return formula; }
#define DISTANCE(name, p) distance_to_##name(p)
#define SQUARE(x) ((x) * (x))
#define TURN(v, a) \
    v = cos(a) * v + sin(a) * vec2(-v.y, v.x)
uniform vec2 radii;
uniform vec3 box;
uniform float time;
in vec2 uv;
out vec3 color;

SHAPE(torus, length(vec2(length(p.xz) - radii.x, p.y)) - radii.y)
SHAPE(box, length(max(abs(p) - box, 0.0)))

float smooth_min(float a, float b, float k) {
    float h = max(1.0 - abs(a - b) / k, 0.0);
    return min(a, b) - 0.25 * k * SQUARE(h);
}

void main() {
    vec3 direction = normalize(vec3(uv - 0.5, 1.0));
    float t = 1.5;
    color = vec3(0);
    for (int i = 0; i < STEPS; i++) {
        vec3 p = t * direction - vec3(0, 0, 3);
        TURN(p.yz, time);
        float d = smooth_min(DISTANCE(torus, p), DISTANCE(box, p), 0.4);
        color += (0.6 + 0.4 * cos(2.0 * t + vec3(0, 2, 4))) * 0.07 / (1.0 + 30.0 * SQUARE(d));
        t += 0.06 + 0.3 * SQUARE(d) / (1.0 + SQUARE(d));
    }
#ifdef PREVIEW
    color = color.ggg;
#else
    color = tanh(color);
#endif
}
