"""Calls a native operation from XLA, as a StableHLO module that holds one custom call."""

import functools
import re
from collections.abc import Mapping, Sequence

import tensorflow as tf

from tf_glrender._backends.tensorflow.hooks import call_module, serialize_stablehlo
from tf_glrender._core.library import native

# Saved models store the module, so both versions are ones that TensorFlow 2.19 reads.
_STABLEHLO_VERSION = "1.3.0"
_CALL_MODULE_VERSION = 9

# XLA refuses a size that depends on data only as it compiles, and then prints the call's location.
_ADVICE = (
    "tf_glrender. Under XLA no size may depend on data, as after tf.boolean_mask; keep the "
    "padding, and mark it with valid= or an index of -1"
)


class _Body:
    """The statements of the module's one function."""

    def __init__(self, input_types: Sequence[str]) -> None:
        self.input_types = input_types
        self.lines: list[str] = []

    def emit(self, statement: str) -> str:
        name = f"%v{len(self.lines)}"
        self.lines.append(f"{name} = stablehlo.{statement}")
        return name

    def extent(self, extent: native.Extent) -> str:
        """Compute an extent as a tensor<1xi32>: the first source that is not 1."""
        value = self.emit(f"constant dense<{extent.fixed}> : tensor<i32>")
        one = self.emit("constant dense<1> : tensor<i32>")
        for source in reversed(extent.sources):
            size = self.emit(
                f"get_dimension_size %input{source.input}, dim = {source.axis}"
                f" : ({self.input_types[source.input]}) -> tensor<i32>"
            )
            shared = self.emit(
                f"compare EQ, {size}, {one}, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>"
            )
            value = self.emit(f"select {shared}, {value}, {size} : tensor<i1>, tensor<i32>")
        return self.emit(f"reshape {value} : (tensor<i32>) -> tensor<1xi32>")

    def shape(self, extents: Sequence[native.Extent]) -> str:
        if not extents:
            return self.emit("constant dense<> : tensor<0xi32>")
        parts = [self.extent(extent) for extent in extents]
        types = ", ".join(["tensor<1xi32>"] * len(parts))
        return self.emit(
            f"concatenate {', '.join(parts)}, dim = 0 : ({types}) -> tensor<{len(parts)}xi32>"
        )


def _types(specs: Sequence[native.TensorSpec], ranks: Sequence[int]) -> list[str]:
    return [
        f"tensor<{'?x' * n}{spec.stablehlo_type}>" for spec, n in zip(specs, ranks, strict=True)
    ]


def _row_major(ranks: Sequence[int]) -> str:
    return ", ".join(f"dense<{list(range(n))[::-1] or ''}> : tensor<{n}xindex>" for n in ranks)


def _quote(text: str) -> str:
    """Write an MLIR string."""
    escaped = re.sub(rb'[^ -~]|["\\]', lambda byte: b"\\%02X" % byte[0][0], text.encode())
    return f'"{escaped.decode()}"'


def _module_text(
    signature: native.Signature, ranks: Sequence[int], attributes: Mapping[str, str]
) -> str:
    """Write the call for any extents. XLA fills them in, and then drops the shape operands."""
    extents = signature.trace_extents(ranks)
    output_ranks = [len(axes) for axes in extents]
    input_types = _types(signature.inputs, ranks)
    output_types = ", ".join(_types(signature.outputs, output_ranks))
    inputs = [f"%input{index}" for index in range(len(ranks))]
    results = ", ".join(f"%result{index}" for index in range(len(extents)))

    body = _Body(input_types)
    shapes = [body.shape(axes) for axes in extents]
    shape_types = [f"tensor<{rank}xi32>" for rank in output_ranks]
    shape_indices = list(range(len(inputs), len(inputs) + len(shapes)))
    parameters = ", ".join(map(": ".join, zip(inputs, input_types, strict=True)))
    config = ", ".join(f"{name} = {_quote(value)}" for name, value in attributes.items())
    statements = "\n".join(body.lines)
    return f"""
module attributes {{jax.uses_shape_polymorphism = true}} {{
  func.func public @main(%platform: tensor<i32>, {parameters}) -> ({output_types}) {{
    {statements}
    {results} = stablehlo.custom_call @{signature.name}({", ".join(inputs + shapes)}) {{
      api_version = 4 : i32,
      backend_config = {{{config}}},
      indices_of_shape_operands = dense<{shape_indices}> : tensor<{len(shapes)}xi64>,
      operand_layouts = [{_row_major([*ranks, *[1] * len(shapes)])}],
      result_layouts = [{_row_major(output_ranks)}]
    }} : ({", ".join(input_types + shape_types)}) -> ({output_types}) loc("{_ADVICE}":1:1)
    return {results} : {output_types}
  }}
}}"""


@functools.lru_cache(maxsize=512)
def _serialize(text: str) -> bytes:
    return serialize_stablehlo(text, _STABLEHLO_VERSION)


def call(
    signature: native.Signature,
    inputs: Sequence[tf.Tensor],
    attributes: Mapping[str, str],
    shapes: Sequence[Sequence[int | None]],
) -> list[tf.Tensor]:
    """Add the operation to a graph that XLA will compile. `shapes` are those of the outputs."""
    ranks = [tensor.shape.rank for tensor in inputs]
    return call_module(
        inputs,
        version=_CALL_MODULE_VERSION,
        module=_serialize(_module_text(signature, ranks, attributes)),
        Tout=[tf.as_dtype(spec.dtype) for spec in signature.outputs],
        Sout=shapes,
        platforms=["CPU", "CUDA"],
    )
