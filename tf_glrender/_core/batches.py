"""The batch axis, which any input may omit or have as 1."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import tensorflow as tf


def check_batches(function: str, batches: Mapping[str, int | None]) -> None:
    """Raise if two of the named inputs have batches that are known to differ."""
    names = {extent: name for name, extent in batches.items() if extent not in (None, 1)}
    if len(names) > 1:
        first, second, *_ = (f"{name} has a batch of {extent}" for extent, name in names.items())
        raise ValueError(
            f"{function}: {first}, but {second}; give them the same batch, or a batch of 1 to share"
        )


def with_batch_of(others: Iterable[tf.Tensor], tensor: tf.Tensor, axes: int) -> tf.Tensor:
    """Repeat a tensor, which has `axes` axes after its batch, to the first axis of `others`."""
    others = list(others)
    if tensor.shape.rank > axes:
        if tensor.shape[0] not in (None, 1):
            return tensor
        others = [other for other in others if other.shape[0] != 1 and other is not tensor]
    if not others:
        return tensor
    batch: Any = next((t.shape[0] for t in others if t.shape[0] not in (None, 1)), None)
    if batch is None:
        batch = tf.shape(tensor)[0] if tensor.shape.rank > axes else 1
        for other in others:
            extent = 1 if other.shape[0] == 1 else tf.shape(other)[0]
            batch = extent if isinstance(batch, int) else tf.where(extent == 1, batch, extent)
    rest = tensor.shape[-axes:]
    repeated = tf.broadcast_to(tensor, tf.concat([[batch], tf.shape(tensor)[-axes:]], 0))
    return tf.ensure_shape(repeated, [batch if isinstance(batch, int) else None, *rest])


def align(tensors: Sequence[tf.Tensor], axes: int) -> list[tf.Tensor]:
    """Give them all the same batch."""
    batched = [tensor for tensor in tensors if tensor.shape.rank > axes]
    return [with_batch_of(batched, tensor, axes) for tensor in tensors]
