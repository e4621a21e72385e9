"""Keeps operations whole under tf.vectorized_map, as loops.

Left alone, it would take the choice between the routes apart, which XLA then refuses, and drop each
custom gradient. It asks an op for its `pfor_converter` first.
"""

from collections.abc import Callable, Sequence
from typing import Any

import tensorflow as tf

Function = Callable[[list[tf.Tensor]], Sequence[Any]]


def _loop(
    function: Function, tensors: Sequence[tf.Tensor], stacked: Sequence[bool], types: list[tf.DType]
) -> list[tf.Tensor]:
    def one(index: tf.Tensor) -> list[Any]:
        pairs = zip(tensors, stacked, strict=True)
        return list(function([tf.gather(x, index) if is_own else x for x, is_own in pairs]))

    first = tensors[list(stacked).index(True)]
    count = tf.shape(first)[0] if first.shape[0] is None else first.shape[0]
    one = tf.autograph.experimental.do_not_convert(one)
    return tf.map_fn(one, tf.range(count), fn_output_signature=types)


def loop_over(op: tf.Operation, again: Function) -> None:
    """Have each item of the map call again(inputs), in place of `op`."""
    types = [output.dtype for output in op.outputs]

    def convert(call: Any) -> list[Any]:
        tensors, stacked = [x.t for x in call.inputs], [x.is_stacked for x in call.inputs]
        results = _loop(again, tensors, stacked, types) if any(stacked) else again(tensors)
        return [call.inputs[0]._replace(t=x, is_stacked=any(stacked)) for x in results]

    op.pfor_converter = convert


def pass_through(op: tf.Operation) -> None:
    """For an op that returns its inputs, and would otherwise become a loop."""
    op.pfor_converter = lambda call: list(call.inputs)


def keep_gradient(
    identity: tf.Operation, results: int, differentiate: Callable[..., Sequence[Any]], attach: Any
) -> None:
    """`identity` is what tf.custom_gradient adds: it takes so many results, and then the inputs."""

    def convert(call: Any) -> list[Any]:
        call.stack_inputs()
        tensors = [x.t for x in call.inputs]

        def for_all(
            inputs: Sequence[Any], outputs: Sequence[Any], upstream: Sequence[Any], wanted: Any
        ) -> Any:
            floats = [i for i, x in enumerate(inputs) if x.dtype.is_floating]
            absent = set(range(len(inputs)))

            def for_one(own: list[tf.Tensor]) -> list[tf.Tensor]:
                given = own[2 * results :], own[:results], own[results : 2 * results]
                found = differentiate(*given, wanted)
                absent.difference_update(i for i in floats if found[i] is not None)
                return [tf.zeros([0], inputs[i].dtype) if i in absent else found[i] for i in floats]

            incoming = [
                tf.zeros_like(x) if each is None else each
                for x, each in zip(outputs, upstream, strict=True)
            ]
            everything = [*outputs, *incoming, *inputs]
            types = [inputs[i].dtype for i in floats]
            found = _loop(for_one, everything, [True] * len(everything), types)
            return [None if i in absent else found[floats.index(i)] for i in range(len(inputs))]

        outputs = attach(lambda _: tensors[:results], for_all, tensors[results:])
        return [
            x._replace(t=t)
            for x, t in zip(call.inputs, [*outputs, *tensors[results:]], strict=True)
        ]

    identity.pfor_converter = convert
