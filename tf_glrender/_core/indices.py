"""Indices, which the ops take as the bits of int32 in uint32: TensorFlow keeps that on the GPU."""

import contextlib
from typing import Any

import numpy as np

from tf_glrender._core.backend import Tensor, backend
from tf_glrender._core.checks import shape_of
from tf_glrender._core.conversion import as_constant, as_tensor, dtype_of, is_integer, is_on_host

LARGEST_INDEX = 2**31 - 1
NO_INDEX = 2**32 - 1  # The bits of -1.


def as_indices(label: str, value: Any) -> Tensor:
    if backend.is_ready(value, "uint32"):
        return value
    if not backend.is_tracing() and backend.is_ready(value, "int32"):
        return backend.bitcast(value, "uint32")
    if backend.is_tensor(value) and (known := as_constant(value)) is not None:
        value = np.asarray(known)  # Convert it once, now, and not on each call of the graph.
    if is_on_host(value):
        with contextlib.suppress(ValueError):  # Uneven lists are reported below.
            value = np.asarray(value)
    if isinstance(value, np.ndarray) and value.dtype.kind in "iu":
        if value.dtype.itemsize != 4:
            value = np.clip(value.astype(np.int64), -1, LARGEST_INDEX)
        return backend.convert(value.astype(np.uint32))

    tensor = as_tensor(label, value)
    if not is_integer(tensor) and 0 not in shape_of(tensor):
        raise TypeError(f"{label} must hold integers, got {dtype_of(tensor)}; cast it")
    if dtype_of(tensor) in ("int32", "uint32"):
        return backend.bitcast(tensor, "uint32")
    # Clipping keeps a wild index from wrapping round to a valid one.
    return backend.cast(backend.clip(backend.cast(tensor, "int64"), -1, LARGEST_INDEX), "uint32")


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
        raise backend.error(
            "argument",
            f"{label} must index the {count} vertices, got {highest[tuple(places[0])]} in "
            f"{'line' if known.shape[-1] == 2 else 'triangle'} {index}{where}; count from 0, and "
            "pad with -1",
        )


def count_rows(tensor: Tensor) -> int | None:
    """Return V of [B,V,C], if that is known."""
    shape = backend.shape(tensor)
    return shape[-2] if shape and len(shape) >= 2 else None
