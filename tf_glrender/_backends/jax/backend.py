"""JAX as a `Backend`."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any

import jax
import jax.extend
import jax.numpy as jnp
import numpy as np

from tf_glrender._backends import common
from tf_glrender._backends.jax import gradients, pytrees, routes  # noqa: F401

can_compile = True
run = routes.run
error = common.error
outside_of_tracing = jax.core.eval_context

with_gradient = gradients.with_gradient
with_pull_back = gradients.with_pull_back
without_gradient = common.without_gradient
stop_gradient = jax.lax.stop_gradient

pad_ragged = common.pad_ragged
flatten_ragged = common.flatten_ragged
dtype_name = common.dtype_name

reshape = jnp.reshape
broadcast_to = jnp.broadcast_to
concat = jnp.concatenate
flip = jnp.flip
stack = jnp.stack
where = jnp.where
clip = jnp.clip
sum = jnp.sum
sin = jnp.sin
tan = jnp.tan
rsqrt = jax.lax.rsqrt
matrix_transpose = jnp.matrix_transpose
bitcast = jax.lax.bitcast_convert_type

_CODES = {"INVALID_ARGUMENT": "argument", "FAILED_PRECONDITION": "precondition"}

with outside_of_tracing():
    _NOT_TRACING = jax.extend.core.get_opaque_trace_state()


def enter(function: Callable[..., Any], arguments: Sequence[Any], named: Mapping[str, Any]) -> Any:
    """The operations take places as float64, whatever the program has chosen for itself."""
    with jax.enable_x64(True):
        return function(*arguments, **named)


def device_for(tensors: Iterable[Any]) -> None:
    return None


def keeps_doubles() -> bool:
    return jax.dtypes.canonicalize_dtype(np.float64) == np.float64


def is_live(tensor: Any) -> bool:
    return isinstance(tensor, jax.core.Tracer)


def is_tracing() -> bool:
    return jax.extend.core.get_opaque_trace_state() != _NOT_TRACING


is_recording = is_tracing
may_be_trained = is_live


def is_inferring_shapes() -> bool:
    return False


def current_device() -> str:
    with outside_of_tracing():
        return str(jnp.zeros(0).device)


def queue() -> Hashable:
    return "jax"


def while_loop(
    condition: Callable[[Any], Any], step: Callable[[Any], Any], state: list[Any]
) -> list[Any]:
    loop = jax.lax.while_loop if is_tracing() else common.loop_in_python
    return loop(condition, step, stop_gradient(state))


def map_range(function: Callable[[Any], Any], count: int) -> jax.Array:
    return jax.lax.map(function, arange(count, "int32"))


def checked(tensor: jax.Array, conditions: jax.Array, message: str) -> jax.Array:
    """A compiled function goes back to Python only to raise."""
    if not is_live(conditions):
        return common.checked(tensor, conditions, message)

    def refuse_unless(holds: Any) -> None:
        if not holds:
            raise ValueError(message)

    holds = jnp.all(conditions)
    jax.lax.cond(holds, lambda: None, lambda: jax.debug.callback(refuse_unless, holds))
    return tensor


def fault_of(error: Exception) -> str | None:
    code = str(error).partition(":")[0]
    return _CODES.get(code, "other") if code.isupper() else None


def unchanged(tensor: jax.Array, source: jax.Array, function: str) -> jax.Array:
    return tensor


def is_tensor(value: Any) -> bool:
    return isinstance(value, jax.Array)


def is_variable(value: Any) -> bool:
    return False


def is_constant(value: Any) -> bool:
    return is_tensor(value) and not is_live(value)


def is_ready(value: Any, dtype: str) -> bool:
    return is_tensor(value) and value.dtype == dtype and not value.weak_type


def read_variable(variable: Any) -> jax.Array:
    return variable.value


def convert(value: Any, hint: str | None = None) -> jax.Array:
    if not is_tensor(value):
        return common.convert_other(value, hint, _upload)
    return cast(value, hint or value.dtype) if value.weak_type else value


def _upload(array: np.ndarray) -> jax.Array:
    """Checks can still read it in a traced function."""
    with outside_of_tracing():
        return jax.device_put(array)


def known_value(tensor: Any) -> np.ndarray | None:
    return np.asarray(tensor) if is_constant(tensor) else None


def shape(tensor: jax.Array) -> tuple[int | None, ...]:
    return common.known_extents(tensor.shape)


def extents(tensor: jax.Array) -> list[Any]:
    return list(tensor.shape)


def zeros(shape: Sequence[Any], dtype: str = "float32") -> jax.Array:
    return jnp.zeros(shape, dtype)


def arange(count: Any, dtype: str) -> jax.Array:
    return jnp.arange(count, dtype=dtype)


def cast(x: jax.Array, dtype: str) -> jax.Array:
    return x if is_ready(x, dtype) else jax.lax.convert_element_type(x, dtype)


def unstack(x: jax.Array, count: int, axis: int) -> list[jax.Array]:
    return list(jnp.unstack(x, axis=axis))


# JAX may transform a traced function after `enter` has returned. Its rules for a maximum and for a
# matrix product would then round float64, so these two avoid them.


def max(x: jax.Array, axis: int | Sequence[int], keepdims: bool = False) -> jax.Array:
    return jnp.max(stop_gradient(x), axis, keepdims=keepdims, initial=-np.inf)


def matmul(a: jax.Array, b: jax.Array) -> jax.Array:
    return jnp.sum(a[..., :, :, None] * b[..., None, :, :], -2)


def take(x: jax.Array, indices: jax.Array) -> jax.Array:
    return x[indices]
