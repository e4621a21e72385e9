"""A shader as operations on scalars, each of which is assigned once.

cuda_kernels/own_gl/machine has the operations. Every lane of a tile carries out all of them, so a
branch is a selection between two results. Its body is only skipped if no lane takes it.
"""

import contextlib
import dataclasses
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from tf_glrender._own_gl.compiler import constants
from tf_glrender._own_gl.glsl.syntax import SourceError

MOST_NODES = 1 << 19

EFFECTS = frozenset(["store", "add_to", "keep", "warn"])
_FOR_EACH_LANE = frozenset([*EFFECTS, "recall", "place", "state"])
_COMMUTATIVE = frozenset(["add", "multiply", "int_add", "int_multiply", "and", "or", "xor"])


class Node:
    """32 bits for each lane. Python's operators take it as a float, and & | ~ as a bool."""

    __slots__ = ("graph", "is_uniform", "number", "op", "operands", "value")

    def __init__(self, graph: "Graph", op: str, operands: tuple["Node", ...], value: Any) -> None:
        self.graph, self.op, self.operands, self.value = graph, op, operands, value
        self.is_uniform: bool = op not in _FOR_EACH_LANE and all(x.is_uniform for x in operands)
        self.number = graph.count = graph.count + 1
        if graph.count > MOST_NODES:
            raise SourceError(f"with its calls written out, it has over {MOST_NODES:,} operations")

    @property
    def known(self) -> int | None:
        """The bits of a constant."""
        return self.value if self.op == "constant" else None

    def __add__(self, other: "Number") -> "Node":
        return self.graph("add", self, other)

    def __sub__(self, other: "Number") -> "Node":
        return self.graph("subtract", self, other)

    def __rsub__(self, other: float) -> "Node":
        return self.graph("subtract", other, self)

    def __mul__(self, other: "Number") -> "Node":
        return self.graph("multiply", self, other)

    def __truediv__(self, other: "Number") -> "Node":
        return self.graph("divide", self, other)

    def __rtruediv__(self, other: float) -> "Node":
        return self.graph("divide", other, self)

    def __neg__(self) -> "Node":
        return self.graph("negate", self)

    def __lt__(self, other: "Number") -> "Node":
        return self.graph("less", self, other)

    def __gt__(self, other: "Number") -> "Node":
        return self.graph("less", other, self)

    def __le__(self, other: "Number") -> "Node":
        return self.graph("less_or_equal", self, other)

    def __ge__(self, other: "Number") -> "Node":
        return self.graph("less_or_equal", other, self)

    def __and__(self, other: "Node") -> "Node":
        return (
            other
            if self.known == 1
            else self
            if other.known == 1
            else self.graph("and", self, other)
        )

    def __or__(self, other: "Node") -> "Node":
        return (
            self
            if self.known == 1
            else other
            if other.known == 1
            else self.graph("or", self, other)
        )

    def __invert__(self) -> "Node":
        return self.graph("xor", self, 1)

    __radd__ = __add__
    __rmul__ = __mul__


# Python's floats and ints become constants of those types.
Number: TypeAlias = Node | float | int
Item: TypeAlias = "Node | Branch | Loop"


@dataclasses.dataclass(eq=False)
class Branch:
    """Outside of it, what it computes means something only in the lanes of `mask`."""

    mask: Node
    items: list[Item] = dataclasses.field(default_factory=list)


@dataclasses.dataclass(eq=False)
class Loop:
    """It turns while any lane is `active`, and each turn changes the states of those lanes.

    Afterwards the states have their last values, and `turn` is the number of turns.
    """

    mask: Node
    initial: list[Node]
    states: list[Node]
    active: Node
    turn: Node
    items: list[Item] = dataclasses.field(default_factory=list)
    following: list[Node] = dataclasses.field(default_factory=list)
    still_active: Any = None


class Graph:
    """Calling it adds an operation, unless its result is known or already there."""

    def __init__(self) -> None:
        self.count = 0
        self.items: list[Item] = []
        self._open = [self.items]
        self._known: list[dict[Hashable, Node]] = [{}]
        self._masks = [self.constant(1)]

    @property
    def mask(self) -> Node:
        """The lanes for which the present code counts."""
        return self._masks[-1]

    def constant(self, number: Number) -> Node:
        if isinstance(number, Node):
            return number
        bits = constants.bits_of(number)
        if bits not in self._known[0]:
            self._known[0][bits] = Node(self, "constant", (), bits)
        return self._known[0][bits]

    def __call__(self, op: str, *numbers: Number, value: Any = None) -> Node:
        operands = tuple(map(self.constant, numbers))
        if op in _COMMUTATIVE and _rank(operands[0]) > _rank(operands[1]):
            operands = operands[::-1]
        if (simpler := self._simplify(op, operands)) is not None:
            return simpler
        key = (op, value, *operands)
        is_repeatable = op not in EFFECTS and op != "recall"
        for known in self._known if is_repeatable else ():
            if key in known:
                return known[key]
        node = Node(self, op, operands, value)
        depth = 0 if node.is_uniform else -1  # What is the same in all lanes leaves every loop.
        self._open[depth].append(node)
        self._known[depth][key] = node
        return node

    def select(self, condition: Node, if_so: Number, if_not: Number) -> Node:
        return self("select", condition, if_so, if_not)

    @contextlib.contextmanager
    def branch(self, condition: Node) -> Iterator[Node]:
        """For the lanes of the present mask that have the condition. Yields those."""
        branch = Branch(self.mask & condition)
        with self._inside(branch, branch.mask):
            yield branch.mask

    def loop(
        self,
        condition: Node,
        initial: Sequence[Node],
        body: Callable[[Loop], tuple[Sequence[Node], Node]],
    ) -> Loop:
        """`body` returns the next states, and whether a lane goes on."""
        active, turn, *states = (Node(self, "state", (), None) for _ in range(len(initial) + 2))
        loop = Loop(self.mask & condition, list(initial), states, active, turn)
        with self._inside(loop, active):
            following, goes_on = body(loop)
            loop.following, loop.still_active = list(following), active & goes_on
        return loop

    @contextlib.contextmanager
    def for_all_lanes(self) -> Iterator[None]:
        self._masks.append(self.constant(1))
        yield
        self._masks.pop()

    @contextlib.contextmanager
    def _inside(self, item: Branch | Loop, mask: Node) -> Iterator[None]:
        self._open.append(item.items)
        self._known.append({})
        self._masks.append(mask)
        yield
        del self._open[-1], self._known[-1], self._masks[-1]
        self._open[-1].append(item)

    def _simplify(self, op: str, operands: tuple[Node, ...]) -> Node | None:
        known = [x.known for x in operands]
        if op in constants.FOLDED and None not in known:
            return self.constant(constants.fold(op, known))
        if op == "select":
            _, if_so, if_not = operands
            if known[0] is not None or if_so is if_not:
                return if_not if known[0] == 0 else if_so
            return None
        if op == "swap" and operands[0].is_uniform:
            return operands[0]
        if op == "and" and known[1] == 0:
            return operands[1]
        if op == "and" and operands[1].op == "and" and operands[0] in operands[1].operands:
            return operands[1]
        if op == "xor" and operands[0].op == "xor" and operands[0].operands[1] is operands[1]:
            return operands[0].operands[0]
        is_neutral = op in constants.NEUTRAL and known[1] == constants.NEUTRAL[op]
        return operands[0] if is_neutral else None


def _rank(node: Node) -> tuple[bool, int]:
    return node.known is not None, node.number


def walk(items: Sequence[Item]) -> Iterator[Item]:
    """Yield every item, and a branch or loop before those inside it."""
    for item in items:
        yield item
        if not isinstance(item, Node):
            yield from walk(item.items)


def reachable(starts: Iterable[Any], links: Mapping[Any, Sequence[Any]]) -> set[Any]:
    """Return `starts`, and all that a chain of links leads to from them."""
    found = set(starts)
    pending = list(found)
    while pending:
        fresh = set(links.get(pending.pop(), ())) - found
        found |= fresh
        pending += fresh
    return found
