"""Runs a graph on tensors, with its gradient."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

from tf_glrender._core import operations
from tf_glrender._core.backend import Tensor, backend
from tf_glrender._core.conversion import dtype_of
from tf_glrender._core.protocol import Wanted
from tf_glrender._core.sizes import size_carrier
from tf_glrender._own_gl.compiler import arrays, bytecode
from tf_glrender._own_gl.compiler.graph import Graph, Node
from tf_glrender._own_gl.compiler.reverse import reverse, varying_nodes
from tf_glrender._own_gl.glsl.syntax import SourceError

# A gradient takes each turn several times, and the more so the deeper its loops are nested.
_MOST_TURNS_BACK = 16 * bytecode.MOST_TURNS

# Each name, and how many tensors it has.
_Names = tuple[tuple[Any, int], ...]


class Kernel:
    """`results` has the channels and dtype of each array that the graph stores to."""

    def __init__(
        self, graph: Graph, results: Mapping[Any, tuple[int, str]], *, is_list: bool
    ) -> None:
        self._graph, self.results = graph, dict(results)
        self._layout = "list" if is_list else "pixels"
        self._needed = [x for x in bytecode.needed_nodes(graph) if isinstance(x, Node)]
        self.reads = {node.value for node in self._needed if node.op == "array"}
        if absent := sorted(node.value for node in self._needed if node.op == "missing"):
            raise SourceError(absent[0])
        self._code = functools.cache(self._write)
        self._code_back = functools.cache(self._write_back)

    def obstacle_for(self, name: Any) -> tuple[str, int] | None:
        """Return a function without a derivative that this array leads to, and its line."""
        marks = [node for node in self._needed if node.op == "bits_of"]
        varying = varying_nodes(self._graph, [name]) if marks else ()
        return min((x.value for x in marks if x.operands[0] in varying), default=None)

    def moved_by(self, name: Any) -> set[Any]:
        """Return the results that have a derivative for that array."""
        varying = varying_nodes(self._graph, [name])
        return {x.value for x in self._needed if x.op == "store" and x.operands[2] in varying}

    def __call__(
        self, given: Mapping[Any, Sequence[Tensor]], size: Sequence[Any], shape: Sequence[Any] = ()
    ) -> dict[Any, Tensor]:
        """Each tensor is [B,Y,X,C]. `size` counts the invocations, and is the results' too unless
        they have a `shape`.
        """
        names = tuple((name, len(tensors)) for name, tensors in given.items())
        code, count = self._code(names), sum(n for _, n in names)
        likes = [size_carrier(*(shape or size), channels) for channels, _ in self.results.values()]

        def compute(tensors: Sequence[Tensor]) -> list[Tensor]:
            found = self._run(code, tensors[count], [], tensors[:count], tensors[count + 1 :])
            dtypes = [dtype for _, dtype in self.results.values()]
            return [_as(x, dtype) for x, dtype in zip(found["result"], dtypes, strict=True)]

        tensors = [*(x for each in given.values() for x in each), size_carrier(*size), *likes]
        if backend.is_recording() and "float32" in (x for _, x in self.results.values()):
            results = backend.with_gradient(compute, functools.partial(self._back, names), tensors)
        else:
            results = compute(tensors)
        return dict(zip(self.results, results, strict=True))

    def _back(
        self,
        names: _Names,
        tensors: Sequence[Tensor],
        _: Any,
        upstream: Sequence[Any],
        wanted: Wanted,
    ) -> list[Any]:
        rest = iter(range(len(tensors)))
        places = {name: [next(rest) for _ in range(count)] for name, count in names}
        size = tensors[next(rest)]
        incoming = {
            ("upstream", name): gradient
            for (name, (_, dtype)), gradient in zip(self.results.items(), upstream, strict=True)
            if gradient is not None and dtype == "float32"
        }
        needs = {
            name: max((wanted[i] for i in own), key=[False, None, True].index)
            for name, own in places.items()
            if dtype_of(tensors[own[0]]) == "float32"
        }
        gradients: list[Any] = [None] * len(tensors)
        for need in (True, None):
            sources = tuple(each for each in names if needs.get(each[0], False) is need)
            others = tuple(each for each in names if each not in sources)
            if not sources:
                continue
            code = self._code_back(sources, (*others, *((name, 1) for name in incoming)))
            own, read = ([i for name, _ in x for i in places[name]] for x in (sources, others))
            inputs = [tensors[i] for i in own], [*(tensors[i] for i in read), *incoming.values()]
            found = self._run(code, size, *inputs, [])["source_gradient"]
            if backend.is_recording():
                message = "a shader has no second derivative"
                found = backend.without_gradient(found, [*inputs[0], *inputs[1]], message)
            for place, gradient in zip(own, found, strict=True):
                gradients[place] = gradient
        return gradients

    def _run(
        self,
        code: str,
        size: Tensor,
        sources: Sequence[Tensor],
        others: Sequence[Tensor],
        likes: Sequence[Tensor],
    ) -> dict[str, Any]:
        return operations.call_without_gradient(
            "RunShader",
            source=[_as(x, "uint32") for x in sources],
            array=[_as(x, "uint32") for x in others],
            like=list(likes),
            size=size,
            layout=self._layout,
            code=code,
        )

    def _write(self, names: _Names) -> str:
        results = {("result", name): place for place, name in enumerate(self.results)}
        return bytecode.write(self._graph, _numbers(names) | results)

    def _write_back(self, sources: _Names, others: _Names) -> str:
        numbers = _numbers((*sources, *others))

        def upstream(store: Node, index: Node) -> Node | None:
            name = ("upstream", store.value)
            return arrays.load(index.graph, name, index) if name in numbers else None

        graph = reverse(self._graph, dict(sources), upstream)
        return bytecode.write(graph, numbers, _MOST_TURNS_BACK)


def _numbers(names: _Names) -> dict[Any, int]:
    return {name: sum(n for _, n in names[:place]) for place, (name, _) in enumerate(names)}


def _as(tensor: Tensor, dtype: str) -> Tensor:
    return tensor if dtype_of(tensor) == dtype else backend.bitcast(tensor, dtype)
