"""Ragged tensors, which the ops take with padding."""

from typing import Any

import tensorflow as tf


def pad(value: Any, width: int = 0) -> tuple[Any, tf.Tensor | None]:
    if not isinstance(value, tf.RaggedTensor):
        return value, None
    dense = value.to_tensor()
    if not width:
        return dense, None
    # Where everything is empty, so is a ragged last axis.
    missing = tf.maximum(width - tf.shape(dense)[-1], 0) * tf.cast(tf.size(dense) == 0, tf.int32)
    dense = tf.pad(dense, [[0, 0]] * (value.shape.rank - 1) + [[0, missing]])
    return dense, tf.reduce_any(tf.ones_like(value, tf.bool).to_tensor(), axis=-1)
