"""Tensors as the operations for users' GL take and give them: as bytes, along one more axis."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tf_glrender._core.backend import Tensor, backend
from tf_glrender._core.conversion import dtype_of
from tf_glrender._core.sizes import size_carrier


def as_bytes(tensor: Tensor, shape: Sequence[Any]) -> Tensor:
    """Return uint8 of shape [*shape, bytes of an element], without a copy."""
    dtype = dtype_of(tensor)
    data = tensor if dtype == "uint8" else backend.bitcast(tensor, "uint8")
    return backend.reshape(data, [*shape, np.dtype(dtype).itemsize])


def empty(*shape: Any, dtype: str = "uint8") -> Tensor:
    """Return a tensor of shape [0, *shape]."""
    return size_carrier(*shape, dtype=dtype)


def image_like(size: Sequence[Any], channels: int, dtype: str, planar: bool) -> Tensor:
    """Return the empty tensor that asks an operation for such images."""
    shape = [channels, *size] if planar else [*size, channels]
    return empty(*shape, np.dtype(dtype).itemsize)


def from_bytes(image: Tensor, dtype: str) -> Tensor:
    if dtype == "uint8":
        return backend.reshape(image, backend.extents(image)[:-1])
    return backend.bitcast(image, dtype)
