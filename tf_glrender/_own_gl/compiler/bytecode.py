"""Writes a graph as the text that cc/own_gl/bytecode.h describes."""

import collections
import heapq
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from tf_glrender._core.backend import backend
from tf_glrender._core.library import native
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

# That the loops of one tile may take in all. A gradient's take them again, and so may take more.
MOST_TURNS = 1 << 24

_WORTH_A_JUMP = 4  # Instructions.
_WITH_NUMBER = ("swap", "place", "extent")

# Fewer kinds of instruction are quicker to tell apart. These give the same bits.
_SPECIAL_CASES: dict[str, Callable[..., tuple[Any, ...]]] = {
    "add": lambda a, b: ("multiply_add", a, 1.0, b),
    "subtract": lambda a, b: ("multiply_add", b, -1.0, a),
    "multiply": lambda a, b: ("multiply_add", a, b, -0.0),
    "negate": lambda a: ("multiply_add", a, -1.0, -0.0),
    "move": lambda a: ("select", a, a, a),
}


class _Instruction(NamedTuple):
    op: str
    result: Node | None
    operands: Sequence[Node]
    number: Any = None


def needed_nodes(graph: Graph) -> set[Any]:
    """Return the nodes and loops that the graph's effects depend on."""
    needs: dict[Any, list[Any]] = collections.defaultdict(list)
    effects: list[Any] = []

    def note(items: Sequence[Item], around: Any) -> None:
        for item in items:
            needs[item].append(around)
            if isinstance(item, Node):
                needs[item] += item.operands
                if item.op == "keep":
                    needs[item.value].append(item)
                elif item.op == "recall":
                    needs[item].append(item.value)
                elif item.op in EFFECTS:
                    effects.append(item)
                continue
            needs[item].append(item.mask)
            note(item.items, item)
            if isinstance(item, Loop):
                needs[item].append(item.still_active)
                needs[item.turn].append(item)
                for state, *sources in zip(item.states, item.initial, item.following, strict=True):
                    needs[state] += [item, *sources]

    note(graph.items, None)
    return reachable(effects, needs)


def write(graph: Graph, arrays: Mapping[Any, int], most_turns: int = MOST_TURNS) -> str:
    """`arrays` has the number for the value of each `array` node."""
    writer = _Writer(graph, arrays)
    writer.add(graph.items)
    code = writer.code
    registers = _allocate(code, writer.loops)
    count = max(registers.values(), default=0) + 1
    if count > native.MOST_SHADER_REGISTERS or writer.kept_count > native.MOST_KEPT_SHADER_VALUES:
        raise backend.error(
            "argument",
            f"a shader holds more than {native.MOST_SHADER_REGISTERS:,} numbers at once, or "
            f"its loops change more than {native.MOST_KEPT_SHADER_VALUES:,}; use smaller arrays",
        )
    constants = [node for node in registers if node.known is not None]
    words: list[Any] = ["registers", count, "kept", writer.kept_count, "turns", most_turns]
    words += ["table", len(writer.table), *writer.table]
    for node in constants:
        words += ["constant", registers[node], node.known]
    words.append("start")
    for op, result, operands, number in code:
        words += [op, *(registers[x] for x in [result, *operands] if x)]
        if number is not None:
            words.append(number + len(constants) * (op in ("skip", "repeat")))
    return " ".join(map(str, words))


class _Writer:
    def __init__(self, graph: Graph, arrays: Mapping[Any, int]) -> None:
        self._graph, self._arrays, self._needed = graph, arrays, needed_nodes(graph)
        self.code: list[_Instruction] = []
        self.loops: list[tuple[int, int]] = []  # The first and last instruction of each.
        self.table: list[int] = []
        self._table_starts: dict[tuple[int, ...], int] = {}
        items = [item for item in walk(graph.items) if item in self._needed]
        self._kept, self.kept_count = _place_kept_values(items)
        self._uses = collections.Counter(x for item in items for x in _used_by(item))
        self._aliases: dict[Node, Node] = {}

    def _emit(self, op: str, result: Node | None, *operands: Node, number: Any = None) -> None:
        if op in _SPECIAL_CASES:
            op, *numbers = _SPECIAL_CASES[op](*operands)
            operands = tuple(map(self._graph.constant, numbers))
        self.code.append(
            _Instruction(op, result, [self._aliases.get(x, x) for x in operands], number)
        )

    def add(self, items: Sequence[Item]) -> None:
        items = [item for item in items if item in self._needed]
        here = set(items)
        fused = {}  # A product that only one sum uses needs no instruction of its own.
        for item in items:
            for operand in item.operands if isinstance(item, Node) and item.op == "add" else ():
                if operand.op == "multiply" and operand in here and self._uses[operand] == 1:
                    fused[item] = operand
        skipped = set(fused.values())
        for item in items:
            if isinstance(item, Branch):
                self._add_branch(item)
            elif isinstance(item, Loop):
                self._add_loop(item)
            elif item in fused:
                rest = next(x for x in item.operands if x is not fused[item])
                self._emit("multiply_add", item, *fused[item].operands, rest)
            elif item not in skipped:
                self._add_node(item)

    def _add_node(self, node: Node) -> None:
        result = None if node.op in EFFECTS else node
        if node.op == "array":
            self._aliases[node] = self._graph.constant(self._arrays[node.value])
        elif node.op == "bits_of":
            self._emit("move", node, *node.operands)
        elif node.op == "look_up":
            if node.value not in self._table_starts:
                self._table_starts[node.value] = len(self.table)
                self.table += node.value
            self._emit(
                "int_add",
                node,
                *node.operands,
                self._graph.constant(self._table_starts[node.value]),
            )
            self._emit("look_up", node, node)
        elif node.op in ("keep", "recall"):
            self._emit(node.op, result, *node.operands, number=self._kept[node.value])
        else:
            number = node.value if node.op in _WITH_NUMBER else None
            self._emit(node.op, result, *node.operands, number=number)

    def _add_branch(self, branch: Branch) -> None:
        own = [item for item in branch.items if item in self._needed]
        is_short = len(own) < _WORTH_A_JUMP and all(isinstance(item, Node) for item in own)
        if branch.mask.known == 1 or is_short:
            return self.add(own)
        jump = len(self.code)
        self._emit("skip", None, branch.mask)
        self.add(branch.items)
        self.code[jump] = self.code[jump]._replace(number=len(self.code))

    def _add_loop(self, loop: Loop) -> None:
        constant, is_counted = self._graph.constant, loop.turn in self._needed
        states = [
            each
            for each in zip(loop.states, loop.initial, loop.following, strict=True)
            if each[0] in self._needed
        ]
        for state, first, _ in [*states, (loop.active, loop.mask, None)]:
            self._emit("move", state, first)
        if is_counted:
            self._emit("move", loop.turn, constant(0))
        jump = len(self.code)
        self._emit("skip", None, loop.active)
        self.add(loop.items)
        # All states change at once, so one that takes another's value needs a copy of it.
        changes = [(state, new) for state, _, new in states if new is not state]
        own = {*loop.states}
        copies = {new: Node(self._graph, "state", (), None) for _, new in changes if new in own}
        for new, copy in copies.items():
            self._emit("move", copy, new)
        for state, new in changes:
            self._emit("select", state, loop.active, copies.get(new, new), state)
        if is_counted:
            self._emit("int_add", loop.turn, loop.turn, constant(1))
        self._emit("move", loop.active, loop.still_active)
        self._emit("repeat", None, loop.active, number=jump + 1)
        self.code[jump] = self.code[jump]._replace(number=len(self.code))
        self.loops.append((jump + 1, len(self.code) - 1))


def _used_by(item: Item) -> Sequence[Node]:
    if isinstance(item, Loop):
        return [item.mask, item.still_active, *item.initial, *item.following]
    return [item.mask] if isinstance(item, Branch) else item.operands


def _place_kept_values(items: Sequence[Item]) -> tuple[dict[Any, int], int]:
    """Each is named (depth, loop, place). Loops of one depth take turns in the same room."""
    names = dict.fromkeys(x.value for x in items if isinstance(x, Node) and x.op == "keep")
    counts: collections.Counter[Any] = collections.Counter()
    widths: collections.Counter[int] = collections.Counter()
    places = {}
    for name in names:
        places[name] = counts[name[1]]
        counts[name[1]] += 1
        widths[name[0]] = max(widths[name[0]], counts[name[1]])
    before = {depth: sum(n for other, n in widths.items() if other < depth) for depth in widths}
    return {name: before[name[0]] + place for name, place in places.items()}, widths.total()


def _allocate(code: Sequence[_Instruction], loops: Sequence[tuple[int, int]]) -> dict[Node, int]:
    """Return a register for each node. Those that are used most get the lowest numbers."""
    around: list[tuple[tuple[int, int], ...]] = [()] * len(code)
    for loop in reversed(loops):  # An outer loop ends after those in it.
        around[loop[0] : loop[1] + 1] = [(*around[loop[0]], loop)] * (loop[1] + 1 - loop[0])
    first: dict[Node, int] = {}
    last: dict[Node, int] = {}
    heat: collections.Counter[Node] = collections.Counter()
    for at, (_, result, operands, _) in enumerate(code):
        for node in [*operands, result] if result else operands:
            start = first.setdefault(node, at if node.known is None else -1)
            # What comes from before a loop has to last for all of its turns.
            end = next((end + 1 for begin, end in around[at] if begin > start), at)
            last[node] = max(last.get(node, 0), end if start >= 0 else len(code))
            heat[node] += 8 ** len(around[at])

    free: list[int] = []  # The latest first, so that short-lived nodes share a few registers.
    busy: list[tuple[int, int]] = []
    registers: dict[Node, int] = {}
    totals: list[int] = []
    for node in sorted(first, key=first.__getitem__):
        while busy and busy[0][0] <= first[node]:
            free.append(heapq.heappop(busy)[1])
        if not free:
            free.append(len(totals))
            totals.append(0)
        registers[node] = register = free.pop()
        totals[register] += heat[node]
        heapq.heappush(busy, (last[node], register))
    ranks = {r: rank for rank, r in enumerate(sorted(range(len(totals)), key=lambda r: -totals[r]))}
    return {node: ranks[register] for node, register in registers.items()}
