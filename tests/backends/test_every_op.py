"""Every op gives the same values and gradients in each way that TensorFlow may run it."""

import functools

import pytest
import tensorflow as tf

from support import op_table
from support.op_table import CASES
from support.scenes import assert_close
from tf_glrender._backends.tensorflow import routes
from tf_glrender._core.library import native

ROWS = [
    (name, engine)
    for name, case in CASES.items()
    for engine in (("compute", "gl") if case.has_engine else ("auto",))
]


def function_of(name, engine="compute"):
    function = CASES[name].function
    takes_engine = CASES[name].has_engine or name.startswith("draw")
    return functools.partial(function, engine=engine) if takes_engine else function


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


@pytest.fixture
def kernel_calls(monkeypatch):
    """Each op that runs eagerly, with its attributes by name and its results."""
    calls, original = [], routes._Routes.run_kernel

    def record(self, attributes, inputs):
        results = original(self, attributes, inputs)
        named = dict(zip(self._operation.attribute_names, attributes, strict=True))
        calls.append((self._operation.signature.name, named, results))
        return results

    monkeypatch.setattr(routes._Routes, "run_kernel", record)
    return calls


def test_the_table_has_every_op(kernel_calls):
    for name in CASES:
        eager_results.__wrapped__(name)
    declared = {declaration.signature(1).name for declaration in native.declarations()}
    assert {name for name, *_ in kernel_calls} == declared


@pytest.mark.parametrize("name", [n for n, c in CASES.items() if c.has_gradient and c.arrays[1:]])
def test_each_gradient_alone_is_what_it_is_among_all(name):
    case = CASES[name]
    for index, wanted in enumerate(eager_results(name)[1:]):
        step = with_gradients(function_of(name), case, slice(index, index + 1))
        assert_close(step(*map(tf.constant, case.arrays))[1], wanted)


@pytest.mark.parametrize("name", ["interpolate", "texture", "draw", "smooth normals"])
def test_a_gradient_that_nothing_wants_is_not_made(name, kernel_calls):
    case = CASES[name]
    with_gradients(function_of(name), case, slice(1, 2))(*map(tf.constant, case.arrays))
    spared = [
        (named["wanted"], x) for _, named, x in kernel_calls if "0" in named.get("wanted", "")
    ]
    assert spared
    for digits, results in spared:
        assert [tuple(x.shape) != (0,) for x in results] == [digit == "1" for digit in digits]


def test_the_gradient_of_an_unused_result_is_neither_made_nor_read(kernel_calls):
    positions = tf.constant(op_table.POSITIONS)
    alone = with_gradients(lambda p: op_table.seen(p).barycentrics, CASES["rasterize"])(positions)
    both = with_gradients(
        lambda p: (f := op_table.seen(p)).barycentrics + 0 * f.depth[..., None], CASES["rasterize"]
    )(positions)
    assert [x["given"] for _, x, _ in kernel_calls if "given" in x] == ["11110", "11111"]
    assert_close(alone[1], both[1])


def wanted_in(function):
    """The attribute of each texture gradient that a call of the concrete function would run."""
    graph = function.graph.as_graph_def()
    bodies = {each.signature.name: each.node_def for each in graph.library.function}
    nodes = {node.name: node for node in graph.node}

    def search(node):
        if node.op == "GlrTextureGradient":
            yield node.attr["wanted"].s.decode()
        for value in node.attr.values():
            for name in {each.name for each in [value.func, *value.list.func]} - {""}:
                for inner in bodies[name]:
                    yield from search(inner)

    needed, pending = set(), [output.op.name for output in function.outputs]
    while pending:
        if (name := pending.pop()) not in needed:
            needed.add(name)
            pending += [each.lstrip("^").partition(":")[0] for each in nodes[name].input]
    return sorted(digits for name in needed for digits in search(nodes[name]))


def test_a_graph_spares_a_constant_texture_unless_its_gradient_is_asked_for():
    texels, uv, steps = CASES["texture"].arrays

    def differentiate(uv, also_texels):
        constant = tf.constant(texels)
        total = tf.reduce_sum(CASES["texture"].function(constant, uv, steps) ** 2)
        return tf.gradients(total, [constant, uv] if also_texels else [uv])

    trace = tf.function(differentiate, autograph=False).get_concrete_function
    assert wanted_in(trace(tf.constant(uv), False)) == ["010"]
    both = trace(tf.constant(uv), True)
    assert wanted_in(both) == ["010", "101"]
    for actual, wanted in zip(both(tf.constant(uv)), eager_results("texture")[1:3], strict=True):
        assert_close(actual, wanted)


def test_a_tape_in_a_graph_spares_what_it_does_not_watch():
    case = CASES["texture"]
    step = tf.function(with_gradients(case.function, case, slice(1, 2)), autograph=False)
    tensors = list(map(tf.constant, case.arrays))
    assert wanted_in(step.get_concrete_function(*tensors)) == ["010"]
    assert_close(step(*tensors)[1], eager_results("texture")[2])


@pytest.mark.parametrize("name", ["texture", "edge_gradients"])
def test_forward_mode_raises(name):
    first, *others = map(tf.constant, CASES[name].arrays)
    with pytest.raises(LookupError), tf.autodiff.ForwardAccumulator(first, tf.ones_like(first)):
        function_of(name)(first, *others)


def test_check_numerics_finds_nothing_in_a_spared_gradient():
    case = CASES["texture"]
    tf.debugging.enable_check_numerics()
    try:
        found = with_gradients(case.function, case, slice(1, 2))(*map(tf.constant, case.arrays))
    finally:
        tf.debugging.disable_check_numerics()
    assert_close(found[1], eager_results("texture")[2])
