"""One shader, with its inputs and outputs."""

import functools
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from tf_glrender._own_gl.compiler import arrays, values
from tf_glrender._own_gl.compiler.functions import Functions
from tf_glrender._own_gl.compiler.graph import Graph, Node
from tf_glrender._own_gl.compiler.sampling import Sampler
from tf_glrender._own_gl.compiler.values import SAMPLER, Array, Basic, Struct, Type, Value
from tf_glrender._own_gl.compiler.variables import Variable
from tf_glrender._own_gl.glsl.declarations import Shader
from tf_glrender._own_gl.glsl.syntax import SourceError, Tree, parse, words_of


class Port(NamedTuple):
    """An `in` or an `out`. A member of a block is named after the block, as "Block.member"."""

    name: str
    type: Type
    qualifiers: frozenset[str]
    location: str | None


class Given(NamedTuple):
    """What the code depends on, of a call's uniforms and textures."""

    uniforms: tuple[tuple[str, int | None], ...]  # Each with the length of its array, if known.
    samplers: tuple[Sampler, ...]


class ParsedShader:
    """The whole of a shader's syntax, which is read when it is first needed."""

    def __init__(self, shader: Shader, kind: str) -> None:
        self.shader, self.kind = shader, kind
        self.line_for_user: Callable[[int], int] = int

    @functools.cached_property
    def tree(self) -> Tree:
        from tf_glrender._own_gl.glsl.preprocessor import preprocess

        text, self.line_for_user = preprocess(self.shader.text, self.shader.version or "")
        try:
            return parse(text)
        except SourceError as error:
            raise SourceError(error.message, self.line_for_user(error.line or 1)) from None

    @functools.cached_property
    def _words(self) -> set[str]:
        return set(self.tree.scan_values(lambda token: isinstance(token, str)))

    def mentions(self, pattern: str) -> bool:
        return any(re.fullmatch(pattern, word) for word in self._words)

    @property
    def may_discard(self) -> bool:
        return any(True for _ in self.tree.find_data("discard"))


class Stage(Functions):
    """`read_input` gives the scalars of an `in`. `built_ins` holds the variables named gl_."""

    def __init__(
        self,
        graph: Graph,
        source: ParsedShader,
        given: Given,
        read_input: Callable[[Port], list[Node]],
        built_ins: Mapping[str, Value],
    ) -> None:
        super().__init__(graph, has_quads=source.kind == "fragment")
        self._source, self._read_input = source, read_input
        self._uniforms = dict(given.uniforms)
        self._samplers = {each.name: each for each in given.samplers}
        self._outputs: list[tuple[Port, Variable, list[int]]] = []
        self.scope.update({name: self.memory.declare(value) for name, value in built_ins.items()})

    def run_main(self) -> dict[Port, list[Node]]:
        """Return the outputs."""
        tree = self._source.tree
        try:
            for definition in tree.children:
                self.note_line(definition)
                self.run(definition)
            self.call_function("main", [])
        except SourceError as error:
            raise SourceError(error.message, self._source.line_for_user(self.line)) from None
        except RecursionError:
            raise SourceError(
                "it is nested too deeply", self._source.line_for_user(self.line)
            ) from None
        return {port: [variable.scalars[i] for i in at] for port, variable, at in self._outputs}

    def _defaults(self, *_: Any) -> None:
        pass

    def declare(
        self, name: str, type: Type, qualifiers: Tree | None, initializer: Tree | None
    ) -> None:
        words = words_of(qualifiers)
        if len(self.scope.maps) > 1 or not words & {"in", "out", "uniform", "buffer"}:
            return super().declare(name, type, qualifiers, initializer)
        if name.startswith("gl_") and not (name == "gl_FragCoord" and _layout(qualifiers)):
            return None
        if (
            "uniform" in words
            and initializer
            and not any(re.match(rf"{name}\b", x) for x in self._uniforms)
        ):
            self.scope[name] = self.memory.declare(
                self.initial_value(type, initializer), is_constant=True
            )
            return None
        port = Port(str(name), type, frozenset(words), _layout(qualifiers).get("location"))
        self.scope[name] = variable = self.memory.declare(self._value_of(port), "out" not in words)
        if "out" in words:
            self._outputs.append((port, variable, list(range(type.size))))

    def _block(
        self, qualifiers: Tree, name: str, members: Tree, instance: str | None, sizes: Tree | None
    ) -> None:
        if name.startswith("gl_"):
            return
        if sizes and sizes.children:
            raise SourceError("an array of blocks is only for GL")
        words = words_of(qualifiers)
        own = {
            str(each.children[0]): words_of(member.children[0])
            for member in members.children
            for each in member.children[2].children
        }
        prefix = "" if "uniform" in words and not instance else f"{name}."
        ports = {
            field: Port(prefix + field, type, frozenset(words | own[field]), None)
            for field, type in self.members(members)
        }
        parts = {field: self._value_of(port) for field, port in ports.items()}
        if instance:
            type = Struct(str(name), tuple((field, x.type) for field, x in parts.items()))
            parts = {instance: Value(type, [x for part in parts.values() for x in part.scalars])}
        self.scope.update(
            {key: self.memory.declare(x, "out" not in words) for key, x in parts.items()}
        )
        for field, port in ports.items() if "out" in words else ():
            variable = self.scope[instance or field]
            at = (
                values.member_of(variable.type, field)[1]
                if instance
                else list(range(port.type.size))
            )
            self._outputs.append((port, variable, at))

    def _value_of(self, port: Port) -> Value:
        if "buffer" in port.qualifiers or port.name.startswith("gl_"):
            raise SourceError(f"`{port.name}`, as it is declared here, is only for GL")
        if "uniform" in port.qualifiers:
            return self._uniform(port.name, port.type)
        if "in" in port.qualifiers:
            return Value(port.type, self._read_input(port))
        return values.zeros(self.graph, port.type)

    def _uniform(self, name: str, type: Type) -> Value:
        element, length = (type.element, type.length) if isinstance(type, Array) else (type, 1)
        if isinstance(type, Struct):
            parts = [self._uniform(f"{name}.{field}", own) for field, own in type.fields]
        elif not values.is_plain(element) and isinstance(type, Array):
            parts = [self._uniform(f"{name}[{i}]", element) for i in range(length)]
        elif type == SAMPLER:
            return Value(type, [self._samplers.get(name) or missing(self.graph, "texture", name)])
        elif name not in self._uniforms:
            return Value(type, [missing(self.graph, "uniform", name)] * type.size)
        else:
            assert isinstance(element, Basic)
            return self._load_uniform(name, element, length if isinstance(type, Array) else None)
        return Value(type, [x for part in parts for x in part.scalars])

    def _load_uniform(self, name: str, element: Basic, length: int | None) -> Value:
        """A tensor has its matrices by rows."""
        given, rows, columns = self._uniforms[name], element.rows, element.columns
        if length and given not in (None, length):
            raise SourceError(f"the uniform '{name}' must have {length} elements, got {given}")
        count = 1 if length is None else length or given or 0
        scalars = [
            arrays.load(self.graph, name, item * rows + i % rows, columns, i // rows)
            for item in range(count)
            for i in range(element.size)
        ]
        return Value(element if length is None else Array(element, count), scalars)


def missing(graph: Graph, role: str, name: str) -> Node:
    """It is an error only if a result depends on it."""
    return graph(
        "missing", value=f"the {role} '{name}' is used but was not given; add it to {role}s"
    )


def _layout(qualifiers: Tree | None) -> dict[str, Any]:
    settings = qualifiers.find_data("setting") if qualifiers else ()
    return {
        str(name): value and str(value.children[0])
        for name, value in (x.children for x in settings)
    }
