"""PyTorch as a `Backend`."""

import contextlib
import functools
import operator
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import torch

from tf_glrender._backends import common
from tf_glrender._backends.torch import gradients, hooks, repeating
from tf_glrender._core import entry
from tf_glrender._core.backend import backend

entry.repeat = repeating.repeat

can_compile = True
run = gradients.run
error = common.error
checked = common.checked
while_loop = common.loop_in_python

is_recording = torch.is_grad_enabled
with_gradient = gradients.with_gradient
with_pull_back = gradients.with_pull_back
without_gradient = common.without_gradient
stop_gradient = torch.detach

pad_ragged = common.pad_ragged
flatten_ragged = common.flatten_ragged

reshape = torch.reshape
broadcast_to = torch.broadcast_to
matmul = torch.matmul
sin = torch.sin
tan = torch.tan
rsqrt = torch.rsqrt

_TYPES = {
    str(each).removeprefix("torch."): each
    for each in vars(torch).values()
    if isinstance(each, torch.dtype)
}
_device_of = operator.attrgetter("device")

_CODES = {3: "argument", 9: "precondition"}  # As in cc/base/error.h.
_NAMES = {dtype: name for name, dtype in _TYPES.items()}


def enter(function: Callable[..., Any], arguments: Sequence[Any], named: Mapping[str, Any]) -> Any:
    """Half precision would move vertices by whole pixels."""
    if not hooks.is_autocasting():
        return function(*arguments, **named)
    with torch.autocast("cuda" if _device().type == "cuda" else "cpu", enabled=False):
        return function(*arguments, **named)


def device_for(tensors: Iterable[torch.Tensor]) -> torch.device:
    """Tensors on the CPU, such as a camera made from lists, join any that are not."""
    devices = set(map(_device_of, tensors))
    if len(devices) == 1:
        return devices.pop()
    devices.discard(torch.device("cpu"))
    if len(devices) > 1:
        raise RuntimeError(f"tensors must be on one GPU, got {sorted(map(str, devices))}")
    return devices.pop() if devices else torch.get_default_device()


def keeps_doubles() -> bool:
    return True


def is_live(tensor: torch.Tensor) -> bool:
    return (tensor.requires_grad and torch.is_grad_enabled()) or is_tracing()


def is_tracing() -> bool:
    return bool(hooks.count_modes()) or hooks.is_transforming()


def is_inferring_shapes() -> bool:
    return _device().type == "meta"


def outside_of_tracing() -> contextlib.AbstractContextManager[Any]:
    """What is made in inference mode could not serve a later gradient."""
    if torch.is_inference_mode_enabled():
        return torch.inference_mode(False)
    return contextlib.nullcontext()


def _device() -> torch.device:
    return backend.setting.device or torch.get_default_device()


def current_device() -> str:
    return str(_device())


def queue() -> Hashable:
    device = _device()
    return device, hooks.stream_of(device.index) if device.type == "cuda" else None


def map_range(function: Callable[[torch.Tensor], torch.Tensor], count: int) -> torch.Tensor:
    return torch.stack([function(index) for index in arange(count, "int32")])


def fault_of(error: Exception) -> str | None:
    code = getattr(error, "error_code", None)
    return None if code is None else _CODES.get(code, "other")


def may_be_trained(tensor: torch.Tensor) -> bool:
    return tensor.requires_grad


def unchanged(tensor: torch.Tensor, source: torch.Tensor, function: str) -> torch.Tensor:
    return tensor.detach()


def is_tensor(value: Any) -> bool:
    return isinstance(value, torch.Tensor)


def is_variable(value: Any) -> bool:
    return isinstance(value, torch.nn.Parameter)


def is_constant(value: Any) -> bool:
    return False  # Any may be changed in place.


def is_ready(value: Any, dtype: str) -> bool:
    return (
        isinstance(value, torch.Tensor)
        and value.dtype is _TYPES[dtype]
        and value.device == backend.setting.device
    )


def read_variable(variable: Any) -> torch.Tensor:
    return cast(variable.value, variable.dtype)  # Keras holds uint32 as int64.


def convert(value: Any, hint: str | None = None) -> torch.Tensor:
    if not isinstance(value, torch.Tensor):
        return common.convert_other(value, hint, _upload)
    if value.layout is not torch.strided or value.is_nested:
        raise TypeError("it is sparse or nested")
    return value.to(backend.setting.device or value.device)


def _upload(array: np.ndarray) -> torch.Tensor:
    if is_tracing() and array.dtype == np.uint32:  # The compiler writes a few values as code.
        tensor = bitcast(torch.tensor(array.view(np.int32), device=_device()), "uint32")
    elif is_tracing():
        tensor = torch.tensor(array, device=_device())
    else:  # CUDA has read pageable memory when the call returns, so this need not wait.
        tensor = torch.from_numpy(array).to(_device(), non_blocking=True)
    tensor.glr_constant = array  # type: ignore[attr-defined,unused-ignore]
    return tensor


def known_value(tensor: Any) -> np.ndarray | None:
    if not isinstance(tensor, torch.Tensor):
        return None
    if hasattr(tensor, "glr_constant") and hooks.is_unchanged(tensor):
        return tensor.glr_constant
    if is_tracing() or tensor.is_meta:
        return None
    return (tensor.float() if tensor.dtype is torch.bfloat16 else tensor).numpy(force=True)


def dtype_name(dtype: Any) -> str:
    return _NAMES[dtype] if isinstance(dtype, torch.dtype) else common.dtype_name(dtype)


def shape(tensor: torch.Tensor) -> tuple[int | None, ...]:
    if type(tensor) is torch.Tensor:
        return tuple(tensor.shape)
    return common.known_extents(tensor.shape)


def extents(tensor: torch.Tensor) -> list[Any]:
    return list(tensor.shape)


def zeros(shape: Sequence[Any], dtype: str = "float32") -> torch.Tensor:
    return torch.zeros(tuple(shape), dtype=_TYPES[dtype], device=backend.setting.device)


def arange(count: Any, dtype: str) -> torch.Tensor:
    return torch.arange(count, dtype=_TYPES[dtype], device=backend.setting.device)


# Few of PyTorch's kernels take uint32, and its compiler's do not, so these four go through int32.


def cast(x: torch.Tensor, dtype: str) -> torch.Tensor:
    wanted = _TYPES[dtype]
    if wanted is x.dtype:
        return x
    if x.dtype is torch.uint32:
        x = bitcast(x, "int32").long() & 0xFFFFFFFF
    return bitcast(x.long().int(), dtype) if wanted is torch.uint32 else x.to(wanted)


def _moved(move: Callable[..., torch.Tensor], tensors: Sequence[Any], axis: int) -> torch.Tensor:
    if tensors[0].dtype is not torch.uint32:
        return move(tensors, axis)
    return bitcast(move([bitcast(each, "int32") for each in tensors], axis), "uint32")


concat = functools.partial(_moved, torch.cat)


def stack(tensors: Sequence[torch.Tensor], axis: int) -> torch.Tensor:
    return tensors[0].unsqueeze(axis) if len(tensors) == 1 else _moved(torch.stack, tensors, axis)


def flip(x: torch.Tensor, axis: int) -> torch.Tensor:
    return _moved(lambda one, along: one[0].flip(along), [x], axis)


def unstack(x: torch.Tensor, count: int, axis: int) -> list[torch.Tensor]:
    return list(x.unbind(axis))


def where(condition: Any, a: Any, b: Any) -> Any:
    a, b = (convert(x) if isinstance(x, np.ndarray | np.generic) else x for x in (a, b))
    return torch.where(condition, a, b)


def clip(x: torch.Tensor, low: float, high: float | None = None) -> torch.Tensor:
    return torch.clamp(x, low, high)


def sum(x: torch.Tensor, axis: int | Sequence[int], keepdims: bool = False) -> torch.Tensor:
    return torch.sum(x, axis, keepdims)  # type: ignore[arg-type,unused-ignore]


def max(x: torch.Tensor, axis: int | Sequence[int], keepdims: bool = False) -> torch.Tensor:
    if x.numel() == 0:
        return sum(x, axis, keepdims) - np.inf
    return torch.amax(x, axis, keepdims)  # type: ignore[arg-type,unused-ignore]


def matrix_transpose(x: torch.Tensor) -> torch.Tensor:
    return x.mT


def take(x: torch.Tensor, indices: torch.Tensor) -> torch.Tensor:
    return x[indices]


def bitcast(x: torch.Tensor, dtype: str) -> torch.Tensor:
    wanted = _TYPES[dtype]
    if wanted is x.dtype:
        return x
    if x.requires_grad:
        x = x.detach()
    if wanted.itemsize == x.dtype.itemsize:
        # vmap may lack a rule for this view. Between integers a cast gives the same bits.
        is_cast = hooks.is_transforming() and {x.dtype, wanted} == {torch.int32, torch.uint32}
        return x.to(wanted) if is_cast else x.view(wanted)
    ratio = x.dtype.itemsize // wanted.itemsize
    result = (*x.shape, ratio) if ratio else x.shape[:-1]
    return x.contiguous().view(-1).view(wanted).view(result)
