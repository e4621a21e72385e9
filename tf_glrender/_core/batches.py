"""The batch axis, which any input may omit or have as 1."""

from collections.abc import Iterable, Mapping, Sequence

from tf_glrender._core.backend import Tensor, backend
from tf_glrender._core.checks import shape_of
from tf_glrender._core.protocol import Extent


def check_batches(function: str, batches: Mapping[str, int | None]) -> None:
    """Raise if two of the named inputs have batches that are known to differ."""
    names = {extent: name for name, extent in batches.items() if extent not in (None, 1)}
    if len(names) > 1:
        first, second, *_ = (f"{name} has a batch of {extent}" for extent, name in names.items())
        raise ValueError(
            f"{function}: {first}, but {second}; give them the same batch, or a batch of 1 to share"
        )


def common_extent(tensors: Iterable[Tensor], axis: int) -> Extent:
    """Return the extent of an axis that each tensor has either in full or as 1."""
    unknown = []
    for tensor in tensors:
        if (extent := shape_of(tensor)[axis]) is None:
            unknown.append(tensor)
        elif extent != 1:
            return extent
    found: Extent = 1
    for extent in (backend.extents(tensor)[axis] for tensor in unknown):
        if isinstance(found, int):
            found = extent
        elif backend.is_tensor(extent):  # A symbol is never 1.
            found = backend.where(extent == 1, found, extent)
    return found


def with_batch_of(others: Iterable[Tensor], tensor: Tensor, axes: int) -> Tensor:
    """Repeat a tensor, which has `axes` axes after its batch, to the first axis of `others`."""
    shape, own = shape_of(tensor), []
    if len(shape) > axes:
        if shape[0] not in (None, 1):
            return tensor
        own, others = [tensor], [x for x in others if shape_of(x)[0] != 1 and x is not tensor]
    if not (others := list(others)):
        return tensor
    batch = common_extent([*own, *others], 0)
    return backend.broadcast_to(tensor, [batch, *backend.extents(tensor)[-axes:]])


def align(tensors: Sequence[Tensor], axes: int) -> list[Tensor]:
    """Give them all the same batch."""
    batched = [tensor for tensor in tensors if len(tensor.shape) > axes]
    return [with_batch_of(batched, tensor, axes) for tensor in tensors]
