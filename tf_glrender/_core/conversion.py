"""Turns what users pass into tensors of the types that the ops take, or says what is wrong.

`label` is how a message starts: the function and the argument, as in "rasterize: positions".
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from tf_glrender._core.backend import Tensor, backend

_LISTS = (list, tuple)
_HOST_TYPES = (np.ndarray, np.generic, int, float, type(None))


def is_list(value: Any) -> bool:
    """Whether it is a list or a tuple, but not a named tuple."""
    return isinstance(value, _LISTS) and not hasattr(value, "_fields")


def leaves(value: Any) -> Iterator[Any]:
    """Yield what nested lists hold, or else the value itself."""
    for item in value if isinstance(value, _LISTS) else [value]:
        if isinstance(item, _LISTS):
            yield from leaves(item)
        else:
            yield item


def is_on_host(value: Any) -> bool:
    """Whether it is made of numbers and arrays, so that reading it never waits for a GPU."""
    if isinstance(value, _LISTS):
        return all(map(is_on_host, value))
    return isinstance(value, _HOST_TYPES)


def as_constant(value: Any) -> np.ndarray | None:
    """Return a value that converts without error, if reading it makes no call wait for a GPU."""
    if is_on_host(value):
        return np.asarray(value)
    is_readable = backend.is_tracing() and backend.is_tensor(value)
    return backend.known_value(value) if is_readable else None


def dtype_of(tensor: Tensor) -> str:
    return backend.dtype_name(tensor.dtype)


def has_dtype(value: Any, dtype: str) -> bool:
    """Whether it is a tensor, an array or a variable of this type."""
    own = getattr(value, "dtype", None)
    # Comparing TensorFlow's type with a name is slow, and so is reading the name of NumPy's.
    if own is None or isinstance(own, np.dtype | str):
        return own == dtype
    return (getattr(own, "name", None) or backend.dtype_name(own)) == dtype


def is_float(tensor: Tensor) -> bool:
    return "float" in dtype_of(tensor)


def is_integer(tensor: Tensor) -> bool:
    return dtype_of(tensor).startswith(("int", "uint"))


def as_tensor(label: str, value: Any, hint: str | None = None) -> Tensor:
    try:
        # While tracing, TensorFlow cannot convert a list of arrays.
        if isinstance(value, _LISTS) and is_on_host(value):
            value = np.array(value)
            value = value.astype(hint) if hint and value.dtype == float else value
        tensor = backend.convert(value, hint)
    except (TypeError, ValueError) as error:
        kind = type(value).__name__
        raise TypeError(
            f"{label} must be a dense tensor or an array, got {kind}: {error}"
        ) from None
    if backend.shape(tensor) is None:
        raise ValueError(f"{label} has an unknown rank; give it one with tf.ensure_shape")
    return tensor


def _require_real(label: str, tensor: Tensor) -> Tensor:
    if not (is_float(tensor) or is_integer(tensor)):
        raise TypeError(f"{label} must hold real numbers, got {dtype_of(tensor)}; cast it")
    return tensor


def as_float(label: str, value: Any, dtype: str = "float32") -> Tensor:
    if backend.is_ready(value, dtype):
        return value
    # The hint lets a list mix tensors, ints and floats. Arrays keep their type, to be checked.
    tensor = as_tensor(label, value, None if hasattr(value, "dtype") else dtype)
    if backend.is_ready(tensor, dtype):
        return tensor
    return backend.cast(_require_real(label, tensor), dtype)


def as_double(label: str, value: Any) -> Tensor:
    return as_float(label, value, "float64")


def as_color(label: str, value: Any) -> Tensor:
    """Return float32. uint8 counts from 0 to 1, also as the items of a list."""
    if backend.is_ready(value, "float32"):
        return value
    if hasattr(value, "__array_interface__"):  # Such as a Pillow image.
        value = np.asarray(value)
    if is_list(value) and any(has_dtype(x, "uint8") for x in leaves(value)):
        value = [as_color(label, item) for item in value]
    tensor = as_float(label, value)
    return tensor / 255 if has_dtype(value, "uint8") else tensor


def as_bools(label: str, value: Any) -> Tensor:
    """Numbers count as True unless they are 0."""
    tensor = as_tensor(label, value)
    if dtype_of(tensor) == "bool":
        return tensor
    return backend.cast(_require_real(label, tensor), "bool")


def as_gl_data(label: str, value: Any) -> Tensor:
    """Return a type that GL takes: float32, or an integer of at most 32 bits."""
    tensor = as_tensor(label, value)
    dtype = dtype_of(tensor)
    if dtype == "bool":
        return backend.cast(tensor, "uint8")
    if is_float(_require_real(label, tensor)):
        return backend.cast(tensor, "float32")
    return narrow(label, tensor, dtype.replace("64", "32"))


def narrow(label: str, tensor: Tensor, dtype: str) -> Tensor:
    """Cast integers, and raise for one that would wrap round. XLA drops that check of a tensor."""
    own, target = np.iinfo(np.dtype(dtype_of(tensor))), np.iinfo(np.dtype(dtype))
    low, high = max(target.min, own.min), min(target.max, own.max)
    if (low, high) == (own.min, own.max):
        return backend.cast(tensor, dtype)
    message = f"{label} must lie from {target.min} to {target.max}"
    remedy = "GL's integers have 32 bits, so reduce it first"
    if (known := backend.known_value(tensor)) is None:
        tensor = backend.checked(tensor, (tensor >= low) & (tensor <= high), f"{message}; {remedy}")
    elif (wild := np.extract((known < low) | (known > high), known)).size:
        raise ValueError(f"{message}, got {wild[0]}; {remedy}")
    return backend.cast(tensor, dtype)
