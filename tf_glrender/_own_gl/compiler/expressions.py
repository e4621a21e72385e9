"""Works out expressions, and finds the places that they assign to."""

import abc
from collections import ChainMap
from collections.abc import Sequence
from typing import Any

from tf_glrender._own_gl.compiler import operators, values
from tf_glrender._own_gl.compiler.constants import signed
from tf_glrender._own_gl.compiler.graph import Graph, Node
from tf_glrender._own_gl.compiler.values import BOOL, FLOAT, INT, UINT, Array, Type, Value
from tf_glrender._own_gl.compiler.variables import Memory, Place, Variable
from tf_glrender._own_gl.glsl.syntax import SourceError, Tree

MOST_SCALARS = 1 << 16  # Of one variable.


class Expressions(abc.ABC):
    """A method named after a node of the grammar takes that node's children."""

    def __init__(self, graph: Graph) -> None:
        self.graph, self.memory = graph, Memory(graph)
        self.scope: ChainMap[str, Any] = ChainMap()  # Variables, and structs.
        self.line = 1
        self.is_users_code = True

    @abc.abstractmethod
    def call_function(self, name: str, arguments: Sequence[Tree]) -> Value: ...

    def run(self, tree: Tree) -> Any:
        return getattr(self, f"_{tree.data}")(*tree.children)

    def condition(self, tree: Tree) -> Node:
        return values.converted(self.run(tree), BOOL).scalars[0]

    def type_of(self, tree: Tree) -> Type | None:
        """Return None if the expression is no type."""
        if tree.data == "name":
            name = tree.children[0]
            found = self.scope.get(name) or values.named_type(name)
            return None if isinstance(found, Variable) else found
        if tree.data != "index" or not (element := self.type_of(tree.children[0])):
            return None
        return _with_inner_length(element, self.length(tree.children[1], element))

    def length(self, tree: Tree | None, element: Type) -> int:
        bits = self._integer(tree).known if tree else 0
        if tree and not 0 < signed(bits or 0) * max(element.size, 1) <= MOST_SCALARS:
            raise SourceError(
                f"an array's size must be a constant, for 1 to {MOST_SCALARS:,} numbers"
            )
        return bits or 0

    def variable(self, name: Any) -> Variable:
        self.line = name.line if self.is_users_code else self.line
        if not isinstance(found := self.scope.get(name), Variable):
            raise SourceError(f"`{name}` is undeclared")
        return found

    def place(self, tree: Tree) -> Place:
        if tree.data == "name":
            variable = self.variable(tree.children[0])
            if variable.is_constant:
                raise SourceError(f"`{tree.children[0]}` cannot be assigned to")
            return Place(
                variable, variable.type, [(self.graph.constant(1), range(variable.type.size))]
            )
        if tree.data not in ("field", "index"):
            raise SourceError("this cannot be assigned to")
        whole = self.place(tree.children[0])
        if tree.data == "field":
            type, own = values.member_of(whole.type, tree.children[1])
            return Place(
                whole.variable, type, [(x, [at[i] for i in own]) for x, at in whole.choices]
            )
        type, count = values.elements_of(whole.type)
        index, size = self._index_into(tree.children[1], count), type.size
        candidates = range(count) if index.known is None else [min(index.known, count - 1)]
        choices = [
            (holds & self.graph("int_equal", index, i), at[i * size : (i + 1) * size])
            for holds, at in whole.choices
            for i in candidates
        ]
        return Place(whole.variable, type, choices)

    def _integer(self, tree: Tree | None) -> Node:
        value = self.run(tree) if tree else None
        if value is None or value.type not in (INT, UINT):
            raise SourceError("an index or a size must be an integer")
        return value.scalars[0]

    def _index_into(self, tree: Tree | None, count: int) -> Node:
        index = self._integer(tree)
        if tree and tree.data == "number" and (index.known or 0) >= count:
            raise SourceError(f"the index must be below {count}")
        return index

    def _name(self, name: Any) -> Value:
        if name in ("true", "false"):
            return Value(BOOL, [self.graph.constant(name == "true")])
        return self.variable(name).value

    def _number(self, text: str) -> Value:
        text = text.lower()
        digits = text.removesuffix("u")
        if text.endswith("lf"):
            raise SourceError("doubles are only for GL")
        if not text.startswith("0x") and not digits.isdigit():
            return Value(FLOAT, [self.graph.constant(float(digits.removesuffix("f")))])
        base = 16 if text.startswith("0x") else 8 if text[0] == "0" and max(digits) < "8" else 10
        return Value(INT if digits == text else UINT, [self.graph.constant(int(digits, base))])

    def _comma(self, first: Tree, second: Tree) -> Value:
        self.run(first)
        return self.run(second)

    def _binary(self, a: Tree, symbol: str, b: Tree) -> Value:
        # A long sum leans to the left, and would exhaust Python's stack.
        steps = [(symbol, b)]
        while a.data == "binary":
            a, symbol, b = a.children
            steps.append((symbol, b))
        result = self.run(a)
        for symbol, b in reversed(steps):
            result = operators.binary(symbol, result, self.run(b))
        return result

    def _prefix(self, symbol: str, a: Tree) -> Value:
        return operators.prefix(symbol, self.run(a))

    def _logical(self, a: Tree, symbol: str, b: Tree) -> Value:
        first = self.condition(a)
        is_open = first if symbol == "&&" else ~first
        second = self.memory.when(is_open, lambda: self.condition(b)) or first
        return Value(BOOL, [self.graph.select(is_open, second, first)])

    def _choice(self, test: Tree, if_so: Tree, if_not: Tree) -> Value:
        condition = self.condition(test)
        if condition.known is not None:  # The other may still decide the type, as in `b ? 1 : 2.5`.
            untaken = if_not if condition.known else if_so
            other, _ = self.memory.aside(self.graph.constant(0), lambda: self.run(untaken))
            return operators.alike(self.run(if_so if condition.known else if_not), other)[0]
        a, b = operators.alike(
            *self.memory.choose(condition, lambda: self.run(if_so), lambda: self.run(if_not))
        )
        return Value(a.type, self.memory.merge(condition, a.scalars, b.scalars))

    def _assignment(self, target: Tree, symbol: Tree, source: Tree) -> Value:
        place, value = self.place(target), self.run(source)
        if operation := symbol.children[0][:-1]:
            value = operators.binary(operation, self.memory.read(place), value)
        self.memory.write(place, value := values.converted(value, place.type))
        return value

    def _count(self, target: Tree, symbol: str) -> tuple[Value, Value]:
        place = self.place(target)
        before = self.memory.read(place)
        after = operators.binary(symbol[0], before, Value(INT, [self.graph.constant(1)]))
        self.memory.write(place, after)
        return before, after

    def _count_before(self, symbol: str, target: Tree) -> Value:
        return self._count(target, symbol)[1]

    def _count_after(self, target: Tree, step: Tree) -> Value:
        return self._count(target, step.children[0])[0]

    def _field(self, whole: Tree, name: str) -> Value:
        value = self.run(whole)
        type, offsets = values.member_of(value.type, name)
        return Value(type, [value.scalars[i] for i in offsets])

    def _index(self, whole: Tree, position: Tree | None) -> Value:
        value = self.run(whole)
        type, count = values.elements_of(value.type)
        index = self._index_into(position, count)
        return Value(
            type, [values.pick(index, value.scalars[i :: type.size]) for i in range(type.size)]
        )

    def _call(self, callee: Tree, arguments: Tree) -> Value:
        given = arguments.children
        if len(given) == 1 and given[0].data == "name" and given[0].children[0] == "void":
            given = []
        if type := self.type_of(callee):
            return values.construct(self.graph, type, [self.run(each) for each in given])
        if callee.data == "name":
            return self.call_function(callee.children[0], given)
        if callee.data != "field" or callee.children[1] != "length" or given:
            raise SourceError("this cannot be called")
        _, count = values.elements_of(self.run(callee.children[0]).type)
        return Value(INT, [self.graph.constant(count)])


def _with_inner_length(type: Type, length: int) -> Array:
    """In `float[2][3]`, the later size is that of each element."""
    if isinstance(type, Array):
        return Array(_with_inner_length(type.element, length), type.length)
    return Array(type, length)
