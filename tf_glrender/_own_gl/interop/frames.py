"""Video frames that other libraries own, as tensors."""

import warnings
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import tensorflow as tf

from tf_glrender._core.checks import check_choice, check_flag
from tf_glrender._core.conversion import as_color
from tf_glrender._core.entry import for_tensorflow
from tf_glrender._core.library import native
from tf_glrender._core.sizes import LONGEST_SIDE
from tf_glrender._own_gl.interop.devices import Device, address_of, find_device, reporting
from tf_glrender._own_gl.interop.handles import LEGACY_STREAM, as_address, as_stream
from tf_glrender._own_gl.video import nv12_to_rgb

Planes: TypeAlias = tf.Tensor | tuple[tf.Tensor, tf.Tensor]

# The values of CUeglFrameType, CUarray_format and CUeglColorFormat.
_ARRAY, _PITCH = 0, 1
_ELEMENTS = {0x01: tf.uint8, 0x10: tf.float16, 0x20: tf.float32}
_NV12 = (0x01, 0x26, 0x53, 0x57)
_NV21 = (0x15, 0x2C, 0x54, 0x58)
_GREY = (0x08, 0x09)

# The matrix of each of those four, and whether it has the full range.
_CODINGS = [("bt601", False), ("bt601", True), ("bt2020", False), ("bt709", False)]
_CODING_OF = dict(zip(_NV12 + _NV21, _CODINGS * 2, strict=True))
_warned_of: set[tuple[str, bool]] = set()

# The order in memory, which is the reverse of the format's name.
_ORDERS = {0x0E: "rgba", 0x06: "bgra", 0x0F: "argb", 0x07: "abgr", 0x05: "rgb", 0x04: "bgr"}


class _Frame(NamedTuple):
    """What matters of a CUeglFrame."""

    planes: list[int]
    width: int
    height: int
    pitch: int
    plane_count: int
    channels: int
    type: int
    color_format: int
    element_format: int


@for_tensorflow
def from_egl_image(
    image: Any, *, order: str | None = None, rgb: bool = False, device: Any = None
) -> Planes:
    """Copy an EGLImage into a tensor. Its producer must have finished, as after `glFinish`.

    On a GPU each call registers the image with CUDA, copies it and unregisters it, so the handle
    may be destroyed or reused afterwards. It runs eagerly only.

    Args:
        image: the handle, as PyOpenGL, ctypes or cuda-python holds it, or as an int.
        order: as for `from_egl_frame`. On the CPU, GL knows the order and this is not used.
        rgb: as for `from_egl_frame`.
        device: the one that holds the image; by default, where TensorFlow would now run an op.

    Returns:
        What `from_egl_frame` returns. NV12 needs a GPU.
    """
    function = "from_egl_image"
    found = _start(function, order, rgb, device)
    handle = as_address(image)
    if not handle:
        kind = TypeError if handle is None else ValueError
        raise kind(f"{function}: image must be the handle of an EGLImage, got {image!r}")
    with reporting(function):
        if not found.is_gpu:
            data, shape, element_bytes = native.read_egl_image(handle)
            dtype = {1: np.uint8, 2: np.float16, 4: np.float32}[element_bytes]
            with tf.device(found.name):
                pixels = tf.constant(np.frombuffer(data, dtype).reshape(shape))
                return _to_rgb(function, pixels) if rgb else pixels
        registered = native.EglImage(found.ordinal, handle)
        try:
            frame = _Frame(*registered.frame())
            _check(function, frame, order, rgb)
            return _read(function, frame, found, order, rgb, LEGACY_STREAM)
        finally:
            registered.close()


@for_tensorflow
def from_egl_frame(
    frame: Any,
    *,
    order: str | None = None,
    rgb: bool = False,
    stream: Any = None,
    device: Any = None,
) -> Planes:
    """Copy a frame of type PITCH or ARRAY into tensors, on the GPU.

    It returns when the copy is done, so the frame may then be reused. It runs eagerly only.

    Args:
        frame: a `CUeglFrame` of cuda-python.
        order: how the channels lie in memory: "rgba", "bgra", "argb", "abgr", "rgb" or "bgr". By
            default the frame's colour format tells, whose name CUDA writes backward: its ABGR is
            "rgba".
        rgb: return float32 [H,W,3], in which 1 is full. NV12 and NV21 are converted by the frame's
            own matrix and range.
        stream: where the producer's work is queued; by default, CUDA's default stream.
        device: the GPU that holds the frame; by default, where TensorFlow would now run an op.

    Returns:
        For one plane, [H,W,C] in the frame's own type: uint8, float16 or float32. Colours come
        as RGB or RGBA. For NV12 and NV21, uint8 (luma [H,W,1], chroma [H/2,W/2,2]) with U before V,
        which `image.nv12_to_rgb` takes; if its defaults do not fit, that gets one warning. Row 0 is
        the first in memory.
    """
    function = "from_egl_frame"
    described = _describe(function, frame)
    _check(function, described, order, rgb)
    handle = as_stream(f"{function}: stream", stream)
    found = _start(function, order, rgb, device)
    if not found.is_gpu:
        raise ValueError(f"{function}: a frame lies on a GPU, but the device is {found.name}")
    with reporting(function):
        return _read(function, described, found, order, rgb, handle)


def _start(function: str, order: Any, rgb: Any, device: Any) -> Device:
    check_flag(f"{function}: rgb", rgb)
    if order is not None:
        check_choice(f"{function}: order", order, tuple(_ORDERS.values()))
    if not tf.executing_eagerly():
        raise ValueError(
            f"{function}: a graph would keep the one frame that it was traced with; call this "
            "eagerly, and pass the result in"
        )
    return find_device(function, device)


def _describe(function: str, frame: Any) -> _Frame:
    try:
        kind = int(frame.frameType)
        planes = frame.frame.pArray if kind == _ARRAY else frame.frame.pPitch
        names = ("width", "height", "pitch", "planeCount", "numChannels", "frameType")
        numbers = [int(getattr(frame, name)) for name in (*names, "eglColorFormat", "cuFormat")]
    except AttributeError:
        raise TypeError(
            f"{function}: frame must be a CUeglFrame of cuda-python, got {type(frame).__name__}; "
            "for an EGLImage, use from_egl_image"
        ) from None
    except (TypeError, ValueError):
        raise ValueError(f"{function}: the frame's type and formats must all be set") from None
    return _Frame([as_address(plane) or 0 for plane in planes], *numbers)


def _check(function: str, frame: _Frame, order: str | None, rgb: bool) -> None:
    def require(condition: bool, expected: str, got: object) -> None:
        if not condition:
            raise ValueError(f"{function}: the frame must {expected}, got {got}")

    is_semiplanar = frame.color_format in _NV12 + _NV21
    formats = f"planeCount {frame.plane_count} with eglColorFormat {frame.color_format:#x}"
    require(frame.type in (_ARRAY, _PITCH), "be of type PITCH or ARRAY", frame.type)
    require(
        frame.plane_count == 1 + is_semiplanar, "have one plane, or two of NV12 or NV21", formats
    )
    require(all(frame.planes[: frame.plane_count]), "have memory for each plane", "a null handle")
    size = (frame.height, frame.width)
    require(min(size) > 0 and max(size) <= LONGEST_SIDE, f"be 1 to {LONGEST_SIDE} a side", size)
    element = _ELEMENTS.get(frame.element_format)
    require(
        element == tf.uint8 if is_semiplanar else element is not None,
        "hold uint8, or in a single plane also float16 or float32",
        f"cuFormat {frame.element_format:#x}",
    )
    require(is_semiplanar or 1 <= frame.channels <= 4, "have 1 to 4 channels", frame.channels)
    is_known = order or is_semiplanar or frame.color_format in (*_ORDERS, *_GREY)
    require(bool(is_known) or not rgb, "be grey, RGB, NV12 or NV21 for rgb=True", formats)
    row_bytes = max(width * channels for _, width, channels in _shapes(frame))
    row_bytes *= _ELEMENTS[frame.element_format].size
    require(
        frame.type == _ARRAY or frame.pitch >= row_bytes,
        f"have a pitch of at least {row_bytes} bytes",
        frame.pitch,
    )


def _shapes(frame: _Frame) -> list[tuple[int, int, int]]:
    if frame.plane_count == 1:
        return [(frame.height, frame.width, frame.channels)]
    return [(frame.height, frame.width, 1), ((frame.height + 1) // 2, (frame.width + 1) // 2, 2)]


def _read(
    function: str, frame: _Frame, device: Device, order: str | None, rgb: bool, stream: int
) -> Planes:
    with tf.device(device.name):
        planes = _copy(frame, device, stream)
        if len(planes) == 1:
            pixels = _reorder(planes[0], order or _ORDERS.get(frame.color_format, "rgba"))
            return _to_rgb(function, pixels) if rgb else pixels
        luma, chroma = planes
        chroma = tf.reverse(chroma, [2]) if frame.color_format in _NV21 else chroma
        matrix, full_range = coding = _CODING_OF[frame.color_format]
        if rgb:
            return nv12_to_rgb(luma, chroma, matrix=matrix, full_range=full_range)
    if coding != _CODINGS[0] and coding not in _warned_of:
        _warned_of.add(coding)
        warnings.warn(
            f"{function}: nv12_to_rgb needs {matrix=}, {full_range=} for this frame; pass those, "
            "or rgb=True here",
            stacklevel=5,
        )
    return luma, chroma


def _copy(frame: _Frame, device: Device, stream: int) -> list[tf.Tensor]:
    dtype = _ELEMENTS[frame.element_format]
    planes = [tf.fill(shape, tf.zeros([], dtype)) for shape in _shapes(frame)]
    for source, plane in zip(frame.planes, planes, strict=False):
        rows, width, channels = plane.shape
        layout = (frame.type == _ARRAY, frame.pitch, width * channels * dtype.size, rows)
        # Nothing else holds the new tensor yet, so it may still be written.
        native.copy_plane(device.ordinal, source, *layout, address_of(plane), stream)
    return planes


def _reorder(pixels: tf.Tensor, order: str) -> tf.Tensor:
    wanted = "rgba"[: pixels.shape[-1]]
    order = order.replace("a", "") if wanted == "rgb" else (order + "a")[:4]
    if len(wanted) < 3 or order == wanted:
        return pixels
    return tf.gather(pixels, [order.index(channel) for channel in wanted], axis=2)


def _to_rgb(function: str, pixels: tf.Tensor) -> tf.Tensor:
    if pixels.shape[-1] == 2:
        raise ValueError(f"{function}: with rgb=True the image must have 1, 3 or 4 channels, got 2")
    return tf.broadcast_to(as_color(function, pixels[..., :3]), [*pixels.shape[:2], 3])
