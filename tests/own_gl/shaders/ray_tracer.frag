// Traces spheres analytically, and fades each towards its rim so that no edge is hard.
struct Ray { vec3 origin, direction; };
struct Material { vec3 albedo; float mirror; };
struct Sphere { vec3 center; float radius; Material material; };
struct Hit { vec3 normal; float coverage; Material material; };
uniform vec4 balls[3];
uniform vec3 tint;
uniform float refraction;
in vec2 uv;
out vec3 color;

bool intersect(in Ray ray, in Sphere sphere, out Hit hit) {
    vec3 offset = ray.origin - sphere.center;
    float b = dot(offset, ray.direction), r2 = sphere.radius * sphere.radius;
    float discriminant = b * b - dot(offset, offset) + r2;
    if (discriminant <= 0.0) return false;
    vec3 p = offset - (b + sqrt(discriminant)) * ray.direction;
    hit = Hit(p / sphere.radius, smoothstep(0.0, 0.7, discriminant / r2), sphere.material);
    return true;
}

vec3 sky(vec3 direction) { return mix(vec3(0.9, 0.8, 0.6), tint, 0.5 - 0.5 * direction.y); }

void paint(inout vec3 behind, Ray ray, Hit hit) {
    vec3 n = faceforward(hit.normal, ray.direction, hit.normal);
    vec3 body = hit.material.albedo * sky(refract(ray.direction, n, 1.0 / refraction));
    vec3 surface = mix(body, sky(reflect(ray.direction, n)), hit.material.mirror);
    behind = mix(behind, surface, hit.coverage);
}

void main() {
    Material materials[2] = Material[2](Material(vec3(1, 0.3, 0.2), 0.2), Material(tint.gbr, 0.4));
    Ray ray = Ray(vec3(0, 0, -4), normalize(vec3((uv - 0.5) * vec2(1, 0.75), 1)));
    color = sky(ray.direction);
    for (int i = balls.length(); i-- > 0;) {
        Hit hit;
        if (!intersect(ray, Sphere(balls[i].xyz, balls[i].w, materials[i % 2]), hit)) continue;
        paint(color, ray, hit);
    }
}
