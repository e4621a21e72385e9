// A Julia set from outside, coloured by the smooth escape count, which fades out with depth.
#define TIMES(a, b) (mat2(a, -(a).y, (a).x) * (b))
uniform vec2 c;
uniform float zoom;
uniform vec3 phases;
in vec2 uv;
out vec3 color;

const float ESCAPE = 1e3;

float escape_count(vec2 z) {
    int n;
    for (n = 0; n < 24 && dot(z, z) < ESCAPE * ESCAPE; ++n) z = TIMES(z, z) + c;
    // The outer logarithm is NaN for a point that stays within the unit circle.
    return n < 24 ? float(n) - log2(log(length(z)) / log(ESCAPE)) : 24.0;
}

void main() {
    float count = escape_count((2.0 * uv - 1.0) * vec2(4, 3) / zoom);
    color = (0.5 + 0.5 * cos(0.8 * count + phases)) * (1.0 - smoothstep(2.0, 7.0, count));
}
