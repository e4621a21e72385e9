"""The vertex shader, and the primitives that its vertices make."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from tf_glrender._core.backend import Tensor, backend
from tf_glrender._own_gl.compiler import arrays
from tf_glrender._own_gl.compiler.graph import Graph, Node
from tf_glrender._own_gl.compiler.stage import Given, ParsedShader, Port, Stage, missing
from tf_glrender._own_gl.compiler.values import FLOAT, INT, Basic, Value, kinds_of, zeros
from tf_glrender._own_gl.compute.kernel import Kernel
from tf_glrender._own_gl.glsl.syntax import SourceError

# The arrays that pass between the stages. No name in GLSL can be one of these.
POSITIONS, POINT_SIZES, FLOATS, INTEGERS, TRIANGLES, SOURCES = (
    f"gl_{name}" for name in ("Position", "PointSize", "floats", "integers", "triangles", "sources")
)


class Varyings(NamedTuple):
    """Each `out` of a vertex shader, with the array and the column of each of its scalars."""

    places: dict[Port, list[tuple[str, int]]]
    widths: dict[str, int]


def own_row(graph: Graph) -> Node:
    index = graph("place", value=0)
    return graph.select(graph("int_less", index, graph("place", value=2)), index, -1)


def compile_vertex_stage(
    source: ParsedShader, given: Given, components: Mapping[str, int]
) -> tuple[Kernel, Varyings]:
    graph = Graph()
    vertex = own_row(graph)

    def read(port: Port) -> list[Node]:
        if port.name not in components:
            return [missing(graph, "attribute", port.name)] * port.type.size
        if components[port.name] is None:
            raise SourceError(f"the last axis of '{port.name}' must be known; use tf.ensure_shape")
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
