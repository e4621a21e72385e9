"""The gradient that users give for their GL, or for drawing code without one, an error."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from tf_glrender._core.backend import Tensor, backend
from tf_glrender._core.checks import may_match, shape_of
from tf_glrender._core.conversion import dtype_of, is_float
from tf_glrender._own_gl.finite_differences import FiniteDifferences, with_differences

Named = dict[Any, Tensor]


def check_gradient(function: str, gradient: Any) -> None:
    if gradient is not None and not (callable(gradient) or isinstance(gradient, FiniteDifferences)):
        raise TypeError(
            f"{function}: gradient must be a function of (inputs, outputs, upstream), or "
            f"finite_differences(), got {type(gradient).__name__}"
        )


def differentiable(
    function: str,
    compute: Callable[[Named], Named],
    gradient: Callable[[Named, Named, Named], Any] | FiniteDifferences | None,
    inputs: Named,
    constants: Collection[Any],
    batched: Collection[Any],
) -> Named:
    """Return compute(inputs).

    `constants` names the inputs that came as numbers or arrays, and `batched` those that have a
    batch axis.
    """
    names = [n for n, tensor in inputs.items() if is_float(tensor) and n not in constants]
    if isinstance(gradient, FiniteDifferences):
        return with_differences(function, compute, gradient, inputs, names, batched)
    sources = [inputs[name] for name in names]
    if not sources:
        return compute(inputs)
    if gradient is None:
        return _without_gradient(function, compute(inputs), sources)
    output_names: list[Any] = []

    def forward(tensors: Sequence[Tensor]) -> list[Tensor]:
        outputs = compute(dict(zip(inputs, tensors, strict=True)))
        output_names[:] = outputs
        return list(outputs.values())

    def backward(
        tensors: Sequence[Any], results: Sequence[Any], upstream: Sequence[Any], _: Any
    ) -> list[Any]:
        outputs = dict(zip(output_names, results, strict=True))
        incoming = {
            name: backend.zeros(backend.extents(output), dtype_of(output)) if each is None else each
            for (name, output), each in zip(outputs.items(), upstream, strict=True)
            if is_float(output)
        }
        given = dict(zip(inputs, tensors, strict=True))
        found = gradient(given, outputs, incoming)
        _check_names(function, found, names, inputs)
        return [_fit(function, n, found[n], x) if n in names else None for n, x in given.items()]

    results = backend.with_gradient(forward, backward, list(inputs.values()))
    return dict(zip(output_names, results, strict=True))


def _without_gradient(function: str, outputs: Named, sources: list[Tensor]) -> Named:
    message = (
        f"{function} cannot differentiate your GL code; pass gradient=, or stop the gradient at "
        "its result"
    )
    names = [name for name, image in outputs.items() if is_float(image)]
    guarded = backend.without_gradient([outputs[name] for name in names], sources, message)
    return outputs | dict(zip(names, guarded, strict=True))


def _check_names(function: str, found: Any, names: Sequence[Any], inputs: Named) -> None:
    if not isinstance(found, Mapping):
        raise TypeError(
            f"{function}: gradient must return a dict by input name, got {type(found).__name__}"
        )
    if unknown := [name for name in found if name not in inputs]:
        raise ValueError(f"{function}: gradient returned {unknown}; the inputs are {list(inputs)}")
    if missing := [name for name in names if name not in found]:
        raise ValueError(
            f"{function}: gradient returned nothing for {missing}; return None for an input that "
            "is to count as a constant"
        )


def _fit(function: str, name: Any, gradient: Any, source: Tensor) -> Tensor | None:
    if gradient is None:
        return None
    gradient = backend.cast(backend.convert(gradient), dtype_of(source))
    shape = backend.shape(gradient)
    if shape is not None and not may_match(shape, shape_of(source)):
        raise ValueError(
            f"{function}: the gradient of input {name!r} must have its shape {source.shape}, got "
            f"{gradient.shape}; sum over the images that share an input"
        )
    return gradient
