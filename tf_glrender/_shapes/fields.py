"""Reads the fields of a 2D record as the tensors that the ops take, or says what is wrong."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tf_glrender._core.backend import Tensor, backend
from tf_glrender._core.checks import check_shape
from tf_glrender._core.conversion import (
    as_bools,
    as_color,
    as_double,
    as_float,
    as_tensor,
    is_integer,
    is_on_host,
)
from tf_glrender._core.indices import as_indices


def _as_starts(label: str, value: Any) -> Tensor:
    if is_on_host(value) and np.asarray(value).dtype.kind in "biu":
        return backend.convert(np.asarray(value).astype(np.uint8))
    is_number = hasattr(value, "dtype") and is_integer(value)
    return backend.cast((as_tensor if is_number else as_bools)(label, value), "uint8")


# How each field or argument is converted, apart from the choices.
CONVERTERS: dict[str, Callable[[str, Any], Tensor]] = {
    **dict.fromkeys(("transform", "boxes", "points", "start", "end", "center", "focus"), as_double),
    **dict.fromkeys(("background", "value", "color", "outline", "colors"), as_color),
    **dict.fromkeys(("lengths", "channel"), as_indices),
    **dict.fromkeys(("closed", "valid", "stroked"), as_bools),
    **dict.fromkeys(("opacity", "outline_opacity", "opacities", "offsets"), as_float),
    **dict.fromkeys(("width", "point_widths", "miter_limit", "pen"), as_float),
    **dict.fromkeys(("radius", "focal_radius", "radii"), as_float),
    "starts": _as_starts,
}


class FieldReader:
    """Reads fields whose first axis is N, for the shapes of one group.

    Attributes:
        label: how a message about one of the fields starts.
        counts: for each letter that is known, what holds it, how many, and of what.
        batches: the batch size of each field that has one.
    """

    def __init__(
        self, label: str, counts: dict[str, tuple[str, Any, str]], batches: dict[str, Any]
    ) -> None:
        self.label, self.counts, self.batches = label, counts, batches

    def within(self, field: str) -> "FieldReader":
        return FieldReader(f"{self.label}{field}.", dict(self.counts), self.batches)

    def read(self, name: str, value: Any, *later_axes: int | str) -> Tensor:
        """Return it as [N] or [B,N], and then these axes. A lettered one may be 1, and shared."""
        if isinstance(value, bool | int | float):
            value = np.full([1] * (1 + len(later_axes)), value)  # Saves the ops that add axes.
        return self._checked(name, CONVERTERS[name](self.label + name, value), later_axes)

    def read_as_column(self, name: str, value: Any) -> Tensor:
        """Return one number for each shape, as [N,1] or [B,N,1]."""
        is_number = isinstance(value, int | float)
        return self.read(name, value, 1) if is_number else self.read(name, value)[..., None]

    def read_choice(self, name: str, value: Any) -> Any:
        """Return choices' numbers as [N,1] or [B,N,1] floats, on the host if they are there."""
        if is_on_host(value):
            return self._checked(name, np.asarray(value, np.float32), ())[..., None]
        tensor = backend.cast(as_tensor(self.label + name, value), "float32")
        return self._checked(name, tensor, ())[..., None]

    def _checked(self, name: str, tensor: Any, later_axes: tuple[int | str, ...]) -> Any:
        given, axes = list(tensor.shape), ("N", *later_axes)
        while len(tensor.shape) < len(axes):
            tensor = tensor[None]
        if not isinstance(tensor, np.ndarray) or tensor.ndim > len(axes) + 1:
            check_shape(self.label + name, backend.convert(tensor), *axes)
        if len(tensor.shape) > len(axes):
            self.batches[self.label + name] = tensor.shape[0]
        for axis, extent in zip(axes, tensor.shape[-len(axes) :], strict=True):
            holder, count, things = self.counts.get(str(axis), ("", None, ""))
            if count is not None and extent not in (None, 1, count):
                pattern = ", ".join(map(str, axes))
                raise ValueError(
                    f"{self.label}{name} has shape {given}, but {holder} holds {count} {things}; "
                    f"give one for all, or [{pattern}], or [B, {pattern}]"
                )
        return tensor


def alike(*values: Any) -> list[Any]:
    """Return arrays if all are, and else tensors."""
    return list(values if is_on_host(values) else map(backend.convert, values))


def side_by_side(*given: Any) -> Tensor:
    """Return what `read_choice` gave as one uint32 tensor, with a column for each."""
    *choices, columns = alike(*given, np.eye(len(given), dtype=np.float32))
    total = sum(choice * columns[index] for index, choice in enumerate(choices))
    if isinstance(total, np.ndarray):
        return backend.convert(total.astype(np.uint32))
    return backend.cast(total, "uint32")
