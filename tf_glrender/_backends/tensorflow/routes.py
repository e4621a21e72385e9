"""The two routes to a native operation, TensorFlow's kernel and XLA's call, and the choice."""

import functools
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import tensorflow as tf

from tf_glrender._backends.tensorflow import loading, vectorizing, xla
from tf_glrender._backends.tensorflow.hooks import HAS_XLA, shape_tuple
from tf_glrender._core.declarations import Operation, Shape, flatten, gather
from tf_glrender._core.library import PATH, native

raw_ops = loading.load(PATH)

_Attributes = tuple[tuple[str, str], ...]

# Past this many sets of free texts, eager calls lend them. cc/op/lent_texts.h says why.
_MOST_KERNELS = 256


def run(
    operation: Operation, values: Mapping[str, Any], shapes: Sequence[Shape]
) -> list[tf.Tensor]:
    routes = _routes_of(operation)
    if tf.executing_eagerly():
        return routes.run_eagerly(values)
    if _is_tracing_a_dataset() or not HAS_XLA or operation.signature.is_stateful:
        return routes.run_kernel(values)
    attributes = tuple((name, values[name]) for name in operation.attribute_names)
    return routes.add_to_graph(flatten(operation.inputs, values), attributes, shapes)


def _is_tracing_a_dataset() -> bool:
    """XLA never compiles such a function, and the stateful DeviceIndex would bar checkpoints."""
    return getattr(tf.compat.v1.get_default_graph(), "name", "").startswith("Dataset_")


def _specs(tensors: Iterable[tf.Tensor]) -> tuple[tf.TensorSpec, ...]:
    return tuple(tf.TensorSpec(tensor.shape, tensor.dtype) for tensor in tensors)


class _Routes:
    def __init__(self, operation: Operation) -> None:
        self._operation = operation
        self._output_types = [tf.as_dtype(slot.dtype) for slot in operation.outputs]
        self._names = (*operation.input_types, *operation.attribute_names)
        self._texts_with_kernels: set[tuple[str, ...]] = set()
        self._kernel = getattr(raw_ops, operation.signature.name)
        self._has_lists = any(slot.item is not None for slot in operation.outputs)

    def run_kernel(self, values: Mapping[str, Any]) -> list[tf.Tensor]:
        results = self._kernel(**{name: values[name] for name in self._names})
        if self._has_lists:
            return tf.nest.flatten(results)
        return list(results) if len(self._output_types) > 1 else [results]

    def run_eagerly(self, values: Mapping[str, Any]) -> list[tf.Tensor]:
        names = self._operation.text_names
        if not names or self._may_keep_a_kernel(tuple([values[name] for name in names])):
            return self.run_kernel(values)
        tokens = {name: native.lend_text(values[name]) for name in names}
        try:
            return self.run_kernel({**values, **tokens})
        finally:
            for token in tokens.values():
                native.take_back_text(token)

    def _may_keep_a_kernel(self, texts: tuple[str, ...]) -> bool:
        if len(self._texts_with_kernels) < _MOST_KERNELS:
            self._texts_with_kernels.add(texts)
        # An asynchronous call would run after its texts had been taken back.
        is_kept = texts in self._texts_with_kernels
        return is_kept or not tf.config.experimental.get_synchronous_execution()

    def switch(self, attributes: _Attributes) -> Any:
        """Return a tf.function that holds both routes, and chooses wherever the graph runs.

        A graph traced or saved today may be compiled by XLA tomorrow. DeviceIndex gives 0 or 1
        under TensorFlow's own executor and 2 under XLA. Grappler then removes the switch.
        """
        operation, named = self._operation, dict(attributes)

        def shapes_for(tensors: Sequence[tf.Tensor]) -> list[Shape]:
            return operation.check([*map(shape_tuple, tensors)], named)

        def kernel(*tensors: tf.Tensor) -> list[tf.Tensor]:
            return self.run_kernel(gather(operation.inputs, tensors) | named)

        def compiled(*tensors: tf.Tensor) -> list[tf.Tensor]:
            return xla.call(operation.signature, tensors, named, shapes_for(tensors))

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
                output_shapes=shapes_for(tensors),
            )

        return tf.function(choose, autograph=False)

    def add_to_graph(
        self, inputs: list[tf.Tensor], attributes: _Attributes, shapes: Sequence[Shape]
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


_routes_of = functools.cache(_Routes)


@functools.lru_cache(maxsize=512)
def _cached_switch(routes: _Routes, attributes: _Attributes, _: Hashable) -> Any:
    """Tracing it takes most of the time of tracing an op. One for each shape bounds the memory."""
    return routes.switch(attributes)
