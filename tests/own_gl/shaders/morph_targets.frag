// Tints a material from a palette, and shows where the surface has moved.
uniform vec3 palette[3];
in Surface {
    vec3 tint;
    noperspective float stretch;
    flat int material;
} surface;
out vec4 color;

void main() {
    color.rgb = surface.tint * palette[surface.material];
    color.a = log(1.0 + 10.0 * surface.stretch);
}
