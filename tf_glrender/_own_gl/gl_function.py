"""Users' own drawing code as a TensorFlow function."""

import contextlib
import ctypes
import itertools
import os
import traceback
import uuid
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from tf_glrender._backends.tensorflow.hooks import enclosing_xla_context, graphs_being_traced
from tf_glrender._core import operations
from tf_glrender._core.backend import backend
from tf_glrender._core.batches import check_batches
from tf_glrender._core.checks import check_flag, check_pixel_type
from tf_glrender._core.conversion import as_gl_data, is_on_host
from tf_glrender._core.entry import for_tensorflow
from tf_glrender._core.library import native
from tf_glrender._core.sizes import as_size
from tf_glrender._own_gl.finite_differences import FiniteDifferences
from tf_glrender._own_gl.interop.lent_buffer import NOT_A_VALUE, BufferName
from tf_glrender._own_gl.interop.user_thread import Outcome, is_user_thread
from tf_glrender._own_gl.program_options import check_samples
from tf_glrender._own_gl.raw_images import as_bytes, empty, from_bytes, image_like
from tf_glrender._own_gl.user_gradients import Named, check_gradient, differentiable

Gradient = Callable[[tuple[tf.Tensor, ...], tf.Tensor, tf.Tensor], Any] | FiniteDifferences

_AXES = 6  # That the operation takes for each image.
_PROCESS = uuid.uuid4().hex
_NOT_IN_A_SAVED_MODEL = (
    "a SavedModel cannot hold Python code; save a .keras file or the weights, or draw with a "
    "Program"
)


class _Call:
    """What the operation's ticket stands for: one eager call, or one place in a graph."""

    def __init__(self, draw: Callable[..., Any], kinds: Sequence[tuple[int, tf.DType]]) -> None:
        self.draw, self.kinds = draw, kinds
        self.is_eager = tf.executing_eagerly()
        self.failure: Outcome[Any] = Outcome()

    def serve(self, buffers: list[int], shapes: list[list[int]]) -> str | None:
        names = [
            BufferName(buffer, tuple(shape[_AXES - rank :]), np.dtype(dtype.as_numpy_dtype))
            for buffer, shape, (rank, dtype) in zip(buffers, shapes, self.kinds, strict=False)
        ]
        outcome = self.failure if self.is_eager else Outcome()
        with contextlib.nullcontext() if self.is_eager else _keeping_graphs_from_waiting():
            outcome.capture(self.draw, *names)
        for name in names:
            name.expire()
        if outcome.error is None:
            return None
        if isinstance(outcome.error, ctypes.ArgumentError) and any(x.was_misused for x in names):
            outcome.error = TypeError(NOT_A_VALUE).with_traceback(outcome.error.__traceback__)
        summary = traceback.format_exception_only(outcome.error)[-1]
        text = f"draw raised {summary}{''.join(traceback.format_exception(outcome.error))}"
        return text.replace("\0", "").encode(errors="replace").decode()


def _keeping_graphs_from_waiting() -> contextlib.AbstractContextManager[Any]:
    """Where TensorFlow has one thread for graphs, that is waiting for `draw`. A tf.function that
    `draw` calls would never start, so it is given an executor that does not exist, and raises.
    """
    threads = tf.config.threading.get_inter_op_parallelism_threads()
    variable = os.environ.get("TF_NUM_INTEROP_THREADS", "")
    if (threads or (variable.isdigit() and int(variable)) or len(os.sched_getaffinity(0))) != 1:
        return contextlib.nullcontext()
    return tf.experimental.function_executor_type(
        "none: TensorFlow's only inter-op thread is waiting for draw, so call no tf.function there"
    )


_calls: dict[int, _Call] = {}
_counter = itertools.count()


@contextlib.contextmanager
def _ticket(call: _Call) -> Iterator[int]:
    """A graph's ticket lasts for good, since nothing tells when its last copy is gone."""
    while _calls.setdefault(ticket := next(_counter) % 2**30 + 2, call) is not call:
        pass
    try:
        yield ticket
    finally:
        if call.is_eager:
            del _calls[ticket]


def _serve(process: str, ticket: int, buffers: list[int], shapes: list[list[int]]) -> str | None:
    """Run on the user GL thread. Return what went wrong."""
    if process != _PROCESS or ticket not in _calls:
        return _NOT_IN_A_SAVED_MODEL
    return _calls[ticket].serve(buffers, shapes)


native.set_draw_handler(_serve)


def gl_function(
    draw: Callable[..., Any],
    size: Any,
    *,
    gradient: Gradient | None = None,
    batched: bool = False,
    dtype: Any = tf.float32,
    planar: bool = False,
    samples: int = 1,
) -> Callable[..., tf.Tensor]:
    """Make `render(*tensors)`, which runs your PyOpenGL code and returns what it drew, as [H,W,4].

    It works eagerly, in `tf.function` and in `tf.data`, but neither under XLA nor in a SavedModel.
    An exception in `draw` reaches an eager caller as it is, and from a graph as an UnknownError
    with its traceback.

    Args:
        draw: draw(*buffers) runs on the user GL thread, as for `interop.run`. An RGBA32F target
            with depth and stencil is bound, with colour and stencil cleared to 0 and depth to 1.
            Its top row becomes row 0. Each tensor comes as the name of a GL buffer, which lasts
            for that call: an int that also has `shape`, `dtype` and `nbytes`, and whose
            `numpy()` reads its values. Floats come as
            float32, int64 as int32 and bools as uint8.
        size: (height, width).
        gradient: gradient(tensors, image, upstream) returns a gradient, or None, for each tensor.
            Or `finite_differences()`. Without either, differentiating raises LookupError.
        batched: each tensor has a batch axis first, or 1 there to be shared. `draw` is called for
            each image, and the result is [B,H,W,4].
        dtype: float32, float16, or uint8, for which 0 to 1 becomes 0 to 255.
        planar: return [4,H,W].
        samples: 1, 2, 4, 8 or 16 of colour, depth and stencil in each pixel (MSAA), as far as the
            driver has them. The image is their mean.
    """
    if not callable(draw):
        raise TypeError(f"gl_function: draw must be callable, got {type(draw).__name__}")
    size = as_size("gl_function: size", size)
    check_gradient("gl_function", gradient)
    check_flag("gl_function: batched", batched)
    is_planar = check_flag("gl_function: planar", planar)
    dtype = check_pixel_type("gl_function: dtype", dtype)
    sample_count = check_samples("gl_function", samples)

    def compute(tensors: Named) -> Named:
        call = _Call(draw, [(x.shape.rank - batched, x.dtype) for x in tensors.values()])
        with _ticket(call) as ticket:
            try:
                image = operations.call_without_gradient(
                    "GlFunction",
                    data=[_pack(x, batched) for x in tensors.values()] or [empty(*[0] * _AXES)],
                    like=image_like(size, 4, dtype, planar),
                    ticket=tf.raw_ops.Fill(dims=np.array([0, ticket]), value=np.float32(0)),
                    process=_PROCESS,
                    planar=is_planar,
                    samples=sample_count,
                )["image"]
            except tf.errors.OpError:
                if call.failure.error is None:
                    raise
        call.failure.raise_error()
        return {"image": from_bytes(image, dtype)}

    def by_position(tensors: Named, outputs: Named, upstream: Named) -> Named:
        assert callable(gradient)
        found = gradient(tuple(tensors.values()), outputs["image"], upstream["image"])
        found = found if isinstance(found, list | tuple) else [found]
        if len(found) != len(tensors):
            raise ValueError(
                f"gl_function: gradient must return {len(tensors)} gradients, got {len(found)}; "
                "return None for a tensor that is to count as a constant"
            )
        return dict(enumerate(found))

    @for_tensorflow
    def render(*values: Any) -> tf.Tensor:
        _check_caller()
        _refuse_saving()
        tensors = {i: _convert(i, value, batched) for i, value in enumerate(values)}
        if batched:
            check_batches("gl_function", {f"tensor {i}": x.shape[0] for i, x in tensors.items()})
        constants = [i for i, value in enumerate(values) if is_on_host(value)]
        backward = by_position if callable(gradient) else gradient
        batches = tensors if batched else ()
        images = differentiable("gl_function", compute, backward, tensors, constants, batches)
        return images["image"]

    return render


def _check_caller() -> None:
    if is_user_thread():  # The operation would see this only when it runs eagerly.
        raise tf.errors.FailedPreconditionError(
            None,
            None,
            "gl_function: this was called from code that already runs on a user GL thread, and "
            "would wait for itself; call your GL code directly",
        )
    if enclosing_xla_context and enclosing_xla_context() is not None:
        raise ValueError(
            "gl_function: XLA cannot call Python; use jit_compile=False, or in a Keras model "
            "layers.GLFunction, or draw with a Program"
        )


def _refuse_saving() -> None:
    """Have `tf.saved_model.save` raise for the functions that are being traced."""
    for graph in graphs_being_traced():
        graph.mark_as_unsaveable(f"gl_function: {_NOT_IN_A_SAVED_MODEL}")


def _convert(index: int, value: Any, batched: bool) -> tf.Tensor:
    tensor = as_gl_data(f"gl_function: tensor {index}", value)
    if not 0 <= tensor.shape.rank - batched <= _AXES:
        raise ValueError(
            f"gl_function: tensor {index} must have {'a batch axis and ' * batched}at most {_AXES} "
            f"axes, got shape {tensor.shape.as_list()}; reshape it"
        )
    return tensor


def _pack(tensor: tf.Tensor, batched: bool) -> tf.Tensor:
    shape = backend.extents(tensor)
    ones = [1] * (_AXES + batched - len(shape))
    return as_bytes(tensor, [*shape[:batched], *ones, *shape[batched:]])
