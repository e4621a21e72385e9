// Blends two morph targets, and hands its results on in an interface block.
uniform float blend[2];
in vec3 position, smile, frown;
in vec3 tint;
in int material;
out Surface {
    vec3 tint;
    noperspective float stretch;
    flat int material;
} surface;

void main() {
    vec3 moved = mat2x3(smile, frown) * vec2(blend[0], blend[1]);
    surface.tint = tint;
    surface.stretch = dot(moved, moved);
    surface.material = material;
    gl_Position.xyz = position + moved;
    gl_Position.w = 1.0;
}
