"""Seeded random expressions, inside random branches and loops."""

import numpy as np
import pytest

import tf_glrender as glr
from own_gl.differences import errors_of_gradients

# Each is continuous, and of moderate slope. F, V and M stand for a float, a vec3 and a mat3.
FORMS = {
    "F": [
        *("(F + F)", "(F - F)", "(F * tanh(F))", "(F / (2.0 + sin(F)))", "(-F)", "cos(F)"),
        *("atan(F)", "atan(F, 2.0 + cos(F))", "asinh(F)", "tan(sin(F))", "exp(-abs(F))"),
        *(
            "log(1.5 + sin(F))",
            "sqrt(1.0 + abs(F))",
            "pow(1.5 + sin(F), cos(F))",
            "asin(0.7 * sin(F))",
        ),
        *("min(F, F)", "max(F, F)", "clamp(F, -0.7, 0.9)", "smoothstep(-2.0, 2.0, F)"),
        *("mix(F, F, sin(F))", "(uv.x < 0.4 ? F : F)", "dot(V, sin(V))", "length(V)", "V.y"),
        *("V[int(gl_FragCoord.x) % 3]", "tanh(determinant(M))", "twice(F)"),
    ],
    "V": [
        *("vec3(F, F, F)", "(V + F)", "(V * cos(V))", "V.zxy", "cross(V, sin(V))", "(M * V)"),
        *("normalize(sin(V) + vec3(2, 0, 0))", "reflect(V, vec3(0.6, 0, 0.8))", "(V * M)", "M[1]"),
    ],
    "M": ["mat3(sin(V), cos(V), sin(V))", "transpose(M)", "inverse(0.1 * m + mat3(2.0 + sin(F)))"],
}
LEAVES = {"F": ["a", "x", "y", "uv.x", "uv.y", "0.7"], "V": ["v", "vec3(uv, x)"], "M": ["m"]}
# S is a statement. Conditions are on the pixel and the turn alone, so no edge moves.
STATEMENTS = [
    *("x = sin(F);", "y = tanh(y + F);", "swap(x, y);", "{ S S }", "if (C) S else S", "if (C) S"),
    "for (int i = 0; i < 1 + int(gl_FragCoord.y) % 3; ++i) { S if (C) break; S }",
    "for (int i = 0; i < 3; i++) { if (C) continue; S }",
    "switch (int(gl_FragCoord.x) % 3) { case 0: S case 1: S break; default: S }",
    "if (C && uv.y < 0.3) return x + y;",
]
CONDITIONS = ["uv.x < 0.3", "uv.y > 0.6", "(int(gl_FragCoord.x) + i) % 2 == 0", "i == 1"]
TEMPLATE = """
    uniform float a; uniform vec3 v; uniform mat3 m;
    out float value;
    float twice(float t) { return t + t; }
    void swap(inout float p, inout float q) { float held = p; p = q; q = held; }
    float run() {
      float x = a * uv.x, y = dot(v, m * vec3(uv, 1));
      int i = 0;
      BODY
    }
    void main() { value = run(); }"""


def expand(rng, text, depth):
    def grow(letter):
        if letter == "C":
            return rng.choice(CONDITIONS)
        if letter == "S":
            return expand(
                rng, rng.choice(STATEMENTS[: None if depth > 0 else 3]), max(depth - 1, 0)
            )
        if letter not in FORMS:
            return letter
        is_leaf = depth < -1 or rng.random() < 0.2
        return (
            rng.choice(LEAVES[letter])
            if is_leaf
            else expand(rng, rng.choice(FORMS[letter]), min(depth, 1) - 1)
        )

    parts = text.split("gl_FragCoord")
    return "gl_FragCoord".join("".join(map(grow, part)) for part in parts)


@pytest.mark.parametrize("seed", range(24))
def test_a_random_shader_has_one_picture_and_its_gradient(seed):
    rng = np.random.default_rng(seed)
    source = TEMPLATE.replace("BODY", expand(rng, "S S S return x + y + a * dot(v, m[0]) + F;", 3))
    inputs = {"a": 0.8, "v": rng.uniform(-1, 1, 3), "m": rng.uniform(-1, 1, (3, 3))}

    def draw(uniforms, **options):
        return glr.shade(source, (13, 18), uniforms, **options)["value"]

    drawn, computed = (draw(inputs, engine=engine) for engine in ("gl", "compute"))
    np.testing.assert_allclose(computed, drawn, atol=5e-3, err_msg=source)
    errors = errors_of_gradients(draw, inputs, 2e-3, losses=2)
    assert all(error < 0.03 for error in errors.values()), (errors, source)
