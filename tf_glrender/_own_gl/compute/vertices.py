"""The stages before rasterizing: the vertex shader, and lines and points as triangles."""

import functools
from collections.abc import Mapping
from typing import Any, NamedTuple

from tf_glrender._core.backend import Tensor, backend
from tf_glrender._own_gl.compiler import arrays
from tf_glrender._own_gl.compiler.graph import Graph, Node
from tf_glrender._own_gl.compiler.stage import Given, ParsedShader, Port, Stage, missing
from tf_glrender._own_gl.compiler.values import FLOAT, INT, Basic, Value, kinds_of, zeros
from tf_glrender._own_gl.compute.kernel import Kernel

# The arrays that pass between the stages. No name in GLSL can be one of these.
POSITIONS, POINT_SIZES, FLOATS, INTEGERS, TRIANGLES, SOURCES = (
    f"gl_{name}" for name in ("Position", "PointSize", "floats", "integers", "triangles", "sources")
)


class Varyings(NamedTuple):
    """Each `out` of a vertex shader, with the array and the column of each of its scalars."""

    places: dict[Port, list[tuple[str, int]]]
    widths: dict[str, int]


def _own_row(graph: Graph) -> Node:
    index = graph("place", value=0)
    return graph.select(graph("int_less", index, graph("place", value=2)), index, -1)


def compile_vertex_stage(
    source: ParsedShader, given: Given, components: Mapping[str, int]
) -> tuple[Kernel, Varyings]:
    graph = Graph()
    vertex = _own_row(graph)

    def read(port: Port) -> list[Node]:
        if port.name not in components:
            return [missing(graph, "attribute", port.name)] * port.type.size
        found = arrays.load_row(graph, port.name, vertex, components[port.name])
        rest = [0, 0, 0, 1.0 if kinds_of(port.type)[0] == "float" else 1]
        return [*found, *map(graph.constant, rest[len(found) : port.type.size])]

    built_ins = {
        "gl_VertexID": Value(INT, [vertex]),
        "gl_InstanceID": zeros(graph, INT),
        POSITIONS: zeros(graph, Basic("float", 4)),
        POINT_SIZES: Value(FLOAT, [graph.constant(1.0)]),
    }
    with graph.branch(graph("int_less", -1, vertex)):
        stage = Stage(graph, source, given, read, built_ins)
        outputs = stage.run_main()
    rows = {name: list(stage.scope[name].scalars) for name in (POSITIONS, POINT_SIZES)}
    places: dict[Port, list[tuple[str, int]]] = {}
    for port, scalars in outputs.items():
        for kind, scalar in zip(kinds_of(port.type), scalars, strict=True):
            name = FLOATS if kind == "float" else INTEGERS
            places.setdefault(port, []).append((name, len(rows.setdefault(name, []))))
            rows[name].append(scalar)
    for name, row in rows.items():
        arrays.store_row(graph, name, vertex, row)
    results = {n: (len(row), "uint32" if n == INTEGERS else "float32") for n, row in rows.items()}
    return Kernel(graph, results, is_list=True), Varyings(
        places, {n: len(x) for n, x in rows.items()}
    )


def indices_in_order(primitive: str, count: Any) -> Tensor:
    """Return uint32 [N,corners], for vertices that come without indices."""
    at = backend.arange(count, "int32")
    if primitive == "triangle_strip":
        first = at[:-2]
        corners = [first + first % 2, first + 1 - first % 2, first + 2]
    elif primitive == "line_strip":
        corners = [at[:-1], at[1:]]
    else:
        each = {"triangles": 3, "lines": 2, "points": 1}[primitive]
        corners = [each * backend.arange(count // each, "int32") + i for i in range(each)]
    return backend.bitcast(backend.stack(corners, -1), "uint32")


@functools.cache
def _widening(is_line: bool) -> Kernel:
    """Each invocation makes one corner. The square's are (1 - t, t), (0, 0) and (1, 1), for its
    triangles t = 0 and 1. The first number picks a line's end.
    """
    graph = Graph()
    own = _own_row(graph)
    primitive = graph("uint_divide", own, 6)
    corner = graph("int_subtract", own, graph("int_multiply", primitive, 6))
    along, across = (
        graph("and", graph("uint_shift_right", bits, corner), 1) for bits in (0x25, 0x2C)
    )
    ends = arrays.load_row(graph, TRIANGLES, primitive, 1 + is_line)
    source = graph.select(along, ends[-1], ends[0])
    x, y, z, w = arrays.load_row(graph, POSITIONS, source, 4)
    height, width = (
        graph("from_int", graph("extent", arrays.number_of(graph, "size"), value=i)) for i in (1, 2)
    )
    right, down = (graph.select(bit, 1.0, -1.0) for bit in (along, across))
    if is_line:
        # As in GL, a pixel wide along the axis on which it moves less.
        a, b = (arrays.load_row(graph, POSITIONS, end, 4) for end in ends)
        steps = [
            graph("abs", (b[i] * a[3] - a[i] * b[3]) * n) for i, n in enumerate([width, height])
        ]
        is_steep = steps[0] < steps[1]
        right, down = graph.select(is_steep, down, 0.0), graph.select(is_steep, 0.0, down)
    else:
        side = graph("max", arrays.load(graph, POINT_SIZES, source), 1.0)
        right, down = side * right, side * down
    count = graph("extent", arrays.number_of(graph, POSITIONS), value=1)
    is_drawn = graph("uint_less", ends[0], count) & graph("uint_less", ends[-1], count)
    position = [x + right * w / width, y - down * w / height, z, w]
    arrays.store_row(
        graph, POSITIONS, own, [graph.select(is_drawn, each, 0.0) for each in position]
    )
    arrays.store_row(graph, SOURCES, own, [source])
    return Kernel(graph, {POSITIONS: (4, "float32"), SOURCES: (1, "uint32")}, is_list=True)


def widen(shaded: Mapping[str, Tensor], indices: Tensor, size: Tensor) -> dict[str, Tensor]:
    """Return two triangles for each line or point, and the vertex that each corner stands for."""
    *_, count, corners = backend.extents(indices)
    given = {name: [shaded[name]] for name in (POSITIONS, POINT_SIZES)}
    given |= {TRIANGLES: [indices[..., None, :, :]], "size": [size]}
    triangles = indices_in_order("triangles", 6 * count)
    return _widening(corners == 2)(given, (1, 6 * count)) | {TRIANGLES: triangles}
