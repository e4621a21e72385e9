"""Functions. GLSL has no recursion, so each call is written out where it stands."""

import collections
import functools
from collections.abc import Sequence
from importlib import resources
from typing import Any, NamedTuple

from tf_glrender._own_gl.compiler import builtins, sampling, values
from tf_glrender._own_gl.compiler.graph import Graph
from tf_glrender._own_gl.compiler.statements import Frame, Statements
from tf_glrender._own_gl.compiler.values import VOID, Basic, Type, Value
from tf_glrender._own_gl.compiler.variables import Place, Variable
from tf_glrender._own_gl.glsl.declarations import Shader
from tf_glrender._own_gl.glsl.syntax import SourceError, Tree, parse, words_of

_TARGETS = {"assignment": 0, "count_before": 1, "count_after": 0}  # The child that each changes.


class Parameter(NamedTuple):
    name: str | None
    type: Type | None  # None takes any floats.
    is_read: bool
    is_written: bool


class Function(NamedTuple):
    type: Type | None
    parameters: list[Parameter]
    body: Tree
    is_users: bool


@functools.cache
def _built_in_source() -> Tree:
    return parse(Shader(resources.files(__package__).joinpath("builtins.glsl").read_text()).text)


class Functions(Statements):
    def __init__(self, graph: Graph, has_quads: bool) -> None:
        super().__init__(graph)
        self._has_quads, self._globals = has_quads, self.scope
        self._functions: dict[str, list[Function]] = collections.defaultdict(list)
        self._running: list[Function] = []
        self._changed_by: dict[str, set[str]] = {}
        self.is_users_code = False
        for definition in _built_in_source().children:
            self.run(definition)
        self.is_users_code = True

    def _qualified_function(self, _: Tree, *rest: Any) -> None:
        self._function(*rest)

    def _function(self, kind: Tree, name: str, parameters: Tree, body: Tree) -> None:
        def type_of(tree: Tree, sizes: Tree | None = None) -> Type | None:
            is_open = not self.is_users_code and tree.children[0] == "T"
            return None if is_open else self.with_sizes(self.declared_type(tree), sizes)

        listed = []
        for qualifiers, own, own_name, sizes in (each.children for each in parameters.children):
            words, type = words_of(qualifiers), type_of(own, sizes)
            if type != VOID:
                listed.append(
                    Parameter(own_name, type, "out" not in words, bool(words & {"out", "inout"}))
                )
        self._functions[name].append(Function(type_of(kind), listed, body, self.is_users_code))

    def _prototype(self, *_: Any) -> None:
        pass

    def call_function(self, name: str, arguments: Sequence[Tree]) -> Value:
        self.line = getattr(name, "line", self.line) if self.is_users_code else self.line
        line = self.line
        written = {
            i
            for each in self._functions[name]
            for i, x in enumerate(each.parameters)
            if x.is_written
        }
        places = {i: self._place_if_any(x) for i, x in enumerate(arguments) if i in written}
        given = [
            self.memory.read(place) if (place := places.get(i)) else self.run(x)
            for i, x in enumerate(arguments)
        ]
        self.line = line
        ranked = sorted(
            (cost, place)
            for place, each in enumerate(self._functions[name])
            if (each.is_users <= self.is_users_code) and (cost := _cost(each, given)) is not None
        )
        if not ranked or ranked[0][0] > 0:
            found = builtins.call(name, given, line) or sampling.call(
                self.graph, name, given, self._has_quads
            )
            if found:
                return found
        if not ranked:
            types = ", ".join(str(each.type) for each in given)
            raise SourceError(f"there is no function `{name}({types})`, or only GL has it")
        return self._write_out(self._functions[name][ranked[0][1]], given, places)

    def _place_if_any(self, tree: Tree) -> Place | None:
        """Another overload may take a plain value there."""
        variable = self.scope.get(_root_of(tree) or "")
        return (
            self.place(tree)
            if isinstance(variable, Variable) and not variable.is_constant
            else None
        )

    def _write_out(
        self, function: Function, given: Sequence[Value], places: dict[int, Any]
    ) -> Value:
        if any(each is function for each in self._running):
            raise SourceError("a function calls itself")
        outside = self.scope, self.frame, self.is_users_code
        self.scope, self.is_users_code = self._globals.new_child(), function.is_users
        own = []
        for (name, type, is_read, _), value in zip(function.parameters, given, strict=True):
            type = type or Basic("float", value.type.rows)
            own.append(
                self.memory.declare(
                    values.converted(value, type) if is_read else values.zeros(self.graph, type)
                )
            )
            self.scope[name or ""] = own[-1]
        if function.type is None and function.parameters[0].type is None:
            self.scope["T"] = max((x.type for x in own), key=lambda type: type.size)
        result = (
            self.memory.declare(values.zeros(self.graph, function.type)) if function.type else None
        )
        self.frame = frame = Frame([("return", self.new_flag())], result)
        self._running.append(function)
        line = self.line
        self.run(function.body)
        self._running.pop()
        (self.scope, self.frame, self.is_users_code), self.line = outside, line
        for i, parameter in enumerate(function.parameters):
            if parameter.is_written:
                if not places[i]:
                    raise SourceError(f"argument {i + 1} cannot be assigned to")
                self.memory.write(places[i], values.converted(own[i].value, places[i].type))
        assert frame.result
        return frame.result.value

    def assigned_in(self, trees: Sequence[Tree]) -> list[Variable]:
        here, by_calls = self._assigned_names(trees)
        found = [self.scope.get(name) for name in sorted(here)]
        found += [self._globals.get(name) for name in sorted(by_calls)]
        found += [self.is_discarded] * ("discard" in here | by_calls)
        return [x for x in dict.fromkeys(found) if isinstance(x, Variable) and not x.is_constant]

    def _assigned_names(self, trees: Sequence[Tree]) -> tuple[set[str], set[str]]:
        """Return those that the trees assign to, and those that their calls do."""
        here: set[Any] = set()
        by_calls: set[str] = set()
        for tree in (each for whole in trees for each in whole.iter_subtrees()):
            if tree.data in _TARGETS:
                here.add(_root_of(tree.children[_TARGETS[tree.data]]))
            elif tree.data == "discard":
                here.add("discard")
            elif tree.data == "call" and tree.children[0].data == "name":
                name, arguments = tree.children[0].children[0], tree.children[1].children
                for function in self._functions[name]:
                    pairs = zip(function.parameters, arguments, strict=False)
                    here.update(_root_of(argument) for x, argument in pairs if x.is_written)
                if name not in self._changed_by:
                    self._changed_by[name] = set()  # An overload may call another.
                    bodies = [each.body for each in self._functions[name] if each.is_users]
                    self._changed_by[name] = set.union(*self._assigned_names(bodies))
                by_calls |= self._changed_by[name]
        return here - {None}, by_calls


def _root_of(tree: Tree) -> str | None:
    while tree.data in ("field", "index"):
        tree = tree.children[0]
    return tree.children[0] if tree.data == "name" else None


def _cost(function: Function, given: Sequence[Value]) -> int | None:
    """Return 0 for a user's function that fits exactly, and None for any that does not fit."""
    if len(function.parameters) != len(given):
        return None
    cost = 0 if function.is_users else 1
    for (_, type, is_read, is_written), (own, _) in zip(function.parameters, given, strict=True):
        if type is None and not (values.is_numeric(own) and own.columns == 1):
            return None
        type = type or Basic("float", own.rows)
        if (is_read and not values.converts(own, type)) or (
            is_written and not values.converts(type, own)
        ):
            return None
        cost += 2 * (own != type)
    return cost
