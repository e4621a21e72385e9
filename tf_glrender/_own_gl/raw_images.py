"""Tensors as the operations for users' GL take and give them: as bytes, along one more axis."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from tf_glrender._core.conversion import size_carrier


def as_bytes(tensor: tf.Tensor, shape: Sequence[Any]) -> tf.Tensor:
    """Return uint8 of shape [*shape, bytes of an element], without a copy."""
    data = tensor if tensor.dtype == tf.uint8 else tf.bitcast(tensor, tf.uint8)
    wanted = [*shape, tensor.dtype.size]
    if not all(type(extent) is int for extent in shape):
        return tf.reshape(data, wanted)
    # Eagerly, this takes a third of the time.
    return data if data.shape == wanted else tf.raw_ops.Reshape(tensor=data, shape=np.array(wanted))


def empty(*shape: Any, dtype: tf.DType = tf.uint8) -> tf.Tensor:
    """Return a tensor of shape [0, *shape]."""
    return size_carrier(*shape, dtype=dtype)


def image_like(size: Sequence[Any], channels: int, dtype: str, planar: bool) -> tf.Tensor:
    """Return the empty tensor that asks an operation for such images."""
    shape = [channels, *size] if planar else [*size, channels]
    return empty(*shape, tf.as_dtype(dtype).size)


def from_bytes(image: tf.Tensor, dtype: str) -> tf.Tensor:
    return tf.squeeze(image, -1) if dtype == "uint8" else tf.bitcast(image, dtype)
