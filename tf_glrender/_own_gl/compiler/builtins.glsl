// The built-in functions that follow from others. Each is for all floats that fit its body.

T radians(T x) { return 0.017453292519943295 * x; }
T degrees(T x) { return 57.29577951308232 * x; }
T exp(T x) { return exp2(1.4426950408889634 * x); }
T log(T x) { return 0.6931471805599453 * log2(x); }
T atan(T x) { return atan(x, 1.0); }
T sinh(T x) { return tanh(x) * cosh(x); }
T cosh(T x) { return 0.5 * (exp(x) + exp(-x)); }
T acosh(T x) { return log(x + sqrt(x * x - 1.0)); }
T atanh(T x) { return 0.5 * log((1.0 + x) / (1.0 - x)); }

T asinh(T x) {
  T side = 2.0 * step(0.0, x) - 1.0;
  return side * log(side * x + sqrt(x * x + 1.0));
}

T ceil(T x) { return -floor(-x); }
T trunc(T x) { return sign(x) * floor(abs(x)); }
T roundEven(T x) { return round(x); }
T fract(T x) { return x - floor(x); }
T mod(T x, T y) { return x - y * floor(x / y); }
T modf(T x, out T whole) { return x - (whole = trunc(x)); }
T fma(T a, T b, T c) { return a * b + c; }

T smoothstep(T low, T high, T x) {
  T t = clamp((x - low) / (high - low), 0.0, 1.0);
  return t * t * (3.0 - 2.0 * t);
}

T length(T x) { return sqrt(dot(x, x)); }
T distance(T a, T b) { return length(a - b); }
T normalize(T x) { return x * inversesqrt(dot(x, x)); }
vec3 cross(vec3 a, vec3 b) { return a.yzx * b.zxy - a.zxy * b.yzx; }
T faceforward(T n, T incident, T reference) { return dot(reference, incident) < 0.0 ? n : -n; }
T reflect(T incident, T n) { return incident - 2.0 * dot(n, incident) * n; }

T refract(T incident, T n, float ratio) {
  float cosine = dot(n, incident), k = 1.0 - ratio * ratio * (1.0 - cosine * cosine);
  return k < 0.0 ? 0.0 * n : ratio * incident - (ratio * cosine + sqrt(k)) * n;
}

T dFdx(T x) { return dFdxFine(x); }
T dFdy(T x) { return dFdyFine(x); }
T fwidth(T x) { return abs(dFdx(x)) + abs(dFdy(x)); }
T fwidthFine(T x) { return fwidth(x); }
T fwidthCoarse(T x) { return abs(dFdxCoarse(x)) + abs(dFdyCoarse(x)); }

T texture2D(sampler2D image, vec2 uv) { return texture(image, uv); }
T textureProj(sampler2D image, vec3 p) { return texture(image, p.xy / p.z); }
T textureProj(sampler2D image, vec4 p) { return texture(image, p.xy / p.w); }

uint packUnorm4x8(vec4 v) {
  uvec4 u = uvec4(round(255.0 * clamp(v, 0.0, 1.0))) << uvec4(0, 8, 16, 24);
  return u.x | u.y | u.z | u.w;
}

uint packUnorm2x16(vec2 v) {
  uvec2 u = uvec2(round(65535.0 * clamp(v, 0.0, 1.0)));
  return u.x | u.y << 16;
}

uint packSnorm4x8(vec4 v) {
  uvec4 u = uvec4(ivec4(round(127.0 * clamp(v, -1.0, 1.0))) & 255) << uvec4(0, 8, 16, 24);
  return u.x | u.y | u.z | u.w;
}

uint packSnorm2x16(vec2 v) {
  uvec2 u = uvec2(ivec2(round(32767.0 * clamp(v, -1.0, 1.0))) & 65535);
  return u.x | u.y << 16;
}

vec4 unpackUnorm4x8(uint u) { return vec4(uvec4(u) >> uvec4(0, 8, 16, 24) & 255u) / 255.0; }
vec2 unpackUnorm2x16(uint u) { return vec2(u & 65535u, u >> 16) / 65535.0; }
vec4 unpackSnorm4x8(uint u) { return max(vec4(ivec4(u) << ivec4(24, 16, 8, 0) >> 24) / 127.0, -1.0); }
vec2 unpackSnorm2x16(uint u) { return max(vec2(ivec2(u) << ivec2(16, 0) >> 16) / 32767.0, -1.0); }

vec2 unpackHalf2x16(uint u) {
  uvec2 h = uvec2(u, u >> 16), exponent = h >> 10 & 31u;
  vec2 small = vec2(h & 1023u) / 16777216.0;
  uvec2 bits = (h & 32767u) << 13, more = uvec2(112u << 23);
  vec2 large = uintBitsToFloat(bits + more + more * uvec2(equal(exponent, uvec2(31))));
  return mix(large, small, equal(exponent, uvec2(0))) * (1.0 - 2.0 * vec2(h >> 15 & 1u));
}
