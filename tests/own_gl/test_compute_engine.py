"""What the `compute` engine does in the place of GL's fixed stages."""

import numpy as np
import pytest
import tensorflow as tf

import tf_glrender as glr
from own_gl.differences import errors_of_gradients
from support import scenes
from support.processes import in_new_process
from support.scenes import BIG
from tf_glrender._core import operations

VERTEX = """
    in vec4 position; in vec3 tint;
    out vec3 own; noperspective out vec3 screen; flat out vec3 last;
    void main() { own = screen = last = tint; gl_Position = position; }"""
HEAD = """
    in vec3 own; noperspective in vec3 screen; flat in vec3 last;
    uniform float k; out vec3 color;"""
POSITIONS, TRIANGLES = scenes.soup(3, batch=(2,))
TINTS = np.random.default_rng(0).random((36, 3), np.float32)
HOLES = "if ((int(gl_FragCoord.x) / 3 + gl_PrimitiveID) % 2 == 0) discard; color = k * own;"


def drawing(body, size=(30, 41), **options):
    program = glr.Program(VERTEX, f"{HEAD} void main() {{ {body} }}")

    def draw(inputs, **engine):
        attributes = {"position": inputs.get("position", POSITIONS), "tint": inputs["tint"]}
        uniforms = {"k": inputs["k"]}
        return program(size, attributes, TRIANGLES, uniforms, **options, **engine)["color"]

    return draw


@pytest.mark.parametrize(
    ("body", "options"),
    [
        ("color = screen;", {}),
        ("color = last;", {"cull": "front"}),
        ("color = vec3(gl_FragCoord.zw, gl_FrontFacing);", {}),
        ("color = fwidth(own);", {}),
        (HOLES, {}),
        (HOLES, {"depth_test": False}),
        (HOLES, {"blend": "add", "depth_test": True}),
        ("color = own; gl_FragDepth = own.r;", {}),
        ("color = own;", {"samples": 4}),
    ],
)
def test_it_draws_what_gl_does(body, options):
    draw, inputs = drawing(body, **options), {"tint": TINTS, "k": 2.0}
    drawn, computed = (draw(inputs, engine=engine).numpy() for engine in ("gl", "compute"))
    assert np.mean(drawn != 0) > 0.2
    assert np.isfinite(computed).all()
    # Where it clips a triangle, Mesa's `noperspective` can be NaN.
    assert np.mean(np.abs(computed - drawn).max(-1) > 0.02) < 0.01


@pytest.mark.every_mode
@pytest.mark.parametrize("options", [{}, {"blend": "add"}], ids=str)
def test_a_gradient_reaches_what_shows_through_holes(run, options):
    draw = drawing(HOLES, **options)

    def gradient(tint):
        with tf.GradientTape() as tape:
            tape.watch(tint)
            image = draw({"tint": tint, "k": 2.0})
        return tape.gradient(image, tint), tf.reduce_sum(image)

    found, total = run(gradient, TINTS)
    assert np.sum(found * TINTS) == pytest.approx(total, rel=5e-3)  # The picture is linear in them.


def test_derivatives_of_varyings_have_a_gradient():
    draw = drawing("color = k * dFdx(own * own) + dFdy(own);")
    errors = errors_of_gradients(draw, {"tint": TINTS, "k": 2.0}, 0.01)
    assert all(error < 0.03 for error in errors.values()), errors


def test_more_layers_than_a_graph_has_room_for_are_an_error():
    program = glr.Program(
        "in vec4 p; void main() { gl_Position = p; }", "out float c; void main() { c = 1.0; }"
    )

    def count(positions):
        return program((2, 2), {"p": positions}, blend="add", engine="compute")["c"]

    positions = tf.constant(np.tile(BIG, (17, 1)), tf.float32)
    np.testing.assert_array_equal(count(positions), 17)
    with pytest.raises(tf.errors.InvalidArgumentError, match="at most 16 triangles may blend"):
        tf.function(count)(positions)


def test_lines_and_points_move_with_a_gradient():
    program = glr.Program(
        "uniform float size; in vec2 p;"
        "void main() { gl_Position = vec4(p, 0, 1); gl_PointSize = size; }",
        "out float c; void main() { c = 1.0; }",
    )
    size, ends = tf.Variable(9.0), tf.Variable([[-0.5, 0.1], [0.52, 0.3]])
    with tf.GradientTape(persistent=True) as tape:
        squares, line = (
            program((64, 64), {"p": ends}, None, {"size": size}, primitive=each)["c"]
            for each in ("points", "lines")
        )
        moment = line * np.arange(64, dtype=np.float32)[:, None, None]
    assert tape.gradient(squares, size).numpy() == pytest.approx(2 * 2 * 9, rel=0.01)
    # Its 33 pixels go up by 32 rows for each unit.
    assert np.sum(tape.gradient(moment, ends)[:, 1]) == pytest.approx(-33 * 32, rel=0.05)


def check_without_gl():
    source, k = "uniform float k; out float c; void main() { c = k * k; }", tf.Variable(3.0)

    def step():
        with tf.GradientTape() as tape:
            image = glr.shade(source, (1, 2), {"k": k})["c"]
        return tape.gradient(image, k)

    with pytest.warns(RuntimeWarning, match='engine="compute", because GL cannot start'):
        assert tf.function(step)() == 12
    assert step() == 12
    with pytest.raises(tf.errors.FailedPreconditionError):
        glr.shade(source, (1, 2), {"k": k}, engine="gl")


def test_auto_takes_it_where_gl_cannot_start():
    in_new_process(check_without_gl, TF_GLRENDER_EGL_LIBRARY="libabsent.so")


@pytest.mark.parametrize(
    "code",
    [
        "",
        "registers 2 kept 0 turns 9 table 0 start min 0 1 2",
        "registers 2 kept 1 turns 9 table 0 start keep 0 1 1",
        "registers 2 kept 0 turns 9 table 0 start skip 0 0",
        "registers 2 kept 0 turns 9 table 0 start repeat 0 7",
        "registers 2 kept 0 turns 9 table 0 start conjure 0",
    ],
)
def test_damaged_code_is_refused(code):
    arguments = {"like": [tf.zeros([0, 1, 1, 1])], "size": tf.zeros([0, 1, 1]), "layout": "pixels"}
    with pytest.raises(tf.errors.InvalidArgumentError, match="code is damaged"):
        operations.call_without_gradient("RunShader", source=[], array=[], code=code, **arguments)
