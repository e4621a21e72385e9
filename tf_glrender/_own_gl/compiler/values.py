"""GLSL's types. A value of any of them is a flat list of scalars, with a matrix by columns."""

import dataclasses
import functools
import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

from tf_glrender._own_gl.compiler.graph import Graph, Node
from tf_glrender._own_gl.glsl.declarations import tensor_type
from tf_glrender._own_gl.glsl.syntax import SourceError

_KINDS = {"float32": "float", "int32": "int", "uint32": "uint", "bool": "bool"}
_WIDENING = ("int", "uint", "float")


@dataclasses.dataclass(frozen=True)
class Basic:
    """A scalar, vector or matrix; or with another kind, void or sampler2D."""

    kind: str
    rows: int = 1
    columns: int = 1

    @property
    def size(self) -> int:
        return self.rows * self.columns

    def __str__(self) -> str:
        if self.columns > 1:
            return f"mat{self.columns}" + f"x{self.rows}" * (self.rows != self.columns)
        return self.kind if self.rows < 2 else f"{self.kind[0].strip('f')}vec{self.rows}"


@dataclasses.dataclass(frozen=True)
class Array:
    element: "Type"
    length: int  # 0 until an initializer tells.

    @property
    def size(self) -> int:
        return self.length * self.element.size

    def __str__(self) -> str:
        return f"{self.element}[{self.length}]"


@dataclasses.dataclass(frozen=True)
class Struct:
    name: str
    fields: tuple[tuple[str, "Type"], ...]

    @property
    def size(self) -> int:
        return sum(type.size for _, type in self.fields)

    def __str__(self) -> str:
        return self.name


Type: TypeAlias = Basic | Array | Struct

FLOAT, INT, UINT, BOOL, SAMPLER = map(Basic, ("float", "int", "uint", "bool", "sampler2D"))
VOID = Basic("void", 0)


class Value(NamedTuple):
    type: Any
    scalars: Sequence[Any]  # Nodes, or a Sampler.


@functools.cache
def named_type(name: str) -> Basic | None:
    if found := tensor_type(name):
        return Basic(_KINDS[found[0]], *found[1])
    return {"void": VOID, "sampler2D": SAMPLER}.get(name)


def is_numeric(type: Type) -> bool:
    return isinstance(type, Basic) and type.kind in _WIDENING


def is_plain(type: Type) -> bool:
    """Whether it is a scalar, a vector or a matrix."""
    return isinstance(type, Basic) and type.kind in _KINDS.values()


def kinds_of(type: Type) -> list[str]:
    """Return the kind of each scalar."""
    if isinstance(type, Array):
        return kinds_of(type.element) * type.length
    if isinstance(type, Struct):
        return [kind for _, field in type.fields for kind in kinds_of(field)]
    return [type.kind] * type.size


def elements_of(type: Type) -> tuple[Type, int]:
    """Return the type and number of what an index picks from."""
    if isinstance(type, Array):
        return type.element, type.length
    if isinstance(type, Basic) and type.columns > 1:
        return Basic("float", type.rows), type.columns
    if isinstance(type, Basic) and type.rows > 1:
        return Basic(type.kind), type.rows
    raise SourceError(f"a {type} takes no index")


def member_of(type: Type, name: str) -> tuple[Type, list[int]]:
    """Return the type of a field or a swizzle, and where its scalars lie."""
    first = 0
    for own, field in type.fields if isinstance(type, Struct) else ():
        if own == name:
            return field, list(range(first, first + field.size))
        first += field.size
    if isinstance(type, Basic) and type.columns == 1 and len(name) <= 4:
        for letters in ("xyzw", "rgba", "stpq"):
            if set(name) <= set(letters[: type.rows]):
                return Basic(type.kind, len(name)), [letters.index(letter) for letter in name]
    raise SourceError(f"a {type} has no `{name}`")


def common_kind(*kinds: str) -> str:
    return max(kinds, key=_WIDENING.index)


def converts(given: Any, wanted: Any) -> bool:
    """Whether GLSL does so unasked."""
    if given == wanted or not (is_numeric(given) and is_numeric(wanted)):
        return given == wanted
    is_alike = (given.rows, given.columns) == (wanted.rows, wanted.columns)
    return is_alike and common_kind(given.kind, wanted.kind) == wanted.kind


def converted(value: Value, wanted: Type) -> Value:
    if not converts(value.type, wanted):
        raise SourceError(f"a {value.type} does not convert to a {wanted}")
    return value if value.type == wanted else as_kind(value, kinds_of(wanted)[0])


def as_kind(value: Value, kind: str) -> Value:
    own = value.type
    return Value(
        Basic(kind, own.rows, own.columns), [_cast(x, own.kind, kind) for x in value.scalars]
    )


def _cast(x: Node, own: str, kind: str) -> Node:
    graph = x.graph
    if own == kind:
        return x
    if kind == "bool":
        return ~graph("equal" if own == "float" else "int_equal", x, 0)
    if kind == "float":
        return graph("from_uint" if own == "uint" else "from_int", x)
    return graph(f"to_{kind}", x) if own == "float" else x


def zeros(graph: Graph, type: Type) -> Value:
    return Value(type, [graph.constant(0)] * type.size)


def construct(graph: Graph, type: Type, arguments: Sequence[Value]) -> Value:
    if isinstance(type, Basic):
        return _construct_basic(graph, type, arguments)
    if isinstance(type, Array) and arguments:
        is_open = isinstance(type.element, Array) and not type.element.length
        type = Array(arguments[0].type if is_open else type.element, type.length or len(arguments))
    wanted = (
        [type.element] * type.length if isinstance(type, Array) else [x for _, x in type.fields]
    )
    if len(arguments) != len(wanted):
        raise SourceError(f"a {type} is made of {len(wanted)} values, got {len(arguments)}")
    parts = map(converted, arguments, wanted)
    return Value(type, [scalar for part in parts for scalar in part.scalars])


def _construct_basic(graph: Graph, type: Basic, arguments: Sequence[Value]) -> Value:
    given = ", ".join(str(each.type) for each in arguments)
    if not all(map(is_plain, [type, *(each.type for each in arguments)])):
        raise SourceError(f"a {type} cannot be made of ({given})")
    scalars = [x for each in arguments for x in as_kind(each, type.kind).scalars]
    if (
        type.columns > 1
        and len(arguments) == 1
        and (len(scalars) == 1 or arguments[0].type.columns > 1)
    ):
        own = arguments[0].type

        def entry(row: int, column: int) -> Node:
            if own.size > 1 and row < own.rows and column < own.columns:
                return scalars[column * own.rows + row]
            return graph.constant(0.0 if row != column else 1.0 if own.size > 1 else scalars[0])

        return Value(type, [entry(i % type.rows, i // type.rows) for i in range(type.size)])
    if len(scalars) == 1:
        return Value(type, scalars * type.size)
    if len(scalars) < type.size or len(scalars) - arguments[-1].type.size >= type.size:
        raise SourceError(f"a {type} cannot be made of ({given})")
    return Value(type, scalars[: type.size])


def pick(index: Node, candidates: Sequence[Any]) -> Any:
    """An index that is out of range counts as the last."""
    graph, count = index.graph, len(candidates)
    if index.known is not None or all(each is candidates[0] for each in candidates):
        return candidates[min(index.known or 0, count - 1)]
    if not isinstance(candidates[0], Node):
        raise SourceError("samplers are chosen by an index that varies")
    inside = graph.select(graph("uint_less", index, count), index, count - 1)
    if count > 4 and all(each.known is not None for each in candidates):
        return graph("look_up", inside, value=tuple(each.known for each in candidates))
    first = candidates[0]
    if count > 4 and (step := _step_of_loads(candidates)):
        at = graph("int_add", graph("int_multiply", inside, step), first.operands[1])
        return graph("load", first.operands[0], at, value=first.value)
    result = candidates[-1]
    for place in range(count - 1):
        result = graph.select(graph("int_equal", index, place), candidates[place], result)
    return result


def _step_of_loads(nodes: Sequence[Node]) -> int | None:
    """If they are evenly spaced in one tensor, as those of a uniform array are."""
    if any(x.op != "load" or x.operands[0] is not nodes[0].operands[0] for x in nodes):
        return None
    places: list[Any] = [x.operands[1].known for x in nodes]
    steps = {b - a for a, b in itertools.pairwise(places)} if None not in places else ()
    return next(iter(steps)) if len(steps) == 1 else None
