"""Lines and points, as two triangles each.

The corners of triangle t = 0 or 1 are (1 - t, t), (0, 0) and (1, 1). On a line, the first number
picks the end, and the second the side.
"""

import functools
from collections.abc import Mapping

from tf_glrender._core.backend import Tensor, backend
from tf_glrender._own_gl.compiler import arrays
from tf_glrender._own_gl.compiler.graph import Graph, Node
from tf_glrender._own_gl.compute.kernel import Kernel
from tf_glrender._own_gl.compute.vertices import (
    POINT_SIZES,
    POSITIONS,
    SOURCES,
    TRIANGLES,
    indices_in_order,
    own_row,
)

# The positions for the gradient of the edges.
OUTLINES = "gl_outlines"


def widen(shaded: Mapping[str, Tensor], indices: Tensor, size: Tensor) -> dict[str, Tensor]:
    """Return the triangles, their corners, and the vertex that each corner stands for."""
    *_, count, corners = backend.extents(indices)
    given = {name: [shaded[name]] for name in (POSITIONS, POINT_SIZES)}
    given |= {TRIANGLES: [indices[..., None, :, :]], "size": [size]}
    triangles = indices_in_order("triangles", 6 * count)
    return _kernel(corners == 2)(given, (1, 6 * count)) | {TRIANGLES: triangles}


@functools.cache
def _kernel(is_line: bool) -> Kernel:
    """Each invocation makes one corner."""
    graph = Graph()
    own = own_row(graph)
    primitive = graph("uint_divide", own, 6)
    corner = graph("int_subtract", own, graph("int_multiply", primitive, 6))

    def is_among(*corners: int) -> Node:
        return graph("and", graph("uint_shift_right", sum(1 << i for i in corners), corner), 1)

    def extent(name: str, axis: int) -> Node:
        return graph("extent", arrays.number_of(graph, name), value=axis)

    along, across = is_among(0, 2, 5), is_among(2, 3, 5)
    ends = arrays.load_row(graph, TRIANGLES, primitive, 1 + is_line)
    source = graph.select(along, ends[-1], ends[0])
    x, y, z, w = arrays.load_row(graph, POSITIONS, source, 4)
    height, width = (graph("from_int", extent("size", axis)) for axis in (1, 2))
    right, down = (graph.select(bit, 1.0, -1.0) for bit in (along, across))
    a, b = (arrays.load_row(graph, POSITIONS, end, 4) for end in (ends[0], ends[-1]))
    onward = [b[i] * a[3] - a[i] * b[3] for i in range(4)]
    if is_line:  # As in GL, it is a pixel wide along the axis on which it moves less.
        is_steep = graph("abs", onward[0] * width) < graph("abs", onward[1] * height)
        right, down = graph.select(is_steep, down, 0.0), graph.select(is_steep, 0.0, down)
    else:
        side = graph("max", arrays.load(graph, POINT_SIZES, source), 1.0)
        right, down = side * right, side * down
    position = outline = [x + right * w / width, y - down * w / height, z, w]
    if is_line:
        # The diagonal would pass for a side. With its far corner at infinity, a triangle has both.
        is_far = is_among(1, 5) & (a[3] > 0.0) & (b[3] > 0.0)
        sense = graph.select(along, 1.0, -1.0)
        outline = [graph.select(is_far, sense * onward[i], position[i]) for i in range(4)]
    count = extent(POSITIONS, 1)
    is_drawn = graph("uint_less", ends[0], count) & graph("uint_less", ends[-1], count)
    for name, row in [(POSITIONS, position), (OUTLINES, outline)]:
        arrays.store_row(graph, name, own, [graph.select(is_drawn, each, 0.0) for each in row])
    arrays.store_row(graph, SOURCES, own, [source])
    results = {POSITIONS: (4, "float32"), OUTLINES: (4, "float32"), SOURCES: (1, "uint32")}
    return Kernel(graph, results, is_list=True)
