// A joint bilateral blur, which spares the edges of a guide image.
uniform sampler2D image, guide;
uniform float spatial_sigma, range_sigma;
in vec2 uv;
out vec3 color;

float gaussian(float x, float sigma) { return exp(-x * x / (2.0 * sigma * sigma)); }
float gaussian(vec2 x, float sigma) { return gaussian(length(x), sigma); }

void main() {
    vec2 texel = 1.0 / textureSize(image, 0);
    float center = texture(guide, uv).r, total = 0.0;
    vec3 sum = vec3(0);
    for (int tap = 0; tap < 25; tap++) {
        vec2 offset = vec2(tap % 5, tap / 5) - 2.0, at = uv + offset * texel;
        float weight = gaussian(offset, spatial_sigma);
        weight *= gaussian(textureLod(guide, at, 0.0).r - center, range_sigma);
        sum += weight * textureLod(image, at, 0.0).rgb, total += weight;
    }
    color = sum / total;
}
