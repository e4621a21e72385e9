import numpy as np
import pytest
import tensorflow as tf

from splats.reference import FIELDS, cloud, reference, render
from splats.test_pictures import ORTHOGRAPHIC
from tf_glrender._splats import render as rendering

SIZE = (21, 26)


def weights_for(images):
    rng = np.random.default_rng(1)
    return {name: np.float32(rng.normal(size=image.shape)) for name, image in images.items()}


def gradients(scene, size=SIZE, weights=None, **options):
    tensors = {name: tf.constant(value) for name, value in scene.items()}
    with tf.GradientTape() as tape:
        tape.watch(tensors)
        images = render(tensors, size, **options)
    weights = weights or weights_for(images)
    found = tape.gradient(images, tensors, {name: tf.constant(x) for name, x in weights.items()})
    return {name: np.asarray(value) for name, value in found.items()}, weights


def assert_close(found, wanted, share=1e-4):
    for name, value in wanted.items():
        atol = share * np.abs(value).max(initial=0)
        np.testing.assert_allclose(found[name], value, atol=atol, err_msg=name)


def assert_match_the_reference(scene, outputs=("color", "mask", "depth"), **options):
    """Along random directions, with a step so small that it crosses no threshold."""
    found, weights = gradients(scene, outputs=outputs, **options)
    rng, step = np.random.default_rng(2), 1e-8

    def loss(name, change):
        images = reference(scene | {name: np.float64(scene[name]) + change}, SIZE, **options)
        return sum(np.sum(images[each] * weights[each]) for each in outputs)

    for name, gradient in found.items():
        direction = rng.normal(size=gradient.shape)
        wanted = (loss(name, step * direction) - loss(name, -step * direction)) / (2 * step)
        scale = float(np.linalg.norm(gradient))
        assert scale > 0 or (name == "colors" and "color" not in outputs)
        assert np.sum(gradient * direction) == pytest.approx(wanted, abs=2e-3 * scale), name


@pytest.mark.parametrize("color", [(2,), (3,), (8,), (19,), (1, 3), (9, 3), (16, 3)], ids=str)
def test_every_input_matches_differences(color):
    assert_match_the_reference(cloud(16, color, scale=0.3))


@pytest.mark.parametrize("color", [(3,), (5,)], ids=str)
@pytest.mark.parametrize("output", ["color", "mask", "depth"])
def test_each_output_alone(output, color):
    assert_match_the_reference(cloud(12, color, scale=0.3), outputs=(output,))


def test_with_antialiasing():
    assert_match_the_reference(cloud(30, scale=0.05), antialias=True)


def test_with_an_orthographic_camera_and_a_depth_limit():
    scene = cloud(20, (4, 3)) | {"projection": ORTHOGRAPHIC}
    assert_match_the_reference(scene, depth_limit=np.full((*SIZE, 1), 3.9, "f4"))


def test_where_alpha_is_capped_pixels_end_and_centres_lie_far_outside():
    scene = cloud(30, scale=0.9)
    scene["opacities"][:] = 1
    scene["means"][:4, 0] += 4
    assert reference(scene, SIZE)["mask"].max() > 0.9998
    assert_match_the_reference(scene)


@pytest.mark.parametrize("color", [(3,), (6,), (4, 3), (9, 3)], ids=str)
@pytest.mark.parametrize("batched", ["means", "view", "all"])
def test_a_shared_input_gets_the_sum_over_the_images(batched, color):
    scene = cloud(300, color)
    names = list(scene) if batched == "all" else [batched]
    scenes = [scene, scene | {name: 0.9 * scene[name] for name in names}]
    found, weights = gradients(scene | {x: np.stack([s[x] for s in scenes]) for x in names})
    parts = [
        gradients(each, weights={name: x[i] for name, x in weights.items()})[0]
        for i, each in enumerate(scenes)
    ]
    stacked = {name: np.stack([part[name] for part in parts]) for name in scene}
    assert_close(found, {name: x if name in names else x.sum(0) for name, x in stacked.items()})


@pytest.mark.parametrize("color", [(6,), (4, 3)], ids=str)
def test_a_batch_that_goes_in_slices_gives_what_its_images_give(color):
    scene = cloud(250_000, color)
    scene["opacities"][200:] = 0
    scenes = [scene | {"view": scene["view"] * np.float32([x, 1, 1, 1])} for x in (1, 0.9, 0.8)]
    found, weights = gradients(scene | {"view": np.stack([each["view"] for each in scenes])})
    parts = [
        gradients(each, weights={name: x[i] for name, x in weights.items()})[0]
        for i, each in enumerate(scenes)
    ]
    stacked = {name: np.stack([part[name] for part in parts]) for name in scene}
    assert_close(found, {name: x if name == "view" else x.sum(0) for name, x in stacked.items()})


@pytest.mark.parametrize("color", [(3,), (6,), (4, 3)], ids=str)
def test_a_broken_gaussian_draws_nothing_and_gets_zeros(color):
    good, scene = cloud(20, color), cloud(20, color)
    fields = [name for name in scene if name not in ("view", "projection")]
    for name in fields:
        scene[name] = np.concatenate([good[name], good[name][:17]])
    for i, (name, value) in enumerate((x, y) for x in fields for y in (np.nan, np.inf, -np.inf)):
        scene[name].reshape(37, -1)[20 + i, -1] = value
    scene["rotations"][35], scene["opacities"][36] = 0, 0
    np.testing.assert_array_equal(render(scene, SIZE)["color"], render(good, SIZE)["color"])
    found = gradients(scene)[0]
    assert not any(found[name][20:].any() for name in fields)
    assert_close({name: x[:20] for name, x in found.items()}, gradients(good)[0])


def test_an_empty_set_and_an_empty_batch():
    scene = cloud(0)
    assert np.all(render(scene, SIZE, background=0.5)["color"] == 0.5)
    assert not gradients(scene)[0]["view"].any()
    found, weights = gradients(cloud(3) | {"view": np.zeros((0, 4, 4), "f4")})
    assert weights["color"].shape == (0, *SIZE, 3)
    assert not any(found[name].any() for name in FIELDS)


@pytest.mark.parametrize("words", [0, 7, 4 * (66 + 4 * 1500), 10**5])
def test_a_stored_model_may_keep_a_state_of_any_size(words, monkeypatch):
    scene, size = cloud(1500, scale=0.1), (70, 140)
    wanted = gradients(scene, size)[0]
    monkeypatch.setattr(rendering, "_state_words", lambda *_: words)
    assert_close(gradients(scene, size)[0], wanted)
