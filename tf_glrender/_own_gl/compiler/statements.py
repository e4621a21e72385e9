"""Declarations, and the flow of control.

`break`, `continue` and `return` each set a flag. What follows runs for the lanes that have none.
"""

import abc
import collections
import contextlib
import dataclasses
import functools
import operator
from collections.abc import Iterator, Sequence
from typing import Any

from tf_glrender._own_gl.compiler import operators, values
from tf_glrender._own_gl.compiler.expressions import Expressions
from tf_glrender._own_gl.compiler.graph import Graph, Node
from tf_glrender._own_gl.compiler.values import BOOL, VOID, Array, Basic, Struct, Type, Value
from tf_glrender._own_gl.compiler.variables import Variable
from tf_glrender._own_gl.glsl.syntax import SourceError, Tree, words_of


@dataclasses.dataclass
class Frame:
    """One call of a function."""

    flags: list[tuple[str, Variable]]  # With the statement that sets each, from the outside in.
    result: Variable | None = None  # A built-in function's takes the type of what it returns.


class Statements(Expressions):
    def __init__(self, graph: Graph) -> None:
        super().__init__(graph)
        self.frame = Frame([])
        self.is_discarded = self.new_flag()

    @abc.abstractmethod
    def assigned_in(self, trees: Sequence[Tree]) -> list[Variable]:
        """Return the variables that running these may change."""

    def new_flag(self) -> Variable:
        return self.memory.declare(values.zeros(self.graph, BOOL))

    @contextlib.contextmanager
    def _inner_scope(self) -> Iterator[None]:
        self.scope = self.scope.new_child()
        yield
        self.scope = self.scope.parents

    @contextlib.contextmanager
    def _catching(self, statement: str) -> Iterator[None]:
        self.frame.flags.append((statement, self.new_flag()))
        yield
        self.frame.flags.pop()

    def _raise(self, statement: str) -> None:
        flag = next((x for name, x in reversed(self.frame.flags) if name == statement), None)
        if flag is None:
            raise SourceError(f"this `{statement}` has nothing to leave")
        self.memory.set(flag, [self.graph.constant(1)])

    def _flows_on(self) -> Node:
        flags = [flag.scalars[0] for _, flag in self.frame.flags]
        return ~functools.reduce(operator.or_, flags, self.graph.constant(0))

    def _if_flowing(self, run: Any, condition: Node | None = None) -> Any:
        def with_clear_flags() -> Any:
            for _, flag in self.frame.flags:
                self.memory.set(flag, [self.graph.constant(0)])
            return run()

        flows = self._flows_on()
        return self.memory.when(flows & condition if condition else flows, with_clear_flags)

    def run_all(self, statements: Sequence[Tree]) -> None:
        """Fewer lanes flow on after each stretch, so the next may use all that it has computed."""
        rest = collections.deque(statements)

        def run_stretch() -> None:
            while rest and self._flows_on().known == 1:
                self.note_line(rest[0])
                self.run(rest.popleft())

        while rest and self._flows_on().known != 0:
            self._if_flowing(run_stretch)

    def note_line(self, tree: Tree) -> None:
        if self.is_users_code:
            self.line = getattr(tree.meta, "line", self.line)

    def _compound(self, *statements: Tree) -> None:
        with self._inner_scope():
            self.run_all([each for each in statements if each])

    def _evaluation(self, expression: Tree | None) -> None:
        if expression:
            self.run(expression)

    def _precision(self, *_: Any) -> None:
        pass

    def _if_statement(self, test: Tree, if_so: Tree, if_not: Tree | None) -> None:
        def decide() -> Node:
            self.note_line(test)
            condition = self.condition(test)
            self.memory.choose(
                condition, lambda: self._compound(if_so), lambda: self._compound(last)
            )
            return condition

        # The links of an `else if` follow one another, since hundreds would exhaust Python's stack.
        is_open = self.graph.constant(1)
        while is_open.known != 0:
            link = if_not if if_not and if_not.data == "if_statement" else None
            last = None if link else if_not
            is_open &= ~self.memory.when(is_open, decide)
            if not link:
                return
            test, if_so, if_not = link.children

    def _for_loop(self, start: Tree, test: Tree | None, step: Tree | None, body: Tree) -> None:
        with self._inner_scope():
            self.run(start)
            self._loop(test, step, body, tests_first=True)

    def _while_loop(self, test: Tree, body: Tree) -> None:
        self._loop(test, None, body, tests_first=True)

    def _do_loop(self, body: Tree, test: Tree) -> None:
        self._loop(test, None, body, tests_first=False)

    def _loop(self, test: Tree | None, step: Tree | None, body: Tree, tests_first: bool) -> None:
        true = self.graph.constant(1)

        def holds() -> Node:
            return self.condition(test) if test else true

        def step_and_test() -> Node:
            self._evaluation(step)
            return holds()

        def turn() -> Node:
            for _, flag in self.frame.flags:  # A lane that has set one takes no more turns.
                self.memory.set(flag, [self.graph.constant(0)])
            with self._catching("break"):
                with self._catching("continue"):
                    self._compound(body)
                goes_on = self._if_flowing(step_and_test) or true
                return self._flows_on() & goes_on & ~self.is_discarded.scalars[0]

        trees = [each for each in (test, step, body) if each]
        changing = self.assigned_in(trees)
        if any(True for each in trees for _ in each.find_data("return_statement")):
            changing += [x for name, x in self.frame.flags if name == "return"]
            changing += [self.frame.result] if self.frame.result else []
        enters = holds() if tests_first else true
        self.memory.repeat(enters & ~self.is_discarded.scalars[0], changing, turn)

    def _switch(self, selector: Tree, *cases: Tree) -> None:
        value, false = self.run(selector), self.graph.constant(0)
        matches = {
            id(case): operators.binary("==", value, self.run(case.children[0])).scalars[0]
            for case in cases
            if case.children[0].data != "default"
        }
        has_none = ~functools.reduce(operator.or_, matches.values(), false)
        has_begun = false
        with self._catching("break"), self._inner_scope():
            for case in cases:
                has_begun |= matches.get(id(case), has_none)
                own = self.scope = self.scope.new_child()
                runs = self._flows_on() & has_begun
                self._if_flowing(functools.partial(self.run_all, case.children[1:]), has_begun)
                # A later case sees its variables, with their values if it falls through.
                self.scope = own.parents
                for name, found in own.maps[0].items():
                    if isinstance(found, Variable):
                        left = [self.graph.select(runs, x, 0) for x in found.scalars]
                        self.scope[name] = self.memory.declare(Value(found.type, left))

    def _break_statement(self) -> None:
        self._raise("break")

    def _continue_statement(self) -> None:
        self._raise("continue")

    def _discard(self) -> None:
        self.memory.set(self.is_discarded, [self.graph.constant(1)])

    def _return_statement(self, expression: Tree | None) -> None:
        value, frame = self.run(expression) if expression else Value(VOID, []), self.frame
        if frame.result is None:
            frame.result = self.memory.declare(value)
        else:
            self.memory.set(frame.result, values.converted(value, frame.result.type).scalars)
        self._raise("return")

    def declared_type(self, tree: Tree) -> Type:
        if tree.data == "struct":
            name, members = tree.children
            self.scope[name] = found = Struct(str(name), tuple(self.members(members)))
            return found
        if (type := self.type_of(tree)) is None:
            name = next(iter(tree.scan_values(lambda token: isinstance(token, str))), "")
            raise SourceError(f"`{name}` is no type, or one that only GL has")
        return type

    def with_sizes(self, type: Type, sizes: Tree | None) -> Type:
        for size in reversed(sizes.children if sizes else []):
            type = Array(type, self.length(size.children[0], type))
        return type

    def members(self, members: Tree) -> Iterator[tuple[str, Type]]:
        for _, kind, declarators in (each.children for each in members.children):
            type = self.declared_type(kind)
            for name, sizes, _ in (each.children for each in declarators.children):
                yield str(name), self.with_sizes(type, sizes)

    def _declaration(self, qualifiers: Tree | None, kind: Tree, declarators: Tree | None) -> None:
        common = self.declared_type(kind)
        for name, sizes, initializer in (
            x.children for x in (declarators.children if declarators else [])
        ):
            self.declare(name, self.with_sizes(common, sizes), qualifiers, initializer)

    def declare(
        self, name: str, type: Type, qualifiers: Tree | None, initializer: Tree | None
    ) -> None:
        """A variable without an initializer starts at 0."""
        value = (
            self.initial_value(type, initializer) if initializer else values.zeros(self.graph, type)
        )
        if name in self.scope.maps[0]:
            raise SourceError(f"`{name}` is declared twice")
        self.scope[name] = self.memory.declare(value, "const" in words_of(qualifiers))

    def initial_value(self, type: Type, initializer: Tree) -> Value:
        if initializer.data == "braces":
            items = initializer.children
            types = (
                [x for _, x in type.fields]
                if isinstance(type, Struct)
                else [values.elements_of(type)[0]] * len(items)
            )
            return values.construct(self.graph, type, list(map(self.initial_value, types, items)))
        value = self.run(initializer)
        is_open = not isinstance(type, Basic) and type.size == 0 and isinstance(value.type, Array)
        return value if is_open else values.converted(value, type)
