"""TensorFlow as a `Backend`."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from tf_glrender._backends.tensorflow import gradients, hooks, ragged, routes

can_compile = hooks.HAS_XLA
run = routes.run
is_tracing = hooks.is_tracing
outside_of_tracing = tf.init_scope

is_recording = gradients.is_recording
may_be_trained = gradients.may_be_trained
with_gradient = gradients.with_gradient
with_pull_back = gradients.with_pull_back
unchanged = gradients.unchanged
without_gradient = gradients.without_gradient
stop_gradient = tf.stop_gradient

pad_ragged = ragged.pad
flatten_ragged = ragged.flatten
shape = hooks.shape_tuple

bitcast = tf.bitcast
broadcast_to = tf.broadcast_to
concat = tf.concat
unstack = tf.unstack
where = tf.where
sum = tf.reduce_sum
max = tf.reduce_max
take = tf.gather
matmul = tf.matmul
sin = tf.sin
tan = tf.tan
rsqrt = tf.math.rsqrt
matrix_transpose = tf.linalg.matrix_transpose

_as_plain_python = tf.autograph.experimental.do_not_convert

_NOTHING = np.zeros(0, np.float32)
_ERRORS = {
    "argument": tf.errors.InvalidArgumentError,
    "precondition": tf.errors.FailedPreconditionError,
}
_TYPES = {
    name: tf.as_dtype(name)
    for name in ("bool", "uint8", "int32", "uint32", "int64", "float16", "float32", "float64")
}


def enter(function: Callable[..., Any], arguments: Sequence[Any], named: Mapping[str, Any]) -> Any:
    return (_as_plain_python(function) if is_tracing() else function)(*arguments, **named)


def device_for(tensors: Iterable[Any]) -> None:
    return None


def keeps_doubles() -> bool:
    return True


def is_live(tensor: Any) -> bool:
    if is_variable(tensor):
        return is_tracing() or (tensor.trainable and is_recording())
    return not is_constant(tensor) or may_be_trained(tensor)


def queue() -> Hashable:
    return "tensorflow"


def read_variable(variable: Any) -> Any:
    return variable.value


def is_inferring_shapes() -> bool:
    return any(graph.name.startswith("scratch_graph") for graph in hooks.graphs_being_traced())


def current_device() -> str:
    with tf.init_scope():
        return tf.raw_ops.Identity(input=_NOTHING).device


def while_loop(
    condition: Callable[[Any], tf.Tensor], step: Callable[[Any], Any], state: list[tf.Tensor]
) -> list[tf.Tensor]:
    plain = [_as_plain_python(lambda *own, f=f: f(own)) for f in (condition, step)]
    return [tf.stop_gradient(x) for x in tf.while_loop(*plain, state, parallel_iterations=1)]


def map_range(function: Callable[[tf.Tensor], tf.Tensor], count: int) -> tf.Tensor:
    if count == 1 or not is_tracing():
        return tf.stack([function(tf.constant(index)) for index in range(count)])
    return tf.map_fn(
        _as_plain_python(function),
        tf.range(count),
        fn_output_signature=tf.float32,
        parallel_iterations=1,
    )


def error(kind: str, message: str) -> Exception:
    return _ERRORS[kind](None, None, message)


def fault_of(error: Exception) -> str | None:
    other = "other" if isinstance(error, tf.errors.OpError) else None
    return next((kind for kind, each in _ERRORS.items() if isinstance(error, each)), other)


def checked(tensor: tf.Tensor, conditions: tf.Tensor, message: str) -> tf.Tensor:
    with tf.control_dependencies([tf.debugging.Assert(tf.reduce_all(conditions), [message])]):
        return tf.identity(tensor)


def is_tensor(value: Any) -> bool:
    # TensorFlow's own test is slow to say no.
    return not isinstance(value, np.ndarray | int | float) and tf.is_tensor(value)


def is_variable(value: Any) -> bool:
    return isinstance(value, tf.Variable)


def is_constant(value: Any) -> bool:
    return isinstance(value, tf.Tensor) and not tf.is_symbolic_tensor(value)


def is_ready(value: Any, dtype: str) -> bool:
    return (
        isinstance(value, tf.Tensor) and value.dtype is _TYPES[dtype] and shape(value) is not None
    )


def convert(value: Any, hint: str | None = None) -> tf.Tensor:
    if type(value) is hooks.plain_variable:
        return gradients.read(value)
    return tf.convert_to_tensor(value, dtype_hint=hint)


def known_value(tensor: Any) -> np.ndarray | None:
    return tf.get_static_value(tensor) if isinstance(tensor, tf.Tensor) else None


def dtype_name(dtype: Any) -> str:
    return tf.as_dtype(dtype).name


def extents(tensor: tf.Tensor) -> list[Any]:
    return [tf.shape(tensor)[i] if n is None else n for i, n in enumerate(shape(tensor))]


def zeros(shape: Sequence[Any], dtype: str = "float32") -> tf.Tensor:
    return tf.zeros(list(shape), dtype)


def arange(count: Any, dtype: str) -> tf.Tensor:
    return tf.range(count, dtype=dtype)


def cast(x: tf.Tensor, dtype: str) -> tf.Tensor:
    return x if isinstance(x, tf.Tensor) and x.dtype is _TYPES.get(dtype) else tf.cast(x, dtype)


def flip(x: tf.Tensor, axis: int) -> tf.Tensor:
    return tf.reverse(x, [axis])


def clip(x: tf.Tensor, low: float, high: float | None = None) -> tf.Tensor:
    if high is not None:
        return tf.clip_by_value(x, low, high)
    return tf.nn.relu(x) if low == 0 else tf.maximum(x, low)


# Eagerly, the raw ops below take a third of the time of TensorFlow's functions.


def reshape(x: tf.Tensor, wanted: Sequence[Any]) -> tf.Tensor:
    if not all(type(extent) is int for extent in wanted):
        return tf.reshape(x, wanted)
    if shape(x) == tuple(wanted):
        return x
    return tf.raw_ops.Reshape(tensor=x, shape=np.array(wanted, np.int64))


def stack(tensors: Sequence[tf.Tensor], axis: int) -> tf.Tensor:
    return tf.raw_ops.Pack(values=tensors, axis=axis)
