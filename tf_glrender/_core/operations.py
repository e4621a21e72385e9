"""Calls native operations. Checks, routes and gradients all follow from their declarations."""

import functools
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import tensorflow as tf

from tf_glrender._backends.tensorflow import vectorizing, xla
from tf_glrender._backends.tensorflow.hooks import HAS_XLA, record
from tf_glrender._core.library import native, raw_ops

# By name: a tensor, or a list of them for an argument that has several items.
Tensors = dict[str, Any]
_Attributes = tuple[tuple[str, str], ...]

# Past this many sets of free texts, eager calls lend them. cc/op/lent_texts.h says why.
_MOST_KERNELS = 256


def _tracing_a_dataset() -> bool:
    """XLA never compiles such a function, and the stateful DeviceIndex would bar checkpoints."""
    return getattr(tf.compat.v1.get_default_graph(), "name", "").startswith("Dataset_")


class _Slot(NamedTuple):
    """What each call needs of a native.TensorSpec, whose fields are slow to read."""

    name: str
    item: int | None
    dtype: str


def _slots(specs: Iterable[native.TensorSpec]) -> list[_Slot]:
    return [_Slot(spec.name, spec.item, spec.dtype) for spec in specs]


def _flatten(slots: list[_Slot], values: Mapping[str, Any]) -> list[tf.Tensor]:
    return [values[name] if item is None else values[name][item] for name, item, _ in slots]


def _gather(slots: list[_Slot], tensors: Iterable[tf.Tensor]) -> Tensors:
    values: Tensors = {}
    for (name, item, _), tensor in zip(slots, tensors, strict=True):
        values[name] = tensor if item is None else [*values.get(name, []), tensor]
    return values


def _specs(tensors: Iterable[tf.Tensor]) -> tuple[tf.TensorSpec, ...]:
    return tuple(tf.TensorSpec(tensor.shape, tensor.dtype) for tensor in tensors)


class _Operation:
    def __init__(self, signature: native.Signature) -> None:
        self.signature = signature
        self.inputs = _slots(signature.inputs)
        self.outputs = _slots(signature.outputs)
        # Of a gradient: the inputs that it is for.
        self.sources = [self.inputs[s.source] for s in signature.outputs if s.source is not None]
        self.input_types = {slot.name: slot.dtype for slot in self.inputs}
        self._output_types = [tf.as_dtype(slot.dtype) for slot in self.outputs]
        self._input_names = tuple(self.input_types)
        self._attribute_names = tuple(spec.name for spec in signature.attributes)
        self._text_names = tuple(spec.name for spec in signature.attributes if not spec.choices)
        self._texts_with_kernels: set[tuple[str, ...]] = set()
        self._last_check: tuple[Any, list[list[int | None]]] = (None, [])
        self._has_xla_route = HAS_XLA and not signature.is_stateful
        self._kernel = getattr(raw_ops, signature.name)
        self._returns_flat = len(self.outputs) > 1 and all(s.item is None for s in self.outputs)

    def __call__(self, values: Mapping[str, Any]) -> list[tf.Tensor]:
        """Run it on those of `values` that it has a use for."""
        shapes = self.check(values)
        if self._text_names and tf.executing_eagerly() and not self._may_keep_a_kernel(values):
            return self._run_with_lent_texts(values)
        if tf.executing_eagerly() or _tracing_a_dataset() or not self._has_xla_route:
            return self._run_kernel(values)
        attributes = tuple((name, values[name]) for name in self._attribute_names)
        return self._add_to_graph(_flatten(self.inputs, values), attributes, shapes)

    def check(self, values: Mapping[str, Any]) -> list[list[int | None]]:
        """Return the shapes of the outputs, or raise for what is wrong while tracing."""
        inputs = _flatten(self.inputs, values)
        key = [x.shape.as_list() for x in inputs], [repr(values[n]) for n in self._attribute_names]
        last_key, shapes = self._last_check  # A loop mostly repeats itself.
        if key == last_key:
            return shapes
        try:
            self._check_attributes(values)
            shapes = self._infer_shapes(inputs)
        except (TypeError, ValueError) as error:
            raise type(error)(f"{self.signature.function}: {error}") from None
        self._last_check = key, shapes
        return shapes

    def _check_attributes(self, attributes: Mapping[str, Any]) -> None:
        for spec in self.signature.attributes:
            if not isinstance(value := attributes[spec.name], str):
                raise TypeError(f"{spec.name} must be a Python string, got {value!r}")
            spec.check(value)

    def _infer_shapes(self, inputs: Sequence[tf.Tensor]) -> list[list[int | None]]:
        known = [[-1 if n is None else n for n in tensor.shape] for tensor in inputs]
        return [[None if n < 0 else n for n in s] for s in self.signature.infer_shapes(known)]

    def _run_kernel(self, values: Mapping[str, Any]) -> list[tf.Tensor]:
        names = self._input_names + self._attribute_names
        results = self._kernel(**{name: values[name] for name in names})
        return list(results) if self._returns_flat else tf.nest.flatten(results)

    def _may_keep_a_kernel(self, values: Mapping[str, Any]) -> bool:
        texts = tuple(values[name] for name in self._text_names)
        if len(self._texts_with_kernels) < _MOST_KERNELS:
            self._texts_with_kernels.add(texts)
        # An asynchronous call would run after its texts had been taken back.
        is_late = not tf.config.experimental.get_synchronous_execution()
        return texts in self._texts_with_kernels or is_late

    def _run_with_lent_texts(self, values: Mapping[str, Any]) -> list[tf.Tensor]:
        tokens = {name: native.lend_text(values[name]) for name in self._text_names}
        try:
            return self._run_kernel({**values, **tokens})
        finally:
            for token in tokens.values():
                native.take_back_text(token)

    def switch(self, attributes: _Attributes) -> Any:
        """Return a tf.function that holds both routes, and chooses wherever the graph runs.

        A graph traced or saved today may be compiled by XLA tomorrow. DeviceIndex gives 0 or 1
        under TensorFlow's own executor and 2 under XLA. Grappler then removes the switch.
        """

        def kernel(*tensors: tf.Tensor) -> list[tf.Tensor]:
            return self._run_kernel(_gather(self.inputs, tensors) | dict(attributes))

        def compiled(*tensors: tf.Tensor) -> list[tf.Tensor]:
            shapes = self._infer_shapes(tensors)
            return xla.call(self.signature, tensors, dict(attributes), shapes)

        def choose(*tensors: tf.Tensor) -> list[tf.Tensor]:
            plain, for_xla = (
                tf.function(route, autograph=False).get_concrete_function(*_specs(tensors))
                for route in (kernel, compiled)
            )
            return tf.raw_ops.Case(
                branch_index=tf.raw_ops.DeviceIndex(device_names=["CPU", "GPU"]),
                input=tensors,
                Tout=self._output_types,
                branches=[plain, plain, for_xla],
                output_shapes=self._infer_shapes(tensors),
            )

        return tf.function(choose, autograph=False)

    def _add_to_graph(
        self, inputs: list[tf.Tensor], attributes: _Attributes, shapes: list[list[int | None]]
    ) -> list[tf.Tensor]:
        specs = _specs(inputs)
        switch = _cached_switch(self, attributes, specs).get_concrete_function(*specs)

        def add(tensors: list[tf.Tensor]) -> list[tf.Tensor]:
            # Grappler folds only the stateful kind of Case. Inside a stateless call, it is still
            # pruned if nothing uses its results.
            results = tf.raw_ops.PartitionedCall(args=tensors, Tout=self._output_types, f=switch)
            for result, shape in zip(results, shapes, strict=True):
                result.set_shape(shape)
            vectorizing.loop_over(results[0].op, add)
            return results

        return add(inputs)


@functools.lru_cache(maxsize=512)
def _cached_switch(operation: _Operation, attributes: _Attributes, _: Hashable) -> Any:
    """Tracing it takes most of the time of tracing an op. One for each shape bounds the memory."""
    return operation.switch(attributes)


_DECLARATIONS = {each.signature(1).name.removeprefix("Glr"): each for each in native.declarations()}


@functools.cache
def _operation(name: str, items: int) -> _Operation:
    return _Operation(_DECLARATIONS[name].signature(items))


def with_gradient(
    compute: Callable[[Sequence[tf.Tensor]], list[tf.Tensor]],
    differentiate: Callable[[Sequence[tf.Tensor], list[tf.Tensor], Sequence[Any]], list[tf.Tensor]],
    sources: list[tf.Tensor],
) -> list[tf.Tensor]:
    """Return compute(sources), whose gradient is differentiate(sources, results, upstream).

    Neither function may use a tensor of the caller's that is not among the sources. The gradient of
    a source may be None.
    """
    if record is None or not tf.executing_eagerly():

        @tf.custom_gradient
        def traced(*tensors: tf.Tensor) -> tuple[list[tf.Tensor], Callable[..., Any]]:
            results = compute(tensors)
            return results, lambda *upstream: differentiate(tensors, results, upstream)

        results = traced(*sources)
        if not tf.executing_eagerly():
            vectorizing.keep_gradient(results[0].op, len(results), differentiate, with_gradient)
        return results

    # tf.custom_gradient would take three times as long as a small op itself.
    with record.stop_recording():
        results = compute(sources)
    record.record_operation(
        "Glr", results, sources, lambda *upstream: differentiate(sources, results, upstream)
    )
    return results


def attach_gradient(
    name: str, key: str, source: str, arguments: Tensors, **attributes: str
) -> tf.Tensor:
    """Return the argument `key` unchanged, with a gradient for `source` that an operation gives."""
    backward = _operation(name, 1)
    backward.check(arguments | attributes | {f"{key}_gradient": arguments[key]})
    names = [key, source, *(name for name in arguments if name not in (key, source))]

    def differentiate(tensors: Sequence[Any], _: Any, upstream: Sequence[Any]) -> list[Any]:
        gradient = tf.convert_to_tensor(upstream[0])
        values = dict(zip(names, tensors, strict=True)) | {f"{key}_gradient": gradient}
        return [gradient, *backward(values | attributes), *[None] * (len(names) - 2)]

    def unchanged(tensors: Sequence[tf.Tensor]) -> list[tf.Tensor]:
        if tf.executing_eagerly():
            return [tf.identity(tensors[0])]
        # If anything drops the custom gradient, the plain one must not pass for it.
        message = f"{backward.signature.function} has lost its gradient; use tf.map_fn"
        result = tf.raw_ops.PreventGradient(input=tf.identity_n(tensors[:2])[0], message=message)
        vectorizing.pass_through(result.op)
        return [result]

    return with_gradient(unchanged, differentiate, [arguments[name] for name in names])[0]


def _count_items(arguments: Mapping[str, Any]) -> int:
    return max([len(value) for value in arguments.values() if type(value) is list], default=1)


def call_without_gradient(name: str, **arguments: Any) -> Tensors:
    """Run an operation that has no gradient of its own. The caller must see to one."""
    operation = _operation(name, _count_items(arguments))
    return _gather(operation.outputs, operation(arguments))


def call(name: str, *, gradient_name: str | None = None, **arguments: Any) -> Tensors:
    """Run the operation that cc/ops declares as `name`. Its gradient is usually `name`Gradient."""
    items = _count_items(arguments)
    forward = _operation(name, items)
    if tf.executing_eagerly() and record is not None and not record.could_possibly_record():
        return _gather(forward.outputs, forward(arguments))
    backward = _operation(gradient_name or f"{name}Gradient", items)

    def compute(tensors: Sequence[tf.Tensor]) -> list[tf.Tensor]:
        return forward(arguments | _gather(forward.inputs, tensors))

    def differentiate(
        tensors: Sequence[Any], results: list[tf.Tensor], upstream: Sequence[Any]
    ) -> list[tf.Tensor]:
        incoming = {
            key: _dense(tensor, backward.input_types[key])
            for spec, tensor in zip(forward.outputs, upstream, strict=True)
            if (key := f"{spec.name}_gradient") in backward.input_types
        }
        values = arguments | _gather(forward.inputs, tensors) | _gather(forward.outputs, results)
        found = dict(zip(backward.sources, backward(values | incoming), strict=True))
        return [found.get(slot) for slot in forward.inputs]

    results = with_gradient(compute, differentiate, _flatten(forward.inputs, arguments))
    return _gather(forward.outputs, results)


def _dense(gradient: Any, dtype: str) -> tf.Tensor:
    tensor = tf.convert_to_tensor(gradient)
    return tensor if tensor.dtype.name == dtype else tf.cast(tensor, dtype)
