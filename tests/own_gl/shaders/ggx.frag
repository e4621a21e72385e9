// A GGX microfacet material with Smith's visibility and Schlick's Fresnel term.
#define PI 3.14159265
#define saturate(x) clamp(x, 0.0, 1.0)
uniform sampler2D base_color;
uniform float roughness;
uniform vec3 sun, eye;
in vec3 world, world_normal;
in vec2 st;
flat in float metal;
out vec3 diffuse, specular;

float distribution(float nh, float a2) {
    float d = nh * nh * (a2 - 1.0) + 1.0;
    return a2 / (PI * d * d);
}

float visibility(vec2 cosines, float a2) {
    cosines += sqrt(a2 + (1.0 - a2) * cosines * cosines);
    return 1.0 / (cosines.x * cosines.y);
}

vec3 fresnel(vec3 f0, float vh) { return f0 + (1.0 - f0) * pow(1.0 - vh, 5.0); }

void main() {
    vec3 n = normalize(world_normal), l = normalize(sun), v = normalize(eye - world);
    vec3 h = normalize(l + v), base = texture(base_color, st).rgb;
    vec3 cosines = saturate(n * mat3(l, v, h));
    float a2 = pow(roughness, 4.0);
    vec3 f = fresnel(mix(vec3(0.04), base, metal), saturate(dot(v, h)));
    diffuse = (1.0 - f) * (1.0 - metal) * base * cosines.x;
    specular = PI * f * distribution(cosines.z, a2) * visibility(cosines.xy, a2) * cosines.x;
}
