"""The two routes to a native operation: a direct call, and an op for whatever traces."""

import functools
from collections.abc import Callable, Sequence
from typing import Any
from urllib.parse import quote, unquote

import torch

from tf_glrender._backends.torch import hooks
from tf_glrender._core.declarations import DECLARATIONS, Operation, declared
from tf_glrender._core.library import native

_PLAIN = {torch.Tensor, torch.nn.Parameter}

_Tensors = list[torch.Tensor]


def run(operation: Operation, attributes: tuple[str, ...], inputs: Sequence[Any]) -> _Tensors:
    is_direct = not hooks.is_watched() and _PLAIN.issuperset(map(type, inputs))
    if is_direct and (outputs := _runner(operation)(attributes, inputs)) is not None:
        return outputs
    if any(tensor.layout is not torch.strided or tensor.is_nested for tensor in inputs):
        raise TypeError(f"{operation.function}: tensors must be dense, not sparse or nested")
    # The compiler copies them into comments, where they must not end the line.
    texts, op = list(map(quote, attributes)), getattr(torch.ops.tf_glrender, operation.name)
    return op(list(inputs), texts, list(operation.lengths))


@functools.cache
def _runner(operation: Operation) -> Callable[..., _Tensors | None]:
    """It gives None for tensors that are sparse, or on neither the CPU nor an NVIDIA GPU."""
    return native.torch_runner(operation.declaration, operation.lengths, torch, hooks)


_unquoted = functools.lru_cache(maxsize=256)(unquote)


def _define(library: torch.library.Library, name: str) -> None:
    def real(inputs: _Tensors, attributes: list[str], lengths: list[int]) -> _Tensors:
        operation = declared(name, tuple(lengths))
        if (outputs := _runner(operation)(map(_unquoted, attributes), inputs)) is None:
            raise ValueError(f"{operation.function}: tensors must lie on the CPU or an NVIDIA GPU")
        return outputs

    def fake(inputs: _Tensors, attributes: list[str], lengths: list[int]) -> _Tensors:
        operation = declared(name, tuple(lengths))
        shapes = operation.output_shapes([tensor.shape for tensor in inputs])
        return [
            inputs[0].new_empty(shape, dtype=getattr(torch, slot.dtype))
            for shape, slot in zip(shapes, operation.outputs, strict=True)
        ]

    def in_turn(info: Any, axes: Any, inputs: _Tensors, *rest: Any) -> tuple[_Tensors, list[int]]:
        pairs, op = list(zip(inputs, axes[0], strict=True)), getattr(torch.ops.tf_glrender, name)
        each = [
            op([x if axis is None else x.select(axis, index) for x, axis in pairs], *rest)
            for index in range(info.batch_size)
        ]
        return [torch.stack(column) for column in zip(*each, strict=True)], [0] * len(each[0])

    # GL's work, and tables that are copied from the host, cannot be recorded into a CUDA graph.
    schema = f"{name}(Tensor[] inputs, str[] attributes, int[] lengths) -> Tensor[]"
    library.define(schema, tags=(torch.Tag.cudagraph_unsafe,))
    library.impl(name, real, "CompositeExplicitAutograd")
    torch.library.register_fake(f"tf_glrender::{name}", fake, lib=library)
    torch.library.register_vmap(f"tf_glrender::{name}", in_turn, lib=library)


_library = torch.library.Library("tf_glrender", "DEF")
for _name, _declaration in DECLARATIONS.items():
    if not _declaration.signature().is_stateful:
        _define(_library, _name)
