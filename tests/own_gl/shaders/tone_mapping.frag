// Five tone curves side by side, then the sRGB encoding.
layout(std140) uniform Camera {
    float exposure;
    vec3 balance;
    float white;
};
uniform sampler2D radiance;
in vec2 uv;
out vec3 color;

const int REINHARD = 0, ACES = 1, BRIGHT_FILM = 2, FILM = 3;

vec3 encode_srgb(vec3 c) {
    return mix(12.92 * c, 1.055 * pow(c, vec3(1.0 / 2.4)) - 0.055, greaterThan(c, vec3(0.0031308)));
}

vec3 tone(vec3 c, int curve) {
    switch (curve) {
        case REINHARD:
            c *= (1.0 + c / (white * white)) / (1.0 + c);
            break;
        case ACES:
            return c * (2.51 * c + 0.03) / (c * (2.43 * c + 0.59) + 0.14);
        case BRIGHT_FILM:
            c *= 2.0;
        case FILM: {
            c = 1.0 - exp(-c);
            break;
        }
        default:
            c = log2(1.0 + c) / log2(1.0 + white);
    }
    return c;
}

void main() {
    vec3 c = tone(exp2(exposure) * balance * texture(radiance, uv).rgb, int(gl_FragCoord.x) / 7);
    // The top rows are below black, where the power in the encoding is NaN.
    color = encode_srgb(gl_FragCoord.y < 3.0 ? -0.01 * c : c);
}
