"""The native operations as Python sees them, and the checks that follow from their declarations."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from tf_glrender._core.library import native

Shape = tuple[int | None, ...]

_DECLARATIONS = {each.signature(1).name.removeprefix("Glr"): each for each in native.declarations()}


class Slot(NamedTuple):
    """What each call needs of a native.TensorSpec, whose fields are slow to read."""

    name: str
    item: int | None
    dtype: str


def flatten(slots: list[Slot], values: Mapping[str, Any]) -> list[Any]:
    """By name, a value is a tensor, or a list of them for an argument that has several items."""
    return [values[name] if item is None else values[name][item] for name, item, _ in slots]


def gather(slots: list[Slot], tensors: Iterable[Any]) -> dict[str, Any]:
    """Undo `flatten`."""
    values: dict[str, Any] = {}
    for (name, item, _), tensor in zip(slots, tensors, strict=True):
        if item is None:
            values[name] = tensor
        else:
            values.setdefault(name, []).append(tensor)
    return values


class Operation:
    def __init__(self, signature: native.Signature) -> None:
        self.signature = signature
        self.function = signature.function
        inputs, outputs = signature.inputs, signature.outputs
        self.inputs = [Slot(spec.name, spec.item, spec.dtype) for spec in inputs]
        self.outputs = [Slot(spec.name, spec.item, spec.dtype) for spec in outputs]
        # Of a gradient: the inputs that it is for.
        self.sources = [self.inputs[spec.source] for spec in outputs if spec.source is not None]
        self.input_types = {slot.name: slot.dtype for slot in self.inputs}
        self.attribute_names = tuple(spec.name for spec in signature.attributes)
        self.text_names = tuple(spec.name for spec in signature.attributes if not spec.choices)
        self._choices = [(spec.name, spec) for spec in signature.attributes if spec.choices]
        self._cached_check = functools.lru_cache(maxsize=32)(self._check)  # Loops repeat.

    def check(self, shapes: Sequence[Any], values: Mapping[str, Any]) -> list[Shape]:
        """Return the shapes of the outputs for those of the inputs, or raise for what is wrong."""
        for name in self.attribute_names:
            if not isinstance(values[name], str):
                raise TypeError(
                    f"{self.function}: {name} must be a Python string, got {values[name]!r}"
                )
        return self._cached_check(tuple(shapes), *[values[name] for name, _ in self._choices])

    def _check(self, shapes: Sequence[Shape], *choices: str) -> list[Shape]:
        try:
            for (_, spec), choice in zip(self._choices, choices, strict=True):
                spec.check(choice)
            found = self.signature.infer_shapes(
                [[-1 if n is None else n for n in s] for s in shapes]
            )
        except (TypeError, ValueError) as error:
            raise type(error)(f"{self.function}: {error}") from None
        return [tuple(None if n < 0 else n for n in shape) for shape in found]


@functools.cache
def declared(name: str, items: int = 1) -> Operation:
    """Return the operation that cc/ declares as `name`, with so many items in its list."""
    return Operation(_DECLARATIONS[name].signature(items))


def choices_of(name: str, attribute: str) -> tuple[str, ...]:
    """Return what an operation's attribute may be. The first is its default."""
    specs = declared(name).signature.attributes
    return tuple(next(spec.choices for spec in specs if spec.name == attribute))
