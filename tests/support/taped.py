"""The table of ops under TensorFlow's tape, which gives what every other way is compared with."""

import functools

import tensorflow as tf

from support.op_table import CASES, function_of


def with_gradients(function, case, watched=slice(None)):
    def step(*tensors):
        with tf.GradientTape() as tape:
            tape.watch(tensors[watched])
            result = function(*tensors)
            total = tf.reduce_sum(result**2)
        return result, *(tape.gradient(total, tensors[watched]) if case.has_gradient else ())

    return step


@functools.cache
def eager_results(name, engine="compute"):
    case = CASES[name]
    return with_gradients(function_of(name, engine), case)(*map(tf.constant, case.arrays))
