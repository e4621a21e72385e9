"""What the compiler makes of GLSL, beside the driver, and what it says of mistakes."""

import re

import numpy as np
import pytest
import tensorflow as tf

import tf_glrender as glr

HEAD = """
    uniform vec4 f; uniform ivec4 n; uniform uvec4 u; uniform sampler2D t;
    out vec4 color;
"""
UNIFORMS = {"f": [0.3, -1.75, 2.5, 0.9], "n": [7, -13, 2, 40], "u": [5, 0xDEADBEEF, 3, 2**31]}
TEXELS = np.random.default_rng(0).uniform(size=(4, 8, 3))

VALUES = [
    "radians(f.x), degrees(f.y), sinh(f.x), cosh(f.y)",
    "asinh(f.y), acosh(f.z), atanh(f.x), acos(f.w)",
    "ceil(f.y), trunc(f.y), roundEven(f.z), fract(f.y)",
    "mod(f.yz, f.w), sign(f.y), sign(n.y)",
    "abs(n.y), min(n.x, n.y), max(u.x, u.y) >> 20, clamp(n.w, 0, 9)",
    "n.w / n.x, n.w % n.x, u.y % 1000u, n.y >> 1",
    "~n.x, n.x << n.z, (u.y ^ u.x) & 255u, -n.x",
    "bitCount(u.y), findLSB(n.w), findMSB(n.y), findMSB(u.w)",
    "bitfieldExtract(n.y, 1, 4), bitfieldExtract(u.y, 4, 8), bitfieldInsert(n.w, n.x, 1, 2), 0",
    "bitfieldReverse(u.x) >> 28, floatBitsToUint(f.z) >> 20, uintBitsToFloat(u.x << 27), 0",
    "unpackUnorm4x8(packUnorm4x8(f))",
    "unpackSnorm4x8(packSnorm4x8(f))",
    "unpackHalf2x16(packHalf2x16(f.xy)), unpackSnorm2x16(packSnorm2x16(f.xy))",
    "refract(normalize(f.xyz), vec3(0, 1, 0), f.w), distance(f.xy, f.zw)",
    "faceforward(f.xy, f.yz, f.zw), fma(f.x, f.y, f.z), ldexp(f.x, n.z)",
    "mix(f.xy, f.zw, lessThan(f.xy, vec2(0))), any(isnan(f)), all(not(isinf(f)))",
    "f.x > 0.0 ^^ n.x > 0, f == f, n.xy != n.xz, u.y > u.x",
    "matrixCompMult(mat2(f), inverse(mat2(f)))",
    "(outerProduct(f.xyz, f.zw) * f.xy).yz, (mat3(mat2(f)) * f.xyz).xz",
    "true ? n.x : f.x, 017, 0x1Fu, 1.e-1 + .5f",
    "int(f.y), uint(f.z), bool(f.x), float(u.w) / 1e9",
    "float[](1.0, 2.0, 4.0, 8.0, 16.0)[n.z], f.length(), ivec2[2](n.xy, n.zw)[1]",
    "textureSize(t, 1), texelFetch(t, n.zz, 0).ga",
    "textureGather(t, f.xw, 1)",
    "textureLod(t, f.xw, 1.5).rg, textureLodOffset(t, f.xw, 0.0, ivec2(-1, 2)).gb",
    "textureProj(t, f.xwz).rg, texelFetchOffset(t, ivec2(1), 1, ivec2(1, -1)).rg",
    "dFdx(uv.x * uv.y), dFdyFine(uv.x * uv.y), dFdxCoarse(uv.x * uv.x), fwidth(uv.y)",
]
BODIES = [
    "float w; color = vec4(modf(f.y, w)); color.y = w;",
    "float a[2][3] = {{1, 2, 3}, {4, 5, 6}}; a[n.z - 1][n.z] *= 2; color = vec4(a[1][2], "
    "a[0][n.z], a.length(), a[0].length());",
    "int i = 0; float a[3] = float[3](0, 0, 0); a[i++] += 5; a[i++] = i; color = "
    "vec4(a[0], a[1], a[2], i);",
    "int k = 0; color.x = float(n.y > 0 && ++k > 0); color.y = float(n.y > 0 || k++ > 5);"
    "color.z = n.x > 0 ? k++ : --k; color.w = k;",
    "struct S { vec2 a; int b[2]; } s = S(f.xy, int[](1, 2)), r = s; r.b[n.z - 1]++; "
    "color = vec4(r == s, r.b[1], r.a.yx);",
    "float x = 1; for (int i = 0; i < 5; ++i) switch (i) { case 1: continue; case 2: "
    "float y = 3; x += y; default: x *= 2; } color = vec4(x);",
    "float x = 1; { float x = x + 1; color = vec4(x); } int k = 0; do color.y += 1; while"
    " (++k < n.x); color.z = x;",
    "\n#define NEGATIVE -1\n#define JOIN(a, b) a##b\n#if __VERSION__ > 300 && "
    "!defined(GL_ES)\ncolor = vec4(-NEGATIVE, JOIN(f, ).x, __LINE__, 0);\n#endif\n",
    "mat2 m = mat2(f); m[n.z - 1].yx = f.xy; m *= m; m[0] *= m; color = vec4(m);",
]


@pytest.mark.parametrize("body", [*(f"color = vec4({each});" for each in VALUES), *BODIES])
def test_it_means_what_it_does_to_the_driver(body):
    source = f"{HEAD} void main() {{ {body} }}"
    drawn, computed = (
        glr.shade(source, (3, 4), UNIFORMS, {"t": TEXELS}, filter="mipmap", engine=engine)["color"]
        for engine in ("gl", "compute")
    )
    np.testing.assert_allclose(computed, drawn, rtol=1e-3, atol=1e-2 if "(t," in body else 1e-4)


def line_in(message):
    return int(re.search(r"\b0[:(](\d+)[()].*error", message)[1])


@pytest.mark.parametrize(
    "mistake",
    [
        "float x = wrong;",
        "float x = 1.0 +;",
        "vec2 x = vec3(1);",
        "int x = 1.5;",
        "color = nothing(2.0);",
        "color = vec4(uv.z);",
        "k = 2.0;",
        "if (k) color = vec4(1);",
        "color = vec4(vec2(1), 2.0);",
        "break;",
        "color = BROKEN;",
        "#error stop",
    ],
)
def test_a_mistake_has_its_line(engine, mistake):
    source = f"""#define BROKEN vec4(absent)
        /* two
        lines */ uniform float k; out vec4 color;
        void main() {{
          color = vec4(k);
          {mistake}
        }}"""
    with pytest.raises(tf.errors.InvalidArgumentError, match="does not compile") as caught:
        glr.shade(source, (2, 2), {"k": 1.0}, engine=engine)
    assert line_in(caught.value.message.replace("preprocessor", "")) == 6


def test_an_include_reads_no_file(tmp_path):
    (tmp_path / "more.glsl").write_text("const float k = 1.0;")
    source = f'#include "{tmp_path}/more.glsl"\nout float c; void main() {{ c = k; }}'
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"0\(1\) : error: #include"):
        glr.shade(source, (1, 1), engine="compute")


def test_calls_that_multiply_are_refused(monkeypatch):
    monkeypatch.setattr("tf_glrender._own_gl.compiler.graph.MOST_NODES", 2000)
    calls = "".join(f"float f{i + 1}(float x) {{ return f{i}(f{i}(x)); }}" for i in range(40))
    source = "float f0(float x) { return sin(x); }" + calls
    source += "out float c; void main() { c = f40(uv.x); }"
    with pytest.raises(tf.errors.InvalidArgumentError, match="over 2,000 operations"):
        glr.shade(source, (1, 1), engine="compute")


def test_a_precision_may_come_through_a_macro(engine):
    source = """#ifdef GL_ES
        #define PRECISION mediump
        #else
        #define PRECISION
        #endif
        uniform PRECISION float k; out PRECISION float c; void main() { c = k; }"""
    assert glr.shade(source, (1, 1), {"k": 3.0}, engine=engine)["c"] == 3
