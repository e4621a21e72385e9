"""The gradients that shaders have by themselves: closed forms, and those that cannot be had."""

import keras
import numpy as np
import pytest
import tensorflow as tf

import tf_glrender as glr
from own_gl.differences import errors_of_gradients
from support.scenes import ONE

COLUMNS = (np.arange(8) + 0.5) / 8


def slope(body, k, size=(1, 8), head="", **options):
    """Of the sum of `c`, for `k`."""
    source = f"{head}uniform float k; out float c;\nvoid main() {{ {body} }}"
    k = tf.constant(k)
    with tf.GradientTape() as tape:
        tape.watch(k)
        image = glr.shade(source, size, {"k": k}, **options)["c"]
    return tape.gradient(image, k).numpy()


@pytest.mark.parametrize(
    ("body", "wanted"),
    [
        (
            "float x = uv.x - k; if (x > 0.0) c = sqrt(x); else c = k;",
            4 - sum(0.5 / np.sqrt(COLUMNS[4:] - 0.5)),
        ),
        ("float x = uv.x - k; c = x > 0.0 ? log(x) : 0.0;", -sum(1 / (COLUMNS[4:] - 0.5))),
        (
            "float x = uv.x - k; c = mix(1.0, pow(x, 1.5), x > 0.0);",
            -sum(1.5 * np.sqrt(COLUMNS[4:] - 0.5)),
        ),
        ("c = length(max(vec2(uv.x - k, -1.0), 0.0));", -4),
        ("c = sqrt(k * floor(2.0 * uv.x));", 4 * 0.5 / np.sqrt(0.5)),
        ("c = k; if (uv.x < 0.5) return; c = k * k / floor(2.0 * uv.x);", 8),
        (
            "if (uv.x < 0.5) discard; c = k * inversesqrt(uv.x - 0.5);",
            sum(1 / np.sqrt(COLUMNS[4:] - 0.5)),
        ),
        (
            "float x = k; for (int i = 0; x > 0.0; ++i) { c = sqrt(x); x -= 8.0 * uv.x - 0.25; }",
            0.5 / 0.25**0.5 + 7 * 0.5 / 0.5**0.5,
        ),
        ("c = step(k, uv.x) + floor(k);", 0),
    ],
)
def test_a_branch_that_is_not_taken_gives_no_nan(engine, body, wanted):
    assert slope(body, 0.5, engine=engine) == pytest.approx(wanted, rel=1e-4)


@pytest.mark.parametrize("turns", [0, 1, 63, 64, 65, 128, 200, 1025])
def test_a_long_loop_is_retraced_from_the_states_that_are_kept(turns):
    body = (
        f"c = uv.x; for (int i = 0; i < {turns} - 9 * int(gl_FragCoord.x); ++i) c += k * cos(c"
        " + float(i));"
    )
    value, wanted = COLUMNS.copy(), np.zeros(8)
    for i in range(turns):
        is_on = i < turns - 9 * np.arange(8)
        wanted += is_on * (np.cos(value + i) - 0.1 * np.sin(value + i) * wanted)
        value += is_on * 0.1 * np.cos(value + i)
    assert slope(body, 0.1, engine="compute") == pytest.approx(wanted.sum(), rel=2e-3)


@pytest.mark.parametrize(
    "link", ["if (i == {0}) return {0}.0 * k;", "if (i == {0}) x = {0}.0 * k; else"]
)
def test_a_long_chain_of_cases(link):
    chain = " ".join(map(link.format, range(300)))
    head = f"float f(int i, float k) {{ float x; {chain} x = k; return x; }}"
    assert slope("c = f(int(gl_FragCoord.x), k);", 1.0, (1, 302), head) == 150 * 299 + 2


def test_loops_in_loops_keep_their_states_apart():
    body = """c = 1.0;
        for (int i = 0; i < 70; ++i) {
          for (int j = 0; j < 130; ++j) c *= 1.0 + 1e-4 * k;
          for (int j = 0; j < i % 2; ++j) c *= k;
        }"""
    grown = (1 + 1e-4) ** 9100
    assert slope(body, 1.0, (1, 1)) == pytest.approx(grown * (0.91 / 1.0001 + 35), rel=2e-3)


@pytest.mark.host
def test_a_loop_that_never_ends_is_stopped(monkeypatch):
    monkeypatch.setattr("tf_glrender._own_gl.compiler.bytecode.write.__defaults__", (1000,))
    source = "uniform float k; out float c; void main() { while (k > 0.0) c += 1.0; }"
    with tf.device("CPU"), pytest.raises(tf.errors.InvalidArgumentError, match="most 1000 turns"):
        glr.shade(source, (64, 64), {"k": 1.0}, engine="compute")


@pytest.mark.every_mode
def test_an_input_that_images_share_gets_their_sum(run, engine):
    source = """uniform sampler2D t; uniform float k; uniform vec2 unused; out vec2 c; out int n;
        void main() { c = k * texture(t, uv).rg; n = 1; }"""

    def gradients(*inputs):
        with tf.GradientTape() as tape:
            tape.watch(inputs)
            k, t, unused = inputs
            options = {"filter": "nearest", "planar": True, "dtype": tf.float16, "engine": engine}
            image = glr.shade(source, (3, 5), {"k": k, "unused": unused}, {"t": t}, **options)["c"]
        return tape.gradient(image, inputs)

    texels = np.random.default_rng(0).random((3, 5, 3), np.float32)
    for_k, for_texels, for_unused = run(gradients, np.float32([2, 3]), texels, np.float32([1, 1]))
    np.testing.assert_allclose(for_k, [texels[..., :2].sum()] * 2, rtol=1e-5)
    np.testing.assert_array_equal(for_texels, np.tile([5, 5, 0], (3, 5, 1)))
    np.testing.assert_array_equal(for_unused, 0)


@pytest.mark.every_mode
def test_only_the_input_whose_bits_are_read_has_no_gradient(run, engine):
    source = """uniform float k, seed; out float c;
        void main() {
          c = k * float(floatBitsToUint(seed) >> 29) + float(floatBitsToUint(floor(k)) >> 31);
        }"""

    def gradient(k, seed, of_seed):
        with tf.GradientTape() as tape:
            tape.watch(seed if of_seed else k)
            image = glr.shade(source, (1, 1), {"k": k, "seed": seed}, engine=engine)["c"]
        return tape.gradient(image, seed if of_seed else k)

    assert run(lambda *x: gradient(*x, False), 1.5, 2.0) == 2
    with pytest.raises(LookupError, match=r"'seed'.*`floatBitsToUint` in line 3 of the fragment"):
        run(lambda *x: gradient(*x, True), 1.5, 2.0)


def test_what_only_the_driver_understands_draws_but_has_no_gradient():
    body = "\nc = float(double(k) * 2.0lf);"
    source = f"uniform float k; out float c;\nvoid main() {{ {body} }}"
    assert glr.shade(source, (1, 1), {"k": tf.constant(2.0)})["c"] == 4
    with pytest.raises(LookupError, match=r"in line 3: there is no function `double\(float\)`"):
        slope(body, 2.0)
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"0\(3\) : error"):
        slope(body, 2.0, engine="compute")


def test_a_second_derivative_raises(engine):
    k = tf.Variable(2.0)
    source = "uniform float k; out float c; void main() { c = k * k * k; }"
    with tf.GradientTape() as outer:
        with tf.GradientTape() as inner:
            image = glr.shade(source, (1, 1), {"k": k}, engine=engine)["c"]
        first = inner.gradient(image, k)
    assert first == 12
    with pytest.raises(LookupError, match="second derivative"):
        outer.gradient(first, k)


HASH = "c = k * fract(43758.5 * sin(1e4 * dot(uv, vec2(12.9, 78.2))));"


def test_it_says_so_if_the_gradient_is_of_another_picture(recwarn):
    slope(HASH, 1.0, (37, 37), engine="compute")
    assert not recwarn
    with pytest.warns(RuntimeWarning, match='another picture .* engine="compute"'):
        slope(HASH, 1.0, (37, 37))


def test_a_layer_trains_and_saves_its_engine(tmp_path, engine):
    source = (
        "uniform float gain; uniform sampler2D t; out float c; void main() { c = gain * "
        "texture(t, uv).r; }"
    )
    gain, photo = keras.Variable(1.0), keras.Input([4, 4, 1])
    layer = glr.layers.ShaderRenderer(source, (4, 4), uniforms={"gain": gain}, engine=engine)
    model = keras.Model(photo, layer({"t": photo}))
    model.compile(keras.optimizers.SGD(0.5), "mse", jit_compile=True)
    photos = np.ones((2, 4, 4, 1), np.float32)
    model.train_on_batch(photos, 3 * photos)
    assert gain.numpy() == pytest.approx(3)
    model.save(tmp_path / "model.keras")
    loaded = keras.saving.load_model(tmp_path / "model.keras")
    assert loaded.layers[-1].get_config()["options"]["engine"] == engine
    np.testing.assert_allclose(loaded(photos), 3, rtol=1e-5)


FLAT = glr.Program(
    "uniform vec2 shift; in vec3 p; in vec4 tint; out vec4 own;"
    "void main() { own = tint; gl_Position = vec4(p.xy + shift * p.z, p.z, 1); }",
    "in vec4 own; out vec4 color; void main() { color = own; }",
)


def test_a_silhouette_has_the_gradient_of_its_area(engine):
    corners = tf.Variable([[-0.7, -0.6, 0], [0.8, -0.5, 0], [0.1, 0.7, 0]])
    with tf.GradientTape(persistent=True) as tape:
        attributes = {"p": corners, "tint": np.ones((3, 4))}
        image = FLAT((96, 96), attributes, ONE, {"shift": [0, 0]}, engine=engine)["color"]
        drawn = 4 * tf.reduce_mean(image)
        area = tf.linalg.det(corners[1:, :2] - corners[:1, :2]) / 2
    np.testing.assert_allclose(*(tape.gradient(x, corners) for x in (drawn, area)), atol=0.02)


@pytest.mark.parametrize(
    "options",
    [{}, {"depth_test": False}, {"blend": "over"}, {"blend": "add"}, {"samples": 4}],
    ids=str,
)
def test_edges_move_between_triangles_that_overlap(options):
    corners = [[-0.8, -0.7, 0.3], [0.6, -0.5, 0.3], [-0.1, 0.7, 0.3]]
    corners += [[-0.4, 0.4, 0.8], [0.1, -0.75, 0.8], [0.8, 0.5, 0.8]]
    tints = np.repeat([[1, 0.2, 0.5, 0.7], [0.1, 0.9, 0.3, 0.6]], 3, 0)

    def draw(inputs, **engine):
        attributes, uniforms = {"p": corners, "tint": inputs["tint"]}, {"shift": inputs["shift"]}
        return FLAT((128, 128), attributes, None, uniforms, **options, **engine)["color"]

    errors = errors_of_gradients(draw, {"shift": np.zeros(2), "tint": tints}, 0.04)
    assert errors["shift"] < 0.08  # The differences count whole pixels.
    assert errors["tint"] < 0.01
