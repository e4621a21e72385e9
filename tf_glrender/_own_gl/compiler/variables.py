"""Variables that change, on a graph whose nodes do not. Branches and loops are settled here."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

from tf_glrender._own_gl.compiler.graph import Graph, Loop, Node
from tf_glrender._own_gl.compiler.values import Type, Value
from tf_glrender._own_gl.glsl.syntax import SourceError


@dataclasses.dataclass(eq=False)
class Variable:
    type: Any
    scalars: Sequence[Any]
    depth: int  # The branches that were open when it was made.
    is_constant: bool = False

    @property
    def value(self) -> Value:
        return Value(self.type, self.scalars)


@dataclasses.dataclass
class Place:
    """Part of a variable. With an index that varies, each choice holds under its own condition."""

    variable: Variable
    type: Type
    choices: list[tuple[Node, Sequence[int]]]


class Memory:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self._earlier: list[dict[Variable, Sequence[Any]]] = [{}]  # For each open branch.

    def declare(self, value: Value, is_constant: bool = False) -> Variable:
        return Variable(value.type, value.scalars, len(self._earlier), is_constant)

    def set(self, variable: Variable, scalars: Sequence[Any]) -> None:
        if variable.depth < len(self._earlier):
            self._earlier[-1].setdefault(variable, variable.scalars)
        variable.scalars = scalars

    def read(self, place: Place) -> Value:
        (_, last), scalars = place.choices[-1], place.variable.scalars
        found = [scalars[i] for i in last]
        for condition, offsets in place.choices[:-1]:
            found = self.merge(condition, [scalars[i] for i in offsets], found)
        return Value(place.type, found)

    def write(self, place: Place, value: Value) -> None:
        scalars = list(place.variable.scalars)
        for condition, offsets in place.choices:
            merged = self.merge(condition, value.scalars, [scalars[i] for i in offsets])
            for offset, scalar in zip(offsets, merged, strict=True):
                scalars[offset] = scalar
        self.set(place.variable, scalars)

    def merge(self, condition: Node, if_so: Sequence[Any], if_not: Sequence[Any]) -> list[Any]:
        def select(a: Any, b: Any) -> Any:
            if a is b or condition.known == 1:
                return a
            if not (isinstance(a, Node) and isinstance(b, Node)):
                raise SourceError("samplers are chosen by a condition that varies")
            return self.graph.select(condition, a, b)

        return [select(a, b) for a, b in zip(if_so, if_not, strict=True)]

    def choose(
        self, condition: Node, if_so: Callable[[], Any], if_not: Callable[[], Any]
    ) -> list[Any]:
        """Run both, each for its lanes, and return their results. A known condition runs one."""
        if condition.known is not None:
            return [if_so(), None] if condition.known else [None, if_not()]
        results, changes = zip(
            self.aside(condition, if_so), self.aside(~condition, if_not), strict=True
        )
        for variable in changes[0] | changes[1]:
            self.set(
                variable,
                self.merge(condition, *(x.get(variable, variable.scalars) for x in changes)),
            )
        return list(results)

    def aside(
        self, condition: Node, run: Callable[[], Any]
    ) -> tuple[Any, dict[Variable, Sequence[Any]]]:
        """Run it for some lanes, and undo what it changes. Return its result, and those changes."""
        self._earlier.append({})
        with self.graph.branch(condition):
            result = run()
        earlier = self._earlier.pop()
        changes = {variable: variable.scalars for variable in earlier}
        for variable, scalars in earlier.items():
            variable.scalars = scalars
        return result, changes

    def when(self, condition: Node, run: Callable[[], Any]) -> Any:
        return self.choose(condition, run, lambda: None)[0]

    def repeat(
        self, condition: Node, changing: Sequence[Variable], turn: Callable[[], Node]
    ) -> None:
        """Run `turn` for the lanes that have the condition, and again while it returns true."""
        if condition.known == 0:
            return

        def take(states: Sequence[Node]) -> None:
            rest = iter(states)
            for variable in changing:
                self.set(variable, [next(rest) for _ in variable.scalars])

        def body(loop: Loop) -> tuple[list[Node], Node]:
            take(loop.states)
            goes_on = turn()
            return [x for variable in changing for x in variable.scalars], goes_on

        initial = [x for variable in changing for x in variable.scalars]
        take(self.graph.loop(condition, initial, body).states)
