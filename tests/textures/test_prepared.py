"""`Texture`: sRGB, bytes, kept mip maps, wraps, transforms and the anisotropic filter."""

import numpy as np
import pytest
import tensorflow as tf

import tf_glrender as glr
from support import scenes
from support.scenes import assert_close, gradients
from textures import reference
from tf_glrender._core.backend import backend

CAMERA = scenes.camera()
RNG = np.random.default_rng(0)
UV = np.float32(RNG.uniform(-0.6, 1.6, (9, 8, 2)))
STEPS = np.float32(RNG.normal(size=(9, 8, 2, 2)) * np.geomspace(0.01, 0.4, 8)[:, None, None])
WEIGHTS = np.float32(RNG.normal(size=(9, 8, 1)))
IMAGE = np.float32(RNG.uniform(size=(20, 13, 3)))


def decoded(values):
    return np.where(values > 0.04045, ((values + 0.055) / 1.055) ** 2.4, values / 12.92)


@pytest.mark.parametrize(("channels", "colors"), [(1, 1), (2, 1), (3, 3), (4, 3), (6, 6)])
@pytest.mark.parametrize("is_bytes", [False, True])
def test_srgb_is_decoded_before_filtering_and_alpha_is_not(run, channels, colors, is_bytes):
    image = RNG.integers(0, 256, (11, 16, channels), np.uint8)
    linear = np.float32(np.c_[decoded(image[..., :colors] / 255), image[..., colors:] / 255])
    image = image if is_bytes else np.float32(image / 255)
    wanted = glr.texture(linear, UV, STEPS)
    assert_close(run(lambda x: glr.texture(glr.Texture(x, srgb=True), UV, STEPS), image), wanted)
    assert_close(glr.texture(glr.Texture(image, srgb=True), UV, STEPS), wanted)


@pytest.mark.parametrize("filter", ["trilinear", "linear", "nearest"])
def test_its_filter_and_wrap_count(filter):
    found = glr.texture(glr.Texture(IMAGE, filter=filter, wrap="mirror"), UV, STEPS, wrap="zero")
    steps = STEPS if filter == "trilinear" else None
    wanted = glr.texture(IMAGE, UV, steps, filter=filter.removeprefix("tri"), wrap="mirror")
    assert_close(found, wanted)


@pytest.mark.parametrize("wraps", [("repeat", "zero"), ("zero", "mirror"), ("clamp", "repeat")])
def test_each_axis_has_its_own_wrap(wraps):
    across, down = IMAGE[:1], IMAGE[:, :1]
    found = glr.texture(glr.Texture(across * down, wrap=wraps), UV)
    along_u = glr.texture(across, UV * [1, 0] + [0, 0.5], wrap=wraps[0])
    assert_close(found, along_u * glr.texture(down, UV * [0, 1] + [0.5, 0], wrap=wraps[1]))


def test_its_transform_moves_the_coordinates_and_their_steps():
    matrices = np.float32(RNG.normal(size=(2, 2, 3)))
    found = glr.texture(glr.Texture(IMAGE, transform=matrices), UV, STEPS)
    wanted = [glr.texture(IMAGE, UV @ m[:, :2].T + m[:, 2], m[:, :2] @ STEPS) for m in matrices]
    assert_close(found, wanted)


@pytest.mark.parametrize("angle", [0, 0.4, np.pi / 4, 2])
@pytest.mark.parametrize("turn_on_screen", [0, 0.8])
def test_the_anisotropic_filter_blurs_only_along_the_footprint(angle, turn_on_screen):
    def rotation(a):
        return np.array([[np.cos(a), -np.sin(a)], [np.sin(a), np.cos(a)]])

    texels = np.stack(np.meshgrid(*[np.arange(128) + 0.5] * 2), -1) @ rotation(angle)
    image = np.float32(np.sin(2 * np.pi * texels / 12))  # Waves along the footprint, and across it.
    uv = np.float32(RNG.uniform(0.3, 0.7, (9, 8, 2)))
    steps = rotation(angle) @ np.diag([12, 1]) @ rotation(turn_on_screen) / 128
    steps = np.broadcast_to(np.float32(steps), STEPS.shape)
    sharp, found = glr.texture(image, uv), glr.texture(image, uv, steps, filter="anisotropic")
    assert np.abs(found[..., 0]).max() < 0.03
    np.testing.assert_allclose(found[..., 1], sharp[..., 1], atol=0.04)
    assert np.abs(glr.texture(image, uv, steps)[..., 1]).max() < 0.5


def test_a_round_footprint_is_trilinear():
    steps = np.float32(STEPS[..., :1, :1] * [[0.6, -0.8], [0.8, 0.6]])
    found = glr.texture(IMAGE[:13], UV, steps, filter="anisotropic")
    assert_close(found, glr.texture(IMAGE[:13], UV, steps), 1e-3)


@pytest.mark.parametrize("stretch", [1, 6, 40])
def test_values_and_gradients_match_the_reference(stretch):
    def function(image, uv, steps, transform):
        options = {"srgb": True, "filter": "anisotropic", "wrap": "mirror"}
        return glr.texture(glr.Texture(image, transform=transform, **options), uv, steps) * WEIGHTS

    def wanted(image, uv, steps, matrix):
        moved = uv @ matrix[:, :2].T + matrix[:, 2], matrix[:, :2] @ steps
        return reference.anisotropic(decoded(image), *moved, "mirror") * WEIGHTS

    steps = STEPS * [1, 1 / stretch] @ [[0.6, -0.8], [0.8, 0.6]]
    tensors = [tf.constant(x, "float32") for x in (IMAGE, UV, steps, [[1, 0.2, 0], [0, 0.9, 0.3]])]
    inputs = [np.float64(x) for x in tensors]
    assert_close(function(*tensors), wanted(*inputs))
    for place, gradient in enumerate(gradients(function)(*tensors)):
        step = 1e-8 * np.sign(gradient) * np.random.default_rng(place).uniform(size=gradient.shape)
        change = wanted(*inputs[:place], inputs[place] + step, *inputs[place + 1 :]) - wanted(
            *inputs
        )
        assert np.sum(gradient.numpy() * step) == pytest.approx(np.sum(change), rel=1e-3), place


@pytest.mark.parametrize("value", [0, np.nan, np.inf, 1e30, 1e-30, 1e5])
def test_wild_steps_give_finite_results(value):
    def function(image, uv, steps):
        return glr.texture(image, uv, steps, filter="anisotropic")

    steps = np.where(RNG.uniform(size=STEPS.shape) < 0.5, np.float32(value), STEPS)
    inputs = list(map(tf.constant, (IMAGE, UV, steps)))
    for result in (function(*inputs), *gradients(function)(*inputs)):
        assert np.isfinite(result).all()


@pytest.fixture
def calls(monkeypatch):
    """The names and the inputs of the ops that run."""
    seen, original = [], backend.run

    def record(operation, attributes, inputs):
        seen.append((operation.signature.name, inputs))
        return original(operation, attributes, inputs)

    monkeypatch.setattr(backend, "run", record)
    return seen


def color_of(*textures):
    gem = scenes.octahedron()
    meshes = [gem._replace(uv=9 * gem.vertices[:, :2], texture=each) for each in textures]
    return glr.render_mesh(meshes, CAMERA, (12, 12))["color"]


@pytest.mark.parametrize("convert", [np.array, tf.constant], ids=["array", "tensor"])
def test_a_constant_is_prepared_once_and_its_bytes_stay_bytes(calls, convert):
    image = np.uint8(255 * IMAGE)
    texture, wanted = glr.Texture(convert(image)), color_of(np.float32(image / 255))
    calls.clear()
    for call in (color_of, tf.function(lambda: color_of(texture)), color_of):
        assert_close(call(texture) if call is color_of else call(), wanted)
    assert [name for name, _ in calls] == ["GlrMipMaps", *["GlrRenderScene"] * 3]
    assert [x.dtype for x in calls[-1][1] if x.shape == image.shape] == [tf.uint8]


def test_an_image_that_meshes_share_goes_in_once(calls):
    color_of(IMAGE, IMAGE, IMAGE)
    assert sum(x.shape == IMAGE.shape for x in calls[-1][1]) == 1


@pytest.mark.every_mode
def test_the_mip_maps_of_a_variable_are_never_stale(mode):
    variable = tf.Variable(IMAGE)
    texture = glr.Texture(variable)

    def call():
        return color_of(texture)

    call = call if mode == "eager" else tf.function(call, jit_compile=mode == "xla")
    before = call()
    variable.assign(IMAGE / 2)
    assert_close(call(), before / 2)


def test_a_change_to_an_array_does_not_reach_its_texture():
    image = IMAGE.copy()
    texture = glr.Texture(image)
    image[:] = 0
    assert_close(color_of(texture), color_of(IMAGE))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_watched_constant_gets_its_gradient_past_kept_mip_maps(dtype):
    image = tf.constant(IMAGE, dtype)
    texture, (wanted,) = glr.Texture(image), gradients(color_of)(image)
    for _ in range(2):
        assert_close(gradients(lambda _: color_of(texture))(image)[0], wanted)


def test_one_image_may_be_read_in_two_ways():
    def both(image):
        return color_of(glr.Texture(image, srgb=True), image) + color_of(
            image, glr.Texture(image, srgb=True)
        )

    def apart(image):
        return color_of(glr.Texture(image, srgb=True)) + color_of(image)

    assert_close(gradients(both)(tf.constant(IMAGE)), gradients(apart)(tf.constant(IMAGE)))


@pytest.mark.parametrize(
    ("options", "kind", "message"),
    [
        ({"filter": "cubic"}, ValueError, "Texture: filter must be one of"),
        ({"wrap": ("repeat",)}, ValueError, "Texture: wrap must be one of"),
        ({"srgb": "yes"}, TypeError, "Texture: srgb must be True or False"),
        ({"image": IMAGE[..., 0]}, ValueError, "give a grey image"),
        ({"image": IMAGE[:0]}, ValueError, "at least one texel"),
        ({"transform": np.eye(3)}, ValueError, r"transform must have shape \[B, 2, 3\]"),
    ],
)
def test_mistakes_are_named(options, kind, message):
    for use in (color_of, lambda texture: glr.texture(texture, UV)):
        with pytest.raises(kind, match=message):
            use(glr.Texture(**{"image": IMAGE} | options))
