"""Meshes as files and optimizers leave them: doubled, without normals, far away, or wild."""

import math

import keras
import numpy as np
import pytest
import tensorflow as tf
from PIL import Image

import tf_glrender as glr
from support import scenes
from support.scenes import assert_close, gradients

POINTS, TRIANGLES = scenes.grid(1, 1)
QUAD = glr.Mesh(np.insert(POINTS, 2, 0, axis=1), TRIANGLES)
HEAD_ON = glr.lights.Directional((0, 0, 1))
MAP_PLACE = np.array([500000.1, 5400000.0, 30.0])


def facing(distance=1.0):
    projection = glr.cameras.perspective(1, 1, 0.1, 10)
    return glr.Camera(glr.cameras.look_at((0, 0, distance), (0, 0, 0)), projection)


@pytest.mark.parametrize(
    ("shading", "angle"), [("auto", 0), ("creased", 0.5), ("creased", math.pi)]
)
def test_doubled_faces_are_lit_as_single_ones(engine, shading, angle):
    points, triangles = scenes.grid(3, 3)
    points += np.random.default_rng(0).uniform(-0.1, 0.1, points.shape)
    mesh = glr.Mesh(np.c_[points, points @ (0.3, 0.1)], np.vstack([triangles[:, ::-1], triangles]))
    color = glr.render_mesh(
        mesh,
        facing(),
        (8, 8),
        lights=glr.lights.Directional((-0.3, -0.1, 1)),
        materials=glr.Material(two_sided=True),
        shading=shading,
        crease_angle=angle,
        engine=engine,
    )["color"]
    assert_close(color, np.ones((8, 8, 3)))


def test_zero_normals_give_way_to_the_faces(run, engine):
    def color(vertices, normals):
        mesh = QUAD._replace(vertices=vertices, normals=normals)
        light = glr.lights.Directional((0, 3, 4))
        return glr.render_mesh(mesh, facing(), (8, 8), lights=light, engine=engine)["color"]

    zeros = np.zeros((4, 3), np.float32)
    assert_close(run(color, QUAD.vertices, zeros), np.full((8, 8, 3), 0.8))
    assert_close(color(QUAD.vertices, zeros), np.full((8, 8, 3), 0.8))
    of_vertices, of_normals = run(gradients(color), QUAD.vertices, zeros)
    # Raising the top edge by h turns the normal by h / 2 away from the light.
    assert_close(of_vertices[2:, 2].sum(), -0.6 / 2 * 8 * 8 * 3, 1e-3)
    assert not of_normals.any()


def test_creased_normals_at_a_huge_fan():
    angles = np.linspace(0, 2 * math.pi, 20_000, endpoint=False)
    rim = np.stack([np.cos(angles), np.sin(angles), 0 * angles], axis=-1)
    spokes = np.arange(len(rim))
    triangles = np.stack([spokes, np.roll(spokes, -1), 0 * spokes + len(rim)], axis=-1)
    cone = glr.Mesh(np.vstack([rim, [0, 0, 0.5]]), triangles)
    images = glr.render_mesh(cone, facing(1.2), (8, 8), outputs="normal", shading="creased")
    assert_close(images["normal"][..., 2], np.full((8, 8), 1 / math.hypot(1, 0.5)), 1e-3)


@pytest.mark.parametrize("shading", ["smooth", "flat", "creased"])
@pytest.mark.parametrize("place", [(-1, 0, 0), (0, 0, -1), (-1, -1, -1), (0.3, 0.2, 1)])
def test_a_vertex_at_1e30_leaves_pictures_and_gradients_finite(engine, shading, place):
    shape, texels = scenes.octahedron(), scenes.waves((8, 8), 3)
    lights = [glr.lights.Point((2, 2, 3), 9.0), glr.lights.Directional((1, 2, 3))]

    def images(vertices, view):
        mesh = shape._replace(vertices=vertices, uv=shape.colors[:, :2], texture=texels)
        found = glr.render_mesh(
            mesh,
            scenes.camera()._replace(view=view),
            (24, 24),
            outputs=("color", "normal", "depth"),
            lights=lights,
            materials=glr.Material(specular=0.3, two_sided=True),
            shading=shading,
            engine=engine,
        )
        return tf.concat(list(found.values()), axis=-1)

    vertices = np.float32([shape.vertices] * 6)  # An image for each vertex.
    vertices[range(6), range(6)] = np.multiply(1e30, place)
    tensors = tf.constant(vertices), tf.constant([scenes.camera().view] * 6)
    for batch in (images(*tensors), *gradients(images)(*tensors)):
        for each in batch:
            assert np.isfinite(each).all()
            assert 0 < np.abs(each).max() < 1e6


def test_a_vertex_at_the_largest_float_counts_as_missing(engine):
    shape, camera = scenes.octahedron(), scenes.camera()

    def color(vertices, projection):
        mesh, seen = shape._replace(vertices=vertices), camera._replace(projection=projection)
        return glr.render_mesh(mesh, seen, (16, 16), lights=HEAD_ON, engine=engine)["color"]

    found, wanted = (
        gradients(color)(
            tf.concat([shape.vertices[:5], [[x] * 3]], 0), tf.constant(camera.projection)
        )
        for x in (np.finfo(np.float32).max, np.nan)
    )
    for each in zip(found, wanted, strict=True):
        assert_close(*each)


@pytest.mark.parametrize("first", range(3))
def test_a_far_corner_costs_no_precision_wherever_it_stands(engine, first):
    def depth_and_gradient(reach):
        positions = np.float32(
            [[-1, -1, 0.2, 1], [1, -1, 0.4, 1.5], [0, reach, 0.5 * reach, reach]]
        )

        def depth(positions):
            return glr.rasterize(positions, [np.roll(range(3), first)], (8, 8), engine=engine).depth

        return depth(positions), gradients(depth)(tf.constant(positions))[0][:2]

    for found, wanted in zip(depth_and_gradient(1e30), depth_and_gradient(1e5), strict=True):
        assert_close(found, wanted, 1e-3)


def on_the_map(place, kind, draw=glr.render_mesh, **options):
    """A small lit shape beside `place`."""
    shape = scenes.octahedron()
    mesh = shape._replace(vertices=0.1 * np.float64(shape.vertices) + place)
    view = glr.cameras.look_at(place + np.array([0.1, 0.2, 0.3]), place)
    if kind == "look_at":
        camera = glr.Camera(view, glr.cameras.perspective(0.7, 1, 0.1, 10))
    elif kind == "orthographic":
        x, y, z = place
        box = glr.cameras.orthographic(x - 0.15, x + 0.15, y - 0.15, y + 0.15, -z - 1, -z + 1)
        camera = glr.Camera(np.eye(4), box)
    else:
        turn = glr.cameras.look_at((1, 2, 3), (0, 0, 0), dtype="float64").numpy()[:3, :3]
        k = [[40, 0, 16], [0, 40, 16], [0, 0, 1]]
        camera = glr.cameras.from_opencv(k, turn, (0, 0, 0.4) - turn @ place, (32, 32), 0.1, 10)
    light = glr.lights.Point(place + np.array([0.2, 0.3, 0.2]), 0.1)
    return draw(
        mesh, camera, (32, 32), lights=light, materials=glr.Material(specular=0.3), **options
    )


@pytest.mark.parametrize("kind", ["look_at", "orthographic", "from_opencv"])
def test_map_coordinates_give_the_picture_at_the_origin(engine, kind):
    found, wanted = (
        on_the_map(place, kind, outputs=("color", "normal"), engine=engine)
        for place in (MAP_PLACE, np.zeros(3))
    )
    for name, image in wanted.items():
        assert_close(found[name], image, 1e-3)


def test_a_layer_keeps_map_coordinates_through_a_file(tmp_path):
    inputs = {"background": keras.Input([1, 1, 3], name="background")}
    layer = on_the_map(MAP_PLACE, "look_at", glr.layers.MeshRenderer)
    keras.Model(inputs, layer(inputs)).save(tmp_path / "a.keras")
    found = keras.saving.load_model(tmp_path / "a.keras")({"background": np.zeros((1, 1, 1, 3))})
    assert_close(found[0], on_the_map(np.zeros(3), "look_at")["color"], 1e-3)


def test_padded_float64_tensors_in_map_coordinates_have_the_gradients_at_the_origin(run):
    shape = scenes.octahedron()

    def color(vertices, eye, target):
        view = glr.cameras.look_at(eye, target, dtype=tf.float64)
        camera = glr.Camera(view, glr.cameras.perspective(0.7, 1, 0.1, 10))
        images = glr.render_mesh(
            glr.Mesh(vertices, shape.triangles), camera, (16, 16), lights=HEAD_ON
        )
        return images["color"] * scenes.waves((16, 16), 3)

    def at(places):
        vertices = np.pad(
            0.1 * np.float64(shape.vertices) + places[:, None], [(0, 0), (0, 9), (0, 0)]
        )
        return run(gradients(color), vertices, places + np.array([0.1, 0.2, 0.3]), places)

    for found, wanted in zip(
        at(np.array([MAP_PLACE, -MAP_PLACE])), at(np.zeros((2, 3))), strict=True
    ):
        assert_close(found, wanted, 2e-3)


def test_cameras_are_float64_only_where_float32_loses_the_view():
    look_at, down = glr.cameras.look_at, np.array([0, 0, -1.0])
    assert look_at(MAP_PLACE, MAP_PLACE + down).dtype == tf.float64
    assert look_at(MAP_PLACE, MAP_PLACE + down, dtype="float32").dtype == tf.float32
    assert look_at(np.float32(MAP_PLACE), np.float32(MAP_PLACE + down)).dtype == tf.float32
    assert (
        look_at(MAP_PLACE, (0, 0, 0)).dtype == look_at(1000 * down, 1001 * down).dtype == tf.float32
    )
    assert glr.cameras.perspective(1, 1, 1, 9, dtype=np.float64).dtype == tf.float64
    with pytest.raises(TypeError, match="look_at: dtype must be float32 or float64"):
        look_at(down, (0, 0, 0), dtype="int32")


def test_a_camera_may_look_straight_down(run, engine):
    def mask(eye):
        floor = QUAD._replace(vertices=QUAD.vertices[:, [0, 2, 1]])
        view = glr.cameras.look_at(eye, (0, 0, 0))
        camera = glr.Camera(view, glr.cameras.perspective(math.pi / 2, 1, 0.1, 10))
        return glr.render_mesh(floor, camera, (24, 24), outputs="mask", engine=engine)["mask"], view

    found, view = run(mask, np.float32([0, 3, 0]))
    assert found.sum() == 64
    np.testing.assert_array_equal(view[1, :3], [0, 0, -1])
    assert np.isfinite(run(gradients(lambda eye: mask(eye)[0]), np.float32([0, 3, 0]))).all()


@pytest.mark.parametrize("up", [(0, 0, 1), (0, 0, -2), (1, 2, 3), (0.1, 0.7, 0), (1, 0, 0)])
def test_any_up_along_the_line_of_sight_gives_a_rotation(up):
    turn = glr.cameras.look_at(np.multiply(0.3, up), (0, 0, 0), up)[:3, :3].numpy()
    assert_close(turn @ turn.T, np.eye(3), 1e-6)
    assert_close(turn[2], np.divide(up, np.linalg.norm(up)), 1e-6)


@pytest.mark.parametrize(
    "colors",
    [
        [np.uint8([255, 51, 0])] * 4,
        [np.uint8([[255, 51, 0]] * 4)],
        [tuple(np.uint8([255, 51, 0]))] * 3 + [(1, 0.2, 0)],
        Image.new("RGB", (4, 1), (255, 51, 0)),
    ],
    ids=["rows", "batch", "mixed", "pillow"],
)
@pytest.mark.every_mode
def test_bytes_in_a_list_count_to_one(run, colors):
    def color(vertices):
        return glr.render_mesh(glr.Mesh(vertices, TRIANGLES, colors), facing(), (2, 2))["color"]

    assert_close(run(color, QUAD.vertices).reshape(-1, 3), [[1, 0.2, 0]] * 4)


@pytest.mark.parametrize(
    "call",
    [
        lambda p, t: glr.rasterize(p, t, (4, 4)),
        lambda p, t: glr.interpolate(p, glr.rasterize(p, [[0, 1, 2]] * 2, (4, 4)), t),
        lambda p, t: glr.render_mesh([QUAD, glr.Mesh(p[:, :3], t)], facing(), (4, 4)),
        lambda p, t: glr.Program(
            "in vec4 p; void main() { gl_Position = p; }", "out float c; void main() { c = 1; }"
        )((4, 4), {"p": p}, t),
    ],
    ids=["rasterize", "interpolate", "render_mesh", "Program"],
)
def test_a_constant_index_past_the_end_raises_before_anything_runs(call):
    triangles = [[-1, 9, 9], [0, 1, 3]]
    message = "triangles must index the 3 vertices, got 3 in triangle 1"
    with pytest.raises(tf.errors.InvalidArgumentError, match=message):
        call(scenes.GOOD, triangles)
    traced = tf.function(lambda p: call(p, tf.constant(triangles)), autograph=False)
    with pytest.raises(tf.errors.InvalidArgumentError, match=message):
        traced.get_concrete_function(tf.TensorSpec([3, 4]))
