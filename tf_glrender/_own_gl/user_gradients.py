"""The gradient of users' GL: the one that they give, or else an error. It is never zero."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import tensorflow as tf

from tf_glrender._core import operations

Named = dict[Any, tf.Tensor]


def check_gradient(function: str, gradient: Any) -> None:
    if gradient is not None and not callable(gradient):
        raise TypeError(
            f"{function}: gradient must be a function of (inputs, outputs, upstream), got "
            f"{type(gradient).__name__}"
        )


def differentiable(
    function: str,
    compute: Callable[[Named], Named],
    gradient: Callable[[Named, Named, Named], Any] | None,
    inputs: Named,
    constants: Collection[Any],
) -> Named:
    """Return compute(inputs). `constants` names the inputs that came as numbers or arrays."""
    names = [n for n, tensor in inputs.items() if tensor.dtype.is_floating and n not in constants]
    sources = [inputs[name] for name in names]
    if not sources:
        return compute(inputs)
    if gradient is None:
        return _without_gradient(function, compute(inputs), sources)
    output_names: list[Any] = []

    def forward(tensors: Sequence[tf.Tensor]) -> list[tf.Tensor]:
        outputs = compute(dict(zip(inputs, tensors, strict=True)))
        output_names[:] = outputs
        return list(outputs.values())

    def backward(tensors: Sequence[Any], results: list[Any], upstream: Sequence[Any]) -> list[Any]:
        outputs = dict(zip(output_names, results, strict=True))
        incoming = {
            name: tf.zeros_like(output) if each is None else tf.convert_to_tensor(each)
            for (name, output), each in zip(outputs.items(), upstream, strict=True)
            if output.dtype.is_floating
        }
        given = dict(zip(inputs, tensors, strict=True))
        found = gradient(given, outputs, incoming)
        _check_names(function, found, names, inputs)
        return [_fit(function, n, found[n], x) if n in names else None for n, x in given.items()]

    results = operations.with_gradient(forward, backward, list(inputs.values()))
    return dict(zip(output_names, results, strict=True))


def _without_gradient(function: str, outputs: Named, sources: list[tf.Tensor]) -> Named:
    # A raising tf.custom_gradient would also raise when the model is saved.
    message = (
        f"{function} cannot differentiate your GL code; pass gradient=, or apply tf.stop_gradient "
        "to its result"
    )
    linked = tf.identity_n([*outputs.values(), *sources])
    return {
        name: tf.raw_ops.PreventGradient(input=image, message=message)
        if image.dtype.is_floating
        else outputs[name]
        for name, image in zip(outputs, linked, strict=False)
    }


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


def _fit(function: str, name: Any, gradient: Any, source: tf.Tensor) -> tf.Tensor | None:
    if gradient is None:
        return None
    gradient = tf.cast(tf.convert_to_tensor(gradient), source.dtype)
    if not gradient.shape.is_compatible_with(source.shape):
        raise ValueError(
            f"{function}: the gradient of input {name!r} must have its shape {source.shape}, got "
            f"{gradient.shape}; sum over the images that share an input"
        )
    return gradient
