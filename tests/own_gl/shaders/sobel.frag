// Sobel edges inside a frame, where the slope is exactly zero and has no direction.
#define LUMA(x, y) dot(textureOffset(image, uv, ivec2(x, y)).rgb, luma)
uniform sampler2D image;
uniform vec3 luma;
in vec2 uv;
out float strength;
out vec2 direction;

const mat3 KERNEL = mat3(-1, -2, -1, 0, 0, 0, 1, 2, 1);

float total(mat3 m) { return dot(m[0] + m[1] + m[2], vec3(1)); }

void main() {
    mat3 around = mat3(LUMA(-1, -1), LUMA(-1, 0), LUMA(-1, 1),
                       LUMA(0, -1), LUMA(0, 0), LUMA(0, 1),
                       LUMA(1, -1), LUMA(1, 0), LUMA(1, 1));
    vec2 slope = vec2(total(matrixCompMult(KERNEL, around)),
                      total(matrixCompMult(transpose(KERNEL), around)));
    slope *= step(max(abs(uv.x - 0.5), abs(uv.y - 0.5)), 0.4);
    float size = length(slope);
    strength = size;
    direction = size > 0.0 ? normalize(slope) * smoothstep(0.0, 0.5, size) : vec2(0);
}
