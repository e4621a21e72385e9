// Projects 3D Gaussians to ellipses, and blends them front to back.
struct Splat {
    vec2 center;
    mat2 covariance;
};
uniform Scene {
    mat3 shapes[3];
    vec2 centers[3];
    vec3 colors[3];
} scene;
uniform mat3x2 projection;
in vec2 uv;
out vec4 color;

Splat project(int i) {
    mat3x2 axes = projection * scene.shapes[i];
    mat2x3 transposed = transpose(axes);
    return Splat(scene.centers[i], axes * transposed + mat2(0.005));
}

void main() {
    Splat splats[3];
    for (int i = 0; i < 3; i++) splats[2 - i] = project(i);
    color = vec4(0);
    for (int i = 0; i < 3; i++) {
        splats[i].center -= uv;
        vec2 d = splats[i].center, whitened = d;
        whitened *= inverse(splats[i].covariance);
        float peak = 0.02 * inversesqrt(determinant(splats[i].covariance));
        float alpha = 1.0 - exp(-peak * exp(-0.5 * dot(whitened, d)));
        color += (1.0 - color.a) * alpha * vec4(scene.colors[2 - i], 1);
    }
}
