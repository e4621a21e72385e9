"""Gives calls both TensorFlow's tensors and another's. usage: python -m frameworks.mixing OTHER

It imports that framework after the package, and TensorFlow too unless it is the default.
"""

import importlib
import sys

import numpy as np
import pytest

import tf_glrender as glr
from support.op_table import SHAPE, SIZE
from support.scenes import GOOD, ONE
from tf_glrender._core.frameworks import DEFAULT

assert ("tensorflow" in sys.modules) == (DEFAULT == "tensorflow")
other, tf = importlib.import_module(sys.argv[1]), importlib.import_module("tensorflow")
is_torch = sys.argv[1] == "torch"
put = other.tensor if is_torch else other.numpy.asarray
camera = glr.Camera(glr.cameras.look_at((1, 1, 3), (0, 0, 0)), glr.cameras.perspective(1, 1, 1, 9))
assert tf.is_tensor(camera.view) == (DEFAULT == "tensorflow")


def render(vertices, **options):
    return glr.render_mesh(SHAPE._replace(vertices=vertices), camera, SIZE, **options)["color"]


compiled = (
    other.compile(render, fullgraph=True, backend="aot_eager") if is_torch else other.jit(render)
)
images = [way(put(SHAPE.vertices)) for way in (compiled, render)]
assert all(type(image) is type(put([1.0])) for image in images)

assert type(glr.rasterize(put(GOOD), ONE, SIZE).triangle_id) is type(images[0])

vertices = tf.Variable(SHAPE.vertices)
for way in render, tf.function(render), tf.function(render, jit_compile=True):
    with tf.GradientTape() as tape:
        wanted = way(vertices)
    assert np.abs(tape.gradient(wanted, vertices)).max() > 0
    np.testing.assert_allclose(images, [wanted] * 2, atol=1e-6)
assert tf.is_tensor(render(tf.constant(SHAPE.vertices)))
assert tf.is_tensor(glr.gl_function(lambda: None, (2, 2))())


def both(tensor):
    with tf.GradientTape():
        return render(vertices, background=tensor)


with pytest.raises(TypeError, match=r"is traced or needs a gradient.*TF_GLRENDER_BACKEND"):
    both(put(0.5, requires_grad=True)) if is_torch else other.grad(both)(0.5)
