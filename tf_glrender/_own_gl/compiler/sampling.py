"""Reads textures as GL does, with operations that have gradients for the texels and the place."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from tf_glrender._own_gl.compiler import arrays
from tf_glrender._own_gl.compiler.builtins import difference
from tf_glrender._own_gl.compiler.constants import signed
from tf_glrender._own_gl.compiler.graph import Graph, Node
from tf_glrender._own_gl.compiler.operators import dot, on_scalars
from tf_glrender._own_gl.compiler.values import (
    INT,
    SAMPLER,
    Basic,
    Value,
    converted,
    converts,
    named_type,
)

Pair = Sequence[Node]


class Sampler(NamedTuple):
    name: str
    channels: int | None  # None if only the run tells.
    levels: int
    filter: str
    wrap: str


# The arguments after the sampler. Those after a bar may be left out.
_SIGNATURES = {
    "texture": "uv:vec2 | bias:float",
    "textureOffset": "uv:vec2 offset:ivec2 | bias:float",
    "textureLod": "uv:vec2 level:float",
    "textureLodOffset": "uv:vec2 level:float offset:ivec2",
    "textureGrad": "uv:vec2 across:vec2 down:vec2",
    "textureGradOffset": "uv:vec2 across:vec2 down:vec2 offset:ivec2",
    "textureGather": "uv:vec2 | channel:int",
    "textureGatherOffset": "uv:vec2 offset:ivec2 | channel:int",
    "texelFetch": "texel:ivec2 level:int",
    "texelFetchOffset": "texel:ivec2 level:int offset:ivec2",
    "textureSize": "level:int",
    "textureQueryLevels": "",
}


def call(graph: Graph, name: str, arguments: Sequence[Value], has_quads: bool) -> Value | None:
    """Return None if no such function takes those arguments."""
    if name not in _SIGNATURES or not arguments or arguments[0].type != SAMPLER:
        return None
    needed, _, optional = _SIGNATURES[name].partition("|")
    wanted: list[Any] = [word.split(":") for word in (needed + optional).split()]
    if not len(needed.split()) < len(arguments) <= len(wanted) + 1:
        return None
    given = {}
    for (key, type_name), value in zip(wanted, arguments[1:], strict=False):
        type: Any = named_type(type_name)
        if not converts(value.type, type):
            return None
        given[key] = converted(value, type).scalars
    sampler = arguments[0].scalars[0]
    if isinstance(sampler, Node):  # It was not given, which is an error if it is used.
        type = {"textureSize": Basic("int", 2), "textureQueryLevels": INT}.get(
            name, Basic("float", 4)
        )
        return Value(type, [sampler] * type.size)
    reader = _Reader(graph, sampler, given.get("offset", [graph.constant(0)] * 2))
    if name == "textureQueryLevels":
        return Value(INT, [graph.constant(sampler.levels)])
    if name == "textureSize":
        return Value(Basic("int", 2), reader.size(*given["level"]))
    if name.startswith("texelFetch"):
        colors = reader.fetch(given["texel"], *given["level"])
    elif name.startswith("textureGather"):
        colors = reader.gather(given["uv"], *given.get("channel", [graph.constant(0)]))
    else:
        colors = reader.sample(given, has_quads)
    return Value(Basic("float", 4), colors)


class _Reader:
    def __init__(self, graph: Graph, sampler: Sampler, offset: Pair) -> None:
        self._graph, self._sampler, self._offset = graph, sampler, offset
        self._base = graph.constant(0)

    def _array(self, level: Node) -> Node:
        graph, last = self._graph, self._sampler.levels - 1
        level = graph.select(graph("uint_less", level, last), level, last) if last else self._base
        return graph("int_add", arrays.number_of(graph, self._sampler.name), level)

    def size(self, level: Node) -> list[Node]:
        return [self._graph("extent", self._array(level), value=axis) for axis in (1, 0)]

    def _texel(self, x: Node, y: Node, level: Node, may_be_outside: bool) -> list[Node]:
        graph, (name, channels, *_) = self._graph, self._sampler
        array, (width, height) = self._array(level), self.size(level)
        count = graph.constant(channels or graph("extent", array, value=2))
        place = arrays.flat_index(graph, y, width, x)
        if may_be_outside:
            place = graph.select(
                graph("uint_less", x, width) & graph("uint_less", y, height), place, -1
            )
        return [
            graph.select(
                graph("int_less", c, count),
                graph("load", array, arrays.flat_index(graph, place, count, c), value=name),
                float(c == 3),
            )
            for c in range(4)
        ]

    def fetch(self, texel: Pair, level: Node) -> list[Node]:
        x, y = (self._graph("int_add", *pair) for pair in zip(texel, self._offset, strict=True))
        return self._texel(x, y, level, may_be_outside=True)

    def _wrapped(self, index: Node, size: Node) -> Node:
        graph, wrap = self._graph, self._sampler.wrap
        if wrap == "zero":
            return index
        if wrap == "clamp":
            index = graph.select(
                graph("int_less", index, size), index, graph("int_subtract", size, 1)
            )
            return graph.select(graph("int_less", index, 0), 0, index)
        period = size if wrap == "repeat" else graph("int_add", size, size)
        index = on_scalars("%", "int", index, period)
        index = graph.select(graph("int_less", index, 0), graph("int_add", index, period), index)
        mirrored = graph("int_subtract", graph("int_subtract", period, 1), index)
        return (
            index
            if wrap == "repeat"
            else graph.select(graph("int_less", index, size), index, mirrored)
        )

    def _around(self, uv: Pair, level: Node, shift: float) -> tuple[list[list[Node]], list[Node]]:
        """Return the four texels from a place on, by rows, and how far it lies beyond the first."""
        graph, sides, shares = self._graph, [], []
        for own, size, offset in zip(uv, self.size(level), self._offset, strict=True):
            place = own * graph("from_int", size) - shift
            first = graph("int_add", graph("to_int", graph("floor", place)), offset)
            sides.append([self._wrapped(graph("int_add", first, step), size) for step in (0, 1)])
            shares.append(place - graph("floor", place))
        has_border = self._sampler.wrap == "zero"
        return [self._texel(x, y, level, has_border) for y in sides[1] for x in sides[0]], shares

    def gather(self, uv: Pair, channel: Node) -> list[Node]:
        texels, _ = self._around(uv, self._base, 0.5)
        return [texels[i][signed(channel.known or 0) % 4] for i in (2, 3, 1, 0)]

    def _filtered(self, uv: Pair, level: Node) -> list[Node]:
        if self._sampler.filter == "nearest":
            return self._around(uv, level, 0.0)[0][0]
        (a, b, c, d), (across, down) = self._around(uv, level, 0.5)
        return _blend(_blend(a, b, across), _blend(c, d, across), down)

    def sample(self, given: dict[str, Any], has_quads: bool) -> list[Node]:
        graph, uv, last = self._graph, given["uv"], self._sampler.levels - 1
        if last == 0 or not (has_quads or "level" in given or "across" in given):
            return self._filtered(uv, self._base)
        level = given["level"][0] if "level" in given else self._footprint(given)
        level = graph("min", graph("max", level, 0.0), float(last))
        lower = graph("to_int", level)
        fine, coarse = (self._filtered(uv, graph("int_add", lower, step)) for step in (0, 1))
        return _blend(fine, coarse, level - graph("from_int", lower))

    def _footprint(self, given: dict[str, Any]) -> Node:
        graph, squares = self._graph, []
        for axis, key in enumerate(["across", "down"]):
            step = given.get(key) or [difference(x, axis, is_coarse=True) for x in given["uv"]]
            texels = [
                x * graph("from_int", n) for x, n in zip(step, self.size(self._base), strict=True)
            ]
            squares.append(dot(texels, texels))
        return 0.5 * graph("log", graph("max", *squares)) + given.get("bias", [0.0])[0]


def _blend(first: Sequence[Node], second: Sequence[Node], share: Node) -> list[Node]:
    return [a if a is b else a + share * (b - a) for a, b in zip(first, second, strict=True)]
