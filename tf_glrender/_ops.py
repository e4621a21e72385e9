"""Calls native operations. Checks, routes and gradients all follow from their declarations."""

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import tensorflow as tf

from tf_glrender import _xla
from tf_glrender._library import native, raw_ops

try:
    from tensorflow.python.eager import record
except ImportError:  # It is not public, and only saves time.
    record = None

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
        # Of a gradient: the inputs that it is for.
        self.sources = [
            self.inputs[spec.source] for spec in self.outputs if spec.source is not None
        ]
        self.input_types = {spec.name: spec.dtype for spec in self.inputs}
        self._checked: dict[Any, list[list[int | None]]] = {}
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
        key = (
            *(tuple(tensor.shape) for tensor in _flatten(self.inputs, values)),
            *(repr(values[spec.name]) for spec in self.attributes),
        )
        if (shapes := self._checked.get(key)) is not None:
            return shapes
        try:
            self._check_attributes(values)
            shapes = self._infer_shapes(_flatten(self.inputs, values))
        except (TypeError, ValueError) as error:
            raise type(error)(f"{self.signature.function}: {error}") from None
        self._checked = {key: shapes}  # A loop mostly repeats itself.
        return shapes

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
        types = [tf.as_dtype(spec.dtype) for spec in self.signature.outputs]
        switch = trace(
            lambda tensors: tf.raw_ops.Case(
                branch_index=tf.raw_ops.DeviceIndex(device_names=["CPU", "GPU"]),
                input=tensors,
                Tout=types,
                branches=[kernel, kernel, compiled],
                output_shapes=shapes,
            )
        )
        # Grappler folds only the stateful kind of Case. Inside a stateless call, it is still pruned
        # if nothing uses its results.
        results = tf.raw_ops.PartitionedCall(args=inputs, Tout=types, f=switch)
        for result, shape in zip(results, shapes, strict=True):
            result.set_shape(shape)
        return results


_DECLARATIONS = {each.signature(1).name.removeprefix("Glr"): each for each in native.declarations()}


@functools.cache
def _operation(name: str, items: int) -> _Operation:
    return _Operation(_DECLARATIONS[name].signature(items))


def _with_gradient(
    compute: Callable[[Sequence[tf.Tensor]], list[tf.Tensor]],
    differentiate: Callable[[Sequence[tf.Tensor], list[tf.Tensor], Sequence[Any]], list[tf.Tensor]],
    sources: list[tf.Tensor],
) -> list[tf.Tensor]:
    """Return compute(sources), whose gradient is differentiate(sources, results, upstream)."""
    if record is None or not tf.executing_eagerly():

        @tf.custom_gradient
        def traced(*tensors: tf.Tensor) -> tuple[list[tf.Tensor], Callable[..., Any]]:
            results = compute(tensors)
            return results, lambda *upstream: differentiate(tensors, results, upstream)

        return traced(*sources)

    # tf.custom_gradient would take three times as long as a small op itself.
    if not record.could_possibly_record():
        return compute(sources)
    with record.stop_recording():
        results = compute(sources)
    record.record_operation(
        "Glr", results, sources, lambda *upstream: differentiate(sources, results, upstream)
    )
    return results


def attach_gradient(name: str, key: str, source: str, **arguments: Any) -> tf.Tensor:
    """Return the argument `key` unchanged, with a gradient for `source` that an operation gives."""
    backward = _operation(name, 1)
    backward.check(arguments | {f"{key}_gradient": arguments[key]})

    def differentiate(tensors: Sequence[Any], _: Any, upstream: Sequence[Any]) -> list[tf.Tensor]:
        gradient = tf.convert_to_tensor(upstream[0])
        values = arguments | {key: tensors[0], source: tensors[1], f"{key}_gradient": gradient}
        return [gradient, *backward(values)]

    sources = [arguments[key], arguments[source]]
    return _with_gradient(lambda tensors: [tf.identity(tensors[0])], differentiate, sources)[0]


def call(name: str, *, gradient_name: str | None = None, **arguments: Any) -> Tensors:
    """Run the operation that cc/ops declares as `name`. Its gradient is usually `name`Gradient."""
    items = max((len(value) for value in arguments.values() if isinstance(value, list)), default=1)
    forward = _operation(name, items)
    backward = _operation(gradient_name or f"{name}Gradient", items)

    def compute(tensors: Sequence[tf.Tensor]) -> list[tf.Tensor]:
        return forward(arguments | _gather(backward.sources, tensors))

    def differentiate(
        tensors: Sequence[Any], results: list[tf.Tensor], upstream: Sequence[Any]
    ) -> list[tf.Tensor]:
        incoming = {
            key: _dense(tensor, backward.input_types[key])
            for spec, tensor in zip(forward.outputs, upstream, strict=True)
            if (key := f"{spec.name}_gradient") in backward.input_types
        }
        values = arguments | _gather(backward.sources, tensors) | _gather(forward.outputs, results)
        return backward(values | incoming)

    results = _with_gradient(compute, differentiate, _flatten(backward.sources, arguments))
    return _gather(forward.outputs, results)


def _dense(gradient: Any, dtype: str) -> tf.Tensor:
    tensor = tf.convert_to_tensor(gradient)
    return tensor if tensor.dtype.name == dtype else tf.cast(tensor, dtype)
