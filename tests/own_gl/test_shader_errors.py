import re

import numpy as np
import pytest
import tensorflow as tf

import tf_glrender as glr
from support.scenes import GOOD, ONE

pytestmark = pytest.mark.every_mode

SOURCE = """uniform float gain; uniform vec3 tint[2]; uniform int turn; uniform sampler2D image;
out vec3 color;
void main() { color = gain * tint[turn] * texture(image, uv).r; }"""
UNIFORMS = {"gain": 2.0, "tint": np.ones((2, 3)), "turn": 1}
TEXTURES = {"image": np.ones((1, 1, 1))}


def shade(source=SOURCE, textures=TEXTURES, options=None, **changes):
    uniforms = {name: x for name, x in (UNIFORMS | changes).items() if x is not None}
    return glr.shade(source, (2, 2), uniforms, textures, **options or {})["color"]


def line_in(log):
    """Mesa writes 0:12(5), and NVIDIA 0(12)."""
    return int(re.search(r"\b0[:(](\d+)[()].*error", log)[1])


@pytest.mark.parametrize("head", ["", "#version 330\n", "#version 150\n", "#define A\n"])
@pytest.mark.parametrize(
    "mistake", ["float x = wrong;", "uniform vec7 tint;", "uniform float w[WRONG];"]
)
def test_the_log_has_the_users_line_numbers(run, head, mistake):
    source = f"{head}/* two\nlines */ uniform\nfloat gain;\n{mistake}\nout vec2 color;\n"
    source += "void main() { color = gain * uv; }"
    given = {"tint": 1.0} if "tint" in mistake else {"w": [1.0]} if "[" in mistake else {}
    with pytest.raises(tf.errors.OpError, match="fragment shader does not compile") as caught:
        run(lambda gain: glr.shade(source, (2, 2), {"gain": gain} | given), 1.0)
    assert line_in(caught.value.message) == 4 + bool(head)
    assert np.all(shade() == 2)


def test_a_mistake_that_hides_a_declaration_is_the_compilers_to_report():
    with pytest.raises(tf.errors.InvalidArgumentError, match="does not compile") as caught:
        shade(SOURCE.replace("image;", "image"))
    assert line_in(caught.value.message) == 2


def test_the_vertex_shader_and_the_linker_report_too():
    fragment = "in vec3 a; out vec3 color; void main() { color = a; }"
    with pytest.raises(tf.errors.InvalidArgumentError, match="vertex shader does not") as caught:
        glr.Program("\n\nvoid main() { wrong; }", fragment)((2, 2), vertex_count=3)
    assert line_in(caught.value.message) == 3
    with pytest.raises(tf.errors.InvalidArgumentError, match="do not link"):
        glr.Program("out vec2 a; void main() { a = vec2(1); }", fragment)((2, 2), vertex_count=3)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"gain": None}, ValueError, "uniform 'gain' is used but was not given"),
        ({"textures": {}}, ValueError, "texture 'image' is used but was not given"),
        ({"gian": 1}, ValueError, r"no uniform 'gian'; they declare \['gain', 'tint', 'turn'\]"),
        ({"image": 1}, ValueError, "no uniform 'image'; pass it in textures"),
        ({"tint[0]": [1, 1, 1]}, ValueError, "give the whole array"),
        ({"turn": 0.5}, TypeError, "'turn', a int, must hold integers or bools, got float32"),
        ({"gain": "1.0); evil("}, TypeError, "'gain', a float, must"),
        (
            {"tint": [1, 1, 1]},
            ValueError,
            r"'tint', a vec3, must have shape \[B, 2, 3\], got \[3\]",
        ),
        ({"gain": [1, 2], "turn": [1, 1, 1]}, ValueError, "gain has a batch of 2, but turn has"),
        ({"textures": {"image": np.ones((2, 2))}}, ValueError, "a last axis of 1"),
        ({"textures": {"image": np.ones((2, 2, 5))}}, ValueError, "1 to 4 channels"),
        ({"textures": [1]}, TypeError, "textures must be a dict"),
        ({"source": SOURCE.encode()}, TypeError, "GLSL in a Python string"),
        ({"source": "#version 120\n" + SOURCE}, ValueError, "1.50 or later"),
        (
            {"source": SOURCE.replace("float", "double").replace("= gain", "= float(gain)")},
            TypeError,
            "'gain' is a double",
        ),
        ({"options": {"outputs": ["colour"]}}, ValueError, r"outputs must be some of \['color'\]"),
        ({"options": {"filter": {"imag": "linear"}}}, ValueError, "filter must be for some of"),
        ({"options": {"wrap": "round"}}, ValueError, "wrap must be one of"),
        ({"options": {"dtype": tf.int64}}, TypeError, "dtype must be float32, float16 or uint8"),
        ({"options": {"background": (1, 2)}}, ValueError, "a number or 3 of them"),
        ({"options": {"planar": "yes"}}, TypeError, "planar must be True or False"),
        ({"options": {"gradient": 1}}, TypeError, "gradient must be a function"),
    ],
)
def test_a_wrong_argument_is_named(arguments, error, message):
    with pytest.raises(error, match=f"^shade: .*{message}"):
        shade(**arguments)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            {"source": f"#if 1\n#endif\n{SOURCE}", "gain": None},
            "uniform 'gain' is used but was not",
        ),
        (
            {"source": "const int N = 3;" + SOURCE.replace("[2]", "[N]")},
            r"'tint' must be float32 \[3, 3, 1\]",
        ),
        (
            {"source": "buffer B { float b; };" + SOURCE.replace("= gain", "= b * gain")},
            "storage block 'B'",
        ),
        ({"source": f"#if 0\nout vec4 more;\n#endif\n{SOURCE}"}, "never writes 'more'"),
        ({"textures": {"image": np.ones((1, 40_000, 1))}}, "'image' must have 1 to"),
    ],
)
def test_what_only_the_driver_knows_is_named_too(arguments, message):
    with pytest.raises(tf.errors.InvalidArgumentError, match=message):
        shade(**arguments)
    assert np.all(shade() == 2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"attributes": {"p": GOOD}}, "attribute 'q' is used but was not given"),
        ({"attributes": {"p": GOOD, "q": GOOD[:2, :2]}}, "same vertices, got {'p': 3, 'q': 2}"),
        ({"attributes": {"p": GOOD, "q": GOOD}}, r"'q', a vec2, must have shape \[B, V, 2\]"),
        ({"triangles": [[0, 1]]}, r"triangles must have shape \[B, T, 3\]"),
        ({"triangles": ONE, "primitive": "points"}, "one call draws one kind"),
        ({"samples": 3}, "samples must be in"),
        ({"blend": True}, "blend must be one of"),
    ],
)
def test_wrong_geometry_is_named(arguments, message):
    program = glr.Program(
        "in vec4 p; in vec2 q; void main() { gl_Position = p + q.x; }",
        "out float color; void main() { color = 1; }",
    )
    with pytest.raises(ValueError, match=f"^Program: .*{message}"):
        program((2, 2), **{"attributes": {"p": GOOD, "q": GOOD[:, :2]}} | arguments)
