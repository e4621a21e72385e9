"""The derivative of each operation on floats.

Gradients are multiplied by `gain`, for which 0 times anything is 0. So the NaN of a branch that was
not taken never spreads, and neither does the infinite slope of length() at the origin. Where a
slope itself is infinite, as that of sqrt at 0, it counts as 0.
"""

import math
from collections.abc import Callable

from tf_glrender._own_gl.compiler.graph import Node, Number

_LN2 = math.log(2)


def _inverse(x: Node) -> Node:
    return x.graph("inverse", x)


def _gain(a: Node, b: Node) -> Node:
    return a.graph("gain", a, b, 0.0)


def _arc_slope(x: Node) -> Node:
    return _inverse(x.graph("sqrt", 1.0 - x * x))


def _power_slope(y: Node, a: Node, b: Node) -> Node:
    graph = y.graph
    return graph.select(graph("equal", a, 0.0) & (b < 1.0), 0.0, b * graph("pow", a, b - 1.0))


# For each operand, a function of the result and all operands.
SLOPES: dict[str, tuple[Callable[..., Number], ...]] = {
    "add": (lambda y, a, b: 1.0, lambda y, a, b: 1.0),
    "subtract": (lambda y, a, b: 1.0, lambda y, a, b: -1.0),
    "multiply": (lambda y, a, b: b, lambda y, a, b: a),
    "divide": (lambda y, a, b: 1.0 / b, lambda y, a, b: _gain(y, -1.0 / b)),
    "negate": (lambda y, a: -1.0,),
    "abs": (lambda y, a: y.graph.select(a < 0.0, -1.0, y.graph.select(a > 0.0, 1.0, 0.0)),),
    "sqrt": (lambda y, a: _inverse(y + y),),
    "inverse_sqrt": (lambda y, a: -0.5 * y * y * y,),
    "exp": (lambda y, a: _LN2 * y,),
    "log": (lambda y, a: (1 / _LN2) / a,),
    "pow": (_power_slope, lambda y, a, b: _gain(_LN2 * y, y.graph("log", y.graph("abs", a)))),
    "sin": (lambda y, a: y.graph("cos", a),),
    "cos": (lambda y, a: -y.graph("sin", a),),
    "tan": (lambda y, a: 1.0 + y * y,),
    "asin": (lambda y, a: _arc_slope(a),),
    "acos": (lambda y, a: -_arc_slope(a),),
    "atan": (
        lambda y, a, b: b * _inverse(a * a + b * b),
        lambda y, a, b: -a * _inverse(a * a + b * b),
    ),
    "tanh": (lambda y, a: 1.0 - y * y,),
}

# These hand their gradient to one operand, or to another lane.
ROUTED = {"min": (0, 1), "max": (0, 1), "select": (1, 2), "swap": (0,)}


def moving_operands(node: Node) -> list[Node]:
    """Return those that the result has a derivative for."""
    if node.op in ROUTED:
        return [node.operands[i] for i in ROUTED[node.op]]
    return list(node.operands) if node.op in SLOPES else []


def pull_back(
    op: str,
    result: Node,
    operands: list[Node],
    value: object,
    place: int,
    gradient: Node,
    sum: Node,
) -> Node:
    """Return `sum` plus what the operand at `place` gets of the result's gradient."""
    graph = gradient.graph
    if op == "swap":
        return sum + graph("swap", gradient, value=value)
    if op in ROUTED:
        is_first = operands[0] if op == "select" else graph("equal", result, operands[0])
        shares = (gradient, 0.0) if place == ROUTED[op][0] else (0.0, gradient)
        return sum + graph.select(is_first, *shares)
    slope = SLOPES[op][place](result, *operands)
    if isinstance(slope, float):
        return sum + gradient if slope == 1 else sum - gradient
    return graph("gain", gradient, slope, sum)
