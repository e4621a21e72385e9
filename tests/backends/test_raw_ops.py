"""Seeded damage to working calls of every raw op, since a SavedModel skips the Python checks.

tests/native/hostile_test.cc does the like under the sanitizers.
"""

import re

import numpy as np
import pytest
import tensorflow as tf

import tf_glrender as glr
from support import every_op, scenes, taped
from tf_glrender._backends.tensorflow import routes
from tf_glrender._core.backend import backend
from tf_glrender._core.declarations import gather
from tf_glrender._core.library import native

SIGNATURES = {each.signature().name: each.signature() for each in native.declarations()}
WILD = [np.nan, np.inf, -np.inf, 1e30, -1e9, 0, 7, 2**31 - 1, 2**31, 2**32 - 1]


@pytest.fixture(scope="module")
def calls():
    """The arguments of a working call of each op."""
    found, original = {}, routes.run

    def record(operation, attributes, inputs):
        named = dict(zip(operation.attribute_names, attributes, strict=True))
        named.pop("wanted", None)
        named.pop("given", None)
        lists = dict.fromkeys(operation.argument_names, ())
        found[operation.signature.name] = lists | gather(operation.inputs, inputs) | named
        return original(operation, attributes, inputs)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(backend, "run", record)
        for name in (
            "stored steps",
            "stored draws, with float16",
            "prepared texture",
            "edge_gradients",
            "program",
            "splats",
        ):
            taped.eager_results.__wrapped__(name)
        every_op.make_step()(**{name: tf.constant(x) for name, x in every_op.INPUTS.items()})
        # A graph's ticket stays valid.
        tf.function(glr.gl_function(id, (2, 2))).get_concrete_function(tf.ones(3))
    ticket = found["GlrGlFunction"]["ticket"].shape
    like, data = tf.zeros([0, 2, 2, 4, 4], tf.uint8), tf.zeros([1] * 5 + [3, 4], tf.uint8)
    found["GlrGlFunction"] |= {"ticket": tf.zeros(ticket), "like": like, "data": [data]}
    return found


def damage(rng, array):
    array = np.atleast_1d(array)
    axis = rng.integers(array.ndim)
    match rng.integers(7):
        case 0:
            return array[None] if rng.integers(2) else array.reshape(-1)
        case 1:
            return np.zeros_like(array, np.int16)
        case 2:
            return np.concatenate([array, array], axis)
        case 3:
            return array.take(range(min(rng.integers(2), array.shape[axis])), axis)
        case 4 if array.ndim > 1 and len(array) == 0:
            shape = list(array.shape)
            shape[max(axis, 1)] = rng.choice([0, 1, 3, 2**31] if max(shape) < 2**31 else [1])
            return np.zeros(shape, array.dtype)
    with np.errstate(all="ignore"):
        wild = rng.choice(WILD, array.shape).astype(array.dtype)
    return np.where(rng.uniform(size=array.shape) < rng.choice([0.05, 1]), wild, array)


def damage_a_plan(rng, plan):
    words = re.split("([ =,\n])", plan) if " " in plan else list(plan)
    words[rng.integers(len(words))] = str(rng.choice([*words, "", "0", "1", "2", "-1", "9" * 12]))
    return "".join(words)


def damage_one_argument(rng, signature, arguments):
    if signature.attributes and rng.integers(3) == 0:
        spec = signature.attributes[rng.integers(len(signature.attributes))]
        if spec.name in ("plan", "code"):
            return arguments | {spec.name: damage_a_plan(rng, arguments[spec.name])}
        parts = arguments[spec.name].split(",") if spec.is_list else [""]
        parts[rng.integers(len(parts))] = str(
            rng.choice([*spec.choices * 3, "", "p", "1e99 x", "a,b"])
        )
        return arguments | {spec.name: ",".join(parts)}
    name = signature.inputs[rng.integers(len(signature.inputs))].name
    if not (tensors := tf.nest.flatten(arguments[name])):
        return arguments
    index = rng.integers(len(tensors))
    tensors[index] = tf.constant(damage(rng, tensors[index].numpy()))
    return arguments | {name: tf.nest.pack_sequence_as(arguments[name], tensors)}


@pytest.mark.parametrize("name", sorted(SIGNATURES))
def test_it_answers_or_refuses_and_then_works_as_before(calls, name):
    op, rng, refusals = getattr(routes.raw_ops, name), np.random.default_rng(len(name)), 0
    before = tf.nest.flatten(op(**calls[name]))
    for _ in range(80):
        arguments = calls[name]
        for _ in range(rng.integers(1, 3)):
            arguments = damage_one_argument(rng, SIGNATURES[name], arguments)
        try:
            [result.numpy() for result in tf.nest.flatten(op(**arguments))]
        except (tf.errors.InvalidArgumentError, tf.errors.UnknownError):
            refusals += 1
    assert 0 < refusals < 80
    for new, old in zip(tf.nest.flatten(op(**calls[name])), before, strict=True):
        np.testing.assert_allclose(new, old, rtol=1e-3, atol=1e-3)


def traced(function, *shapes):
    return lambda: tf.function(function).get_concrete_function(*map(tf.TensorSpec, shapes))


def fragments(size=(4, 4)):
    return glr.rasterize(scenes.GOOD, scenes.ONE, size)


# None of these could be allocated, so a refusal shows that it came first.
PAST_A_LIMIT = {
    "side": (lambda: fragments((32769, 32768)), "1 to 32768 a side"),
    "batch": (
        lambda: glr.rasterize(tf.zeros([2**24 + 1, 0, 4]), [], (64, 64)),
        r"a batch of 2\^24",
    ),
    "channels": (lambda: glr.interpolate(tf.zeros([0, 3, 2**30]), fragments()), r"2\^16 channels"),
    "elements": (
        lambda: glr.rasterize([scenes.GOOD] * 200, scenes.ONE, (32768, 32768)),
        r"2\^37 in all",
    ),
    "a lit batch": (
        lambda: glr.render_mesh(
            scenes.octahedron(), scenes.camera()._replace(view=scenes.views(200)), (32768, 32768)
        ),
        r"2\^37 in all",
    ),
    "2D elements": (
        lambda: glr.draw(glr.Boxes(np.ones((1, 5))), (32768, 32768), channels=200),
        r"2\^37 in all",
    ),
    "shader batch": (
        lambda: glr.shade(
            "uniform float k; out vec4 c; void main() { c = vec4(k); }",
            (32768, 32768),
            {"k": np.ones(200)},
        ),
        r"2\^37 in all",
    ),
    "vertices": (
        traced(lambda x: glr.rasterize(x, scenes.ONE, (4, 4)), [2**31, 4]),
        r"2\^31 - 1 an axis",
    ),
}


@pytest.mark.parametrize("case", PAST_A_LIMIT)
def test_a_call_past_a_limit_is_refused_before_allocating(case):
    call, message = PAST_A_LIMIT[case]
    with pytest.raises(ValueError, match=message):
        call()
