"""Calls native operations, each with the gradient that its declaration implies.

This runs on every eager call, so whatever the declarations settle is worked out once.
"""

import functools
import itertools
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from tf_glrender._core.backend import Tensor, backend
from tf_glrender._core.declarations import Operation, declared, picker
from tf_glrender._core.protocol import Wanted

_NONES = itertools.repeat(None)


def call(name: str, *, gradient_name: str | None = None, **arguments: Any) -> dict[str, Any]:
    """Run an operation, and return its outputs by name. Its gradient is usually `name`Gradient."""
    forward, inputs, attributes = _checked(name, arguments)
    if not backend.is_recording():
        return forward.by_name(backend.run(forward, attributes, inputs))
    gradient = _gradient_of(forward, gradient_name or name + "Gradient")
    results = backend.with_gradient(
        functools.partial(backend.run, forward, attributes),
        functools.partial(gradient.differentiate, gradient.options_in(arguments)),
        inputs,
    )
    return forward.by_name(results)


def call_without_gradient(name: str, **arguments: Any) -> dict[str, Any]:
    """Run an operation that has no gradient of its own. The caller must see to one."""
    operation, inputs, attributes = _checked(name, arguments)
    return operation.by_name(backend.run(operation, attributes, inputs))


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
    operation = declared(name)
    if operation.listed:
        operation = declared(name, tuple(len(arguments[each]) for each in operation.listed))
    inputs = operation.inputs_in(arguments)
    attributes = operation.attributes_in(arguments)
    operation.check(attributes, tuple(map(backend.shape, inputs)))
    return operation, inputs, attributes


class _Pass(NamedTuple):
    """One run of a backward operation."""

    pick: Callable[[Any], Any]  # Its inputs, from the forward call's inputs, results and upstream.
    attributes: tuple[str, ...]
    sources: list[tuple[int, int]]  # Each wanted output, and the input that it is the gradient of.


class _Gradient:
    """How a backward operation's arguments come from a forward call, and where its results go."""

    def __init__(self, forward: Operation, name: str) -> None:
        self._forward, self._backward = forward, declared(name, forward.lengths)
        self._is_narrow = all(slot.dtype in ("float16", "uint8") for slot in forward.outputs)
        self._passes = functools.lru_cache(maxsize=64)(self._plan)
        self._options = [x for x in self._backward.attribute_names if x not in ("given", "wanted")]
        self.options_in = picker(self._options)  # Of the forward call's arguments.

    def differentiate(
        self,
        options: tuple[str, ...],
        inputs: Sequence[Tensor],
        results: Sequence[Tensor],
        upstream: Sequence[Any],
        wanted: Wanted,
    ) -> list[Any]:
        if self._is_narrow:
            upstream = [backend.cast(each, "float32") for each in upstream]
        at_hand, gradients = [*inputs, *results, *upstream], [None] * len(inputs)
        is_missing = map(operator.is_, upstream, _NONES)
        for pick, attributes, sources in self._passes(options, wanted, *is_missing):
            found = backend.run(self._backward, attributes, pick(at_hand))
            for output, source in sources:
                gradients[source] = found[output]
        return gradients

    def _plan(self, options: tuple[str, ...], wanted: Wanted, *is_missing: bool) -> list[_Pass]:
        forward, backward = self._forward, self._backward
        at_hand = [(slot.name, slot.item) for slot in forward.inputs + forward.outputs]
        missing = {len(at_hand) + index for index, flag in enumerate(is_missing) if flag}
        at_hand += [(f"{slot.name}_gradient", slot.item) for slot in forward.outputs]
        place_of = {key: place for place, key in enumerate(at_hand)}
        places = [place_of[slot.name, slot.item] for slot in backward.inputs]
        given = _digits(place not in missing for place in places)
        # A result holds the place of a gradient that it lacks, and is not read.
        places = [place - len(is_missing) * (place in missing) for place in places]
        sources = [places[index] for index in backward.sources]
        named = dict(zip(self._options, options, strict=True), given=given)
        passes = []
        for need in (True, None):
            if own := [pair for pair in enumerate(sources) if wanted[pair[1]] is need]:
                named["wanted"] = _digits(wanted[source] is need for source in sources)
                passes.append(
                    _Pass(
                        picker(places), tuple(map(named.__getitem__, backward.attribute_names)), own
                    )
                )
        return passes


def _digits(flags: Iterable[bool]) -> str:
    """Return the attribute for these. If all are set, that is its default, the empty text."""
    digits = "".join("01"[flag] for flag in flags)
    return digits if "0" in digits else ""


_gradient_of = functools.cache(_Gradient)
