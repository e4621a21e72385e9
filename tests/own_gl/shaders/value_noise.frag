#version 300 es
// Warped fractal value noise from an integer hash, as written for WebGL 2.
precision highp float;
precision highp int;
uniform vec2 offset;
uniform float gain;
uniform highp float warp;
uniform int octaves;
in vec2 uv;
out vec4 color;

float hash(ivec2 cell) {
    uint h = uint(cell.x) * 0x9E3779B1u ^ uint(cell.y) * 0x85EBCA77u;
    h ^= h >> 15;
    h *= 0xC2B2AE3Du;
    h ^= h >> 13u;
    return float(h & 0xFFFFu) / 65535.0;
}

float noise(vec2 p) {
    ivec2 cell = ivec2(floor(p));
    vec2 f = fract(p);
    f *= f * (3.0 - 2.0 * f);
    return mix(mix(hash(cell), hash(cell + ivec2(1, 0)), f.x),
               mix(hash(cell + ivec2(0, 1)), hash(cell + 1), f.x), f.y);
}

float fbm(vec2 p) {
    const mat2 turn = mat2(1.6, 0.9, -0.9, 1.6);
    float sum = 0.0, amplitude = 0.5;
    for (int i = 0; i < octaves; i++) {
        sum += amplitude * noise(p);
        p *= turn;
        amplitude *= gain;
    }
    return sum;
}

void main() {
    vec2 p = 2.5 * uv + offset;
    vec2 bend = vec2(fbm(p), fbm(p - 7.3));
    color = vec4(fbm(p + warp * bend), bend, 1.0);
}
