"""Calls native operations. Checks, routes and gradients all follow from their declarations."""

from collections.abc import Callable, Mapping
from typing import Any

import tensorflow as tf

from tf_glrender import _xla
from tf_glrender._library import native, raw_ops

Tensors = dict[str, tf.Tensor]


def _tracing_a_dataset() -> bool:
    """XLA never compiles such a function, and the stateful DeviceIndex would bar checkpoints."""
    return getattr(tf.compat.v1.get_default_graph(), "name", "").startswith("Dataset_")


class _Operation:
    def __init__(self, signature: native.Signature) -> None:
        self.signature = signature
        self.inputs = [spec.name for spec in signature.inputs]
        self.outputs = [spec.name for spec in signature.outputs]
        self.attributes = signature.attributes
        self.kernel = getattr(raw_ops, signature.name)

    def __call__(self, values: Mapping[str, Any]) -> Tensors:
        """Run it on those of `values` that it has a use for."""
        inputs = [values[name] for name in self.inputs]
        attributes = {spec.name: values[spec.name] for spec in self.attributes}
        try:
            self._check_attributes(attributes)
            shapes = self._infer_shapes(inputs)
        except (TypeError, ValueError) as error:
            raise type(error)(f"{self.signature.function}: {error}") from None
        if tf.executing_eagerly() or _tracing_a_dataset():
            results = self._run_kernel(inputs, attributes)
        else:
            results = self._add_to_graph(inputs, attributes, shapes)
        return dict(zip(self.outputs, results, strict=True))

    def _check_attributes(self, attributes: Mapping[str, Any]) -> None:
        for spec in self.attributes:
            if not isinstance(value := attributes[spec.name], str):
                raise TypeError(f"{spec.name} must be a Python string, got {value!r}")
            spec.find_choice(value)

    def _infer_shapes(self, inputs: list[tf.Tensor]) -> list[list[int | None]]:
        known = [[-1 if n is None else n for n in tensor.shape] for tensor in inputs]
        return [[None if n < 0 else n for n in s] for s in self.signature.infer_shapes(known)]

    def _run_kernel(self, inputs: list[tf.Tensor], attributes: dict[str, str]) -> list[tf.Tensor]:
        results = self.kernel(**dict(zip(self.inputs, inputs, strict=True)), **attributes)
        return list(results) if len(self.outputs) > 1 else [results]

    def _add_to_graph(
        self, inputs: list[tf.Tensor], attributes: dict[str, str], shapes: list[list[int | None]]
    ) -> list[tf.Tensor]:
        """Add both routes, and leave the choice to wherever the graph runs.

        A graph traced or saved today may be compiled by XLA tomorrow. DeviceIndex gives 0 or 1
        under TensorFlow's own executor and 2 under XLA. Grappler then removes the switch.
        """

        def trace(route: Callable[[list[tf.Tensor]], list[tf.Tensor]]) -> Any:
            specs = [tf.TensorSpec(tensor.shape, tensor.dtype) for tensor in inputs]
            function = tf.function(lambda *tensors: route(list(tensors)), autograph=False)
            return function.get_concrete_function(*specs)

        kernel = trace(lambda tensors: self._run_kernel(tensors, attributes))
        compiled = trace(lambda tensors: _xla.call(self.signature, tensors, attributes, shapes))
        # XlaCallModule calls itself stateful, but this one is not. Saying so lets TensorFlow prune
        # unused results.
        return tf.raw_ops.StatelessCase(
            branch_index=tf.raw_ops.DeviceIndex(device_names=["CPU", "GPU"]),
            input=inputs,
            Tout=[tf.as_dtype(spec.dtype) for spec in self.signature.outputs],
            branches=[kernel, kernel, compiled],
            output_shapes=shapes,
        )


_OPERATIONS = {
    signature.name.removeprefix("Glr"): _Operation(signature) for signature in native.signatures()
}


def call(name: str, **arguments: Any) -> Tensors:
    """Run the operation that cc/ops declares as `name`, with `name`Gradient as its gradient."""
    forward, backward = _OPERATIONS[name], _OPERATIONS[f"{name}Gradient"]
    sources = [output.removesuffix("_gradient") for output in backward.outputs]

    @tf.custom_gradient
    def differentiable(*tensors: tf.Tensor) -> tuple[list[tf.Tensor], Callable[..., Any]]:
        values = arguments | dict(zip(sources, tensors, strict=True))
        results = forward(values)

        def gradient(*upstream: tf.Tensor | None) -> list[tf.Tensor]:
            incoming = {
                f"{output}_gradient": tf.convert_to_tensor(tensor)
                for output, tensor in zip(results, upstream, strict=True)
                if f"{output}_gradient" in backward.inputs
            }
            return list(backward(values | results | incoming).values())

        return list(results.values()), gradient

    results = differentiable(*(arguments[source] for source in sources))
    return dict(zip(forward.outputs, results, strict=True))
