"""Gives results a gradient, both on tapes and in graphs."""

from collections.abc import Callable, Sequence
from typing import Any

import tensorflow as tf

from tf_glrender._backends.tensorflow import vectorizing
from tf_glrender._backends.tensorflow.hooks import backprop, record
from tf_glrender._core.protocol import Compute, Differentiate

# What tapes call a recorded computation. No graph holds such an op.
_RECORDED = "GlrRecorded"


def is_recording() -> bool:
    return record is None or record.could_possibly_record() or not tf.executing_eagerly()


def with_gradient(
    compute: Compute, differentiate: Differentiate, sources: list[tf.Tensor]
) -> list[tf.Tensor]:
    """A tape is told directly: that is three times as quick, and it says what it needs."""
    if record is None or backprop is None:
        return _with_custom_gradient(compute, differentiate, sources)
    is_eager = tf.executing_eagerly()
    if not is_eager:
        sources = [tf.convert_to_tensor(source) for source in sources]  # Tapes record a capture.
    with record.stop_recording():
        results = (
            compute(sources) if is_eager else _with_custom_gradient(compute, differentiate, sources)
        )
    is_float = [result.dtype.is_floating for result in results]

    def backward(inputs: Sequence[Any], upstream: Sequence[Any], skipped: Any) -> list[Any]:
        dense = map(_dense, upstream)
        incoming = [next(dense) if has_one else None for has_one in is_float]
        wanted = [index not in skipped for index in range(len(inputs))]
        return differentiate(inputs, results, incoming, wanted)

    # A tape would make zeros for an integer result too.
    floats = [result for result, has_one in zip(results, is_float, strict=True) if has_one]
    backprop.record_gradient(_RECORDED, sources, ("backward", backward), floats)
    return results


@tf.RegisterGradient(_RECORDED)
def _play_back(op: Any, *upstream: Any) -> list[Any]:
    return op.attrs[1](op.inputs, upstream, op.skip_input_indices or ())


def _dense(gradient: Any) -> tf.Tensor | None:
    return gradient if isinstance(gradient, tf.Tensor | None) else tf.convert_to_tensor(gradient)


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
        return tf.identity(tensor)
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
