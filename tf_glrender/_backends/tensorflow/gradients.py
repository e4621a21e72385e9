"""Gives results a gradient, both on tapes and in graphs."""

import functools
from collections.abc import Callable
from typing import Any

import tensorflow as tf

from tf_glrender._backends.tensorflow import vectorizing
from tf_glrender._backends.tensorflow.hooks import (
    NAME_FOR_NO_ZEROS,
    alias,
    execute,
    is_tracing,
    tapes,
)
from tf_glrender._core.backend import bound
from tf_glrender._core.protocol import Compute, Differentiate

_DENSE = (tf.Tensor, type(None))


def is_recording() -> bool:
    if tapes and not tapes.TFE_Py_TapeSetIsEmpty() and not tapes.TFE_Py_TapeSetIsStopped():
        return True
    return not tapes or is_tracing()


def may_be_trained(tensor: tf.Tensor, depth: int = 6) -> bool:
    if not tapes or depth == 0:
        return True
    if tensor.dtype == tf.resource and not tf.is_symbolic_tensor(tensor):
        trained = getattr(tf.compat.v1.get_default_graph(), "trainable_variables", ())
        if any(variable.handle is tensor for variable in trained):
            return True
    if tapes.TFE_Py_TapeSetPossibleGradientTypes([tensor]) > 0:
        return True
    if not tf.is_symbolic_tensor(tensor) or tensor.dtype.is_integer:
        return False
    if tensor.op.type == "Placeholder":  # An argument, unless it stands for a tensor from outside.
        captures = getattr(tensor.graph, "captures", ())
        outer = next((outer for outer, inner in captures if inner is tensor), None)
        return outer is None or may_be_trained(outer, depth - 1)
    sources = () if tensor.op.type == "StopGradient" else tensor.op.inputs
    return any(may_be_trained(each, depth - 1) for each in sources)


def with_gradient(
    compute: Compute, differentiate: Differentiate, sources: list[tf.Tensor]
) -> list[tf.Tensor]:
    """A tape is told directly: that is three times as quick, and it says what it watches."""
    differentiate = bound(differentiate)
    if not tapes or tapes.TFE_Py_TapeSetIsStopped():
        return _with_custom_gradient(compute, differentiate, sources)
    if is_tracing():
        sources = [tf.convert_to_tensor(source) for source in sources]  # Tapes record a capture.
        compute = functools.partial(_with_custom_gradient, compute, differentiate)
    wanted = tuple([tapes.TFE_Py_TapeSetPossibleGradientTypes([x]) > 0 for x in sources])
    results = _unrecorded(compute, sources)
    # Integer results are left out, or a tape would make zeros for them.
    places = [place for place, result in enumerate(results) if result.dtype.is_floating]

    def backward(*upstream: Any) -> list[Any]:
        incoming: list[Any] = [None] * len(results)
        for place, gradient in zip(places, upstream, strict=True):
            incoming[place] = _dense(gradient)
        return differentiate(sources, results, incoming, wanted)

    floats = [results[place] for place in places]
    tapes.TFE_Py_TapeSetRecordOperation(NAME_FOR_NO_ZEROS, floats, sources, backward, None)
    return results


def with_pull_back(compute: Compute, sources: list[tf.Tensor]) -> tuple[list[tf.Tensor], Compute]:
    # One tensor that is given twice needs a gradient for each of its uses.
    sources = [tf.identity(source) for source in sources]
    with tf.GradientTape(watch_accessed_variables=False) as tape:
        tape.watch(sources)
        results = compute(sources)
    return results, lambda upstream: tape.gradient(results, sources, upstream, "zero")


def _unrecorded(function: Callable[..., Any], *arguments: Any) -> Any:
    tapes.TFE_Py_TapeSetStopOnThread()
    try:
        return function(*arguments)
    finally:
        tapes.TFE_Py_TapeSetRestartOnThread()


def read(variable: tf.Variable) -> tf.Tensor:
    """Read a plain variable. Eagerly it does what TensorFlow's own ops do, in half the time."""
    if not tapes or is_tracing() or tapes.TFE_Py_TapeSetIsStopped():
        return tf.convert_to_tensor(variable)
    if variable.trainable:
        tapes.TFE_Py_TapeVariableAccessed(variable)
        tapes.TFE_Py_VariableWatcherVariableAccessed(variable)
    handle = variable.handle
    value = _unrecorded(execute, "ReadVariableOp", [handle], ["dtype", variable.dtype])
    if value is None:
        return tf.convert_to_tensor(variable)
    tapes.TFE_Py_TapeSetRecordOperation("Glr", [value], [handle], _passed_on, _passed_on)
    return value


def _passed_on(gradient: Any) -> list[Any]:
    return [gradient]


def _dense(gradient: Any) -> tf.Tensor | None:
    return gradient if isinstance(gradient, _DENSE) else tf.convert_to_tensor(gradient)


def _with_custom_gradient(
    compute: Compute, differentiate: Differentiate, sources: list[tf.Tensor]
) -> list[tf.Tensor]:
    """This serves tf.gradients, and with it whatever differentiates a finished graph."""

    @tf.custom_gradient
    def traced(*tensors: tf.Tensor) -> tuple[list[tf.Tensor], Callable[..., Any]]:
        results = compute(tensors)
        wanted = tuple(None if _is_constant(tensor) else True for tensor in tensors)
        return results, lambda *up: differentiate(tensors, results, [*map(_dense, up)], wanted)

    results = traced(*sources)
    if is_tracing():
        vectorizing.keep_gradient(results[0].op, len(results), differentiate, with_gradient)
    return results


def _is_constant(tensor: tf.Tensor, depth: int = 3) -> bool:
    """Whether a few ops make it from constants, as they make a texture from bytes."""
    if not tf.is_symbolic_tensor(tensor):
        return False
    if not (inputs := tensor.op.inputs):
        return tensor.op.type == "Const"
    return depth > 0 and all(_is_constant(each, depth - 1) for each in inputs)


def unchanged(tensor: tf.Tensor, source: tf.Tensor, function: str) -> tf.Tensor:
    if not is_tracing():
        return alias(tensor)
    # If anything drops the custom gradient, the plain one must not pass for it.
    (result,) = without_gradient(
        [tensor], [source], f"{function} has lost its gradient; use tf.map_fn"
    )
    vectorizing.pass_through(result.op)
    return result


def without_gradient(
    results: list[tf.Tensor], sources: list[tf.Tensor], message: str
) -> list[tf.Tensor]:
    # A raising tf.custom_gradient would also raise when the model is saved.
    linked = tf.identity_n([*results, *sources])[: len(results)]
    return [tf.raw_ops.PreventGradient(input=result, message=message) for result in linked]
