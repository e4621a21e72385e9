// A disc, a rounded box and a stroke, antialiased with fwidth, on a card with cut corners.
uniform vec3 disc;
uniform vec4 box, stroke;
uniform vec4 paints[3];
in vec2 uv;
out vec3 color;

float rounded_box(vec2 p, vec2 half_size, float radius) {
    vec2 q = abs(p) - half_size + radius;
    return length(max(q, 0.0)) + min(max(q.x, q.y), 0.0) - radius;
}

float segment(vec2 p, vec2 a, vec2 b) {
    p -= a, b -= a;
    return length(p - b * clamp(dot(p, b) / dot(b, b), 0.0, 1.0));
}

void fill(float d, vec4 paint) {
    float width = fwidth(d) + 0.02;
    color = mix(color, paint.rgb, paint.a * (1.0 - smoothstep(-width, width, d)));
}

void main() {
    ivec2 tile = ivec2(gl_FragCoord) / 4;
    color = vec3(tile.x % 2 == 0 ^^ bool(tile.y & 1) ? 0.8 : 0.9);
    fill(distance(uv, disc.xy) - disc.z, paints[0]);
    fill(rounded_box(uv - box.xy, box.zw, 0.08), paints[1]);
    fill(segment(uv, stroke.st, stroke.pq) - 0.07, paints[2]);
    if (dot(abs(uv - 0.5), vec2(1)) > 0.853) discard;
}
