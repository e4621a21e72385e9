"""What `make test-installs` runs on each TensorFlow, besides test_stored.py."""

import keras
import numpy as np
import pytest
import tensorflow as tf

import tf_glrender as glr
from support import scenes
from support.processes import bare_python
from support.scenes import GOOD, ONE

pytestmark = pytest.mark.every_mode

OWN_CONTEXT = """
import ctypes
from OpenGL import EGL, GL
from OpenGL.EGL.EXT.device_base import EGLDeviceEXT, eglQueryDevicesEXT
from OpenGL.EGL.EXT.platform_base import eglGetPlatformDisplayEXT
device, count = EGLDeviceEXT(), EGL.EGLint()
eglQueryDevicesEXT(1, ctypes.byref(device), ctypes.byref(count))
display = eglGetPlatformDisplayEXT(0x313F, device, None)
EGL.eglInitialize(display, None, None)
EGL.eglBindAPI(EGL.EGL_OPENGL_API)
EGL.eglMakeCurrent(display, None, None, EGL.eglCreateContext(display, None, None, None))
"""
ORDERS = ["tensorflow, tf_glrender, OpenGL.EGL", "OpenGL.GL, OpenGL.EGL, tf_glrender, tensorflow"]
IMPORTS = """
import warnings
warnings.filterwarnings("error", "tf_glrender")
import {}
tf, glr = tensorflow, tf_glrender
"""
RENDER = """
step = tf.function(lambda x: glr.draw(glr.Boxes(x), (8, 8), engine="gl"), jit_compile=True)
print(round(float(tf.reduce_sum(step(tf.constant([[4.0, 4, 5, 3, 0]]))))))
"""


@pytest.mark.parametrize("order", ORDERS)
def test_either_order_of_imports_works_beside_a_context_of_the_users(order):
    finished = bare_python("-c", IMPORTS.format(order) + OWN_CONTEXT + RENDER)
    assert (finished.returncode, finished.stdout) == (0, "15\n"), finished.stderr


def test_pixels_and_gradients(run, engine):
    def covered(positions, colors):
        return glr.interpolate(colors, glr.rasterize(positions, ONE, (8, 8), engine=engine))

    def area(boxes):
        return glr.draw(glr.Boxes(boxes), (16, 16), engine=engine)

    _, for_colors = run(scenes.gradients(covered), GOOD, np.ones((3, 1), np.float32))
    assert for_colors.sum() == pytest.approx(15, 1e-5)
    (for_boxes,) = run(scenes.gradients(area), [[8, 8, 9, 4, 0.3]])
    np.testing.assert_allclose(for_boxes, [[0, 0, 4, 9, 0]], atol=0.01)


def test_a_layer_trains():
    boxes, shift = keras.Variable([[4.0, 4, 3, 3, 0.1]]), keras.Input([2, 3])
    model = keras.Model(
        shift, glr.layers.ShapeRenderer({"a": glr.Boxes(boxes)}, (8, 8))({"transform": shift})
    )
    model.compile(keras.optimizers.Adam(0.5), "mse", jit_compile=True)
    history = model.fit(np.eye(2, 3)[None], np.ones((1, 8, 8, 1)), epochs=10, verbose=0).history
    assert history["loss"][-1] < history["loss"][0] / 2


@pytest.mark.host
def test_a_dataset_that_draws_has_no_state_that_would_bar_a_checkpoint(tmp_path):
    boxes = tf.data.Dataset.from_tensors([[4.0, 4, 5, 3, 0]])
    iterator = iter(boxes.map(lambda own: glr.draw(glr.Boxes(own), (8, 8))))
    checkpoint = tf.train.Checkpoint(iterator=iterator)
    checkpoint.restore(checkpoint.save(tmp_path / "checkpoint"))
    assert np.sum(next(iterator)) == pytest.approx(15, 1e-4)


def test_errors_cross_the_native_code_in_both_directions():
    with pytest.raises(ValueError, match=r"positions must have shape \[B, V, 4\]"):
        glr.rasterize(GOOD[:, :3], ONE, (8, 8))
    with pytest.raises(tf.errors.UnknownError, match="ZeroDivisionError"):
        tf.function(glr.gl_function(lambda: 1 / 0, (1, 1)))()
    assert glr.interop.run(lambda: 15) == 15


def test_vectorized_map_keeps_the_gradient():
    def areas(boxes):
        return tf.vectorized_map(lambda own: glr.draw(glr.Boxes(own), (16, 16)), boxes)

    (gradient,) = scenes.gradients(areas)(tf.constant([[[8, 8, 9, 4, 0.3]], [[8, 8, 2, 3, 0.3]]]))
    np.testing.assert_allclose(gradient[:, 0, 2:4], [[4, 9], [3, 2]], atol=0.01)
