"""Which gradients are made, and how tapes learn of them."""

import numpy as np
import pytest
import tensorflow as tf

import tf_glrender as glr
from support import op_table
from support.op_table import CASES, function_of
from support.scenes import assert_close
from support.taped import eager_results, with_gradients


@pytest.mark.parametrize("name", [n for n, c in CASES.items() if c.has_gradient and c.arrays[1:]])
def test_each_gradient_alone_is_what_it_is_among_all(name):
    case = CASES[name]
    for index, wanted in enumerate(eager_results(name)[1:]):
        step = with_gradients(function_of(name), case, slice(index, index + 1))
        assert_close(step(*map(tf.constant, case.arrays))[1], wanted)


@pytest.mark.parametrize("name", ["interpolate", "texture", "draw", "scene"])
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
    assert [x["given"] for _, x, _ in kernel_calls if "given" in x] == ["11110", ""]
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


def textured(texels):
    return tf.reduce_sum(glr.texture(texels, *CASES["texture"].arrays[1:]) ** 2)


@pytest.mark.parametrize("trainable", [True, False])
@pytest.mark.parametrize("is_automatic", [True, False])
@pytest.mark.parametrize("is_watched", [True, False])
def test_a_variable_is_watched_as_by_any_op(trainable, is_automatic, is_watched):
    texels = tf.Variable(CASES["texture"].arrays[0], trainable=trainable)
    with tf.GradientTape(watch_accessed_variables=is_automatic) as tape:
        tape.watch([texels] * is_watched)
        total = textured(texels)
    gradient = tape.gradient(total, texels)
    if is_watched or (trainable and is_automatic):
        assert_close(gradient, eager_results("texture")[1])
    else:
        assert gradient is None


def test_a_tape_that_is_stopped_stays_stopped():
    texels = tf.Variable(CASES["texture"].arrays[0])

    @tf.custom_gradient
    def doubled(scale):
        return scale * textured(texels), lambda up, variables: (2 * up, [3 * texels])

    scale = tf.Variable(1.0)
    with tf.GradientTape(persistent=True) as tape:
        with tape.stop_recording():
            unseen = textured(texels)
        total = doubled(tf.identity(scale))
    assert tape.gradient(unseen, texels) is None
    assert tape.gradient(total, scale) == 2
    assert_close(tape.gradient(total, texels), 3 * texels)


def test_recomputing_and_nested_tapes_find_a_variable():
    texels, scale = tf.Variable(CASES["texture"].arrays[0]), tf.constant(1.0)
    with tf.GradientTape() as outer, tf.GradientTape(watch_accessed_variables=False) as inner:
        inner.watch(scale)
        total = tf.recompute_grad(lambda scale: scale * textured(texels))(scale)
    assert_close(outer.gradient(total, texels), eager_results("texture")[1])
    assert_close(inner.gradient(total, scale), total)


def test_an_image_keeps_its_own_gradient_beside_the_one_with_edges():
    positions, image = map(tf.constant, CASES["edge_gradients"].arrays)
    with tf.GradientTape(persistent=True) as tape:
        tape.watch([positions, image])
        plain = 2 * image
        edged = glr.edge_gradients(plain, op_table.seen(positions))
    assert tape.gradient(plain, positions) is None
    assert np.any(tape.gradient(edged, positions))
    np.testing.assert_array_equal(edged, plain)
