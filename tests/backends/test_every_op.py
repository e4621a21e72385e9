"""Every op gives the same values and gradients in each way that TensorFlow may run it."""

import pytest
import tensorflow as tf

from support.op_table import CASES, ROWS, function_of
from support.scenes import assert_close
from support.taped import eager_results, with_gradients
from tf_glrender._core.library import native


def traced(function, case, **options):
    """The batch is unknown."""
    specs = [tf.TensorSpec([None, *array.shape[1:]]) for array in case.arrays]
    return tf.function(lambda *x: function(*x), specs, autograph=False, **options)


def in_a_function(function, case, _):
    return tf.function(with_gradients(function, case), autograph=False)


def under_xla(function, case, _):
    return traced(with_gradients(function, case), case, jit_compile=True)


def saved_and_differentiated_from_outside(function, case, folder):
    module = tf.Module()
    module.function = traced(function, case)
    tf.saved_model.save(module, folder, signatures={})
    return with_gradients(tf.saved_model.load(folder).function, case)


def in_a_dataset(function, case, _):
    step = tf.autograph.experimental.do_not_convert(with_gradients(function, case))
    return lambda *tensors: tf.data.Dataset.from_tensors(tensors).map(step).get_single_element()


MODES = {
    "function": in_a_function,
    "xla": under_xla,
    "saved": saved_and_differentiated_from_outside,
    "dataset": in_a_dataset,
}


@pytest.mark.parametrize(
    ("name", "engine", "way"),
    [
        pytest.param(name, engine, way, marks=[pytest.mark.host] * (way == "dataset"))
        for name, engine in ROWS
        for way in MODES
        if not (CASES[name].is_python and way in ("xla", "saved"))
    ],
)
def test_it_gives_what_it_gives_eagerly(name, engine, way, tmp_path, on_gpu):
    case = CASES[name]
    found = MODES[way](function_of(name, engine), case, tmp_path)(*map(tf.constant, case.arrays))
    for actual, wanted in zip(found, eager_results(name, engine), strict=True):
        assert_close(actual, wanted, 5e-3 if on_gpu or "float16" in name else 1e-4)


def test_the_table_has_every_op(kernel_calls):
    for name in CASES:
        eager_results.__wrapped__(name)
    declared = {declaration.signature().name for declaration in native.declarations()}
    assert {name for name, *_ in kernel_calls} == declared
