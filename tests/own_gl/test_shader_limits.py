"""What GL or its driver would get wrong in silence raises, and new shaders do not pile up."""

import numpy as np
import pytest
import tensorflow as tf

import tf_glrender as glr
from support.scenes import BIG, ONE
from tf_glrender._backends.tensorflow import routes
from tf_glrender._core.declarations import declared

MEAN = """
    uniform sampler2D t;
    float mean() {
      ivec2 size = textureSize(t, 0);
      float sum = 0.0;
      for (int y = 0; y < size.y; ++y)
        for (int x = 0; x < size.x; ++x) sum += texelFetch(t, ivec2(x, y), 0).r;
      return sum / float(size.x * size.y);
    }
"""
PLAIN = "out float c; void main() { c = mean(); }"


def in_fragments(head, main):
    return lambda texels: glr.shade(head + MEAN + main, (2, 2), textures={"t": texels})["c"]


def in_vertices(texels):
    program = glr.Program(
        MEAN + "in vec4 p; out float m; void main() { gl_Position = p; m = mean(); }",
        "in float m; out float c; void main() { c = m; }",
    )
    return program((2, 2), {"p": BIG}, ONE, textures={"t": texels})["c"]


@pytest.mark.parametrize(
    "mean",
    [
        in_fragments("", PLAIN),
        in_fragments(
            "#version 150\n#if 1\n#extension GL_ARB_gpu_shader5 : enable\n#endif\n", PLAIN
        ),
        in_fragments("#version 300 es\nprecision highp float; precision highp int;", PLAIN),
        in_fragments("", "out float c; void main() { if (mean() < 0.9) discard; else c = 1.0; }"),
        in_vertices,
    ],
    ids=["plain", "extension", "es", "discard", "vertex"],
)
def test_long_loops_are_right_or_name_the_limit(mean, on_gpu):
    try:
        found = mean(np.ones((512, 512, 1), np.float32))
    except tf.errors.InvalidArgumentError as error:
        assert "65,535 turns" in error.message and not on_gpu  # noqa: PT017, PT018
    else:
        np.testing.assert_allclose(found, 1)
    np.testing.assert_allclose(mean(np.ones((200, 200, 1), np.float32)), 1)


def test_a_source_with_loops_may_use_newer_keywords_as_names():
    main = "out float c; void main() { float buffer = mean(); c = buffer; }"
    np.testing.assert_allclose(in_fragments("#version 330\n", main)(np.ones((3, 3, 1))), 1)


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        ("int", 2**32 + 5),
        ("int", 2**31),
        ("uint", -1),
        ("uint", np.uint64(2**32)),
        ("ivec2", [1, -(2**40)]),
    ],
)
def test_an_integer_that_does_not_fit_raises(kind, value):
    source = f"uniform {kind} n; out {kind} c; void main() {{ c = n; }}"
    with pytest.raises(ValueError, match=f"the uniform 'n', a {kind}, must lie from"):
        glr.shade(source, (1, 1), {"n": value})


def test_wide_integers_that_fit_pass_and_traced_ones_are_checked_as_they_come():
    source = "uniform uint n; uniform bool b; out uint c; void main() { c = b ? n : 0u; }"
    shade = tf.function(lambda n: glr.shade(source, (1, 1), {"n": n, "b": 2**32})["c"])
    assert shade(tf.constant(2**32 - 1, tf.int64)) == 2**32 - 1
    with pytest.raises(tf.errors.InvalidArgumentError, match="must lie from 0 to 4294967295"):
        shade(tf.constant(2**32, tf.int64))
    with pytest.raises(ValueError, match="gl_function: tensor 0 must lie from"):
        glr.gl_function(print, (1, 1))(np.int64([2**32 + 5]))


def test_ever_new_sources_leave_no_more_kernels_in_tensorflow(monkeypatch):
    operation, seen = routes._routes_of(declared("Shade", (1,))), set()

    def kernel(*arguments, _real=operation._kernel):
        seen.add(tuple(value for value in arguments if isinstance(value, str)))
        return _real(*arguments)

    monkeypatch.setattr(operation, "_kernel", kernel)
    monkeypatch.setattr(operation, "_with_kernels", {})
    monkeypatch.setattr(routes, "_MOST_KERNELS", 3)
    for n in range(12):
        source = f"uniform float k{n}; out float c; void main() {{ c = {n} * k{n}; }}"
        assert glr.shade(source, (1, 1), {f"k{n}": 2}, background=n)["c"] == 2 * n
    assert len(seen) == 3 + 1
