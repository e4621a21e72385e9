"""Ragged tensors, which the ops take as flat lists or with padding."""

from typing import Any

import tensorflow as tf


def pad(value: Any, width: int = 0) -> tuple[Any, tf.Tensor | None]:
    if not isinstance(value, tf.RaggedTensor):
        return value, None
    if not width:
        return value.to_tensor(), None
    return _dense(value, width), tf.reduce_any(tf.ones_like(value, tf.bool).to_tensor(), axis=-1)


def flatten(value: Any, width: int) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor] | None:
    if not isinstance(value, tf.RaggedTensor):
        return None
    outer_axes = value.shape.rank - 1 - bool(width)
    if outer_axes not in (1, 2) or value.ragged_rank < outer_axes:
        return None
    rows = value.values if outer_axes == 2 else value
    firsts, lengths = (
        value.with_values(each).to_tensor() if outer_axes == 2 else each
        for each in (rows.row_starts(), rows.row_lengths())
    )
    is_ragged = isinstance(rows.values, tf.RaggedTensor)
    return _dense(rows.values, width) if is_ragged else rows.values, firsts, lengths


def _dense(value: tf.RaggedTensor, width: int) -> tf.Tensor:
    dense = value.to_tensor()
    # Where everything is empty, so is a ragged last axis.
    missing = tf.maximum(width - tf.shape(dense)[-1], 0) * tf.cast(tf.size(dense) == 0, tf.int32)
    return tf.pad(dense, [[0, 0]] * (value.shape.rank - 1) + [[0, missing]])
