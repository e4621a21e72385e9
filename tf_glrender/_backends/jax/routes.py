"""Calls a native operation from JAX, as an XLA custom call."""

import functools
import os
import re
from collections.abc import Callable, Sequence
from typing import Any

import jax

from tf_glrender._backends import common
from tf_glrender._backends.jax import gradients
from tf_glrender._core.declarations import Operation
from tf_glrender._core.library import native

_DETERMINISM = re.compile(
    r"--xla_gpu_(deterministic|exclude_nondeterministic)_ops(=true|=1)?(\s|$)", re.IGNORECASE
)


def run(operation: Operation, attributes: tuple[str, ...], inputs: Sequence[Any]) -> list[Any]:
    must_repeat = bool(_DETERMINISM.search(os.environ.get("XLA_FLAGS", "")))
    return _compiled(operation, attributes, must_repeat)(*inputs)


@functools.lru_cache(maxsize=512)
def _compiled(
    operation: Operation, attributes: tuple[str, ...], must_repeat: bool
) -> Callable[..., list[Any]]:
    named = operation.xla_attributes(attributes) | {"must_repeat": str(must_repeat).lower()}

    def call(inputs: Sequence[jax.Array]) -> list[jax.Array]:
        shapes = operation.output_shapes([array.shape for array in inputs])
        results = [
            jax.ShapeDtypeStruct(shape, slot.dtype)
            for shape, slot in zip(shapes, operation.outputs, strict=True)
        ]
        target = jax.ffi.ffi_call(operation.signature.name, results, vmap_method="sequential")
        return gradients.varying_alike([*target(*inputs, **named), inputs[0]])[:-1]

    def guarded(*inputs: jax.Array) -> list[jax.Array]:
        return gradients.with_gradient(call, common.refusal_for(operation), list(inputs))

    guarded.__name__ = operation.signature.name
    return jax.jit(guarded, inline=True)


for _index, _declaration in enumerate(native.declarations()):
    if not (_signature := _declaration.signature()).is_stateful:
        for _platform in ("cpu", "CUDA"):
            _handler = native.xla_handler(_index, _platform == "CUDA")
            jax.ffi.register_ffi_target(_signature.name, _handler, platform=_platform)
