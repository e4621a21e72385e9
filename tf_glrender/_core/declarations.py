"""The native operations as Python sees them, and the checks that follow from their declarations."""

import functools
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from tf_glrender._core.library import native

Shape = tuple[int | None, ...]

DECLARATIONS = {each.signature().name.removeprefix("Glr"): each for each in native.declarations()}


class Slot(NamedTuple):
    """What each call needs of a native.TensorSpec, whose fields are slow to read."""

    name: str
    item: int | None
    dtype: str


def gather(slots: list[Slot], tensors: Iterable[Any]) -> dict[str, Any]:
    """By name, a value is a tensor, or a list of them for an argument that has several items."""
    values: dict[str, Any] = {}
    for (name, item, _), tensor in zip(slots, tensors, strict=True):
        if item is None:
            values[name] = tensor
        else:
            values.setdefault(name, []).append(tensor)
    return values


def picker(keys: Sequence[Any]) -> Callable[[Any], tuple[Any, ...]]:
    """Return a quick function that gives the items at these keys."""
    return operator.itemgetter(*keys) if len(keys) > 1 else lambda x: (x[keys[0]],) if keys else ()


class Operation:
    def __init__(self, declaration: native.Declaration, lengths: tuple[int, ...]) -> None:
        self.signature = signature = declaration.signature(lengths)
        self.declaration, self.lengths = declaration, lengths
        self.name = signature.name.removeprefix("Glr")
        self.function = signature.function
        inputs, outputs = signature.inputs, signature.outputs
        self.inputs = [Slot(spec.name, spec.item, spec.dtype) for spec in inputs]
        self.outputs = [Slot(spec.name, spec.item, spec.dtype) for spec in outputs]
        # Of a gradient: the places of the inputs that it is for.
        self.sources = [spec.source for spec in outputs if spec.source is not None]
        prototype = declaration.signature()
        # An input of each list.
        self.listed = list({x.list: x.name for x in prototype.inputs if x.item == 0}.values())
        self.argument_names = [spec.name for spec in prototype.inputs]  # Empty lists have no slot.
        self.attribute_names = tuple(spec.name for spec in signature.attributes)
        self._cached_check = functools.lru_cache(maxsize=32)(self._check)  # Loops repeat.
        self.attributes_in = picker(self.attribute_names)
        self._pick_inputs = picker([slot.name for slot in self.inputs])
        self._output_names = [slot.name for slot in self.outputs]

    def inputs_in(self, values: Mapping[str, Any]) -> list[Any]:
        """Undo `gather`."""
        if not self.listed:
            return list(self._pick_inputs(values))
        return [values[name] if i is None else values[name][i] for name, i, _ in self.inputs]

    def by_name(self, outputs: Iterable[Any]) -> dict[str, Any]:
        if not self.listed:
            return dict(zip(self._output_names, outputs))  # noqa: B905  # The keyword is slow.
        return gather(self.outputs, outputs)

    def check(self, attributes: tuple[Any, ...], shapes: tuple[Any, ...]) -> list[Shape]:
        """Return the shapes of the outputs for those of the inputs, or raise for what is wrong."""
        try:
            return self._cached_check(attributes, shapes)
        except TypeError:  # Perhaps only the cache's, for an attribute that has no hash.
            pass
        return self._check(attributes, shapes)

    def output_shapes(self, shapes: Sequence[Sequence[Any]]) -> list[list[Any]]:
        """The same without the checks, for inputs whose extents may be a framework's symbols."""

        def find(extent: native.Extent) -> Any:
            given = [shapes[source.input][source.axis] for source in extent.sources]
            return next((each for each in given if each != 1), 1 if given else extent.fixed)

        traced = self.signature.trace_extents([len(shape) for shape in shapes])
        return [list(map(find, extents)) for extents in traced]

    def xla_attributes(self, attributes: Sequence[str]) -> dict[str, str]:
        """Return them by name. A custom call must also be told how long its lists are."""
        named = dict(zip(self.attribute_names, attributes, strict=True))
        if len(lists := self.signature.lists) > 1:
            named |= zip(lists, map(str, self.lengths), strict=True)
        return named

    def _check(self, attributes: Sequence[Any], shapes: Sequence[Shape]) -> list[Shape]:
        try:
            for spec, value in zip(self.signature.attributes, attributes, strict=True):
                if not isinstance(value, str):
                    raise TypeError(f"{spec.name} must be a Python string, got {value!r}")
                spec.check(value)
            known = [[-1 if n is None else n for n in shape] for shape in shapes]
            found = self.signature.infer_shapes(known)
        except (TypeError, ValueError) as error:
            raise type(error)(f"{self.function}: {error}") from None
        return [tuple(None if n < 0 else n for n in shape) for shape in found]


@functools.cache
def declared(name: str, lengths: tuple[int, ...] = (1,), /) -> Operation:
    """Return the operation that cc/ declares as `name`, with lists of these lengths."""
    return Operation(DECLARATIONS[name], lengths)


def choices_of(name: str, attribute: str) -> tuple[str, ...]:
    """Return what an operation's attribute may be. The first is its default."""
    specs = declared(name).signature.attributes
    return tuple(next(spec.choices for spec in specs if spec.name == attribute))
