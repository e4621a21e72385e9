#version 330 core
// One pass of a separable Gaussian blur, whose weights follow from sigma.
#define RADIUS 4
uniform sampler2D image;
uniform float sigma;
uniform vec2 direction = vec2(1.0, 0.0);
in vec2 uv;
out vec4 color;

void main() {
    float weights[RADIUS + 1], total = 0.0;
    for (int i = 0; i <= RADIUS; i++) {
        weights[i] = exp(-0.5 * float(i * i) / (sigma * sigma));
        total += (i == 0 ? 1.0 : 2.0) * weights[i];
    }
    vec2 texel = direction / vec2(textureSize(image, 0));
    color = vec4(0.0);
    for (int i = -RADIUS; i <= RADIUS; i++)
        color += weights[abs(i)] * texture(image, uv + float(i) * texel);
    color /= total;
}
