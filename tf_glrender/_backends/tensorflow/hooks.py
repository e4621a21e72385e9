"""All that the package calls in TensorFlow beyond its public API. Each has a slower safe route,
and importing warns once if a missing one costs much.
"""

import importlib
import operator
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import tensorflow as tf

from tf_glrender._backends.tensorflow import loading  # noqa: F401  # It registers the ops.
from tf_glrender._core.library import native


def _find(module: str, *names: str) -> Any:
    """Return None unless the module has all the names; or else the one name, or the module."""
    try:
        found = importlib.import_module(f"tensorflow.{module}")
        members = [getattr(found, name) for name in names]
    except (ImportError, AttributeError):
        return None
    return members[0] if len(members) == 1 else found


tapes = _find(
    "python.pywrap_tfe",
    *("TFE_Py_TapeSetIsEmpty", "TFE_Py_TapeSetIsStopped", "TFE_Py_TapeSetRecordOperation"),
    *("TFE_Py_TapeSetStopOnThread", "TFE_Py_TapeSetRestartOnThread"),
    *("TFE_Py_TapeSetPossibleGradientTypes", "TFE_Py_TapeVariableAccessed"),
    "TFE_Py_VariableWatcherVariableAccessed",
)
# For an op of this name, a tape passes None for unused results after the first, and not zeros.
NAME_FOR_NO_ZEROS = "FusedBatchNorm"
_contexts = _find("python.eager.context", "_context", "context")
_fast_path = _find("python.pywrap_tfe", "TFE_Py_FastPathExecute")
_errors = _find(
    "python.eager.core", "_FallbackException", "_NotOkStatusException", "_status_to_exception"
)
plain_variable = _find("python.ops.resource_variable_ops", "ResourceVariable")
call_module = _find("compiler.tf2xla.python.xla", "call_module")
serialize_stablehlo = _find("compiler.mlir.stablehlo.stablehlo", "serialize_portable_artifact_str")
# It only words an error better.
enclosing_xla_context = getattr(
    getattr(tf, "__internal__", None), "get_enclosing_xla_context", None
)


def _shape_tuple(tensor: Any) -> tuple[int | None, ...] | None:
    return None if tensor.shape.rank is None else tuple(tensor.shape)


# It spares an eager tensor the making of a TensorShape.
shape_tuple: Any = (
    operator.methodcaller("_shape_tuple") if hasattr(tf.Tensor, "_shape_tuple") else _shape_tuple
)


def is_tracing() -> bool:
    """The opposite of tf.executing_eagerly, in one call and not three. Every op asks, often."""
    try:
        return not _contexts._context._thread_local_data.is_eager
    except AttributeError:  # Also before TensorFlow has made its context.
        return not tf.executing_eagerly()


def execute(name: str, inputs: Sequence[Any], attributes: Sequence[Any]) -> Any:
    """Run an op eagerly as its wrapper would, or return None if only the wrapper can.

    `attributes` are names and values in turn. The wrapper would pass the defaults too, which
    TensorFlow encodes and hashes on every call.
    """
    if not (_fast_path and _contexts and _errors):
        return None
    try:
        return _fast_path(_contexts._context, name, None, *inputs, *attributes)
    except _errors._FallbackException:
        return None
    except _errors._NotOkStatusException as error:
        raise _errors._status_to_exception(error) from None


def alias(tensor: tf.Tensor) -> tf.Tensor:
    """Return a new eager tensor over the same memory, if possible without running an op."""
    copy = getattr(tensor, "_copy_to_device", None)
    return tf.identity(tensor) if copy is None else copy(tensor.device)


def graphs_being_traced() -> Iterator[Any]:
    """Yield the graph of the function that is being traced, and then those around it."""
    graph = tf.compat.v1.get_default_graph()
    while not tf.executing_eagerly() and graph.building_function:
        yield graph
        graph = graph.outer_graph


_has_cuda = tf.test.is_built_with_cuda()
_failures = native.registration_failures()
if _failures.tensorflow:
    raise ImportError(
        f"cannot register the ops with TensorFlow {tf.__version__}: {_failures.tensorflow}"
    )
HAS_XLA = bool(call_module and serialize_stablehlo) and not (
    _failures.xla_cpu or (_has_cuda and _failures.xla_gpu)
)

_CONSEQUENCES = {
    "its GPU stream, so outside XLA each op waits for the whole GPU": (
        native.can_find_tensorflow_stream() or not _has_cuda
    ),
    "its determinism flag, so gradients are always summed repeatably": (
        native.can_find_determinism_flag()
    ),
    "its eager tape, so eager calls take tf.custom_gradient": tapes,
    "its way into XLA, so the layers turn XLA off, and functions need jit_compile=False": HAS_XLA,
}

if _missing := [text for text, is_there in _CONSEQUENCES.items() if not is_there]:
    warnings.warn(
        f"tf_glrender is right but slower with TensorFlow {tf.__version__}, until it is updated. "
        f"It cannot find {'; nor '.join(_missing)}",
        RuntimeWarning,
        stacklevel=2,
    )
