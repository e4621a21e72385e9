"""GLSL's operators, on values."""

import functools
import operator
from collections.abc import Callable, Sequence

from tf_glrender._own_gl.compiler.graph import Node
from tf_glrender._own_gl.compiler.values import (
    BOOL,
    Basic,
    Value,
    as_kind,
    common_kind,
    converted,
    converts,
    is_numeric,
    kinds_of,
)
from tf_glrender._own_gl.glsl.syntax import SourceError

# The operations for floats, ints and uints.
_OPS = {
    "+": ("add", "int_add", "int_add"),
    "-": ("subtract", "int_subtract", "int_subtract"),
    "*": ("multiply", "int_multiply", "int_multiply"),
    "/": ("divide", "int_divide", "uint_divide"),
    "<": ("less", "int_less", "uint_less"),
    "&": (None, "and", "and"),
    "|": (None, "or", "or"),
    "^": (None, "xor", "xor"),
    "<<": (None, "shift_left", "shift_left"),
    ">>": (None, "int_shift_right", "uint_shift_right"),
}


def on_scalars(symbol: str, kind: str, a: Node, b: Node) -> Node:
    graph = a.graph
    if symbol in ("==", "!="):
        is_equal = graph("equal" if kind == "float" else "int_equal", a, b)
        return is_equal if symbol == "==" else ~is_equal
    if symbol in (">", ">="):
        return on_scalars(symbol.replace(">", "<"), kind, b, a)
    if symbol == "<=":
        return a <= b if kind == "float" else ~on_scalars("<", kind, b, a)
    if symbol == "%" and kind != "float":
        return graph("int_subtract", a, graph("int_multiply", on_scalars("/", kind, a, b), b))
    op = _OPS[symbol][("float", "int", "uint").index(kind)] if symbol in _OPS else None
    if op is None:
        raise SourceError(f"`{symbol}` takes integers")
    return graph(op, a, b)


def dot(a: Sequence[Node], b: Sequence[Node]) -> Node:
    return functools.reduce(operator.add, map(operator.mul, a, b))


def each(function: Callable[..., Node], *values: Value) -> list[Node]:
    """For each component. A scalar stands for all of them."""
    shapes = {(x.type.rows, x.type.columns) for x in values} - {(1, 1)}
    if len(shapes) > 1:
        raise SourceError(f"the sizes of {' and '.join(str(x.type) for x in values)} differ")
    count = max(x.type.size for x in values)
    return [function(*(x.scalars[i % x.type.size] for x in values)) for i in range(count)]


def shaped_like(kind: str, *values: Value) -> Basic:
    largest = max((x.type for x in values), key=lambda type: type.size)
    return Basic(kind, largest.rows, largest.columns)


def binary(symbol: str, a: Value, b: Value) -> Value:
    if symbol in ("==", "!="):
        a, b = alike(a, b)
        tests = map(functools.partial(on_scalars, "=="), kinds_of(a.type), a.scalars, b.scalars)
        is_equal = functools.reduce(operator.and_, tests)
        return Value(BOOL, [is_equal if symbol == "==" else ~is_equal])
    if symbol == "^^":
        return binary("!=", converted(a, BOOL), converted(b, BOOL))
    is_order = symbol in ("<", ">", "<=", ">=")
    if not all(is_numeric(x.type) and (x.type.size == 1 or not is_order) for x in (a, b)):
        raise SourceError(f"`{symbol}` does not take a {a.type} and a {b.type}")
    kind = common_kind(a.type.kind, b.type.kind)
    if symbol in ("<<", ">>") and kind != "float":
        kind = a.type.kind
    a, b = as_kind(a, kind), as_kind(b, kind)
    if symbol == "*" and min(a.type.size, b.type.size) > 1 and a.type.columns * b.type.columns > 1:
        return _matrix_product(a, b)
    scalars = each(functools.partial(on_scalars, symbol, kind), a, b)
    return Value(shaped_like("bool" if is_order else kind, a, b), scalars)


def alike(a: Value, b: Value) -> tuple[Value, Value]:
    return (converted(a, b.type), b) if converts(a.type, b.type) else (a, converted(b, a.type))


def _matrix_product(a: Value, b: Value) -> Value:
    rows, inner = (a.type.rows, a.type.columns) if a.type.columns > 1 else (1, a.type.rows)
    if inner != b.type.rows:
        raise SourceError(f"a {a.type} cannot multiply a {b.type}")
    scalars = [
        dot(a.scalars[row::rows], b.scalars[column * inner : (column + 1) * inner])
        for column in range(b.type.columns)
        for row in range(rows)
    ]
    return Value(
        Basic("float", rows, b.type.columns) if rows > 1 else Basic("float", len(scalars)), scalars
    )


def prefix(symbol: str, a: Value) -> Value:
    if symbol == "!":
        return Value(BOOL, [~converted(a, BOOL).scalars[0]])
    if not is_numeric(a.type) or (symbol == "~" and a.type.kind == "float"):
        raise SourceError(f"`{symbol}` does not take a {a.type}")

    def apply(x: Node) -> Node:
        if symbol == "~":
            return x.graph("xor", x, -1)
        return -x if a.type.kind == "float" else x.graph("int_subtract", 0, x)

    return a if symbol == "+" else Value(a.type, each(apply, a))
