"""The two routes to a native operation: a direct call, and an op for whatever traces."""

import functools
from collections.abc import Sequence
from typing import Any

import torch

from tf_glrender._backends.torch import hooks
from tf_glrender._core.declarations import DECLARATIONS, Operation, declared
from tf_glrender._core.library import native

_PLAIN = {torch.Tensor, torch.nn.Parameter}
_ALIGNMENT = 16  # Kernels read four floats at once.

_Tensors = list[torch.Tensor]


def run(operation: Operation, attributes: Sequence[str], inputs: Sequence[Any]) -> _Tensors:
    is_seen = hooks.count_modes() or hooks.is_transforming() or inputs[0].is_meta
    if is_seen or not _PLAIN.issuperset(map(type, inputs)):
        op = getattr(torch.ops.tf_glrender, operation.name)
        return op(list(inputs), list(attributes), list(operation.lengths))
    return _run_now(operation, attributes, inputs)


@functools.cache
def _types_of(operation: Operation) -> list[list[torch.dtype]]:
    return [[getattr(torch, x.dtype) for x in y] for y in (operation.inputs, operation.outputs)]


def _run_now(operation: Operation, attributes: Sequence[str], inputs: Sequence[Any]) -> _Tensors:
    device, (input_types, output_types) = inputs[0].device, _types_of(operation)
    if device.type not in ("cpu", "cuda"):
        raise ValueError(f"{operation.function}: tensors must be on the CPU or CUDA, got {device}")
    held, addresses = [], []
    for tensor, dtype in zip(inputs, input_types, strict=True):
        if tensor.dtype is not dtype or tensor.device != device:
            raise ValueError(
                f"{operation.function}: expected {dtype} on {device}, got {tensor.dtype} on "
                f"{tensor.device}"
            )
        address = tensor.data_ptr()
        if address % _ALIGNMENT or not tensor.is_contiguous() or tensor.is_neg():
            held.append(tensor.clone(memory_format=torch.contiguous_format))
            address = held[-1].data_ptr()
        addresses.append(address)

    def allocate(count: int) -> int:
        held.append(torch.empty(count, dtype=torch.uint8, device=device))
        return held[-1].data_ptr()

    given = tuple([tuple(tensor.shape) for tensor in inputs])
    shapes: Any = operation.check(tuple(attributes), given)
    outputs = [
        torch.empty(shape, dtype=dtype, device=device)
        for shape, dtype in zip(shapes, output_types, strict=True)
    ]
    ordinal = device.index if device.type == "cuda" else native.HOST
    native.run(
        operation.declaration,
        operation.lengths,
        attributes,
        addresses,
        given,
        [output.data_ptr() for output in outputs],
        shapes,
        ordinal,
        0 if ordinal == native.HOST else hooks.stream_of(ordinal),
        torch.are_deterministic_algorithms_enabled(),
        allocate,
    )
    return outputs


def _define(library: torch.library.Library, name: str) -> None:
    def real(inputs: _Tensors, attributes: list[str], lengths: list[int]) -> _Tensors:
        return _run_now(declared(name, tuple(lengths)), attributes, inputs)

    def fake(inputs: _Tensors, attributes: list[str], lengths: list[int]) -> _Tensors:
        operation = declared(name, tuple(lengths))
        shapes = operation.output_shapes([tensor.shape for tensor in inputs])
        return [
            inputs[0].new_empty(shape, dtype=dtype)
            for shape, dtype in zip(shapes, _types_of(operation)[1], strict=True)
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
