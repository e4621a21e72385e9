// Accumulates a cloud front to back over a long loop, skipping the empty space.
uniform vec4 puffs[3];
uniform vec3 absorption;
uniform float anisotropy;
in vec2 uv;
layout(location = 0) out vec3 radiance;
layout(location = 1) out float opacity;

const int STEPS = 200;
const float STRIDE = 4.0 / float(STEPS);

float density(vec3 p) {
    float sum = 0.0;
    for (int i = 0; i < 3; i++)
        sum += smoothstep(0.0, 1.0, 1.0 - distance(p, puffs[i].xyz) / puffs[i].w);
    return sum;
}

float henyey_greenstein(float cosine, float g) {
    return (1.0 - g * g) * pow(1.0 + g * g - 2.0 * g * cosine, -1.5);
}

void main() {
    const vec3 sun = normalize(vec3(1, -2, 1));
    vec3 direction = normalize(vec3(uv - 0.5, 1)), transmittance = vec3(1);
    float phase = henyey_greenstein(dot(direction, sun), anisotropy);
    radiance = vec3(0);
    int i = 0;
    while (true) {
        if (++i > STEPS) break;
        vec3 p = (1.0 + STRIDE * i) * direction - vec3(0, 0, 3);
        float here = density(p);
        if (here <= 0.0) continue;
        vec3 kept = exp(-absorption * here * STRIDE);
        radiance += transmittance * (1.0 - kept) * phase * exp2(-density(p + 0.4 * sun));
        transmittance *= kept;
    }
    opacity = 1.0 - transmittance.g;
}
