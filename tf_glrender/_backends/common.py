"""What PyTorch and JAX do alike: both have only dense tensors, and raise Python's errors."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tf_glrender._core.backend import Tensor, backend
from tf_glrender._core.conversion import is_on_host
from tf_glrender._core.declarations import Operation

ERRORS = {"argument": ValueError, "precondition": RuntimeError}


def error(kind: str, message: str) -> Exception:
    return ERRORS[kind](message)


def checked(tensor: Tensor, conditions: Tensor, message: str) -> Tensor:
    known = backend.known_value(conditions)
    if known is not None and not known.all():
        raise ValueError(message)
    return tensor


def pad_ragged(value: Any, width: int = 0) -> tuple[Any, None]:
    return value, None


def flatten_ragged(value: Any, width: int) -> None:
    return None


def convert_other(value: Any, hint: str | None, upload: Callable[[np.ndarray], Tensor]) -> Tensor:
    """Convert what is not a tensor. Python's numbers get 32 bits, unless they need more."""
    if isinstance(value, list | tuple) and not is_on_host(value):
        items = [backend.convert(item, hint) for item in value]
        if len({backend.shape(item) for item in items}) > 1:
            raise ValueError("its items differ in shape")
        return backend.stack(items, 0)
    array = np.array(value, order="C")
    if array.dtype.name == "bfloat16":
        array = array.astype(np.float32)
    if array.dtype.kind not in "biufc":
        raise TypeError("it does not hold numbers")
    if not hasattr(value, "dtype") and array.dtype.kind in "if":
        is_wide = array.dtype.kind == "i" and np.any(array != array.astype(np.int32))
        plain = "float32" if array.dtype.kind == "f" else "int64" if is_wide else "int32"
        array = array.astype(hint or plain)
    return upload(array.astype(array.dtype.newbyteorder("="), copy=False))


def refusal(message: str) -> Callable[..., list[Any]]:
    """Return a `Differentiate` that raises."""

    def refuse(*_: Any) -> list[Any]:
        raise NotImplementedError(message)

    return refuse


@functools.cache
def refusal_for(operation: Operation) -> Callable[..., list[Any]]:
    """The same for an operation that was given no gradient, as no backward one is."""
    return refusal(f"{operation.function} cannot be differentiated")


def without_gradient(results: list[Tensor], sources: list[Tensor], message: str) -> list[Tensor]:
    count = len(results)

    def passed_on(tensors: Sequence[Tensor]) -> list[Tensor]:
        return [backend.unchanged(tensor, tensor, "") for tensor in tensors[:count]]

    return backend.with_gradient(passed_on, refusal(message), [*results, *sources])


def loop_in_python(
    condition: Callable[[Any], Tensor], step: Callable[[Any], Any], state: list[Tensor]
) -> list[Tensor]:
    while condition(state):
        state = step(state)
    return state


def dtype_name(dtype: Any) -> str:
    """It may be NumPy's, JAX's or TensorFlow's."""
    if dtype is None:
        raise TypeError("None names no type")
    return np.dtype(getattr(dtype, "name", dtype)).name


def known_extents(shape: Sequence[Any]) -> tuple[int | None, ...]:
    """Return None in place of each extent that is a symbol."""
    return tuple([extent if type(extent) is int else None for extent in shape])
