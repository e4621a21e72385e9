"""Calls native operations, each with the gradient that its declaration implies."""

from collections.abc import Mapping, Sequence
from typing import Any

from tf_glrender._core.backend import Tensor, backend
from tf_glrender._core.declarations import Operation, Shape, Slot, declared, flatten, gather
from tf_glrender._core.protocol import Wanted


def call(name: str, *, gradient_name: str | None = None, **arguments: Any) -> dict[str, Any]:
    """Run an operation, and return its outputs by name. Its gradient is usually `name`Gradient."""
    items = _count_items(arguments)
    forward = declared(name, items)
    if not backend.is_recording():
        return gather(forward.outputs, _run(forward, arguments))
    backward = declared(gradient_name or f"{name}Gradient", items)

    def compute(tensors: Sequence[Tensor]) -> list[Tensor]:
        return _run(forward, arguments | gather(forward.inputs, tensors))

    def differentiate(
        tensors: Sequence[Tensor],
        results: Sequence[Tensor],
        upstream: Sequence[Any],
        wanted: Wanted,
    ) -> list[Any]:
        values = arguments | gather(forward.inputs, tensors) | gather(forward.outputs, results)
        for slot, gradient in zip(forward.outputs, upstream, strict=True):
            if dtype := backward.input_types.get(key := f"{slot.name}_gradient"):
                values[key] = backend.cast(gradient, dtype)
        found = _run_backward(backward, values, dict(zip(forward.inputs, wanted, strict=True)))
        return [found.get(slot) for slot in forward.inputs]

    results = backend.with_gradient(compute, differentiate, flatten(forward.inputs, arguments))
    return gather(forward.outputs, results)


def call_without_gradient(name: str, **arguments: Any) -> dict[str, Any]:
    """Run an operation that has no gradient of its own. The caller must see to one."""
    operation = declared(name, _count_items(arguments))
    return gather(operation.outputs, _run(operation, arguments))


def attach_gradient(
    name: str, key: str, source: str, tensors: Mapping[str, Tensor], **attributes: str
) -> Tensor:
    """Return the tensor `key` unchanged, with a gradient for `source` that an operation gives."""
    backward = declared(name)
    _check(backward, {**tensors, **attributes, f"{key}_gradient": tensors[key]})
    if not backend.is_recording():
        return tensors[key]
    names = [key, source, *(name for name in tensors if name not in (key, source))]

    def compute(given: Sequence[Tensor]) -> list[Tensor]:
        return [backend.unchanged(given[0], given[1], backward.function)]

    def differentiate(
        given: Sequence[Tensor], _: Any, upstream: Sequence[Any], wanted: Wanted
    ) -> list[Any]:
        values = dict(zip(names, given, strict=True), **attributes)
        values[f"{key}_gradient"] = upstream[0]
        of_source = None if wanted[1] is False else _run(backward, values)[0]
        return [upstream[0], of_source, *[None] * (len(names) - 2)]

    return backend.with_gradient(compute, differentiate, [tensors[name] for name in names])[0]


def _count_items(arguments: Mapping[str, Any]) -> int:
    return max([len(value) for value in arguments.values() if type(value) is list], default=1)


def _check(operation: Operation, values: Mapping[str, Any]) -> list[Shape]:
    return operation.check([*map(backend.shape, flatten(operation.inputs, values))], values)


def _run(operation: Operation, values: Mapping[str, Any]) -> list[Tensor]:
    """Run it on those of `values` that it has a use for."""
    return backend.run(operation, values, _check(operation, values))


def _run_backward(
    backward: Operation, values: dict[str, Any], wanted: Mapping[Slot, bool | None]
) -> dict[Slot, Tensor]:
    """Return the wanted gradients, by the input that they are for."""
    found = {}
    for need in (True, None):
        flags = [wanted[slot] is need for slot in backward.sources]
        if any(flags):
            values["wanted"] = "".join(["01"[flag] for flag in flags])
            outputs = zip(backward.sources, _run(backward, values), flags, strict=True)
            found.update({slot: gradient for slot, gradient, flag in outputs if flag})
    return found
