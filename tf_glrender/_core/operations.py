"""Calls native operations, each with the gradient that its declaration implies.

This runs on every eager call, so whatever the declarations settle is worked out once.
"""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

from tf_glrender._core.backend import Tensor, backend
from tf_glrender._core.declarations import Operation, declared, flatten, gather
from tf_glrender._core.protocol import Wanted


def call(name: str, *, gradient_name: str | None = None, **arguments: Any) -> dict[str, Any]:
    """Run an operation, and return its outputs by name. Its gradient is usually `name`Gradient."""
    forward, inputs, attributes = _checked(name, arguments)
    if not backend.is_recording():
        return gather(forward.outputs, backend.run(forward, attributes, inputs))
    gradient = _gradient_of(forward, gradient_name or f"{name}Gradient")
    results = backend.with_gradient(
        functools.partial(backend.run, forward, attributes),
        functools.partial(gradient.differentiate, arguments),
        inputs,
    )
    return gather(forward.outputs, results)


def call_without_gradient(name: str, **arguments: Any) -> dict[str, Any]:
    """Run an operation that has no gradient of its own. The caller must see to one."""
    operation, inputs, attributes = _checked(name, arguments)
    return gather(operation.outputs, backend.run(operation, attributes, inputs))


def attach_gradient(name: str, key: str, **arguments: Any) -> Tensor:
    """Return the argument `key` unchanged, with the gradient for another that an operation gives.

    The operation's last inputs are `key` and its gradient, and it has one output.
    """
    arguments[f"{key}_gradient"] = arguments[key]
    backward, inputs, attributes = _checked(name, arguments)
    if not backend.is_recording():
        return arguments[key]
    (source,) = backward.sources

    def compute(given: Sequence[Tensor]) -> list[Tensor]:
        return [backend.unchanged(given[-1], given[source], backward.function)]

    def differentiate(given: Sequence[Tensor], _: Any, upstream: Any, wanted: Wanted) -> list[Any]:
        gradients = [*[None] * (len(given) - 1), *upstream]
        if wanted[source] is not False:
            (gradients[source],) = backend.run(backward, attributes, [*given, *upstream])
        return gradients

    return backend.with_gradient(compute, differentiate, inputs[:-1])[0]


def _checked(name: str, arguments: Mapping[str, Any]) -> tuple[Operation, list[Tensor], Any]:
    """Return the operation, and those of the arguments that it has a use for, in its order."""
    operation = declared(name, 1)
    if operation.listed:
        operation = declared(name, len(arguments[operation.listed]))
    inputs = flatten(operation.inputs, arguments)
    attributes = tuple(map(arguments.__getitem__, operation.attribute_names))
    operation.check(attributes, tuple(map(backend.shape, inputs)))
    return operation, inputs, attributes


class _Gradient:
    """How a backward operation's arguments come from a forward call, and where its results go."""

    def __init__(self, forward: Operation, name: str) -> None:
        self._backward = backward = declared(name, forward.items)
        at_hand = [(slot.name, slot.item) for slot in forward.inputs + forward.outputs]
        at_hand += [(f"{slot.name}_gradient", slot.item) for slot in forward.outputs]
        place_of = {key: place for place, key in enumerate(at_hand)}
        self._places = [place_of[slot.name, slot.item] for slot in backward.inputs]
        self._sources = [self._places[index] for index in backward.sources]
        self._is_narrow = all(slot.dtype in ("float16", "uint8") for slot in forward.outputs)

    def differentiate(
        self,
        arguments: Mapping[str, Any],
        inputs: Sequence[Tensor],
        results: Sequence[Tensor],
        upstream: Sequence[Any],
        wanted: Wanted,
    ) -> list[Any]:
        if self._is_narrow:
            upstream = [backend.cast(each, "float32") for each in upstream]
        at_hand = [*inputs, *results, *upstream]
        # A result stands in for its gradient where there is none, and is then not read.
        given = [at_hand[place] is not None for place in self._places]
        tensors = [
            at_hand[place if is_given else place - len(results)]
            for place, is_given in zip(self._places, given, strict=True)
        ]
        needs = [wanted[source] for source in self._sources]
        gradients = [None] * len(inputs)
        for need in (True, None):
            if need not in needs:
                continue
            flags = {"given": given, "wanted": [each is need for each in needs]}
            attributes = [
                "".join(["01"[flag] for flag in flags[name]]) if name in flags else arguments[name]
                for name in self._backward.attribute_names
            ]
            found = backend.run(self._backward, tuple(attributes), tensors)
            for source, each, gradient in zip(self._sources, needs, found, strict=True):
                if each is need:
                    gradients[source] = gradient
        return gradients


_gradient_of = functools.cache(_Gradient)
