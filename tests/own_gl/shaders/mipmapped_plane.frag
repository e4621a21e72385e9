// A receding plane, read with implicit, biased, given and differenced levels of detail.
uniform sampler2D ground;
uniform vec2 scroll;
uniform float level, haze;
in vec2 uv;
out vec3 color;

void main() {
    float depth = 1.0 / (0.35 + uv.y);
    vec2 p = vec2(0.6 * (uv.x - 0.5), 0.5) * depth + scroll;
    vec3 reads[] = {
        texture(ground, p).rgb,
        texture(ground, p, 1.0).rgb,
        textureLod(ground, p, level).rgb,
        textureGrad(ground, p, 2.0 * dFdx(p), 2.0 * dFdy(p)).rgb,
    };
    color = mix(vec3(0.7, 0.8, 0.9), reads[int(uv.x * reads.length())], exp(-haze * depth));
}
