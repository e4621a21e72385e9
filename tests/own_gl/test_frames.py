"""EGLImages, CUeglFrames and NV12."""

import ctypes
import runpy
import warnings

import cv2
import numpy as np
import pytest
import tensorflow as tf
from cuda.bindings import driver
from OpenGL import EGL

import tf_glrender as glr
from mesh import reference
from support import scenes
from support.processes import TESTS
from tf_glrender._own_gl.interop import frames

VIDEO = runpy.run_path(TESTS.parent / "examples/video_frames.py")
RNG = np.random.default_rng(0)
SHARES = {"bt601": (0.299, 0.114), "bt709": (0.2126, 0.0722), "bt2020": (0.2627, 0.0593)}


def random_bytes(*shape):
    return RNG.integers(0, 256, shape, np.uint8)


@pytest.mark.parametrize("channels", [1, 2, 4])
@pytest.mark.parametrize("dtype", [np.uint8, np.float16, np.float32])
def test_an_egl_image_of_a_texture(dtype, channels, on_gpu):
    if on_gpu and dtype != np.uint8:
        pytest.skip("NVIDIA's driver makes no EGLImage of a float texture")
    pixels = random_bytes(5, 7, channels).astype(dtype)
    image = VIDEO["make_egl_image"](pixels)
    if on_gpu and channels == 2:
        with pytest.raises(ValueError, match="in a format that CUDA shares"):
            glr.interop.from_egl_image(image)
        return
    for handle in (image, ctypes.cast(image, ctypes.c_void_p).value):
        tensor = glr.interop.from_egl_image(handle)
        assert ("GPU" in tensor.device) == on_gpu
        np.testing.assert_array_equal(tensor, pixels, strict=True)


def test_a_destroyed_image_raises_and_a_new_one_is_read_afresh():
    for _ in range(3):
        pixels = random_bytes(4, 4, 4)
        image = VIDEO["make_egl_image"](pixels)
        np.testing.assert_array_equal(glr.interop.from_egl_image(image), pixels)
        glr.interop.run(lambda image=image: EGL.eglDestroyImage(EGL.eglGetCurrentDisplay(), image))
        with pytest.raises(ValueError, match=r"from_egl_image: .*live EGLImage"):
            glr.interop.from_egl_image(image)


def test_wrong_images_and_graphs_are_refused():
    with pytest.raises(ValueError, match="must be the handle"):
        glr.interop.from_egl_image(0)
    with pytest.raises(TypeError, match="must be the handle"):
        glr.interop.from_egl_image("image")
    with pytest.raises(ValueError, match="call this eagerly"):
        tf.function(lambda: glr.interop.from_egl_image(1))()


@pytest.mark.gpu
@pytest.mark.filterwarnings("ignore:.*nv12_to_rgb needs")
@pytest.mark.parametrize("kind", ["PITCH", "ARRAY"])
@pytest.mark.parametrize("size", [(6, 10), (5, 7)])
def test_frames_of_both_types(kind, size):
    rgba, luma = random_bytes(*size, 4), random_bytes(*size, 1)
    chroma = random_bytes((size[0] + 1) // 2, (size[1] + 1) // 2, 2)
    frame = VIDEO["make_frame"]([rgba], kind, "ABGR")
    np.testing.assert_array_equal(glr.interop.from_egl_frame(frame), rgba, strict=True)
    np.testing.assert_array_equal(
        glr.interop.from_egl_frame(frame, order="bgra"), rgba[..., [2, 1, 0, 3]]
    )
    reversed_frame = VIDEO["make_frame"]([rgba[..., ::-1]], kind, "RGBA")
    np.testing.assert_array_equal(glr.interop.from_egl_frame(reversed_frame), rgba)
    for color, wanted in [
        ("YUV420_SEMIPLANAR", chroma),
        ("YVU420_SEMIPLANAR_709", chroma[..., ::-1]),
    ]:
        planes = glr.interop.from_egl_frame(VIDEO["make_frame"]([luma, chroma], kind, color))
        np.testing.assert_equal([plane.numpy() for plane in planes], [luma, wanted])
    frame.height = 30_000
    with pytest.raises(ValueError, match="must describe its memory"):
        glr.interop.from_egl_frame(frame)


@pytest.mark.gpu
def test_a_frame_is_read_behind_slow_work_of_tensorflow():
    pixels = random_bytes(64, 64, 4)
    frame, matrix = VIDEO["make_frame"]([pixels], "PITCH", "ABGR"), tf.eye(4096)
    for _ in range(20):
        matrix = matrix @ matrix @ matrix
        np.testing.assert_array_equal(glr.interop.from_egl_frame(frame), pixels)


def test_the_constants_are_cuda_pythons():
    colors = driver.CUeglColorFormat
    for order, values in [("YUV", frames._NV12), ("YVU", frames._NV21)]:
        named = {
            int(c) for c in colors if c.name.startswith(f"CU_EGL_COLOR_FORMAT_{order}420_SEMI")
        }
        assert named == set(values)
    assert [driver.CUarray_format(n).name[13:] for n in frames._ELEMENTS] == [
        "UNSIGNED_INT8",
        "HALF",
        "FLOAT",
    ]
    for value, order in frames._ORDERS.items():
        assert colors(value).name == f"CU_EGL_COLOR_FORMAT_{order[::-1].upper()}"
    assert driver.CUeglFrameType(frames._ARRAY).name.endswith("ARRAY")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"planeCount": 3}, "one plane, or two of NV12"),
        ({"pitch": 15}, "pitch of at least 16 bytes, got 15"),
        ({"width": 0}, "1 to 32768 a side"),
        ({"numChannels": 5}, "1 to 4 channels"),
        ({"cuFormat": driver.CUarray_format.CU_AD_FORMAT_SIGNED_INT32}, "hold uint8"),
        ({"eglColorFormat": driver.CUeglColorFormat(1), "planeCount": 2}, "memory for each plane"),
        ({}, "lies on a GPU, but the device is"),
    ],
)
def test_a_wrong_frame_is_refused_before_it_is_read(change, message):
    frame = driver.CUeglFrame()
    frame.frame.pPitch = [4096, 0, 0]
    fields = {"width": 4, "height": 4, "pitch": 16, "planeCount": 1, "numChannels": 4}
    fields |= {"frameType": driver.CUeglFrameType(1), "cuFormat": driver.CUarray_format(1)}
    for name, value in (fields | {"eglColorFormat": driver.CUeglColorFormat(14)} | change).items():
        setattr(frame, name, value)
    with pytest.raises(ValueError, match=f"from_egl_frame: .*{message}"):
        glr.interop.from_egl_frame(frame, device="CPU:0")


def encode(rgb, red, blue, full_range):
    """The standards' forward equations, to planes from 0 to 1."""
    y = rgb @ [red, 1 - red - blue, blue]
    u, v = (rgb[..., 2] - y) / (2 - 2 * blue), (rgb[..., 0] - y) / (2 - 2 * red)
    luma = y if full_range else (16 + 219 * y) / 255
    return luma[..., None], (128 + (255 if full_range else 224) * np.stack([u, v], -1)) / 255


@pytest.mark.parametrize("full_range", [False, True])
@pytest.mark.parametrize(("matrix", "shares"), SHARES.items())
def test_nv12_inverts_the_standards_equations(matrix, shares, full_range):
    rgb = RNG.uniform(size=(2, 3, 4, 3)).repeat(2, 1).repeat(2, 2)[:, :5, :7]
    luma, chroma = encode(rgb, *shares, full_range)
    result = glr.image.nv12_to_rgb(luma, chroma[:, ::2, ::2], matrix=matrix, full_range=full_range)
    np.testing.assert_allclose(result, rgb, atol=1e-5)


@pytest.fixture
def read_frame(on_gpu, monkeypatch):
    """Without a card, the copy from CUDA is left out, and all that follows it is the same."""

    def read(planes, color, **options):
        if on_gpu:
            return glr.interop.from_egl_frame(
                VIDEO["make_frame"](planes, "PITCH", color), **options
            )
        number = int(getattr(driver.CUeglColorFormat, f"CU_EGL_COLOR_FORMAT_{color}"))
        height, width, channels = planes[0].shape
        frame = frames._Frame([1, 1], width, height, 99, len(planes), channels, 1, number, 1)
        monkeypatch.setattr(frames, "_describe", lambda *_: frame)
        monkeypatch.setattr(frames, "find_device", lambda *_: frames.Device("CPU:0", 0))
        monkeypatch.setattr(frames, "_copy", lambda *_: [tf.constant(plane) for plane in planes])
        return glr.interop.from_egl_frame(None, **options)

    monkeypatch.setattr(frames, "_warned_of", set())
    return read


def test_three_channels_come_as_rgb(read_frame):
    rgb = random_bytes(3, 5, 3)
    np.testing.assert_array_equal(read_frame([rgb], "BGR"), rgb)
    np.testing.assert_array_equal(read_frame([rgb[..., ::-1]], "RGB"), rgb)
    np.testing.assert_array_equal(read_frame([rgb[..., ::-1]], "BGR", order="bgr"), rgb)
    np.testing.assert_allclose(
        read_frame([rgb[..., [2, 1, 0, 0]]], "ARGB", rgb=True), rgb / 255, 1e-6
    )
    with pytest.raises(ValueError, match="be grey, RGB, NV12 or NV21 for rgb=True"):
        read_frame([rgb[..., [2, 1, 0, 0]]], "AYUV", rgb=True)


@pytest.mark.parametrize("chroma_order", ["YUV", "YVU"])
@pytest.mark.parametrize(
    ("suffix", "matrix", "full_range"),
    [
        ("", "bt601", False),
        ("_ER", "bt601", True),
        ("_709", "bt709", False),
        ("_2020", "bt2020", False),
    ],
)
def test_a_frame_is_converted_by_its_own_matrix_and_range(
    read_frame, chroma_order, suffix, matrix, full_range
):
    green = np.full((4, 4, 3), (0, 0.8, 0))
    luma, chroma = (np.uint8(np.rint(255 * x)) for x in encode(green, *SHARES[matrix], full_range))
    stored = [luma, chroma[::2, ::2, :: 1 if chroma_order == "YUV" else -1]]
    color = f"{chroma_order}420_SEMIPLANAR{suffix}"
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        np.testing.assert_allclose(read_frame(stored, color, rgb=True), green, atol=1.5 / 255)
        for _ in range(2):
            np.testing.assert_array_equal(read_frame(stored, color)[1], chroma[::2, ::2])
    ours = [each for each in caught if f"needs {matrix=}, {full_range=}" in str(each.message)]
    assert [each.filename for each in ours] == [__file__] * bool(suffix)


@pytest.mark.every_mode
def test_nv12_bytes_match_opencv(run):
    luma, chroma = np.maximum(random_bytes(6, 8, 1), 16), random_bytes(3, 4, 2)
    wanted = cv2.cvtColorTwoPlane(luma, chroma, cv2.COLOR_YUV2RGB_NV12)
    np.testing.assert_allclose(255 * run(glr.image.nv12_to_rgb, luma, chroma), wanted, atol=1)


def test_nv12_gradients_with_unknown_shapes():
    luma, chroma = RNG.uniform(0.4, 0.6, (2, 3, 4, 1)), RNG.uniform(0.45, 0.55, (1, 2, 2, 2))
    weights = scenes.waves((3, 4), 3)
    specs = [tf.TensorSpec([None, None, None, n]) for n in (1, 2)]
    convert = tf.function(
        lambda *planes: weights * glr.image.nv12_to_rgb(*planes), input_signature=specs
    )
    found = scenes.gradients(convert)(
        tf.constant(luma, tf.float32), tf.constant(chroma, tf.float32)
    )
    for gradient, point, function in [
        (found[0], luma, lambda x: np.sum(convert(np.float32(x), np.float32(chroma)))),
        (found[1], chroma, lambda x: np.sum(convert(np.float32(luma), np.float32(x)))),
    ]:
        scenes.assert_close(gradient, reference.finite_differences(function, point, 0.02), 1e-3)


def test_nv12_names_what_is_wrong():
    luma, chroma = random_bytes(4, 4, 1), random_bytes(2, 2, 2)
    with pytest.raises(ValueError, match=r"chroma must be half of luma's \(4, 4\)"):
        glr.image.nv12_to_rgb(luma, chroma[:1])
    with pytest.raises(ValueError, match=r"luma must have shape \[B, H, W, 1\]"):
        glr.image.nv12_to_rgb(luma[..., 0], chroma)
    with pytest.raises(TypeError, match="chroma must be uint8 or floats"):
        glr.image.nv12_to_rgb(luma, chroma.astype(np.int32))
    with pytest.raises(ValueError, match="matrix must be one of"):
        glr.image.nv12_to_rgb(luma, chroma, matrix="bt240")
