// Turns the hue and scales saturation and value, by the textbook's sectors.
uniform sampler2D image;
uniform float hue_shift;
uniform vec2 gains;
in vec2 uv;
out vec3 color;

void to_hsv(in vec3 c, out float hue, out vec2 rest) {
    float high = max(c.r, max(c.g, c.b)), chroma = high - min(c.r, min(c.g, c.b));
    if (chroma == 0.0) hue = 0.0;
    else if (high == c.r) hue = (c.g - c.b) / chroma;
    else if (high == c.g) hue = (c.b - c.r) / chroma + 2.0;
    else hue = (c.r - c.g) / chroma + 4.0;
    rest = vec2(high > 0.0 ? chroma / high : 0.0, high);
}

vec3 to_rgb(vec3 hsv) {
    float sector = mod(hsv.x, 6.0), f = fract(sector);
    vec4 levels = hsv.z * (1.0 - hsv.y * vec4(0, 1, f, 1.0 - f));
    switch (int(sector)) {
        case 1: return levels.zxy;
        case 2: return levels.yxw;
        case 3: return levels.yzx;
        case 4: return levels.wyx;
        case 5: return levels.xyz;
        case 0:
        default: return levels.xwy;
    }
}

void main() {
    vec3 c = texture(image, uv).rgb, hsv;
    // A grey and a black band, where hue and saturation would be 0 / 0.
    if (gl_FragCoord.y < 4.0) c = gl_FragCoord.y < 2.0 ? vec3(0) : c.ggg;
    to_hsv(c, hsv.x, hsv.yz);
    hsv[0] += 6.0 * hue_shift;
    hsv.zy *= gains;
    color = to_rgb(hsv);
}
