"""Writes the gradient of a graph: a graph that runs it again, and then goes through it backward.

A loop runs once more while its states are kept, and each turn is then worked out anew from its
state. cuda_kernels/own_gl/machine/instruction.h says how a fixed room serves any number of turns.
"""

import collections
from collections.abc import Callable, Collection, Sequence
from typing import Any

from tf_glrender._own_gl.compiler import derivatives
from tf_glrender._own_gl.compiler.graph import (
    EFFECTS,
    Branch,
    Graph,
    Item,
    Loop,
    Node,
    reachable,
    walk,
)

_LATEST_TURNS = 64

Values = dict[Node, Node]


def varying_nodes(graph: Graph, arrays: Collection[Any]) -> set[Node]:
    """Return the nodes that have a derivative for the arrays of these names."""
    users = collections.defaultdict(list)
    found = set()
    for item in walk(graph.items):
        if isinstance(item, Loop):
            for state, first, following in zip(
                item.states, item.initial, item.following, strict=True
            ):
                users[first].append(state)
                users[following].append(state)
        elif isinstance(item, Node):
            for operand in derivatives.moving_operands(item):
                users[operand].append(item)
            if item.op == "load" and item.value in arrays:
                found.add(item)
    return reachable(found, users)


def reverse(
    graph: Graph, arrays: Collection[Any], upstream: Callable[[Node, Node], Node | None]
) -> Graph:
    """`upstream(store, index)` gives the gradient of what a store wrote there, if it has one."""
    reversal = _Reversal(varying_nodes(graph, arrays), upstream)
    values: Values = {}
    reversal.replay(graph.items, values)
    reversal.go_back(graph.items, values, {}, 0)
    return reversal.graph


class _Reversal:
    """`values` and `gradients` are by the old graph's nodes, and hold the new one's."""

    def __init__(self, varying: set[Node], upstream: Callable[[Node, Node], Node | None]) -> None:
        self.graph, self._varying, self._upstream = Graph(), varying, upstream
        self._zero = self.graph.constant(0.0)

    def _read(self, values: Values, nodes: Sequence[Node]) -> list[Node]:
        return [values[x] if x.known is None else self.graph.constant(x.known) for x in nodes]

    def replay(self, items: Sequence[Item], values: Values) -> None:
        for item in items:
            if isinstance(item, Branch):
                with (
                    self.graph.for_all_lanes(),
                    self.graph.branch(*self._read(values, [item.mask])),
                ):
                    self.replay(item.items, values)
            elif isinstance(item, Loop):
                loop = self._run(item, values, self._read(values, [item.mask, *item.initial]))
                values.update(zip(item.states, loop.states, strict=True))
            elif item.op not in EFFECTS:
                values[item] = self.graph(
                    item.op, *self._read(values, item.operands), value=item.value
                )

    def _turn(self, old: Loop, values: Values, state: Sequence[Node]) -> Values:
        """Replay a loop's body. `state` starts with the lanes that are active."""
        inside = values | dict(zip([old.active, *old.states], state, strict=True))
        self.replay(old.items, inside)
        return inside

    def _run(
        self,
        old: Loop,
        values: Values,
        state: Sequence[Node],
        keep: Callable[[Node, list[Node]], Node] | None = None,
    ) -> Loop:
        """`keep(turn, state)` returns whether there is to be another turn."""

        def body(loop: Loop) -> tuple[list[Node], Node]:
            own = [loop.active, *loop.states]
            may_go_on = keep(loop.turn, own) if keep else self.graph.constant(1)
            inside = self._turn(old, values, own)
            goes_on, *following = self._read(inside, [old.still_active, *old.following])
            return following, goes_on & may_go_on

        with self.graph.for_all_lanes():
            return self.graph.loop(state[0], state[1:], body)

    def go_back(self, items: Sequence[Item], values: Values, gradients: Values, depth: int) -> None:
        for item in reversed(items):
            if isinstance(item, Branch):
                self._back_through_branch(item, values, gradients, depth)
            elif isinstance(item, Loop):
                self._back_through_loop(item, values, gradients, depth)
            elif item.op == "store" and item.operands[2] in self._varying:
                gradient = self._upstream(item, *self._read(values, item.operands[1:2]))
                self._add(gradients, item.operands[2], gradient or self._zero)
            elif item in gradients:
                self._back_through_node(item, values, gradients)

    def _add(self, gradients: Values, node: Node, gradient: Node) -> None:
        if node in self._varying and gradient is not self._zero:
            gradients[node] = gradients.get(node, self._zero) + gradient

    def _back_through_node(self, node: Node, values: Values, gradients: Values) -> None:
        gradient, operands = gradients.pop(node), self._read(values, node.operands)
        if node.op == "load":
            self.graph("add_to", *operands, gradient)
        places = derivatives.ROUTED.get(node.op, range(len(derivatives.SLOPES.get(node.op, ()))))
        for place in places:
            if (operand := node.operands[place]) in self._varying:
                sum = gradients.get(operand, self._zero)
                gradients[operand] = derivatives.pull_back(
                    node.op, values[node], operands, node.value, place, gradient, sum
                )

    def _back_through_branch(
        self, old: Branch, values: Values, gradients: Values, depth: int
    ) -> None:
        before = dict(gradients)
        with self.graph.for_all_lanes(), self.graph.branch(*self._read(values, [old.mask])) as mask:
            self.go_back(old.items, values, gradients, depth)
        for node, gradient in gradients.items():
            gradients[node] = self.graph.select(mask, gradient, before.get(node, self._zero))

    def _back_through_loop(self, old: Loop, values: Values, gradients: Values, depth: int) -> None:
        if not any(state in gradients for state in old.states):
            return
        graph, loop_name = self.graph, object()
        names = [(depth, loop_name, place) for place in range(len(old.states) + 1)]

        def keep(turn: Node, state: list[Node]) -> Node:
            for name, node in zip(names, state, strict=True):
                graph("keep", turn, node, value=name)
            return graph.constant(1)

        def recall(turn: Node) -> list[Node]:
            return [graph("recall", turn, value=name) for name in names]

        def keep_again(end: Node) -> None:
            """The states before this turn, from the latest that still has a slot."""
            first = graph("and", end, graph("int_subtract", end, 1))

            def keep_from_there(count: Node, state: list[Node]) -> Node:
                keep(turn := graph("int_add", first, count), state)
                return graph("int_less", graph("int_add", turn, 1), end)

            self._run(old, values, recall(first), keep_from_there)

        turns = self._run(old, values, self._read(values, [old.mask, *old.initial]), keep).turn
        moving = [
            pair for pair in zip(old.states, old.following, strict=True) if pair[0] in self._varying
        ]
        carried = [state for state, _ in moving] + self._varying_from_outside(old)

        def body(loop: Loop) -> tuple[list[Node], Node]:
            end = graph("int_subtract", turns, loop.turn)
            is_lost = graph("int_equal", graph("and", end, _LATEST_TURNS - 1), 0)
            with graph.branch(is_lost & graph("int_less", end, turns)):
                keep_again(end)
            active, *state = recall(turn := graph("int_subtract", end, 1))
            inside = self._turn(old, values, [active, *state])
            own = dict(zip(carried, loop.states, strict=True))
            passed = [graph.select(active, own[state], 0.0) for state, _ in moving]
            own.update({state: graph.select(active, 0.0, own[state]) for state, _ in moving})
            for (_, following), gradient in zip(moving, passed, strict=True):
                self._add(own, following, gradient)
            self.go_back(old.items, inside, own, depth + 1)
            return [own[node] for node in carried], graph("int_less", 0, turn)

        with graph.for_all_lanes():
            initial = [gradients.pop(node, self._zero) for node in carried]
            back = graph.loop(graph("int_less", 0, turns), initial, body)
        gradients.update(zip(carried, back.states, strict=True))
        for state, first in zip(old.states, old.initial, strict=True):
            self._add(gradients, first, gradients.pop(state, self._zero))

    def _varying_from_outside(self, loop: Loop) -> list[Node]:
        own, used = set(loop.states), list(loop.following)
        for item in walk(loop.items):
            if isinstance(item, Loop):
                own.update(item.states)
                used += [*item.initial, *item.following]
            elif isinstance(item, Node):
                own.add(item)
                used += derivatives.moving_operands(item)
        return [x for x in dict.fromkeys(used) if x in self._varying and x not in own]
