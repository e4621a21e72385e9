"""Turns what users pass into tensors of the types that the ops take, or says what is wrong.

`label` is how a message starts: the function and the argument, as in "rasterize: positions".
"""

import contextlib
import functools
import numbers
from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf

LONGEST_SIDE = 32768
_LARGEST_INDEX = 2**31 - 1


def is_on_host(value: Any) -> bool:
    """Whether it is made of numbers and arrays, so that reading it never waits for a GPU."""
    return all(
        isinstance(x, np.ndarray | np.generic | int | float | None) for x in tf.nest.flatten(value)
    )


def as_constant(value: Any) -> np.ndarray | None:
    """Return a value that converts without error, if reading it makes no call wait for a GPU."""
    if is_on_host(value):
        return np.asarray(value)
    is_readable = isinstance(value, tf.Tensor) and not tf.executing_eagerly()
    return tf.get_static_value(value) if is_readable else None


def is_ready(value: Any, dtype: tf.DType) -> bool:
    return isinstance(value, tf.Tensor) and value.dtype is dtype and value.shape.rank is not None


def is_list(value: Any) -> bool:
    """Whether it is a list or a tuple, but not a named tuple."""
    return isinstance(value, list | tuple) and not hasattr(value, "_fields")


def extents(tensor: tf.Tensor) -> list[Any]:
    """Return its shape, as ints wherever they are known."""
    return [tf.shape(tensor)[i] if n is None else n for i, n in enumerate(tensor.shape.as_list())]


def as_tensor(label: str, value: Any, hint: tf.DType | None = None) -> tf.Tensor:
    try:
        # While tracing, TensorFlow cannot convert a list of arrays.
        if isinstance(value, list | tuple) and is_on_host(value):
            value = np.array(value)
            value = value.astype(hint.as_numpy_dtype) if hint and value.dtype == float else value
        tensor = tf.convert_to_tensor(value, dtype_hint=hint)
    except (TypeError, ValueError) as error:
        kind = type(value).__name__
        raise TypeError(
            f"{label} must be a dense tensor or an array, got {kind}: {error}"
        ) from None
    if tensor.shape.rank is None:
        raise ValueError(f"{label} has an unknown rank; give it one with tf.ensure_shape")
    return tensor


def _require_real(label: str, tensor: tf.Tensor) -> tf.Tensor:
    if not (tensor.dtype.is_floating or tensor.dtype.is_integer):
        raise TypeError(f"{label} must hold real numbers, got {tensor.dtype.name}; use tf.cast")
    return tensor


def as_float(label: str, value: Any) -> tf.Tensor:
    """Return float32."""
    if is_ready(value, tf.float32):
        return value
    # The hint lets a list mix tensors, ints and floats. Arrays keep their type, to be checked.
    tensor = as_tensor(label, value, None if hasattr(value, "dtype") else tf.float32)
    return tf.cast(_require_real(label, tensor), tf.float32)


def as_color(label: str, value: Any) -> tf.Tensor:
    """Return float32. uint8 counts from 0 to 1, also as the items of a list."""
    if hasattr(value, "__array_interface__"):  # Such as a Pillow image.
        value = np.asarray(value)
    if is_list(value) and any(map(_is_bytes, tf.nest.flatten(value))):
        value = tf.nest.map_structure(lambda x: as_color(label, x), value)
    tensor = as_float(label, value)
    return tensor / 255 if _is_bytes(value) else tensor


def _is_bytes(value: Any) -> bool:
    return getattr(value, "dtype", None) == "uint8"


def as_double(label: str, value: Any) -> tf.Tensor:
    """Return float64."""
    tensor = as_tensor(label, value, None if hasattr(value, "dtype") else tf.float64)
    return tf.cast(_require_real(label, tensor), tf.float64)


def as_bools(label: str, value: Any) -> tf.Tensor:
    """Return bool. Numbers count as True unless they are 0."""
    tensor = as_tensor(label, value)
    return tensor if tensor.dtype == tf.bool else tf.cast(_require_real(label, tensor), tf.bool)


def as_gl_data(label: str, value: Any) -> tf.Tensor:
    """Return a type that GL takes: float32, or an integer of at most 32 bits."""
    tensor = as_tensor(label, value)
    if tensor.dtype == tf.bool:
        return tf.cast(tensor, tf.uint8)
    if _require_real(label, tensor).dtype.is_floating:
        return tf.cast(tensor, tf.float32)
    if tensor.dtype.size == 8:
        return narrow(label, tensor, tf.uint32 if tensor.dtype.is_unsigned else tf.int32)
    return tensor


def narrow(label: str, tensor: tf.Tensor, dtype: tf.DType) -> tf.Tensor:
    """Cast integers, and raise for one that would wrap round. XLA drops that check of a tensor."""
    low, high = max(dtype.min, tensor.dtype.min), min(dtype.max, tensor.dtype.max)
    if (low, high) == (tensor.dtype.min, tensor.dtype.max):
        return tf.cast(tensor, dtype)
    message = f"{label} must lie from {dtype.min} to {dtype.max}"
    remedy = "GL's integers have 32 bits, so reduce it first"
    if (known := tf.get_static_value(tensor)) is not None:
        if (wild := np.extract((known < low) | (known > high), known)).size:
            raise ValueError(f"{message}, got {wild[0]}; {remedy}")
        return tf.cast(tensor, dtype)
    fits = tf.reduce_all((tensor >= low) & (tensor <= high))
    with tf.control_dependencies([tf.debugging.Assert(fits, [f"{message}; {remedy}"])]):
        return tf.cast(tensor, dtype)


def check_flag(label: str, value: Any) -> str:
    """Return it as an operation's attribute."""
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{label} must be True or False, got {value!r}")
    return "true" if value else "false"


def check_pixel_type(label: str, dtype: Any) -> str:
    """Return the name of a type that images can be written in."""
    try:
        name = tf.as_dtype(dtype).name
    except TypeError:
        name = repr(dtype)
    if name not in ("float32", "float16", "uint8"):
        raise TypeError(f"{label} must be float32, float16 or uint8, got {name}; use tf.cast after")
    return name


def check_choice(label: str, value: Any, choices: Sequence[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{label} must be one of {', '.join(map(repr, choices))}, got {value!r}")


def check_shape(label: str, tensor: tf.Tensor, *axes: int | str, remedy: str = "") -> tf.Tensor:
    """Return `tensor` if it has these axes, after an optional batch axis. Letters match any."""
    rank = tensor.shape.rank
    fits = rank - len(axes) in (0, 1) and all(
        isinstance(wanted, str) or given in (None, wanted)
        for wanted, given in zip(axes, tensor.shape[rank - len(axes) :], strict=True)
    )
    if not fits:
        pattern = ", ".join(map(str, ("B", *axes)))
        message = f"{label} must have shape [{pattern}], got {tensor.shape.as_list()}"
        raise ValueError(f"{message}; {remedy}" if remedy else message)
    return tensor


def check_background(function: str, background: tf.Tensor, image: Sequence[Any]) -> None:
    """Raise unless it fits images whose last axes are these, as far as they are known."""
    known = [extent if isinstance(extent, int) else None for extent in image]
    fits = background.shape.rank in (0, 1, 3, 4) and all(
        wanted is None or extent in (None, 1, wanted)
        for wanted, extent in zip(known[::-1], background.shape[::-1], strict=False)
    )
    if not fits:
        raise ValueError(
            f"{function}: background of shape {background.shape.as_list()} does not fit images of "
            f"shape {known}; give a number, [C], [H,W,C] or [B,H,W,C]"
        )


def as_indices(label: str, value: Any) -> tf.Tensor:
    """Return the bits of int32 indices as uint32, which TensorFlow keeps on the GPU."""
    if is_ready(value, tf.uint32):
        return value
    if isinstance(value, tf.Tensor) and (known := as_constant(value)) is not None:
        value = np.asarray(known)  # Convert it once, now, and not on each call of the graph.
    if is_on_host(value):
        with contextlib.suppress(ValueError):  # Uneven lists are reported below.
            value = np.asarray(value)
    if isinstance(value, np.ndarray) and value.dtype.kind in "iu":
        if value.dtype.itemsize != 4:
            value = np.clip(value.astype(np.int64), -1, _LARGEST_INDEX)
        return tf.constant(value.astype(np.uint32))

    tensor = as_tensor(label, value)
    if not tensor.dtype.is_integer and tensor.shape.num_elements() != 0:
        raise TypeError(f"{label} must hold integers, got {tensor.dtype.name}; use tf.cast")
    if tensor.dtype in (tf.int32, tf.uint32):
        return tf.bitcast(tensor, tf.uint32)
    # Clipping keeps a wild index from wrapping round to a valid one.
    return tf.cast(tf.clip_by_value(tf.cast(tensor, tf.int64), -1, _LARGEST_INDEX), tf.uint32)


def check_indices(label: str, indices: Any, count: int | None) -> None:
    """Raise for a constant index past the last vertex, as the ops do for CPU tensors."""
    known = None if count is None else as_constant(indices)
    if known is None or known.ndim < 2 or known.max(initial=0) < count:
        return
    signed = known.view(np.int32) if known.dtype == np.uint32 else known
    highest = np.where(signed.min(axis=-1) < 0, -1, signed.max(axis=-1))
    if len(places := np.argwhere(highest >= count)):
        *image, index = places[0]
        where = f" of image {image[0]}" if image and len(known) > 1 else ""
        raise tf.errors.InvalidArgumentError(
            None,
            None,
            f"{label} must index the {count} vertices, got {highest[tuple(places[0])]} in "
            f"{'line' if known.shape[-1] == 2 else 'triangle'} {index}{where}; count from 0, and "
            "pad with -1",
        )


def count_rows(tensor: tf.Tensor) -> int | None:
    """Return V of [B,V,C], if that is known."""
    return tensor.shape[-2] if tensor.shape.rank >= 2 else None


def as_size(label: str, size: Any) -> tuple[int | tf.Tensor, int | tf.Tensor]:
    """Return (height, width), each as an int if it is known while tracing."""
    is_plain = type(size) is tuple and len(size) == 2 and type(size[0]) is type(size[1]) is int
    if is_plain and 1 <= size[0] <= LONGEST_SIDE and 1 <= size[1] <= LONGEST_SIDE:
        return size
    expected = f"{label} must be (height, width) in whole pixels"
    if tf.is_tensor(size):
        if not size.shape.is_compatible_with([2]):
            raise ValueError(f"{expected}, got a tensor of shape {size.shape}")
        known = tf.get_static_value(size)
        size = (size[0], size[1]) if known is None else known
    if isinstance(size, np.ndarray):
        size = size.tolist()
    if not isinstance(size, Sequence | tf.TensorShape) or isinstance(size, str):
        raise TypeError(f"{expected}, got {size!r}; for a square, give the side twice")
    if len(size) != 2:
        raise ValueError(f"{expected}, got {size!r}")

    def as_side(side: Any) -> int | tf.Tensor:
        if tf.is_tensor(side) and side.dtype.is_integer and side.shape.is_compatible_with([]):
            known = tf.get_static_value(side)
            if known is None:
                return tf.cast(side, tf.int32)
            side = int(known)
        if not isinstance(side, numbers.Integral) or isinstance(side, bool):
            remedy = "use tf.shape for a size that varies" if side is None else "convert it to ints"
            raise TypeError(f"{expected}, got {size!r}; {remedy}")
        if not 1 <= int(side) <= LONGEST_SIDE:
            remedy = "; render the image in tiles" if int(side) > 1 else ""
            raise ValueError(f"{label} must be 1 to {LONGEST_SIDE} a side, got {size!r}{remedy}")
        return int(side)

    return as_side(size[0]), as_side(size[1])


def size_carrier(*extents: int | tf.Tensor, dtype: tf.DType = tf.float32) -> tf.Tensor:
    """Return an empty tensor, whose shape brings a size where shape inference can see it."""
    if tf.executing_eagerly() and set(map(type, extents)) == {int}:
        return _eager_carrier(extents, dtype)
    return tf.zeros([0, *extents], dtype)


@functools.lru_cache(maxsize=128)
def _eager_carrier(extents: tuple[int, ...], dtype: tf.DType) -> tf.Tensor:
    return tf.zeros([0, *extents], dtype)
