// The distances to the three nearest of some moving points, kept sorted by insertion.
uniform float time, jitter;
uniform vec2 scale;
in vec2 uv;
out vec3 color;

vec2 hash(ivec2 cell) {
    uvec2 h = uvec2(cell + 64) * uvec2(2246822519u, 3266489917u);
    h += h.yx * 668265263u;
    h ^= h >> 16;
    h *= 374761393u;
    // 23 random bits under the exponent of 1.0 make a float in [1, 2).
    return uintBitsToFloat(h >> 9 | floatBitsToUint(1.0)) - 1.0;
}

void insert(inout float[3] sorted, float value) {
    int slot = sorted.length() - 1;
    if (value >= sorted[slot]) return;
    while (slot > 0 && sorted[slot - 1] > value) {
        sorted[slot] = sorted[slot - 1];
        --slot;
    }
    sorted[slot] = value;
}

void main() {
    vec2 cell, f = modf(uv * scale, cell);
    float[3] nearest = float[3](9.0, 9.0, 9.0);
    for (int y = -2; y <= 2; y++) {
        for (int x = -2; x <= 2; x++) {
            vec2 phase = radians(360.0) * hash(ivec2(cell) + ivec2(x, y));
            insert(nearest, distance(f, vec2(x, y) + 0.5 + jitter * sin(time + phase)));
        }
    }
    color = vec3(nearest[0], nearest[1] - nearest[0], 0.5 * nearest[2]);
}
