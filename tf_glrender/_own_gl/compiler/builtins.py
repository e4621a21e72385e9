"""The built-in functions that are close to the machine's operations. builtins.glsl has the rest."""

import functools
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

from tf_glrender._own_gl.compiler.graph import Node
from tf_glrender._own_gl.compiler.operators import dot, each, on_scalars, shaped_like
from tf_glrender._own_gl.compiler.values import (
    BOOL,
    FLOAT,
    UINT,
    Basic,
    Value,
    as_kind,
    common_kind,
    is_numeric,
    is_plain,
)

# What a function takes: a letter for each argument, and then for the result. f, i, u and b are
# kinds. n is any numbers and z any integers, brought to one kind, which the function gets first.
_KINDS = {"f": "float", "i": "int", "u": "uint", "b": "bool"}


def _op(name: str) -> Callable[..., Node]:
    return lambda *x: x[0].graph(name, *x)


def _min(kind: str, a: Node, b: Node) -> Node:
    return (
        a.graph("min", a, b)
        if kind == "float"
        else a.graph.select(on_scalars("<", kind, b, a), b, a)
    )


def _max(kind: str, a: Node, b: Node) -> Node:
    return (
        a.graph("max", a, b)
        if kind == "float"
        else a.graph.select(on_scalars("<", kind, a, b), b, a)
    )


def _abs(kind: str, x: Node) -> Node:
    return x.graph("abs", x) if kind == "float" else _max(kind, x, x.graph("int_subtract", 0, x))


def _sign(kind: str, x: Node) -> Node:
    graph, one = x.graph, 1.0 if kind == "float" else 1
    above, below = (on_scalars(symbol, kind, x, graph.constant(0)) for symbol in "><")
    return graph.select(above, one, graph.select(below, -one, 0))


def difference(x: Node, axis: int, is_coarse: bool) -> Node:
    """Across the lane's quad, along columns (0) or rows (1). A coarse one serves all four."""
    graph = x.graph

    def is_second(along: int) -> Node:
        return graph("and", graph("place", value=along), 1)

    step = graph("swap", x, value=1 + axis) - x
    step = graph.select(is_second(axis), -step, step)
    return (
        graph.select(is_second(1 - axis), graph("swap", step, value=2 - axis), step)
        if is_coarse
        else step
    )


def _low_bits(count: Node) -> Node:
    graph = count.graph
    below = graph("int_subtract", graph("shift_left", 1, count), 1)
    return graph.select(graph("int_equal", count, 32), -1, below)


def _extract(kind: str, x: Node, offset: Node, count: Node) -> Node:
    graph, spare = x.graph, x.graph("int_subtract", 32, count)
    top = graph("shift_left", x, graph("int_subtract", spare, offset))
    return graph.select(graph("int_equal", count, 0), 0, on_scalars(">>", kind, top, spare))


def _insert(kind: str, x: Node, new: Node, offset: Node, count: Node) -> Node:
    graph = x.graph
    changed = graph("xor", x, graph("shift_left", new, offset))
    return graph("xor", x, graph("and", changed, graph("shift_left", _low_bits(count), offset)))


def _reverse(kind: str, x: Node) -> Node:
    graph = x.graph
    for shift in (1, 2, 4, 8, 16):
        mask = (2**32 - 1) // (2**shift + 1)
        up = graph("shift_left", graph("and", x, mask), shift)
        x = graph("or", up, graph("and", graph("uint_shift_right", x, shift), mask))
    return x


def _highest_bit(kind: str, x: Node) -> Node:
    graph = x.graph
    return graph(
        "highest_bit", graph("xor", x, graph("int_shift_right", x, 31)) if kind == "int" else x
    )


_SAME_NAME = ("floor", "round", "sqrt", "sin", "cos", "tan", "asin", "acos", "tanh")
_ORDERS = {"lessThan": "<", "lessThanEqual": "<=", "greaterThan": ">", "greaterThanEqual": ">="}

_FOR_EACH_COMPONENT: list[tuple[str, str, Callable[..., Node]]] = [
    *((name, "ff", _op(name)) for name in _SAME_NAME),
    ("inversesqrt", "ff", _op("inverse_sqrt")),
    ("exp2", "ff", _op("exp")),
    ("log2", "ff", _op("log")),
    ("pow", "fff", _op("pow")),
    ("atan", "fff", _op("atan")),
    ("matrixCompMult", "fff", operator.mul),
    ("ldexp", "fff", lambda x, exponent: x * x.graph("exp", exponent)),
    ("abs", "nn", _abs),
    ("sign", "nn", _sign),
    ("min", "nnn", _min),
    ("max", "nnn", _max),
    ("clamp", "nnnn", lambda kind, x, low, high: _min(kind, _max(kind, x, low), high)),
    ("mix", "nnbn", lambda kind, a, b, is_second: a.graph.select(is_second, b, a)),
    ("mix", "bbbb", lambda a, b, is_second: a.graph.select(is_second, b, a)),
    ("mix", "ffff", lambda a, b, share: a * (1.0 - share) + b * share),
    ("step", "fff", lambda edge, x: x.graph.select(x < edge, 0.0, 1.0)),
    ("isnan", "fb", lambda x: ~x.graph("equal", x, x)),
    ("isinf", "fb", lambda x: x.graph("equal", x.graph("abs", x), math.inf)),
    *((name, "nnb", functools.partial(on_scalars, symbol)) for name, symbol in _ORDERS.items()),
    ("equal", "nnb", functools.partial(on_scalars, "==")),
    ("equal", "bbb", functools.partial(on_scalars, "==", "bool")),
    ("notEqual", "nnb", functools.partial(on_scalars, "!=")),
    ("notEqual", "bbb", functools.partial(on_scalars, "!=", "bool")),
    ("not", "bb", operator.invert),
    ("intBitsToFloat", "if", lambda x: x),
    ("uintBitsToFloat", "uf", lambda x: x),
    ("bitCount", "zi", lambda kind, x: x.graph("count_bits", x)),
    ("findMSB", "zi", _highest_bit),
    (
        "findLSB",
        "zi",
        lambda _, x: _highest_bit("uint", x.graph("and", x, x.graph("int_subtract", 0, x))),
    ),
    ("bitfieldExtract", "ziiz", _extract),
    ("bitfieldInsert", "zziiz", _insert),
    ("bitfieldReverse", "zz", _reverse),
    *(
        (
            f"dFd{letter}{grain}",
            "ff",
            functools.partial(difference, axis=axis, is_coarse=grain == "Coarse"),
        )
        for axis, letter in enumerate("xy")
        for grain in ("Fine", "Coarse")
    ),
]


def _apply(letters: str, function: Callable[..., Node], arguments: Sequence[Value]) -> Value | None:
    if len(arguments) != len(letters) - 1 or not all(is_plain(x.type) for x in arguments):
        return None
    pairs = list(zip(letters, arguments, strict=False))
    open_kinds = [x.type.kind for letter, x in pairs if letter in "nz"]
    if "bool" in open_kinds or ("z" in letters and "float" in open_kinds):
        return None
    kinds = _KINDS | dict.fromkeys("nz", common_kind("int", *open_kinds))
    for letter, x in pairs:
        kind = kinds[letter]
        widens = is_numeric(x.type) and kind != "bool" and common_kind(kind, x.type.kind) == kind
        if x.type.kind != kind and not widens:
            return None
    if open_kinds:
        function = functools.partial(function, kinds["n"])
    scalars = each(function, *(as_kind(x, kinds[letter]) for letter, x in pairs))
    return Value(shaped_like(kinds[letters[-1]], *arguments), scalars)


def _determinant(columns: Sequence[Sequence[Node]]) -> Any:
    if len(columns) == 1:
        return columns[0][0]
    return dot(columns[0], [_cofactor(columns, row, 0) for row in range(len(columns))])


def _cofactor(columns: Sequence[Sequence[Node]], row: int, column: int) -> Node:
    rest = [[*x[:row], *x[row + 1 :]] for i, x in enumerate(columns) if i != column]
    return -_determinant(rest) if (row + column) % 2 else _determinant(rest)


def _of_matrix(name: str, matrix: Value) -> Value | None:
    rows, count = matrix.type.rows, matrix.type.columns
    columns = [matrix.scalars[i * rows : (i + 1) * rows] for i in range(count)]
    if name == "transpose":
        return Value(
            Basic("float", count, rows), [x for row in zip(*columns, strict=True) for x in row]
        )
    if rows != count or name not in ("determinant", "inverse"):
        return None
    if name == "determinant":
        return Value(FLOAT, [_determinant(columns)])
    scale = 1.0 / _determinant(columns)
    return Value(
        matrix.type, [scale * _cofactor(columns, i // rows, i % rows) for i in range(rows**2)]
    )


def _of_bits(name: str, value: Value, line: int) -> Value | None:
    """What follows from a float's bits has no derivative, so each such place is marked."""
    bits = [x.graph("bits_of", x, value=(name, line)) for x in value.scalars]
    graph = bits[0].graph
    if name == "packHalf2x16" and len(bits) == 2:
        low, high = (graph("to_half", x) for x in bits)
        return Value(UINT, [graph("or", low, graph("shift_left", high, 16))])
    kind = {"floatBitsToInt": "int", "floatBitsToUint": "uint"}.get(name)
    return Value(shaped_like(kind, value), bits) if kind else None


def call(name: str, arguments: Sequence[Value], line: int) -> Value | None:
    """Return None if no such function takes those arguments."""
    for own, letters, function in _FOR_EACH_COMPONENT:
        if own == name and (result := _apply(letters, function, arguments)):
            return result
    types = [each.type for each in arguments]
    if not types or not all(map(is_plain, types)):
        return None
    if name in ("any", "all") and len(types) == 1 and types[0].kind == "bool":
        combine = operator.or_ if name == "any" else operator.and_
        return Value(BOOL, [functools.reduce(combine, arguments[0].scalars)])
    if not all(map(is_numeric, types)):
        return None
    first, *rest = (as_kind(each, "float") for each in arguments)
    if name == "dot" and [each.type for each in rest] == [first.type]:
        return Value(FLOAT, [dot(first.scalars, rest[0].scalars)])
    if name == "outerProduct" and len(rest) == 1:
        products = [x * y for y in rest[0].scalars for x in first.scalars]
        return Value(Basic("float", first.type.rows, rest[0].type.rows), products)
    if name.startswith(("floatBitsTo", "packHalf")) and not rest:
        return _of_bits(name, first, line)
    return _of_matrix(name, first) if first.type.columns > 1 and not rest else None
