"""The fragment shader, with what GL does around it: interpolation, the depth test and blending."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from tf_glrender._own_gl.compiler import arrays
from tf_glrender._own_gl.compiler.graph import Graph, Node
from tf_glrender._own_gl.compiler.operators import dot
from tf_glrender._own_gl.compiler.stage import Given, ParsedShader, Port, Stage
from tf_glrender._own_gl.compiler.values import BOOL, FLOAT, INT, Basic, Value
from tf_glrender._own_gl.compute.kernel import Kernel
from tf_glrender._own_gl.compute.vertices import POSITIONS, SOURCES, TRIANGLES, Varyings
from tf_glrender._own_gl.glsl.syntax import SourceError
from tf_glrender._own_gl.program_options import Output

# The triangle at each pixel; and of those so far, the one that shows, and its depth.
IDS, WINNERS, DEPTHS = "gl_ids", "gl_winners", "gl_depths"


class Layering(NamedTuple):
    """How a pass adds its triangles to the result of an earlier one, which may be empty."""

    depth_test: bool
    blend: str


class Pixel:
    """With `has_own_quad`, 2 x 2 lanes serve each pixel. They take its triangle to all of its quad,
    as GL's helper invocations do.
    """

    def __init__(self, graph: Graph, has_own_quad: bool) -> None:
        column, row, width, height = (graph("place", value=i) for i in range(4))
        x, y, self.is_own = column, row, graph.constant(1)
        if has_own_quad:
            column, row, width, height = (
                graph("uint_shift_right", i, 1) for i in (x, y, width, height)
            )
            x, y = (
                graph("or", graph("and", own, -2), graph("and", lane, 1))
                for own, lane in [(column, x), (row, y)]
            )
            self.is_own = graph("int_equal", x, column) & graph("int_equal", y, row)
        self.is_inside = graph("int_less", column, width) & graph("int_less", row, height)
        self.is_in_a_quad = graph("int_less", graph("and", x, -2), width) & graph(
            "int_less", graph("and", y, -2), height
        )
        self.index = graph.select(self.is_inside, arrays.flat_index(graph, row, width, column), -1)
        self.centre = [graph("from_int", each) + 0.5 for each in (x, y)]
        self.uv = [
            a / graph("from_int", b) for a, b in zip(self.centre, (width, height), strict=True)
        ]


class _Screen:
    """The one triangle of `shade`."""

    def __init__(self, graph: Graph, pixel: Pixel) -> None:
        self._graph, self._pixel = graph, pixel
        self.is_covered, self.is_unclipped = pixel.is_in_a_quad, graph.constant(1)
        self.id = self.primitive = graph.constant(0)
        self.depth, self.inverse_w, self.is_front = map(graph.constant, (0.5, 1.0, 0))
        self.point = [graph.constant(0.0)] * 2

    def read(self, port: Port) -> list[Node]:
        return (
            self._pixel.uv
            if port[:2] == ("uv", Basic("float", 2))
            else _unlinked(self._graph, port)
        )


class _Triangle:
    def __init__(self, graph: Graph, pixel: Pixel, varyings: Varyings, is_widened: bool) -> None:
        self._graph, self._varyings = graph, varyings
        self.id = arrays.load(graph, IDS, pixel.index)
        self.is_covered = pixel.is_inside & graph("int_less", -1, self.id)
        vertices = arrays.load_row(graph, TRIANGLES, self.id, 3)
        self._sources = arrays.load_row(graph, SOURCES, self.id, 3) if is_widened else vertices
        xs, ys, zs, ws = zip(
            *(arrays.load_row(graph, POSITIONS, x, 4) for x in vertices), strict=True
        )
        # Each corner's weight is the area that the other two make with the pixel's ray.
        across = [x - (2.0 * pixel.uv[0] - 1.0) * w for x, w in zip(xs, ws, strict=True)]
        up = [y - (1.0 - 2.0 * pixel.uv[1]) * w for y, w in zip(ys, ws, strict=True)]
        areas = [across[i - 2] * up[i - 1] - across[i - 1] * up[i - 2] for i in range(3)]
        total = areas[0] + areas[1] + areas[2]
        self._weights = [area / total for area in areas]
        self.inverse_w = 1.0 / self._blend(ws, self._weights)
        self._flat_weights = [
            x * w * self.inverse_w for x, w in zip(self._weights, ws, strict=True)
        ]
        self.depth = 0.5 * self._blend(zs, self._weights) * self.inverse_w + 0.5
        self.is_unclipped = (self.depth >= 0.0) & (self.depth <= 1.0)
        self.is_front = graph.constant(1) if is_widened else total > 0.0
        self.primitive = graph("uint_shift_right", self.id, int(is_widened))
        first, _, last = self._weights
        is_second = graph("and", self.id, 1)
        self.point = [graph.select(x, first, 0.0) + last for x in (~is_second, is_second)]

    @staticmethod
    def _blend(values: Sequence[Node], weights: Sequence[Node]) -> Node:
        """In this form, a value that all corners have comes out exactly."""
        return values[2] + dot([values[0] - values[2], values[1] - values[2]], weights[:2])

    def read(self, port: Port) -> list[Node]:
        places, widths = self._varyings
        alike = [x for x in places if port.location and x.location == port.location]
        alike += [x for x in places if x.name == port.name]
        if not alike or alike[0].type != port.type:
            return _unlinked(self._graph, port)
        weights = self._flat_weights if "noperspective" in port.qualifiers else self._weights
        found = []
        for name, column in places[alike[0]]:
            own = [arrays.load(self._graph, name, x, widths[name], column) for x in self._sources]
            found.append(own[2] if "flat" in port.qualifiers else self._blend(own, weights))
        return found


def _unlinked(graph: Graph, port: Port) -> list[Node]:
    message = f"the shaders do not link: the vertex shader has no `out {port.type} {port.name}`"
    return [graph("missing", value=message)] * port.type.size


def compile_fragment_stage(
    source: ParsedShader,
    given: Given,
    outputs: Sequence[Output],
    varyings: Varyings | None = None,
    is_widened: bool = False,
    layering: Layering | None = None,
) -> Kernel:
    """Without `varyings` it covers the image. With `layering` it also gives winners and depths."""
    graph = Graph()
    pixel = Pixel(graph, varyings is not None and needs_quads(source, given))
    surface = (
        _Screen(graph, pixel) if varyings is None else _Triangle(graph, pixel, varyings, is_widened)
    )
    built_ins = {
        "gl_FragCoord": Value(Basic("float", 4), [*pixel.centre, surface.depth, surface.inverse_w]),
        "gl_FragDepth": Value(FLOAT, [surface.depth]),
        "gl_FrontFacing": Value(BOOL, [surface.is_front]),
        "gl_PrimitiveID": Value(INT, [surface.primitive]),
        "gl_PointCoord": Value(Basic("float", 2), surface.point),
    }
    with graph.branch(surface.is_covered):
        stage = Stage(graph, source, given, surface.read, built_ins)
        shaded = {port.name: scalars for port, scalars in stage.run_main().items()}
    shows = surface.is_covered & ~stage.is_discarded.scalars[0]
    for name, channels, *_ in outputs:
        if len(shaded.get(name, ())) != channels:
            raise SourceError(f"it never writes '{name}'; write it, or leave it out with outputs=")

    def below(name: str, background: Sequence[Any]) -> list[Node]:
        if not layering:
            return list(map(graph.constant, background))
        exists = graph(
            "int_less", 0, graph("extent", arrays.number_of(graph, ("below", name)), value=0)
        )
        row = arrays.load_row(graph, ("below", name), pixel.index, len(background))
        return [graph.select(exists, *pair) for pair in zip(row, background, strict=True)]

    rows = {each.name: (shaded[each.name], below(each.name, _background(each))) for each in outputs}
    dtypes = {each.name: each.own_dtype for each in outputs}
    if layering:
        depth = graph("min", graph("max", stage.scope["gl_FragDepth"].scalars[0], 0.0), 1.0)
        rows |= {
            DEPTHS: ([depth], below(DEPTHS, [1.0])),
            WINNERS: ([surface.id], below(WINNERS, [-1])),
        }
        shows &= surface.is_unclipped
        shows &= depth < rows[DEPTHS][1][0] if layering.depth_test else shows
    index = graph.select(pixel.is_own, pixel.index, -1)
    for name, (new, old) in rows.items():
        if layering and dtypes.get(name) == "float32":
            new = _blended(layering.blend, new, old)
        arrays.store_row(
            graph, name, index, [graph.select(shows, *x) for x in zip(new, old, strict=True)]
        )
    dtypes |= {DEPTHS: "float32", WINNERS: "uint32"}
    return Kernel(
        graph, {name: (len(x), dtypes[name]) for name, (x, _) in rows.items()}, is_list=False
    )


def needs_quads(source: ParsedShader, given: Given) -> bool:
    return source.mentions("dFd.*|fwidth.*") or any(each.levels > 1 for each in given.samplers)


def _background(output: Output) -> list[Any]:
    numbers = [float(word) for word in output.background.split()]
    if output.own_dtype == "float32":
        return numbers
    least = -(2**31) if output.dtype == "int32" else 0
    if not all(least <= number < least + 2**32 for number in numbers):
        raise SourceError(
            f"the background of '{output.name}' must fit {output.dtype}, got {numbers}"
        )
    return list(map(int, numbers))


def _blended(blend: str, new: Sequence[Node], old: Sequence[Node]) -> list[Node]:
    if blend in ("none", "add", "max", "min"):
        return [
            a if blend == "none" else a.graph(blend, a, b) for a, b in zip(new, old, strict=True)
        ]
    opacity = new[3] if len(new) == 4 else new[0].graph.constant(1.0)
    if blend == "over":
        new = [x * opacity for x in new[:3]] + list(new[3:])
    return [a + (1.0 - opacity) * b for a, b in zip(new, old, strict=True)]
