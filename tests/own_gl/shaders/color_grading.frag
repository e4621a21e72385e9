// Lift, gamma and gain, then a colour cube that is stored as a strip of slices.
struct Wheels { vec3 lift, gamma, gain; };
struct Grade { Wheels wheels; float saturation; };
uniform Grade grade;
uniform sampler2D image, cube;
in vec2 uv;
out vec3 color;

vec3 look_up(vec3 c) {
    float side = float(textureSize(cube, 0).y);
    c = clamp(c, 0.0, 1.0) * (side - 1.0);
    vec2 slices = vec2(floor(c.b), ceil(c.b));
    vec3 at = (vec3(c.r + side * slices, c.g) + 0.5) / vec3(vec2(side * side), side);
    return mix(texture(cube, at.xz).rgb, texture(cube, at.yz).rgb, fract(c.b));
}

vec3 apply(Wheels wheels, vec3 c) {
    return pow(wheels.gain * (c + wheels.lift * (1.0 - c)), 1.0 / wheels.gamma);
}

void main() {
    vec3 c = apply(grade.wheels, texture(image, uv).rgb);
    color = look_up(mix(vec3(dot(c, vec3(0.2126, 0.7152, 0.0722))), c, grade.saturation));
}
