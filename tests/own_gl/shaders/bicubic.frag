// Resamples through an affine map with a cubic filter of adjustable tension.
uniform sampler2D image;
uniform mat3x2 transform;
uniform float tension;
in vec2 uv;
out vec3 color;

vec4 cubic_weights(float t) {
    float s = tension;
    mat4 basis = mat4(0, 1, 0, 0,
                      -s, 0, s, 0,
                      2 * s, s - 3, 3 - 2 * s, -s,
                      -s, 2 - s, s - 2, s);
    return basis * vec4(1, t, t * t, t * t * t);
}

void main() {
    ivec2 size = textureSize(image, 0);
    vec2 p = transform * vec3(uv, 1) * vec2(size) - 0.5;
    ivec2 corner = ivec2(floor(p)) - 1;
    mat4 weights = outerProduct(cubic_weights(fract(p.x)), cubic_weights(fract(p.y)));
    color = vec3(0);
    for (int row = 0; row < 4; row++) {
        mat4x3 texels;
        for (int column = 0; column < 4; column++) {
            ivec2 at = clamp(corner + ivec2(column, row), ivec2(0), size - 1);
            texels[column] = texelFetch(image, at, 0).rgb;
        }
        color += texels * weights[row];
    }
}
