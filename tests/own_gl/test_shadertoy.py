"""`shadertoy`: the site's uniforms, and its way up."""

import numpy as np
import pytest
import tensorflow as tf

import tf_glrender as glr

SIZE = (4, 6)
PHOTO = np.random.default_rng(0).uniform(size=(*SIZE, 4)).astype(np.float32)
ROWS, COLUMNS = np.indices(SIZE)
UP = SIZE[0] - 0.5 - ROWS


def toy(value, head=""):
    return f"{head}\nvoid mainImage(out vec4 c, in vec2 p) {{ c = vec4({value}); }}"


COPY = toy("iTime * texture(iChannel1, p / iResolution.xy)")


@pytest.mark.parametrize("head", ["", "#version 150", "#version 300 es"])
def test_y_counts_from_the_bottom_and_nothing_is_clamped(head):
    found = glr.shadertoy(toy("p, -gl_FragCoord.y, dFdy(p.y)", head), SIZE)
    np.testing.assert_array_equal(found, np.stack([COLUMNS + 0.5, UP, -UP, 0 * UP + 1], -1))


@pytest.mark.every_mode
def test_a_channel_stays_upright_at_each_time(run):
    def show(time, photo):
        return glr.shadertoy(COPY, SIZE, time=time, textures=[None, photo])

    found = run(show, np.float32([1, -2]), PHOTO)
    np.testing.assert_allclose(found, [PHOTO, -2 * PHOTO], atol=0.01)


def test_the_first_texel_is_at_the_bottom_left_and_bytes_pass():
    photo = np.uint8(255 * PHOTO)
    source = toy("texelFetch(own, ivec2(0), 0)", "uniform sampler2D own;")
    found = glr.shadertoy(source, (1, 1), uniforms={"own": tf.constant(photo)}, dtype=tf.uint8)
    np.testing.assert_array_equal(found[0, 0], photo[-1, 0])


@pytest.mark.parametrize(
    ("value", "uniforms", "wanted"),
    [
        ("iResolution, iTime", {}, [6, 4, 1, 0]),
        ("iTimeDelta, iFrame, iFrameRate, iSampleRate", {}, [1 / 60, 0, 60, 44100]),
        ("iMouse + iDate + iChannelTime[3]", {"iMouse": [1, 2, 3, 4]}, [1, 2, 3, 4]),
        ("iChannelResolution[1], iChannelResolution[0].x", {"iChannel1": PHOTO[:3]}, [6, 3, 1, 0]),
        ("iTime, iFrame, HW_PERFORMANCE, 0", {"iTime": 2, "iFrame": 3}, [2, 3, 1, 0]),
        ("HW_PERFORMANCE", {"HW_PERFORMANCE": 0, "iDate": [1, 2, 3, 4]}, [0] * 4),
    ],
)
def test_the_sites_uniforms(value, uniforms, wanted):
    found = glr.shadertoy(toy(value), SIZE, uniforms=uniforms)
    np.testing.assert_allclose(found[0, 0], wanted, rtol=1e-6)


def test_a_source_may_declare_uniforms_and_a_global_uv_and_add_to_its_colour():
    source = """uniform float iTime, k; vec2 uv;
        void mainImage(out vec4 c, vec2 p) { uv = vec2(iTime, k); c.xy += uv; }"""
    found = glr.shadertoy(source, (1, 1), time=2, uniforms={"k": 3})
    np.testing.assert_array_equal(found, [[[2, 3, 0, 0]]])


def test_channels_repeat_and_have_mip_maps_unless_told_otherwise():
    source = toy(
        "texture(iChannel0, vec2(1.25, 0.25)).r, textureLod(iChannel0, vec2(0), 1).r, 0, 0"
    )
    texels = np.float32([[1, 2], [3, 10]])[..., None]
    found = glr.shadertoy(source, (1, 1), textures=[texels], filter={})
    np.testing.assert_allclose(found[0, 0, :2], [3, 4])
    found = glr.shadertoy(source, (1, 1), textures=[texels], filter="nearest", wrap="clamp")
    np.testing.assert_allclose(found[0, 0, :2], [10, 3])


def by_hand(inputs, outputs, upstream):
    np.testing.assert_allclose(outputs["fragColor"], 2 * PHOTO, atol=0.02)
    np.testing.assert_array_equal(inputs["iChannel1"], PHOTO)
    incoming = upstream["fragColor"]
    return {"iTime": tf.reduce_sum(incoming * PHOTO), "iChannel1": inputs["iTime"] * incoming}


@pytest.mark.parametrize("gradient", [by_hand, glr.finite_differences(0.5)])
def test_gradients_reach_the_time_and_an_upright_channel(gradient):
    time, photo, weights = (
        tf.Variable(2.0),
        tf.Variable(PHOTO),
        np.float32(UP[..., None] + 0 * PHOTO),
    )
    with tf.GradientTape() as tape:
        image = glr.shadertoy(COPY, SIZE, time=time, textures=[None, photo], gradient=gradient)
    by_time, by_photo = tape.gradient(image, [time, photo], tf.constant(weights))
    np.testing.assert_allclose(by_time, np.sum(weights * PHOTO), rtol=0.01)
    np.testing.assert_allclose(by_photo, 2 * weights, rtol=0.01)


@pytest.mark.parametrize("head", ["", "#version 150", "#version 330"])
def test_a_mistake_names_its_line_in_the_source(head):
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"0[:(]4\b.*nothing"):
        glr.shadertoy(toy("nothing", f"{head}\n/* Two\nlines. */"), SIZE)


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (COPY, {"textures": [PHOTO]}, r"iChannel1 is used but was not given; .* textures\[1\]"),
        (COPY, {"textures": PHOTO}, r"write textures=\[image\]"),
        (COPY, {"textures": [PHOTO] * 5}, "at most 4 images"),
        (COPY, {"textures": [None, PHOTO[..., 0]]}, "give a grey image a last axis"),
        (COPY, {"uniforms": {"HW_PERFORMANCE": 0.5}}, "must be a Python int"),
        ("void main() {}", {}, "must define `void mainImage"),
        ([COPY], {}, "must be GLSL in a Python string"),
    ],
)
def test_wrong_arguments_get_a_remedy(source, options, message):
    with pytest.raises((TypeError, ValueError), match=f"shadertoy: .*{message}"):
        glr.shadertoy(source, SIZE, **options)
