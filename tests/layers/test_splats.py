"""`SplatRenderer`, and the callback that relocates its Gaussians."""

import json
import math

import keras
import numpy as np
import pytest
import tensorflow as tf

import tf_glrender as glr
from support import scenes
from support.scenes import assert_close

SIZE, CAMERA = (16, 16), scenes.camera()


def make_splats(opacities, harmonics=0, seed=0):
    random, count = np.random.default_rng(seed), len(opacities)
    paint = {"harmonics": random.normal(0, 0.3, (count, harmonics, 3))} if harmonics else {}
    return glr.Splats(
        random.uniform(-0.5, 0.5, (count, 3)),
        random.uniform(0.1, 0.3, (count, 3)),
        random.normal(size=(count, 4)),
        np.array(opacities, float),
        **paint or {"colors": random.uniform(size=(count, 3))},
    )


def make_layer(splats, **options):
    return glr.layers.SplatRenderer(splats, CAMERA, SIZE, **options)


def model_of(layer):
    views = keras.Input([4, 4])
    return keras.Model(views, layer({"view": views}))


def views_around(count):
    eyes = np.random.default_rng(1).normal(size=(count, 3))
    eyes *= 3 / np.linalg.norm(eyes, axis=-1, keepdims=True)
    return glr.cameras.look_at(eyes, (0, 0, 0)).numpy()


def relocated(splats, **options):
    layer = make_layer(splats)
    glr.layers.RelocateSplats(layer, **options).relocate(keras.optimizers.Adam())
    return tf.nest.map_structure(np.array, layer.splats())


@pytest.mark.parametrize("harmonics", [0, 1, 9])
def test_it_draws_what_the_function_does(harmonics):
    splats = make_splats([0, 1, 0.3, 0.6, 0.9, 0.5, 0.5, 0.5], harmonics)
    splats.means[5, 0], splats.rotations[6], splats.scales[7, 1] = np.nan, 0, 0
    options = {"background": [0.1, 0.2, 0.3], "antialias": True}
    limit = np.full((*SIZE, 1), -np.array(CAMERA.view)[2, 3], np.float32)
    outputs = ("color", "depth")
    layer = make_layer(splats, output=outputs, **options)
    wanted = glr.render_splats(splats, CAMERA, SIZE, outputs=outputs, depth_limit=limit, **options)
    for name, image in layer({"depth_limit": limit}).items():
        assert_close(image, wanted[name])
    assert layer.splats().opacities.numpy()[[0, 5, 6]].tolist() == [0, 0, 0]
    assert all(np.isfinite(weight).all() for weight in layer.get_weights())


def test_one_learning_rate_moves_each_field_at_its_own():
    layer = make_layer(make_splats([0.5], 4), extent=8, rates={"log_scales": 0.5})
    before = layer.splats()
    with tf.GradientTape() as tape:
        loss = tf.reduce_sum(layer({}) * scenes.waves(SIZE, 3))
    weights = layer.trainable_weights
    keras.optimizers.Adam(0.01, epsilon=1e-15).apply(tape.gradient(loss, weights), weights)
    after = layer.splats()
    np.testing.assert_allclose(abs(after.means - before.means), 0.005, rtol=1e-2)
    np.testing.assert_allclose(abs(np.log(after.scales / before.scales)), 0.005, rtol=1e-2)
    steps = np.abs(after.harmonics - before.harmonics).max((0, 2))
    np.testing.assert_allclose(steps, [0.005] + [0.005 / 16] * 3, rtol=1e-2)


def test_the_penalties_are_means_without_the_padding():
    splats = make_splats([0.2, 0.6, 0])
    layer = make_layer(splats, extent=2, opacity_penalty=0.1, scale_penalty=3)
    layer({})
    assert_close(sum(layer.losses), 0.1 * 0.4 + 3 * splats.scales[:2].mean() / 2)


def test_a_file_keeps_it_and_a_config_holds_no_gaussians(tmp_path):
    layer = make_layer(make_splats([0.5, 0.8, 0], 4), rates={"means": 3}, opacity_penalty=0.1)
    model, views = model_of(layer), views_around(2)
    model.save(tmp_path / "model.keras")
    loaded = keras.saving.load_model(tmp_path / "model.keras")
    np.testing.assert_array_equal(loaded(views), model(views))
    assert loaded.layers[-1].get_config() == layer.get_config()
    assert [weight.name for weight in loaded.trainable_weights] == [
        *("means", "log_scales", "rotations", "logit_opacities"),
        *("first_harmonics", "higher_harmonics"),
    ]
    config = json.loads(json.dumps(layer.get_config(), sort_keys=True))
    described = {name for name, field in config["fields"].items() if "bytes" in field}
    assert described == {"view", "projection", "background"}
    clone = glr.layers.SplatRenderer.from_config(config)
    with pytest.raises(ValueError, match="copy the weights"):
        clone.splats()
    clone.set_weights(layer.get_weights())
    np.testing.assert_array_equal(clone({}), layer({}))


def test_fit_learns_and_grows_under_xla_and_mixed_precision():
    views = views_around(8)
    truth = make_splats([0.9] * 4)
    images = glr.render_splats(truth, CAMERA._replace(view=views), SIZE)["color"]
    keras.mixed_precision.set_global_policy("mixed_float16")
    try:
        start = glr.Splats.from_points(make_splats([1] * 8, seed=1).means, count=32, degree=None)
        layer = make_layer(start, opacity_penalty=0.001)
        model = model_of(layer)
        optimizer = keras.optimizers.Adam(0.03, epsilon=1e-15)
        model.compile(optimizer, "mae", jit_compile=True, steps_per_execution=2)
    finally:
        keras.mixed_precision.set_global_policy("float32")
    callback = glr.layers.RelocateSplats(layer, every=5, start=10, stop=15, growth=0.5)
    data = tf.data.Dataset.from_tensor_slices((views, images)).batch(2).repeat()
    history = model.fit(data, epochs=4, steps_per_epoch=40, callbacks=[callback], shuffle=False)
    assert history.history["loss"][-1] < 0.6 * history.history["loss"][0]
    assert np.count_nonzero(layer.splats().opacities) == 8 + 4 + 6
    assert {weight.dtype for weight in layer.weights} == {"float32"}


@pytest.mark.parametrize(("opacity", "copies"), [(0.95, 2), (0.5, 4), (0.9999, 30)])
def test_copies_have_the_papers_opacity_and_scale(opacity, copies):
    splats = make_splats([opacity] + [0.001] * (copies - 1))
    found = relocated(splats)
    shared = 1 - (1 - opacity) ** (1 / copies)
    total = sum(
        math.comb(i, k) * (-1) ** k * shared ** (k + 1) / math.sqrt(k + 1)
        for i in range(copies)
        for k in range(i + 1)
    )
    np.testing.assert_allclose(found.opacities, shared, rtol=1e-3)
    np.testing.assert_allclose(found.scales / splats.scales[0], opacity / total, rtol=1e-3)
    assert_close(found.means, splats.means[[0] * copies])
    assert_close(found.colors, splats.colors[[0] * copies])


def test_the_dead_go_to_the_live_by_opacity_and_seed():
    splats = make_splats([0.001] * 2000 + [0.1, 0, 0.3, 0.004, 0.6] + [0.001] * 2000)
    first, again, other = (relocated(splats, growth=0, seed=seed).means for seed in (1, 1, 2))
    counts = [np.isclose(first, mean, atol=1e-6).all(-1).sum() for mean in splats.means[2000:2005]]
    np.testing.assert_allclose(counts, [400, 1, 1200, 0, 2400], rtol=0.12)
    np.testing.assert_array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize("opacities", [[], [0.001, 0, 0.002]])
def test_nothing_moves_if_none_is_alive(opacities):
    splats = make_splats(opacities)
    np.testing.assert_allclose(relocated(splats).means, splats.means, atol=1e-6)


def test_only_those_that_share_a_place_lose_their_moments():
    layer = make_layer(make_splats([0.5, 0.5, 0.5], 4))
    means = layer.trainable_weights[0]
    optimizer = keras.optimizers.LossScaleOptimizer(keras.optimizers.Adam(0.0))
    optimizer.apply([tf.ones(x.shape) for x in layer.trainable_weights], layer.trainable_weights)
    means.assign(means.numpy() * [[1], [1], [np.nan]])
    glr.layers.RelocateSplats(layer).relocate(optimizer)
    is_shared = (means.numpy() == means.numpy()[2]).all(-1)
    assert is_shared.sum() == 2
    moments = [x.numpy() for x in optimizer.variables if x.ndim]
    assert len(moments) == 12
    for moment in moments:
        np.testing.assert_array_equal(moment.reshape(3, -1).any(-1), ~is_shared)


def test_noise_follows_the_covariance_and_spares_the_opaque():
    count, angle = 4000, 0.5
    splats = glr.Splats(
        np.zeros((count + 2, 3)),
        np.tile([0.2, 0.1, 0.05], (count + 2, 1)),
        np.tile([math.cos(angle / 2), 0, 0, math.sin(angle / 2)], (count + 2, 1)),
        np.array([0.5, 0] + [0.005] * count),
        np.ones((count + 2, 1)),
    )
    layer = make_layer(splats, extent=4)
    glr.layers.RelocateSplats(layer, noise=64).after_step(keras.optimizers.Adam(0.005))
    moves = layer.splats().means.numpy()
    assert np.abs(moves[:2]).max() < 1e-12
    turn = glr.cameras.rotation([0, 0, angle]).numpy()
    # Each is 8 times the variance, but the first is held to the scale. Opacity halves them.
    wanted = turn @ np.diag([0.2, 0.08, 0.02]) @ turn.T / 2
    np.testing.assert_allclose(np.cov(moves[2:].T), wanted @ wanted, atol=4e-4)


def test_bad_input_is_named():
    splats, relocate = make_splats([0.5, 0.5]), glr.layers.RelocateSplats
    layer = make_layer(splats)
    for message, attempt in {
        "must be a Splats, got ndarray": lambda: make_layer(splats.means),
        r"got \[1, 2, 3\]": lambda: make_layer(splats._replace(means=splats.means[None])),
        r"opacities must have shape \[N\]": lambda: make_layer(splats._replace(opacities=[1])),
        "K = 1, 4, 9 or 16": lambda: make_layer(make_splats([1], 5)),
        "keys among": lambda: make_layer(splats, rates={"position": 2}),
        "extent must be a positive": lambda: make_layer(splats, extent=0),
        "must be a Camera": lambda: glr.layers.SplatRenderer(splats, np.eye(4), SIZE),
        "must be given": lambda: glr.layers.SplatRenderer(splats, None, SIZE)({}),
        "the fields are": lambda: layer({"means": splats.means}),
        "must be a SplatRenderer": lambda: relocate(splats),
        "every must be": lambda: relocate(layer, every=0),
        "must be a Keras optimizer": lambda: relocate(layer).after_step("adam"),
        "outside tf.function": tf.function(lambda: relocate(layer).after_step(None)),
    }.items():
        with pytest.raises((TypeError, ValueError, RuntimeError), match=message):
            attempt()
