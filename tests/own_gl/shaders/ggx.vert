// A surface in perspective, whose metalness is one flat value for each triangle.
uniform float focal;
in vec3 position, normal;
in vec2 coordinates;
in float metalness;
in vec2 screen;
out vec3 world, world_normal;
out vec2 st;
flat out float metal;

void main() {
    world = position, world_normal = normal, st = coordinates, metal = metalness;
    // Only w varies, so the edges between flat values keep their places in the image.
    gl_Position = vec4(screen, 0, 1) * (1.0 + (position.x + position.y) / focal);
}
