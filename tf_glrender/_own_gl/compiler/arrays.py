"""The tensors that compiled code reads and writes, each as three axes of words for every image."""

from typing import Any

from tf_glrender._own_gl.compiler.graph import Graph, Node, Number


def number_of(graph: Graph, name: Any) -> Node:
    """The arrays of one name, such as the levels of a texture, have numbers in a row."""
    return graph("array", value=name)


def flat_index(graph: Graph, row: Number, columns: Number, column: Number) -> Node:
    return graph("int_add", graph("int_multiply", row, columns), column)


def load(graph: Graph, name: Any, row: Number, columns: Number = 1, column: Number = 0) -> Node:
    """Outside of the array it gives 0, as for any row below 0."""
    return graph(
        "load", number_of(graph, name), flat_index(graph, row, columns, column), value=name
    )


def load_row(graph: Graph, name: Any, row: Number, columns: int) -> list[Node]:
    return [load(graph, name, row, columns, column) for column in range(columns)]


def store_row(graph: Graph, name: Any, row: Node, values: list[Node]) -> None:
    for column, value in enumerate(values):
        index = flat_index(graph, row, len(values), column)
        graph("store", number_of(graph, ("result", name)), index, value, value=name)
