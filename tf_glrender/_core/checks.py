"""Checks of options and shapes. `label` is how a message starts, as in "rasterize: positions"."""

import functools
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from tf_glrender._core.backend import Tensor, backend


def check_flag(label: str, value: Any) -> str:
    """Return it as an operation's attribute."""
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{label} must be True or False, got {value!r}")
    return "true" if value else "false"


def check_pixel_type(label: str, dtype: Any) -> str:
    """Return the name of a type that images can be written in."""
    try:
        name = backend.dtype_name(dtype)
    except TypeError:
        name = repr(dtype)
    if name not in ("float32", "float16", "uint8"):
        raise TypeError(f"{label} must be float32, float16 or uint8, got {name}; cast the result")
    return name


def check_choice(label: str, value: Any, choices: Sequence[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{label} must be one of {', '.join(map(repr, choices))}, got {value!r}")


def check_outputs(label: str, outputs: Iterable[str], choices: Sequence[str]) -> tuple[str, ...]:
    """Return the names as a tuple. A single name may stand alone."""
    names = (outputs,) if isinstance(outputs, str) else tuple(outputs)
    if not names or any(name not in choices for name in names):
        raise ValueError(f"{label} must be one or more of {choices}, got {outputs!r}")
    return names


def shape_of(tensor: Tensor) -> list[Any]:
    """Return its extents, with None for those that are not known while tracing."""
    return list(backend.shape(tensor) or ())


def may_match(a: Sequence[int | None], b: Sequence[int | None]) -> bool:
    """Whether two shapes are the same, as far as they are known."""
    return len(a) == len(b) and all(m == n or None in (m, n) for m, n in zip(a, b, strict=True))


@functools.lru_cache(maxsize=1024)
def _fits(shape: tuple[int | None, ...], axes: tuple[int | str, ...]) -> bool:
    batch, wanted = len(shape) - len(axes), [None if isinstance(x, str) else x for x in axes]
    return batch in (0, 1) and may_match(shape[batch:], wanted)


def check_shape(label: str, tensor: Tensor, *axes: int | str, remedy: str = "") -> Tensor:
    """Return `tensor` if it has these axes, after an optional batch axis. Letters match any."""
    shape = backend.shape(tensor) or ()
    if not _fits(shape, axes):
        pattern = ", ".join(map(str, ("B", *axes)))
        message = f"{label} must have shape [{pattern}], got {list(shape)}"
        raise ValueError(f"{message}; {remedy}" if remedy else message)
    return tensor


def check_background(function: str, background: Tensor, image: Sequence[Any]) -> None:
    """Raise unless it fits images whose last axes are these, as far as they are known."""
    known = [extent if isinstance(extent, int) else None for extent in image]
    shape = shape_of(background)
    fits = len(shape) in (0, 1, 3, 4) and all(
        wanted is None or extent in (None, 1, wanted)
        for wanted, extent in zip(known[::-1], shape[::-1], strict=False)
    )
    if not fits:
        raise ValueError(
            f"{function}: background of shape {shape} does not fit images of shape {known}; give "
            "a number, [C], [H,W,C] or [B,H,W,C]"
        )
