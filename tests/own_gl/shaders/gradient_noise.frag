// Marble from 3D gradient noise, with a table of gradients and overloaded hashes.
uniform vec3 origin;
uniform float turbulence;
uniform vec3 veins[2];
uniform uint seed = 17u;
in vec2 uv;
out vec3 color;

const vec3 GRADIENTS[6] = vec3[](
    vec3(1, 1, 0), vec3(-1, 0, 1), vec3(0, -1, -1), vec3(-1, 1, 0), vec3(1, 0, -1), vec3(0, -1, 1));

uint hash(uint x) {
    x = x * 1664525u + 1013904223u;
    x ^= (x << 13 | x >> 19) + ~seed;
    return x * 2654435761u >> 7;
}
uint hash(uvec2 v) { return hash(v.x + hash(v.y)); }
uint hash(uvec3 v) { return hash(v.x + hash(v.yz)); }

float noise(vec3 p) {
    vec3 cell = floor(p), f = p - cell;
    vec3 fade = f * f * f * (f * (6.0 * f - 15.0) + 10.0);
    float corners[8];
    for (int i = 0; i < corners.length(); i++) {
        ivec3 corner = ivec3(i) >> ivec3(0, 1, 2) & 1;
        corners[i] = dot(GRADIENTS[hash(uvec3(ivec3(cell) + corner)) % 6u], f - corner);
    }
    for (int axis = 0, count = 4; count > 0; axis++, count /= 2)
        for (int i = 0; i < count; i++)
            corners[i] = mix(corners[2 * i], corners[2 * i + 1], fade[axis]);
    return corners[0];
}

void main() {
    vec3 p = origin + vec3(2.0 * uv, 0);
    float swirl = noise(p) + ldexp(noise(2.0 * p), -1);
    color = mix(veins[0], veins[1], 0.5 + 0.5 * sin(5.0 * uv.x + turbulence * swirl));
}
