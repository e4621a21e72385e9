// Radial and tangential distortion, with colour fringes and a vignette.
uniform sampler2D image;
uniform vec2 center, radial, tangential;
uniform float fringe;
uniform float vignette = 0.8;
in vec2 uv;
out vec3 color;

vec2 distort(vec2 p) {
    float r2 = dot(p, p);
    vec2 skew = 2.0 * p.x * p.y * tangential + tangential.yx * (r2 + 2.0 * p * p);
    return p * (1.0 + r2 * (radial.x + r2 * radial.y)) + skew;
}

void main() {
    vec2 p = distort(uv - center);
    for (int channel = 0; channel < 3; channel++)
        color[channel] = texture(image, 0.5 + p * (0.7 + fringe * (channel - 1)))[channel];
    color *= pow(cos(atan(vignette * length(p))), 4.0);
}
