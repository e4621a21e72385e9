import numpy as np
import pytest
import reference
import scenes
import tensorflow as tf
from scenes import assert_close, gradients

import tf_glrender as glr

SIZE = (24, 20)
OUTPUTS = ("color", "normal", "depth", "mask", "triangle_id")
MESH, CAMERA = scenes.octahedron(), scenes.camera()


def unit(vectors):
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / np.where(lengths > 0, lengths, 1)


def clip_positions(vertices, view, projection):
    return np.insert(np.float64(vertices), 3, 1, -1) @ (np.float64(projection) @ view).T


POSITIONS = clip_positions(MESH.vertices, *CAMERA)
IDS = reference.visible_triangles(POSITIONS, MESH.triangles, SIZE)
CLEAR = reference.is_clear_cut(POSITIONS, MESH.triangles, SIZE)


def reference_images(vertices, colors, view, projection, background):
    triangles = MESH.triangles
    hits = reference.resolve(clip_positions(vertices, view, projection), triangles, IDS)
    a, b, c = np.float64(vertices)[triangles.T]
    normals = np.zeros((len(vertices), 3))
    np.add.at(normals, triangles, np.cross(b - a, c - a)[:, None])
    normals = unit(normals) @ np.linalg.inv(view[:3, :3])
    mask = IDS[..., None] >= 0
    return {
        "color": np.where(mask, reference.interpolate(colors, triangles, hits), background),
        "normal": unit(reference.interpolate(normals, triangles, hits)),
        "depth": -reference.interpolate(vertices @ view[2:3, :3].T + view[2, 3], triangles, hits),
        "mask": mask.astype(float),
        "triangle_id": IDS,
    }


INPUTS = (MESH.vertices, MESH.colors, *CAMERA, np.array([0.1, 0.2, 0.3], np.float32))


@pytest.fixture
def render(engine):
    def call(vertices, colors, view, projection, background, outputs=OUTPUTS):
        mesh, camera = glr.Mesh(vertices, MESH.triangles, colors), glr.Camera(view, projection)
        return glr.render_mesh(
            mesh, camera, SIZE, outputs=outputs, background=background, engine=engine
        )

    return call


def test_every_output_matches_the_reference(run, render):
    images, wanted = run(render, *INPUTS), reference_images(*INPUTS)
    assert images["triangle_id"].dtype == np.int32
    for name in OUTPUTS:
        assert_close(images[name][CLEAR], wanted[name][CLEAR])


@pytest.mark.parametrize("name", ["color", "normal", "depth"])
def test_gradients_match_finite_differences(run, render, name):
    shape = reference_images(*INPUTS)[name].shape
    weights = np.float32(np.random.default_rng(0).normal(size=shape) * CLEAR[..., None])
    actual = run(gradients(lambda *inputs: render(*inputs)[name] * weights), *INPUTS)
    for index, gradient in enumerate(actual):

        def loss(value, index=index):
            inputs = [value if i == index else np.float64(x) for i, x in enumerate(INPUTS)]
            return np.sum(reference_images(*inputs)[name] * weights)

        wanted = reference.finite_differences(loss, INPUTS[index])
        if gradient is None:
            assert not wanted.any()
        else:
            assert_close(gradient, wanted, 1e-3)


@pytest.mark.parametrize("index", range(5))
def test_any_one_input_may_bring_the_batch(run, render, index):
    inputs = [*INPUTS[:4], np.full((*SIZE, 3), 0.5, np.float32)]
    changed = inputs[index] * np.float32(0.9)
    wanted = [render(*inputs), render(*inputs[:index], changed, *inputs[index + 1 :])]
    inputs[index] = np.stack([inputs[index], changed])
    images = run(render, *inputs)
    for name in OUTPUTS:
        assert_close(images[name], np.stack([one[name] for one in wanted]))


def test_a_mesh_without_colors_is_white_on_black(engine):
    images = glr.render_mesh(MESH._replace(colors=None), CAMERA, SIZE, engine=engine)
    assert list(images) == ["color"]
    assert_close(images["color"].numpy()[CLEAR], (IDS[CLEAR] >= 0)[:, None].repeat(3, 1) * 1.0)


def test_uint8_colors_count_from_zero_to_one(engine):
    mesh = MESH._replace(colors=np.full((6, 1), 51, np.uint8))
    image = glr.render_mesh(mesh, CAMERA, SIZE, background=np.uint8(255), engine=engine)["color"]
    assert_close(image.numpy()[CLEAR, 0], np.where(IDS[CLEAR] >= 0, 0.2, 1))


def test_a_meshs_own_normals_follow_a_stretched_and_mirrored_view(engine):
    mesh = MESH._replace(normals=np.tile([1.0, 1, 0], (6, 1)))
    view = np.array([[-2, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, -4], [0, 0, 0, 1]])
    images = glr.render_mesh(
        mesh, CAMERA._replace(view=view), SIZE, outputs="normal", engine=engine
    )
    assert_close(images["normal"][12, 10], unit(np.array([-0.5, 1, 0])))


@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_normals_do_not_depend_on_the_units(render, scale):
    view = CAMERA.view @ np.diag([1 / scale] * 3 + [1])
    normal = render(MESH.vertices * scale, MESH.colors, view, *INPUTS[3:])["normal"]
    assert_close(normal.numpy()[CLEAR], reference_images(*INPUTS)["normal"][CLEAR])


def test_a_nan_vertex_spoils_neither_images_nor_gradients(run, engine):
    def total(triangles):
        def function(vertices, view):
            mesh, camera = glr.Mesh(vertices, triangles), CAMERA._replace(view=view)
            images = glr.render_mesh(mesh, camera, SIZE, outputs=OUTPUTS[:3], engine=engine)
            return sum(images.values())

        return function

    vertices = np.vstack([MESH.vertices, np.full(3, np.nan, np.float32)])
    spoilt, clean = total(np.vstack([MESH.triangles, [0, 2, 6]])), total(MESH.triangles)
    assert_close(run(spoilt, vertices, CAMERA.view), clean(MESH.vertices, CAMERA.view))
    actual = run(gradients(spoilt), vertices, CAMERA.view)
    wanted = run(gradients(clean), MESH.vertices, CAMERA.view)
    assert_close(actual[0], np.vstack([wanted[0], np.zeros(3)]))
    assert_close(actual[1], wanted[1])


def test_an_empty_mesh_gives_the_background(run, engine):
    def function(vertices):
        mesh = glr.Mesh(vertices, np.zeros((0, 3), int))
        return glr.render_mesh(mesh, CAMERA, SIZE, outputs=OUTPUTS, background=0.5, engine=engine)

    images = run(function, np.zeros((0, 3), np.float32))
    for name, value in zip(OUTPUTS, [0.5, 0, 0, 0, -1], strict=True):
        np.testing.assert_array_equal(np.unique(images[name]), [value])


def test_the_gradient_of_the_mask_raises(run, render):
    function = gradients(lambda vertices: render(vertices, *INPUTS[1:])["mask"])
    with pytest.raises((NotImplementedError, tf.errors.InvalidArgumentError), match="no gradient"):
        run(function, MESH.vertices)


def test_an_unused_mask_does_not_stop_a_tape_around_a_function(render):
    function = tf.function(lambda vertices: render(vertices, *INPUTS[1:]))
    vertices = tf.constant(MESH.vertices)
    actual = gradients(lambda vertices: function(vertices)["depth"])(vertices)
    wanted = gradients(lambda vertices: render(vertices, *INPUTS[1:])["depth"])(vertices)
    assert_close(actual, wanted)
