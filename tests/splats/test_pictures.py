import numpy as np
import pytest
import tensorflow as tf

import tf_glrender as glr
from splats.reference import FIELDS, assert_same, cloud, reference, render

SIZE = (37, 50)
ORTHOGRAPHIC = np.float32([[0.6, 0, 0, 0.1], [0, 0.7, 0, 0], [0, 0, -0.2, 0], [0, 0, 0, 1]])


@pytest.mark.parametrize(
    "color", [(1,), (3,), (4,), (19,), (32,), (1, 3), (4, 3), (9, 3), (16, 3)], ids=str
)
def test_colours_of_every_kind_match_the_reference(color):
    scene = cloud(120, color)
    wanted = reference(scene, SIZE)
    assert 0.3 < wanted["mask"].mean() < 0.95
    assert_same(render(scene, SIZE), wanted)


def test_one_gaussian_has_its_closed_form():
    splats = glr.Splats([[0.5, 0.25, -1]], [[0.1, 0.2, 0]], [[3, 0, 0, 0]], [0.8], [[1.0]])
    image = glr.render_splats(splats, glr.Camera(np.eye(4), np.diag([1, 1, -0.1, 1])), (40, 40))
    y, x = np.mgrid[:40, :40] + 0.5
    alpha = 0.8 * np.exp(-((x - 30) ** 2 / 4.3 + (y - 15) ** 2 / 16.3) / 2)
    np.testing.assert_allclose(image["color"][..., 0], alpha * (alpha >= 1 / 255), atol=1e-6)


def test_antialiasing_fades_small_gaussians():
    scene = cloud(200, scale=0.03)
    faded = render(scene, SIZE, antialias=True)
    assert_same(faded, reference(scene, SIZE, antialias=True))
    assert np.mean(faded["mask"]) < 0.8 * np.mean(render(scene, SIZE)["mask"])


def test_an_orthographic_camera_sorts_depths_of_both_signs():
    scene = cloud(100) | {"projection": ORTHOGRAPHIC, "view": np.eye(4, dtype="f4")}
    wanted = reference(scene, SIZE)
    assert wanted["depth"].min() < -1 < 1 < wanted["depth"].max()
    assert_same(render(scene, SIZE), wanted)


def test_near_and_far_leave_out_centres():
    scene = cloud(100)
    scene["projection"] = np.float32(glr.cameras.perspective(0.9, 1.3, 3.2, 4.1))
    found = render(scene, SIZE)
    assert_same(found, reference(scene, SIZE))
    depths = np.asarray(found["depth"])[np.asarray(found["mask"]) > 0]
    assert 3.19 < depths.min() < depths.max() < 4.11


def test_a_depth_limit_hides_what_lies_behind_and_0_hides_nothing():
    scene, limit = cloud(100), np.zeros((*SIZE, 1), "f4")
    limit[:, 20:] = 3.6
    found = render(scene, SIZE, depth_limit=limit)
    assert_same(found, reference(scene, SIZE, depth_limit=limit))
    assert np.max(found["depth"][:, 20:]) <= 3.6 < np.max(found["depth"][:, :20])


@pytest.mark.parametrize("shape", [(), (3,), (*SIZE, 3), (2, *SIZE, 3)], ids=str)
def test_the_background_shows_through(shape):
    scene, behind = cloud(40), np.random.default_rng(0).random(shape, "f4")
    wanted = reference(scene, SIZE)
    wanted = {"color": wanted["color"] + (1 - wanted["mask"]) * behind}
    assert_same(render(scene, SIZE, outputs="color", background=behind), wanted)


def test_equal_depths_blend_in_the_order_given():
    scene = cloud(2500) | {"projection": ORTHOGRAPHIC, "view": np.eye(4, dtype="f4")}
    scene["means"][:, 2] = -np.float32(np.arange(2500) % 3)
    assert_same(render(scene, (16, 20)), reference(scene, (16, 20)))


def test_thousands_of_faint_gaussians_in_one_tile_all_count():
    scene = cloud(3000, scale=0.05)
    scene["opacities"] *= 0.03
    assert_same(render(scene, (16, 16)), reference(scene, (16, 16)), outliers=0.02)


@pytest.mark.parametrize("recording", [False, True])
def test_none_is_dropped_when_the_lists_overflow(recording):
    """Each crosses all 16 cells. The lists hold none, or with the room of padding 1,024."""
    scene, size = (
        cloud(2400) | {"projection": ORTHOGRAPHIC, "view": np.eye(4, dtype="f4")},
        (1024, 4),
    )
    scene["scales"][:] = (0.3, 4, 0.1)
    scene["rotations"][:] = (1, 0, 0, 0)
    scene["opacities"][:] = 0.008

    padded = scene | {x: np.concatenate([scene[x]] * 3) for x in (*FIELDS, "colors")}
    padded["opacities"][2400:] = 0
    wanted = reference(scene, size)
    assert wanted["mask"].max() < 0.9999
    for each in scene, padded:
        each = {name: tf.constant(x) for name, x in each.items()}
        with tf.GradientTape() as tape:
            tape.watch(each["means"] if recording else [])
            found = render(each, size)
        assert_same(found, wanted, outliers=0.02)


@pytest.mark.parametrize("size", [(1, 1), (3, 5000), (4500, 2), (1100, 2100)], ids=str)
def test_any_size(size):
    scene = cloud(30 if min(size) < 9 else 3)
    assert_same(render(scene, size), reference(scene, size))


@pytest.mark.parametrize("batched", ["means", "opacities", "harmonics", "view", "projection"])
def test_any_input_may_have_the_batch(batched):
    scene = cloud(50, (4, 3))
    both = np.stack([scene[batched], 0.9 * scene[batched]])
    found = render(scene | {batched: both}, SIZE)
    for i in range(2):
        wanted = reference(scene | {batched: both[i]}, SIZE)
        assert_same({name: x[i] for name, x in found.items()}, wanted)


def test_map_coordinates_keep_their_precision():
    scene, offset = cloud(60, (4, 3)), np.array([4e6, -3e6, 5e5])
    view = np.float64(scene["view"])
    view[:3, 3] -= view[:3, :3] @ offset
    far = scene | {"means": scene["means"] + offset, "view": view}
    assert_same(render(far, SIZE), reference(scene, SIZE))


def test_zero_scales_draw_a_dot():
    scene = cloud(30)
    scene["scales"][:] = 0
    wanted = reference(scene, SIZE)
    assert wanted["mask"].max() > 0.3
    assert_same(render(scene, SIZE), wanted)
    assert not np.any(render(scene, SIZE, antialias=True)["mask"])


@pytest.mark.parametrize("length", [1e-30, 1e30])
def test_a_quaternion_may_have_any_length(length):
    scene = cloud(30)
    found = render(scene | {"rotations": np.float32(length) * scene["rotations"]}, SIZE)
    assert_same(found, reference(scene, SIZE))


@pytest.mark.every_mode
def test_counts_and_sizes_may_be_unknown_while_tracing():
    scene = cloud(30)
    fields = {name: scene[name] for name in (*FIELDS, "colors")}
    specs = {name: tf.TensorSpec([None, *x.shape[1:]]) for name, x in fields.items()}

    @tf.function(input_signature=[specs, tf.TensorSpec([2], "int32")], autograph=False)
    def draw(fields, size):
        return render(scene | fields, size)

    assert_same(draw(fields, SIZE), reference(scene, SIZE))


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"rotations": np.ones((5, 3))}, {}, r"splats.rotations must have shape \[B, N, 4\]"),
        ({"scales": np.ones((4, 3))}, {}, "splats.scales .* but splats.means holds 5"),
        ({"opacities": np.ones((5, 1))}, {}, "drop its last axis"),
        ({"colors": None, "harmonics": np.ones((5, 3, 3))}, {}, "K = 1, 4, 9 or 16"),
        ({"harmonics": np.ones((5, 1, 3))}, {}, "either colors or harmonics, got both"),
        ({"means": np.ones((2, 5, 3)), "view": np.ones((3, 4, 4))}, {}, "has a batch of 2"),
        ({}, {"outputs": ["normal"]}, "outputs must be one or more of"),
        ({}, {"depth_limit": np.ones((3, 3, 1))}, "depth_limit has shape"),
        ({}, {"background": np.ones(4)}, "background of shape"),
    ],
)
def test_bad_input_is_named(change, options, message):
    with pytest.raises(ValueError, match=message):
        render(cloud(5) | change, SIZE, **options)
