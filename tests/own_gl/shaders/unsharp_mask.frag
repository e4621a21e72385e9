// Sharpens against a box blur that leaves out what lies beyond the image.
uniform sampler2D image;
uniform float amount;
uniform int radius = 2;
out vec3 sharp;
out vec3 blurred;

vec3 box_blur(sampler2D source, ivec2 center) {
    ivec2 size = textureSize(source, 0);
    vec4 sum = vec4(0);
    for (int y = -radius; y <= radius; y++) {
        for (int x = -radius; x <= radius; x++) {
            ivec2 at = center + ivec2(x, y);
            if (any(lessThan(at, ivec2(0))) || !all(lessThan(at, size))) continue;
            sum += vec4(texelFetch(source, at, 0).rgb, 1);
        }
    }
    return sum.rgb / sum.a;
}

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    blurred = box_blur(image, pixel);
    sharp = fma(texelFetch(image, pixel, 0).rgb - blurred, vec3(1.0 + amount), blurred);
}
