"""The size of an image, from users and to the ops."""

import functools
import numbers
from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np

from tf_glrender._core.backend import Setting, Tensor, backend
from tf_glrender._core.checks import may_match
from tf_glrender._core.conversion import is_integer
from tf_glrender._core.library import native
from tf_glrender._core.protocol import Extent

LONGEST_SIDE = native.LONGEST_SIDE


def as_size(label: str, size: Any) -> tuple[Extent, Extent]:
    """Return (height, width), each as an int if it is known while tracing."""
    is_plain = type(size) is tuple and len(size) == 2 and type(size[0]) is type(size[1]) is int
    if is_plain and 1 <= size[0] <= LONGEST_SIDE and 1 <= size[1] <= LONGEST_SIDE:
        return size
    expected = f"{label} must be (height, width) in whole pixels"
    if backend.is_tensor(size):
        if not _may_have_shape(size, [2]):
            raise ValueError(f"{expected}, got a tensor of shape {size.shape}")
        known = backend.known_value(size)
        size = (size[0], size[1]) if known is None else known
    if isinstance(size, np.ndarray):
        size = size.tolist()
    is_ordered = isinstance(size, Iterable) and not isinstance(size, str | Mapping | Set)
    if not (is_ordered and hasattr(size, "__getitem__")):
        raise TypeError(f"{expected}, got {size!r}; for a square, give the side twice")
    if len(size) != 2:
        raise ValueError(f"{expected}, got {size!r}")

    def as_side(side: Any) -> Extent:
        if backend.is_tensor(side) and is_integer(side) and _may_have_shape(side, []):
            known = backend.known_value(side)
            if known is None:
                return backend.cast(side, "int32")
            side = int(known)
        if not isinstance(side, numbers.Integral) or isinstance(side, bool):
            remedy = "use tf.shape for a size that varies" if side is None else "convert it to ints"
            raise TypeError(f"{expected}, got {size!r}; {remedy}")
        if not 1 <= int(side) <= LONGEST_SIDE:
            remedy = "; render the image in tiles" if int(side) > 1 else ""
            raise ValueError(f"{label} must be 1 to {LONGEST_SIDE} a side, got {size!r}{remedy}")
        return int(side)

    return as_side(size[0]), as_side(size[1])


def _may_have_shape(tensor: Tensor, wanted: list[int]) -> bool:
    shape = backend.shape(tensor)
    return shape is None or may_match(shape, wanted)


def empty(shape: Iterable[Extent], dtype: str = "float32") -> Tensor:
    """Return a tensor of a shape that has a 0 in it."""
    shape = tuple(shape)
    if set(map(type, shape)) == {int} and not backend.is_tracing():
        return _cached_zeros(backend.setting, shape, dtype)
    return backend.zeros(shape, dtype)


def size_carrier(*extents: Extent, dtype: str = "float32") -> Tensor:
    """Return an empty tensor, whose shape brings a size where shape inference can see it."""
    return empty((0, *extents), dtype)


@functools.lru_cache(maxsize=128)
def _cached_zeros(_: Setting, shape: tuple[int, ...], dtype: str) -> Tensor:
    with backend.outside_of_tracing():
        return backend.zeros(shape, dtype)
