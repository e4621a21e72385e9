// A procedural sky through a fisheye lens; outside its circle the arcsine would be NaN.
uniform vec2 sun_angles;
uniform float turbidity;
uniform vec3 zenith;
in vec2 uv;
out vec3 color;

float[2] to_angles(vec2 p) { return float[2](atan(p.y, p.x), 2.0 * asin(length(p) / sqrt(2.0))); }

vec3 to_direction(float[2] a) { return vec3(cos(a[0]), sin(a[0]), 1.0 / tan(a[1])) * sin(a[1]); }

void main() {
    vec2 p = 2.4 * (uv - 0.5);
    color = 0.1 * zenith;
    if (dot(p, p) > 1.0) return;

    float[2] view = to_angles(p), sun = float[](sun_angles.x, sun_angles.y);
    vec3 direction = to_direction(view), to_sun = to_direction(sun);
    float apart = acos(0.98 * dot(direction, to_sun));
    float side = cross(direction, to_sun).z;
    float bearing = atan(side, 2.0 + dot(direction.xy, to_sun.xy));
    float air = cosh(view[1]) + asinh(turbidity * view[1]);
    float halo = 1.0 / (1.0 + sinh(turbidity * apart));
    float ring = round(degrees(view[1]) / 20.0) - 2.0 * trunc(degrees(view[1]) / 40.0 + 0.25);
    color = 1.0 - exp(-0.4 * air * zenith) + halo * vec3(1.0, 0.7, 0.3);
    color.rb += 0.3 * sign(bearing) * bearing * bearing + 0.03 * ring;
}
