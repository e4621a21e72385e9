"""Calls native operations. Checks, routes and gradients all follow from their declarations."""

import functools
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import tensorflow as tf

from tf_glrender import _xla
from tf_glrender._library import native, raw_ops

# By name: a tensor, or a list of them for an argument that has several items.
Tensors = dict[str, Any]


def _tracing_a_dataset() -> bool:
    """XLA never compiles such a function, and the stateful DeviceIndex would bar checkpoints."""
    return getattr(tf.compat.v1.get_default_graph(), "name", "").startswith("Dataset_")


def _flatten(specs: list[native.TensorSpec], values: Mapping[str, Any]) -> list[tf.Tensor]:
    return [values[s.name] if s.item is None else values[s.name][s.item] for s in specs]


def _gather(specs: list[native.TensorSpec], tensors: Iterable[tf.Tensor]) -> Tensors:
    values: Tensors = {}
    for spec, tensor in zip(specs, tensors, strict=True):
        values[spec.name] = tensor if spec.item is None else [*values.get(spec.name, []), tensor]
    return values


class _Operation:
    def __init__(self, signature: native.Signature) -> None:
        self.signature = signature
        self.inputs = signature.inputs
        self.outputs = signature.outputs
        self.attributes = signature.attributes
        self.kernel = getattr(raw_ops, signature.name)

    def __call__(self, values: Mapping[str, Any]) -> list[tf.Tensor]:
        """Run it on those of `values` that it has a use for."""
        shapes = self.check(values)
        inputs = _flatten(self.inputs, values)
        attributes = {spec.name: values[spec.name] for spec in self.attributes}
        if tf.executing_eagerly() or _tracing_a_dataset():
            return self._run_kernel(inputs, attributes)
        return self._add_to_graph(inputs, attributes, shapes)

    def check(self, values: Mapping[str, Any]) -> list[list[int | None]]:
        """Return the shapes of the outputs, or raise for what is wrong while tracing."""
        try:
            self._check_attributes(values)
            return self._infer_shapes(_flatten(self.inputs, values))
        except (TypeError, ValueError) as error:
            raise type(error)(f"{self.signature.function}: {error}") from None

    def _check_attributes(self, attributes: Mapping[str, Any]) -> None:
        for spec in self.attributes:
            if not isinstance(value := attributes[spec.name], str):
                raise TypeError(f"{spec.name} must be a Python string, got {value!r}")
            spec.find_choices(value)

    def _infer_shapes(self, inputs: list[tf.Tensor]) -> list[list[int | None]]:
        known = [[-1 if n is None else n for n in tensor.shape] for tensor in inputs]
        return [[None if n < 0 else n for n in s] for s in self.signature.infer_shapes(known)]

    def _run_kernel(self, inputs: list[tf.Tensor], attributes: dict[str, str]) -> list[tf.Tensor]:
        return tf.nest.flatten(self.kernel(**_gather(self.inputs, inputs), **attributes))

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


_DECLARATIONS = {each.signature(1).name.removeprefix("Glr"): each for each in native.declarations()}


@functools.cache
def _operation(name: str, items: int) -> _Operation:
    return _Operation(_DECLARATIONS[name].signature(items))


def attach_gradient(name: str, key: str, source: str, **arguments: Any) -> tf.Tensor:
    """Return the argument `key` unchanged, with a gradient for `source` that an operation gives."""
    backward = _operation(name, 1)

    @tf.custom_gradient
    def attached(value: tf.Tensor, tensor: tf.Tensor) -> tuple[tf.Tensor, Callable[..., Any]]:
        values = arguments | {key: value, source: tensor}

        def gradient(upstream: tf.Tensor) -> list[tf.Tensor]:
            upstream = tf.convert_to_tensor(upstream)
            return [upstream, *backward(values | {f"{key}_gradient": upstream})]

        return tf.identity(value), gradient

    backward.check(arguments | {f"{key}_gradient": arguments[key]})
    return attached(arguments[key], arguments[source])


def call(name: str, *, gradient_name: str | None = None, **arguments: Any) -> Tensors:
    """Run the operation that cc/ops declares as `name`. Its gradient is usually `name`Gradient."""
    items = max((len(value) for value in arguments.values() if isinstance(value, list)), default=1)
    forward = _operation(name, items)
    backward = _operation(gradient_name or f"{name}Gradient", items)
    sources = [backward.inputs[spec.source] for spec in backward.outputs if spec.source is not None]

    @tf.custom_gradient
    def differentiable(*tensors: tf.Tensor) -> tuple[list[tf.Tensor], Callable[..., Any]]:
        values = arguments | _gather(sources, tensors)
        results = forward(values)

        def gradient(*upstream: tf.Tensor | None) -> list[tf.Tensor]:
            wanted = {spec.name: spec.dtype for spec in backward.inputs}
            incoming = {
                key: tf.cast(tf.convert_to_tensor(tensor), wanted[key])
                for spec, tensor in zip(forward.outputs, upstream, strict=True)
                if (key := f"{spec.name}_gradient") in wanted
            }
            return backward(values | _gather(forward.outputs, results) | incoming)

        return results, gradient

    return _gather(forward.outputs, differentiable(*_flatten(sources, arguments)))
