"""The two routes to a native operation, TensorFlow's kernel and XLA's call, and the choice."""

import functools
import itertools
import re
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import tensorflow as tf

from tf_glrender._backends.tensorflow import vectorizing, xla
from tf_glrender._backends.tensorflow.hooks import HAS_XLA, execute, is_tracing, shape_tuple
from tf_glrender._backends.tensorflow.loading import raw_ops
from tf_glrender._core.declarations import Operation, Shape, gather
from tf_glrender._core.library import native

_Attributes = tuple[str, ...]

# Past this many sets of attributes, eager calls lend free texts. cc/op/lent_texts.h says why.
_MOST_KERNELS = 256


def run(
    operation: Operation, attributes: _Attributes, inputs: Sequence[tf.Tensor]
) -> list[tf.Tensor]:
    routes = _routes_of(operation)
    if not is_tracing():
        return routes.run_eagerly(attributes, inputs)
    if _is_tracing_a_dataset() or not HAS_XLA or operation.signature.is_stateful:
        return routes.run_kernel(attributes, inputs)
    return routes.add_to_graph(attributes, list(inputs))


def _is_tracing_a_dataset() -> bool:
    """XLA never compiles such a function, and the stateful DeviceIndex would bar checkpoints."""
    return getattr(tf.compat.v1.get_default_graph(), "name", "").startswith("Dataset_")


def _specs(tensors: Iterable[tf.Tensor]) -> tuple[tf.TensorSpec, ...]:
    return tuple(tf.TensorSpec(tensor.shape, tensor.dtype) for tensor in tensors)


class _Routes:
    def __init__(self, operation: Operation) -> None:
        self._operation = operation
        self._output_types = [tf.as_dtype(slot.dtype) for slot in operation.outputs]
        self._name, self._attribute_specs = operation.signature.name, operation.signature.attributes
        self._is_text = [not spec.choices for spec in self._attribute_specs]
        # The sets of attributes that have a kernel, each with its names and values in turn.
        self._with_kernels: dict[_Attributes, list[str]] = {}
        # Of an op's two wrappers, the one in snake case takes its arguments by position.
        name = re.sub("(?<=.)(?=[A-Z])", "_", self._name).lower()
        self._kernel = getattr(raw_ops, name)

    def run_kernel(self, attributes: _Attributes, inputs: Sequence[tf.Tensor]) -> list[tf.Tensor]:
        if self._operation.listed:
            given = gather(self._operation.inputs, inputs)
            arguments = [given.get(name, []) for name in self._operation.argument_names]
            results = tf.nest.flatten(self._kernel(*arguments, *attributes))
            if is_tracing():
                for result, shape in zip(
                    results, self._shapes_for(attributes, inputs), strict=True
                ):
                    result.set_shape(shape)
            return results
        results = self._kernel(*inputs, *attributes)
        return list(results) if len(self._output_types) > 1 else [results]

    def run_eagerly(self, attributes: _Attributes, inputs: Sequence[tf.Tensor]) -> list[tf.Tensor]:
        if (named := self._with_kernels.get(attributes)) is None:
            if len(self._with_kernels) >= _MOST_KERNELS:
                return self._run_with_lent_texts(attributes, inputs)
            named = self._with_kernels[attributes] = [
                word
                for spec, value in zip(self._attribute_specs, attributes, strict=True)
                if value != [*spec.choices, ""][0]
                for word in (spec.name, value)
            ]
        results = None if self._operation.listed else execute(self._name, inputs, named)
        if results is None:
            return self.run_kernel(attributes, inputs)
        return results if type(results) is list else [results]

    def _run_with_lent_texts(
        self, attributes: _Attributes, inputs: Sequence[tf.Tensor]
    ) -> list[tf.Tensor]:
        # An asynchronous call would run after its texts had been taken back.
        if not tf.config.experimental.get_synchronous_execution():
            return self.run_kernel(attributes, inputs)
        pairs = zip(attributes, self._is_text, strict=True)
        lent = tuple(native.lend_text(value) if is_text else value for value, is_text in pairs)
        try:
            return self.run_kernel(lent, inputs)
        finally:
            for token in itertools.compress(lent, self._is_text):
                native.take_back_text(token)

    def _shapes_for(self, attributes: _Attributes, inputs: Sequence[tf.Tensor]) -> list[Shape]:
        return self._operation.check(attributes, tuple(map(shape_tuple, inputs)))

    def switch(self, attributes: _Attributes) -> Any:
        """Return a tf.function that holds both routes, and chooses wherever the graph runs.

        A graph traced or saved today may be compiled by XLA tomorrow. DeviceIndex gives 0 or 1
        under TensorFlow's own executor and 2 under XLA. Grappler then removes the switch.
        """
        operation = self._operation

        def kernel(*tensors: tf.Tensor) -> list[tf.Tensor]:
            return self.run_kernel(attributes, tensors)

        def compiled(*tensors: tf.Tensor) -> list[tf.Tensor]:
            named = operation.xla_attributes(attributes)
            shapes = self._shapes_for(attributes, tensors)
            return xla.call(operation.signature, tensors, named, shapes)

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
                output_shapes=self._shapes_for(attributes, tensors),
            )

        return tf.function(choose, autograph=False)

    def add_to_graph(self, attributes: _Attributes, inputs: list[tf.Tensor]) -> list[tf.Tensor]:
        specs, shapes = _specs(inputs), self._shapes_for(attributes, inputs)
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
