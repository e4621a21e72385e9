"""Gives results a gradient, both on tapes and in graphs."""

import dataclasses
from collections.abc import Callable
from typing import Any

import tensorflow as tf

from tf_glrender._backends.tensorflow import vectorizing
from tf_glrender._backends.tensorflow.hooks import HAS_TAPES, tapes
from tf_glrender._core.protocol import Compute, Differentiate

# What tapes call a recorded computation. No graph holds such an op.
_RECORDED = "GlrRecorded"
_FLOATS = frozenset([tf.float16, tf.float32, tf.float64])


def is_recording() -> bool:
    is_idle = HAS_TAPES and (tapes.TFE_Py_TapeSetIsEmpty() or tapes.TFE_Py_TapeSetIsStopped())
    return not (is_idle and tf.executing_eagerly())


def with_gradient(
    compute: Compute, differentiate: Differentiate, sources: list[tf.Tensor]
) -> list[tf.Tensor]:
    """A tape is told directly: that is three times as quick, and it says what it needs."""
    if not HAS_TAPES or tapes.TFE_Py_TapeSetIsStopped():
        return _with_custom_gradient(compute, differentiate, sources)
    if is_eager := tf.executing_eagerly():
        scope = ""
    else:
        sources = [tf.convert_to_tensor(source) for source in sources]  # Tapes record a capture.
        scope = tf.get_current_name_scope()
    tapes.TFE_Py_TapeSetStopOnThread()
    try:
        results = (
            compute(sources) if is_eager else _with_custom_gradient(compute, differentiate, sources)
        )
    finally:
        tapes.TFE_Py_TapeSetRestartOnThread()
    # A tape would make zeros for an integer result too.
    floats = [result for result in results if result.dtype in _FLOATS]
    notes = ("call", _Call(differentiate, results))
    tapes.TFE_Py_RecordGradient(_RECORDED, sources, notes, floats, scope)
    return results


@dataclasses.dataclass(slots=True, eq=False)
class _Call:
    differentiate: Differentiate
    results: list[tf.Tensor]


@tf.RegisterGradient(_RECORDED)
def _play_back(op: Any, *upstream: Any) -> list[Any]:
    call, dense = op.attrs[1], map(_dense, upstream)
    incoming = [next(dense) if result.dtype in _FLOATS else None for result in call.results]
    wanted = [True] * len(op.inputs)
    for index in op.skip_input_indices or ():
        wanted[index] = False
    return call.differentiate(op.inputs, call.results, incoming, wanted)


def _dense(gradient: Any) -> tf.Tensor | None:
    return (
        gradient
        if gradient is None or isinstance(gradient, tf.Tensor)
        else tf.convert_to_tensor(gradient)
    )


def _with_custom_gradient(
    compute: Compute, differentiate: Differentiate, sources: list[tf.Tensor]
) -> list[tf.Tensor]:
    """This serves tf.gradients, and with it whatever differentiates a finished graph."""

    @tf.custom_gradient
    def traced(*tensors: tf.Tensor) -> tuple[list[tf.Tensor], Callable[..., Any]]:
        results = compute(tensors)
        wanted = [None if _is_constant(tensor) else True for tensor in tensors]
        return results, lambda *up: differentiate(tensors, results, [*map(_dense, up)], wanted)

    results = traced(*sources)
    if not tf.executing_eagerly():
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
    if tf.executing_eagerly():
        return tf.raw_ops.Identity(input=tensor)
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
