"""A gradient for any drawing, by drawing it again with each number moved up and down."""

import math
import numbers
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from tf_glrender._core.backend import Tensor, backend
from tf_glrender._core.checks import shape_of
from tf_glrender._core.conversion import dtype_of, is_float
from tf_glrender._core.protocol import Wanted

Named = dict[Any, Tensor]

# Of one input, for each image. Each costs two draws, so a texture would seem to hang.
MOST_NUMBERS = 256


class FiniteDifferences:
    """What `finite_differences` returns."""

    def __init__(self, step: float | dict[Any, float | None]) -> None:
        self.step = step

    def __repr__(self) -> str:
        return f"finite_differences(step={self.step!r})"


def finite_differences(step: float | Mapping[Any, float | None] = 0.01) -> FiniteDifferences:
    """Return a value for `gradient=` that takes (f(x + step) - f(x - step)) / (2 step).

    It serves `shade`, `shadertoy`, `Program`, `gl_function` and their layers, which save it. Each
    number that needs a gradient costs two draws of the batch. An input may have up to 256 for
    each image; differentiating a larger one raises.

    It also sees edges that `step` or `if` draws, if the step moves them by a pixel or more.

    Args:
        step: a positive number in the inputs' units, or a dict of those by GLSL name, or by
            position for `gl_function`. None there makes an input a constant.
    """
    if isinstance(step, Mapping):
        return FiniteDifferences({n: x if x is None else _as_step(x) for n, x in step.items()})
    return FiniteDifferences(_as_step(step))


def _as_step(value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(
            f"finite_differences: step must be a Python number or a dict of those, got {value!r}"
        )
    if not 0 < float(value) < math.inf:
        raise ValueError(f"finite_differences: step must be positive and finite, got {value!r}")
    return float(value)


def with_differences(
    function: str,
    compute: Callable[[Named], Named],
    marker: FiniteDifferences,
    inputs: Named,
    sources: Sequence[Any],
    batched: Collection[Any],
) -> Named:
    """Return compute(inputs), differentiable in the `sources`. The `batched` have a batch axis."""
    steps = marker.step if isinstance(marker.step, dict) else dict.fromkeys(sources, marker.step)
    if unknown := [name for name in steps if name not in inputs]:
        raise ValueError(f"{function}: step must be for some of {list(inputs)}, got {unknown}")
    sources = [name for name in sources if name not in steps or steps[name] is not None]
    if not sources or not backend.is_recording():
        return compute(inputs)
    inputs, refused = dict(inputs), []
    for name in sources:
        if reason := _why_not(name in steps, shape_of(inputs[name])[name in batched :]):
            refused.append(name)
            inputs[name] = _refusing(function, name, reason, inputs[name])
    output_names: list[Any] = []

    def forward(tensors: Sequence[Tensor]) -> list[Tensor]:
        outputs = compute(dict(zip(inputs, tensors, strict=True)))
        output_names[:] = outputs
        return list(outputs.values())

    def backward(tensors: Sequence[Any], _: Any, upstream: Sequence[Any], wanted: Wanted) -> Any:
        given = dict(zip(inputs, tensors, strict=True))
        weights = {
            name: backend.cast(each, "float32")
            for name, each in zip(output_names, upstream, strict=True)
            if each is not None and is_float(each)
        }

        def gradient(name: Any, x: Tensor) -> Tensor:
            if name in refused:  # Its refusal raises first, and otherwise this is never zero.
                return x * math.nan
            found = _differences(
                lambda moved: compute(given | {name: moved}),
                x,
                steps[name],
                name in batched,
                weights,
            )
            message = f"{function}: finite_differences has no second derivative"
            return backend.without_gradient([found], [x], message)[0]

        return [
            gradient(name, x) if weights and name in sources and need is not False else None
            for (name, x), need in zip(given.items(), wanted, strict=True)
        ]

    results = backend.with_gradient(forward, backward, list(inputs.values()))
    return dict(zip(output_names, results, strict=True))


def _why_not(has_step: bool, shape: Sequence[Any]) -> str | None:
    if not has_step:
        return "it has no step; give it one"
    if None in shape:
        return f"its shape {shape} is not known while tracing; use tf.ensure_shape"
    if (count := math.prod(shape)) > MOST_NUMBERS:
        return (
            f"it has {count} numbers for each image, and the limit is {MOST_NUMBERS}; use another "
            "gradient"
        )
    return None


def _refusing(function: str, name: Any, reason: str, x: Tensor) -> Tensor:
    """A traced function that is differentiated from outside asks for every gradient, even of a
    constant. So only what could be trained gets the error.
    """
    if not backend.may_be_trained(x):
        return x
    message = (
        f"{function}: finite_differences cannot differentiate input {name!r}: {reason}, or make it "
        f"a constant by stopping its gradient, or with step={{{name!r}: None, ...}}"
    )
    return backend.without_gradient([x], [x], message)[0]


def _differences(
    draw: Callable[[Tensor], Named], x: Tensor, step: Any, has_batch: bool, weights: Named
) -> Tensor:
    """Images are independent, so one pair of draws moves the same number in all of them."""
    shape, dtype = backend.extents(x), dtype_of(x)
    rows, count = shape[0] if has_batch else 1, math.prod(shape[has_batch:])
    if count == 0:
        return backend.zeros(shape, dtype)
    flat = backend.reshape(backend.stop_gradient(x), [rows, count])

    def slope(index: Tensor) -> Tensor:
        is_moved = backend.arange(count, "int32") == index
        high, low = (backend.where(is_moved, flat + move, flat) for move in (step, -step))
        above, below = (draw(backend.reshape(each, shape)) for each in (high, low))
        rise = sum(_rise(above[name], below[name], each, rows) for name, each in weights.items())
        # Rounding makes the distance that was really moved differ from two steps.
        run = backend.cast(backend.where(is_moved, high - low, 0), "float32")
        return rise / backend.sum(run, axis=1)

    slopes = backend.matrix_transpose(backend.map_range(slope, count))
    return backend.cast(backend.reshape(slopes, shape), dtype)


def _rise(above: Tensor, below: Tensor, weight: Tensor, rows: Any) -> Tensor:
    """Return [rows]. A background that is not finite adds nothing, if it stays or is not used."""
    above, below = backend.cast(above, "float32"), backend.cast(below, "float32")
    change = backend.where((above == below) | (weight == 0), 0.0, (above - below) * weight)
    return backend.sum(backend.reshape(change, [rows, -1]), axis=1)
