"""All that the package asks of a framework. A back end is a module that has these names.

Beside them, code may use a tensor's forward indexing, `shape` as a sequence, and its operators with
tensors and numbers, but neither `@` nor one that works in place. A dtype is NumPy's name for it.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, Literal, Protocol, TypeAlias

import numpy as np

from tf_glrender._core.declarations import Operation, Shape

Tensor: TypeAlias = Any

# An int, or else an int32 scalar or a symbol where it is not known while tracing.
Extent: TypeAlias = Any

Compute = Callable[[Sequence[Tensor]], list[Tensor]]

# For each source, whether its gradient is asked for. None stands for one that hardly ever is: it
# must be made by operations of its own, which the framework drops if nothing uses them.
Wanted = tuple[bool | None, ...]

# (sources, results, the results' gradients or None, wanted) -> a gradient or None for each source.
Differentiate = Callable[[Sequence[Tensor], Sequence[Tensor], Sequence[Any], Wanted], list[Any]]


class Choosing(Protocol):
    """These are asked before a call has its back end."""

    def is_live(self, tensor: Any, /) -> bool:
        """Whether it is traced or needs a gradient, so that it cannot count as a constant."""

    def device_for(self, tensors: Iterable[Any], /) -> Hashable:
        """Return where a call on these must make its own tensors, or None to let it be."""

    def keeps_doubles(self) -> bool:
        """Whether a weight can be float64."""

    def read_variable(self, variable: Any, /) -> Any:
        """Return what a Keras variable holds."""


class Running(Protocol):
    can_compile: bool  # Whether the framework's compiler takes the native operations.

    def enter(
        self, function: Callable[..., Any], arguments: Sequence[Any], named: Mapping[str, Any], /
    ) -> Any:
        """Call the package's code, out of reach of what would rewrite it or lower its precision."""

    def run(
        self, operation: Operation, attributes: tuple[str, ...], inputs: Sequence[Tensor], /
    ) -> list[Tensor]:
        """Both lists are in the order of the operation's declaration."""

    def is_tracing(self) -> bool: ...

    def is_inferring_shapes(self) -> bool:
        """Whether Keras traces only to build a model, and will never run the result."""

    def outside_of_tracing(self) -> AbstractContextManager[Any]: ...

    def current_device(self) -> str:
        """Name the device that operations now go to."""

    def queue(self) -> Hashable:
        """A tensor that is kept may serve later calls for which this is the same."""

    def while_loop(
        self, condition: Callable[[Any], Tensor], step: Callable[[Any], Any], state: list[Tensor], /
    ) -> list[Tensor]:
        """Return the first state that fails the condition. It need not be differentiable."""

    def map_range(self, function: Callable[[Tensor], Tensor], count: int, /) -> Tensor:
        """Stack float32 results for the int32 scalars below `count`, made one after another."""

    def error(self, kind: Literal["argument", "precondition"], message: str, /) -> Exception:
        """Return what a native operation raises for such a fault."""

    def checked(self, tensor: Tensor, conditions: Tensor, message: str, /) -> Tensor:
        """Return the tensor, and raise unless all the conditions hold. A compiler may drop that."""

    def fault_of(self, error: Exception, /) -> str | None:
        """Return its kind or "other", if an operation raised it."""


class Gradients(Protocol):
    def is_recording(self) -> bool:
        """False if nothing that runs now can be differentiated later."""

    def may_be_trained(self, tensor: Tensor, /) -> bool:
        """False if nothing watches it, and a few ops make it from what is not trainable."""

    def with_gradient(
        self, compute: Compute, differentiate: Differentiate, sources: list[Tensor], /
    ) -> list[Tensor]:
        """Return compute(sources). Neither function may use any other tensor of the caller's."""

    def unchanged(self, tensor: Tensor, source: Tensor, function: str, /) -> Tensor:
        """For a `compute` that does nothing: the same values, as if they depended on `source`."""

    def without_gradient(
        self, results: list[Tensor], sources: list[Tensor], message: str, /
    ) -> list[Tensor]:
        """Return the float results, so that differentiating them raises."""

    def with_pull_back(
        self, compute: Compute, sources: list[Tensor], /
    ) -> tuple[list[Tensor], Compute]:
        """Return compute(sources), and a function from their gradients to those of the sources."""

    def stop_gradient(self, tensor: Tensor, /) -> Tensor: ...


class Tensors(Protocol):
    def is_tensor(self, value: Any, /) -> bool: ...

    def is_variable(self, value: Any, /) -> bool: ...

    def is_constant(self, value: Any, /) -> bool:
        """Whether it is a tensor that has its values now, and for good."""

    def is_ready(self, value: Any, dtype: str, /) -> bool:
        """Whether it is a dense tensor of this type, and of a known rank."""

    def convert(self, value: Any, hint: str | None = None, /) -> Tensor:
        """Raise TypeError or ValueError if it makes no tensor. `hint` is for Python's numbers."""

    def pad_ragged(self, value: Any, width: int = 0, /) -> tuple[Any, Tensor | None]:
        """Return a ragged tensor as a dense one, and anything else as it is.

        For a ragged tensor whose last axis should be `width`, also return which rows are there.
        """

    def flatten_ragged(self, value: Any, width: int, /) -> tuple[Tensor, Tensor, Tensor] | None:
        """For [N,P] or [B,N,P] that is ragged in P, return all values, and where each row starts
        among them, and its length. With a `width`, each value is so many numbers. Else None.
        """

    def known_value(self, tensor: Tensor, /) -> np.ndarray | None:
        """Return None for one that is only traced. Reading any other may wait for its device."""

    def dtype_name(self, dtype: Any, /) -> str:
        """Raise TypeError for what names no type."""

    def shape(self, tensor: Tensor, /) -> Shape | None:
        """Return None if the rank is unknown. It is quicker than `tensor.shape`."""

    def extents(self, tensor: Tensor, /) -> list[Extent]: ...


class Arrays(Protocol):
    """As in NumPy, where no docstring says otherwise."""

    def zeros(self, shape: Sequence[Extent], dtype: str = "float32", /) -> Tensor: ...
    def arange(self, count: Extent, dtype: str, /) -> Tensor: ...
    def cast(self, x: Tensor, dtype: str, /) -> Tensor: ...
    def reshape(self, x: Tensor, shape: Sequence[Extent], /) -> Tensor: ...
    def broadcast_to(self, x: Tensor, shape: Sequence[Extent], /) -> Tensor: ...
    def concat(self, tensors: Sequence[Tensor], axis: int, /) -> Tensor: ...
    def stack(self, tensors: Sequence[Tensor], axis: int, /) -> Tensor: ...
    def unstack(self, x: Tensor, count: int, axis: int, /) -> list[Tensor]: ...
    def where(self, condition: Tensor, a: Any, b: Any, /) -> Tensor: ...
    def clip(self, x: Tensor, low: float, high: float | None = None, /) -> Tensor: ...
    def sum(self, x: Tensor, /, axis: int | Sequence[int], keepdims: bool = False) -> Tensor: ...
    def flip(self, x: Tensor, axis: int, /) -> Tensor: ...
    def matmul(self, a: Tensor, b: Tensor, /) -> Tensor: ...
    def sin(self, x: Tensor, /) -> Tensor: ...
    def tan(self, x: Tensor, /) -> Tensor: ...
    def rsqrt(self, x: Tensor, /) -> Tensor: ...
    def matrix_transpose(self, x: Tensor, /) -> Tensor: ...

    def max(self, x: Tensor, /, axis: int | Sequence[int], keepdims: bool = False) -> Tensor:
        """Of floats, and -inf of none. It need not be differentiable."""

    def take(self, x: Tensor, indices: Tensor, /) -> Tensor:
        """Along the first axis."""

    def bitcast(self, x: Tensor, dtype: str, /) -> Tensor:
        """A narrower type adds a last axis, and a wider one takes it away."""


class Backend(Choosing, Running, Gradients, Tensors, Arrays, Protocol):
    pass
