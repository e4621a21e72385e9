// Makes a grid's coordinates from gl_VertexID, and lifts it by a height map.
uniform sampler2D heights;
uniform float relief;
uniform vec2 shear;
uniform int side;
in float lift;
out vec3 normal;
out vec2 st;
out float altitude;

float height(vec2 at) { return relief * textureLod(heights, at, 0.0).r; }

void main() {
    st = vec2(gl_VertexID % side, gl_VertexID / side) / float(side - 1);
    const vec2 e = vec2(0.125, 0);
    altitude = height(st) + lift;
    vec2 rise = vec2(height(st + e) - height(st - e), height(st + e.yx) - height(st - e.yx));
    normal = vec3(-rise, 2.0 * e.x);
    gl_Position = vec4(3.2 * st - 1.6 + shear * altitude, 0, 1.0 - 0.2 * altitude);
}
