"""Each mistake names its cause and remedy, and the next good call works."""

import re
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

import tf_glrender as glr
from support import scenes
from support.scenes import GOOD, ONE
from tf_glrender._backends.tensorflow.routes import raw_ops

pytestmark = pytest.mark.every_mode

MESH, CAMERA = scenes.octahedron(), scenes.camera()


@pytest.fixture(autouse=True)
def _the_next_call_works():
    yield
    assert np.sum(glr.rasterize(GOOD, ONE, (8, 8), engine="gl").triangle_id == 0) == 15


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"positions": np.zeros((8, 100, 3))}, ValueError, "got [8, 100, 3]; append w = 1"),
        ({"positions": np.zeros(4)}, ValueError, "positions must have shape [B, V, 4], got [4]"),
        ({"positions": GOOD > 0}, TypeError, "positions must hold real numbers, got bool; cast"),
        ({"positions": None}, TypeError, "positions must be a dense tensor"),
        ({"triangles": [[0, 1, 2, 0]]}, ValueError, "got [1, 4]; split quads"),
        ({"triangles": ONE * 1.0}, TypeError, "triangles must hold integers, got float64; cast"),
        ({"positions": [GOOD] * 2, "triangles": [ONE] * 3}, ValueError, "the same B, or a batch"),
        ({"size": 8}, TypeError, "give the side twice"),
        ({"size": (8.5, 8)}, TypeError, "convert it to ints"),
        ({"size": (None, 8)}, TypeError, "use tf.shape"),
        ({"size": (8, 8, 3)}, ValueError, "size must be (height, width)"),
        ({"size": (0, 8)}, ValueError, "size must be 1 to 32768 a side, got (0, 8)"),
        ({"size": (8, 10**6)}, ValueError, "render the image in tiles"),
        ({"cull": "both"}, ValueError, "cull must be one of 'none', 'back', 'front', got 'both'"),
        ({"cull": True}, TypeError, "cull must be a Python string"),
        ({"engine": "vulkan"}, ValueError, "engine must be one of"),
    ],
)
def test_rasterize(run, change, error, message):
    arguments = {"positions": GOOD, "triangles": ONE, "size": (8, 8)} | change
    with pytest.raises(error, match="rasterize: .*" + re.escape(message)):
        run(lambda: glr.rasterize(**arguments))


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"attributes": np.zeros(3)}, ValueError, "attributes[..., None]"),
        (
            {"attributes": np.zeros((2, 1))},
            ValueError,
            "[2, 1], but fragments.positions has shape [2, 3, 4]",
        ),
        ({"attributes": np.zeros((5, 3, 1))}, ValueError, "the same B"),
        ({"triangles": [[0, 1, 2]] * 2}, ValueError, "one for each triangle that was drawn"),
        ({"fragments": np.zeros((8, 8))}, TypeError, "must be the result of rasterize"),
    ],
)
@pytest.mark.parametrize("function", [glr.interpolate, glr.pixel_derivatives])
def test_interpolate(function, change, error, message):
    arguments = {"attributes": GOOD, "fragments": glr.rasterize([GOOD] * 2, ONE, (8, 8))}
    with pytest.raises(error, match=f"{function.__name__}: .*{re.escape(message)}"):
        function(**arguments | change)


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"mesh": MESH[:2]}, TypeError, "use glr.Mesh(vertices, triangles)"),
        ({"camera": np.eye(4)}, TypeError, "use glr.Camera(view, projection)"),
        ({"camera": CAMERA._replace(view=np.eye(3))}, ValueError, "view must have shape [B, 4, 4]"),
        ({"mesh": MESH._replace(colors=np.ones((5, 3)))}, ValueError, "one row for each vertex"),
        ({"mesh": MESH._replace(texture=np.ones((2, 2, 3)))}, ValueError, "needs mesh.uv"),
        ({"mesh": [MESH, MESH[:2]]}, TypeError, "mesh[1] must be a Mesh"),
        ({"mesh": []}, TypeError, "mesh must be a Mesh, got list"),
        (
            {"mesh": MESH._replace(uv=np.ones((5, 2)))},
            ValueError,
            "mesh.colors has shape [6, 3], but mesh.uv has shape [5, 2]",
        ),
        (
            {"lights": (0, 0, 1)},
            TypeError,
            "lights[0] must be a light, got int; use those of glr.lights",
        ),
        (
            {"lights": glr.lights.Point((0, 1))},
            ValueError,
            "lights.position must have shape [B, 3]",
        ),
        (
            {"lights": [glr.lights.Ambient((1, 1))]},
            ValueError,
            "mesh.colors has shape [6, 3], but lights[0].color has shape [2]",
        ),
        ({"lights": glr.lights.SphericalHarmonics(np.ones((3, 3)))}, ValueError, "N = 1, 4 or 9"),
        (
            {
                "lights": glr.lights.Directional(np.ones((2, 3))),
                "background": np.ones((3, 1, 1, 1)),
            },
            ValueError,
            "lights.direction has a batch of 2, but background has a batch of 3",
        ),
        ({"materials": [glr.Material()] * 2}, ValueError, "mesh has 1 items, but materials has 2"),
        ({"materials": glr.Material(wrap="border")}, ValueError, "materials.wrap must be one of"),
        ({"samples": 0}, ValueError, "samples must be 1 to 64, got 0"),
        ({"samples": 4, "size": (8, 20000)}, ValueError, "size times samples must be 1 to 32768"),
        ({"edges": True}, ValueError, "edges must be one of"),
        ({"shading": "phong"}, ValueError, "shading must be one of"),
        ({"crease_angle": 30}, ValueError, "give it in radians"),
        ({"outputs": ("colour",)}, ValueError, "outputs must be one or more of"),
        ({"background": (0, 0)}, ValueError, "background of shape [2] does not fit"),
    ],
)
def test_render_mesh(change, error, message):
    with pytest.raises(error, match="render_mesh: .*" + re.escape(message)):
        glr.render_mesh(**{"mesh": MESH, "camera": CAMERA, "size": (8, 8)} | change)


def drawn(size=(8, 8)):
    return glr.rasterize(GOOD, ONE, size)


def ones(*shape):
    return np.ones(shape, np.float32)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda: glr.edge_gradients(ones(8, 9, 1), drawn()),
            "edge_gradients: fragments .* but image .* same W",
        ),
        (
            lambda: glr.edge_gradients(ones(8, 8), drawn()),
            r"edge_gradients: image .* image\[..., None\]",
        ),
        (
            lambda: glr.antialias(ones(9, 8, 1), drawn()),
            "antialias: fragments .* but image .* same H",
        ),
        (
            lambda: glr.antialias(ones(8, 8, 1), [drawn(), drawn((4, 4))]),
            r"fragments\[0\].* but fragments\[1\]",
        ),
        (lambda: glr.rasterize(GOOD, ONE, (4, 8), behind=drawn()), "rasterize: size .* but behind"),
        (
            lambda: glr.composite([ones(8, 8, 4), ones(8, 8, 3)]),
            r"composite: layers\[0\] .* but layers\[1\]",
        ),
        (lambda: glr.composite([ones(4, 4, 4)], [drawn()]), r"layers\[0\] .* but fragments\[0\]"),
        (
            lambda: glr.composite([ones(8, 8, 4)], [drawn()] * 2),
            "layers has 1 items, but fragments has 2",
        ),
        (lambda: glr.composite([ones(8, 8, 1)]), "must end in colour and opacity"),
        (
            lambda: glr.texture(ones(2, 4, 4, 1), ones(3, 5, 5, 2)),
            "texture: image .* but uv .* same B",
        ),
        (
            lambda: glr.texture(ones(4, 4, 1), ones(5, 5, 2), ones(5, 6, 2, 2)),
            "texture: uv .* but uv_derivatives",
        ),
        (lambda: glr.texture(ones(4, 4, 1), ones(5, 5, 2), ones(5, 5, 4)), "use pixel_derivatives"),
        (lambda: glr.texture(ones(4, 4), ones(5, 5, 2)), "texture: image must have shape"),
        (
            lambda: glr.texture(ones(0, 4, 1), ones(5, 5, 2)),
            "texture: image must have at least one texel",
        ),
        (lambda: glr.texture(ones(4, 4, 1), ones(5, 5, 2), wrap="border"), "wrap must be one of"),
        (
            lambda: glr.texture_cube(ones(6, 4, 5, 1), ones(5, 5, 3)),
            "texture_cube: faces .* same S",
        ),
        (lambda: glr.texture_cube(ones(5, 4, 4, 1), ones(5, 5, 3)), "stack the faces"),
    ],
)
def test_mismatched_shapes_name_both_arguments(call, message):
    with pytest.raises((ValueError, tf.errors.InvalidArgumentError), match=message):
        call()


@pytest.mark.parametrize("index", [3, 2**32 + 1])
def test_an_index_past_the_end_raises_on_the_cpu_and_is_skipped_on_a_gpu(
    run, on_gpu, index, engine
):
    def count(positions, triangles):
        ids = glr.rasterize(positions, triangles, (8, 8), engine=engine).triangle_id
        return tf.reduce_sum(tf.cast(ids == 1, tf.float32))

    triangles = np.array([[0, index, 2], [0, 1, 2]])
    if on_gpu:
        assert run(count, GOOD, triangles) == 15
    else:
        with pytest.raises(tf.errors.OpError, match=r"index the 3 vertices, got \d+ in triangle 0"):
            run(count, GOOD, triangles)


def test_a_shape_that_tracing_cannot_see_is_checked_when_it_runs():
    function = tf.function(
        lambda positions, size: glr.rasterize(positions, ONE, size).depth,
        [tf.TensorSpec([None, None]), tf.TensorSpec([2], tf.int32)],
    )
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"got \[3, 3\]; append w = 1"):
        function(GOOD[:, :3], (8, 8))
    with pytest.raises(tf.errors.InvalidArgumentError, match="at most 32768 a side"):
        function(GOOD, (10**5, 10**5))


def test_raw_ops_check_for_themselves():
    ids, weights = tf.fill([4, 4], tf.constant(7, tf.uint32)), tf.ones([4, 4, 3])
    arguments = {"attributes": GOOD, "triangles": np.uint32(ONE), "triangle_id": ids}
    assert not np.any(raw_ops.GlrInterpolate(**arguments, barycentrics=weights))
    with pytest.raises(tf.errors.InvalidArgumentError, match="the same W"):
        raw_ops.GlrInterpolate(**arguments, barycentrics=weights[:, :3])


def test_set_cache_budget():
    with pytest.raises(TypeError, match="num_bytes must be an int or None"):
        glr.set_cache_budget("1G")
    with pytest.raises(ValueError, match="num_bytes must be 0 to"):
        glr.set_cache_budget(-1)


def test_the_native_code_cannot_abort_or_exit():
    libraries = list(Path(glr.__file__).parent.glob("libtf_glrender.so"))
    names = set(libraries[0].read_bytes().split(b"\0"))
    assert b"dlopen" in names  # So this is how it names what it imports.
    if b"libstdc++.so.6" not in names:
        pytest.skip("a wheel holds the C++ runtime, whose own imports cannot be told apart")
    assert not names & {b"abort", b"exit", b"_exit", b"_Exit", b"quick_exit", b"__assert_fail"}
