"""The batch axis, which any input may omit or have as 1."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from tf_glrender._core.backend import Tensor, backend
from tf_glrender._core.checks import shape_of


def check_batches(function: str, batches: Mapping[str, int | None]) -> None:
    """Raise if two of the named inputs have batches that are known to differ."""
    names = {extent: name for name, extent in batches.items() if extent not in (None, 1)}
    if len(names) > 1:
        first, second, *_ = (f"{name} has a batch of {extent}" for extent, name in names.items())
        raise ValueError(
            f"{function}: {first}, but {second}; give them the same batch, or a batch of 1 to share"
        )


def with_batch_of(others: Iterable[Tensor], tensor: Tensor, axes: int) -> Tensor:
    """Repeat a tensor, which has `axes` axes after its batch, to the first axis of `others`."""
    shape, own = shape_of(tensor), None
    if len(shape) > axes:
        if shape[0] not in (None, 1):
            return tensor
        own, others = tensor, [x for x in others if shape_of(x)[0] != 1 and x is not tensor]
    if not (others := list(others)):
        return tensor
    batch: Any = next((t.shape[0] for t in others if t.shape[0] not in (None, 1)), None)
    if batch is None:
        batch = 1 if own is None else backend.extents(own)[0]
        for extent in (backend.extents(x)[0] for x in others if x.shape[0] != 1):
            batch = extent if isinstance(batch, int) else backend.where(extent == 1, batch, extent)
    return backend.broadcast_to(tensor, [batch, *backend.extents(tensor)[-axes:]])


def align(tensors: Sequence[Tensor], axes: int) -> list[Tensor]:
    """Give them all the same batch."""
    batched = [tensor for tensor in tensors if len(tensor.shape) > axes]
    return [with_batch_of(batched, tensor, axes) for tensor in tensors]
