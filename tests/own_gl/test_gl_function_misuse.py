"""Drawing code that goes wrong costs its own call, and says why."""

import os
import signal
import threading
import time

import keras
import numpy as np
import pytest
import tensorflow as tf
from OpenGL import GL

import tf_glrender as glr
from own_gl.test_gl_function import assert_it_works, fill
from support.processes import in_new_process

pytestmark = pytest.mark.every_mode


@pytest.mark.parametrize(
    "use",
    [
        lambda x: GL.glColor4f(x, 0, 0, 1),
        lambda x: GL.glColor4fv([x] * 4),
        lambda x: 2 * x,
        np.float32,
    ],
)
def test_a_buffers_name_does_not_pass_for_its_value(use):
    with pytest.raises(TypeError, match=r"not the tensor's value; read that with buffer\.numpy"):
        glr.gl_function(use, (1, 1))(0.25)


def test_numpy_reads_a_buffer_while_it_lasts():
    kept = []

    def draw(level, counts, nothing):
        kept.extend([level, counts.numpy(), nothing.numpy()])
        GL.glColor4f(level.numpy(), 0, 0, 1)
        GL.glRectf(-1, -1, 1, 1)

    image = glr.gl_function(draw, (1, 1))(0.25, np.arange(6).reshape(2, 3), np.zeros((0, 2)))
    np.testing.assert_array_equal(image, [[[0.25, 0, 0, 1]]])
    np.testing.assert_array_equal(kept[1], np.int32([[0, 1, 2], [3, 4, 5]]), strict=True)
    assert kept[2].shape == (0, 2)
    with pytest.raises(RuntimeError, match="lasts only for its call"):
        glr.interop.run(kept[0].numpy)


@pytest.mark.parametrize("attachment", [GL.GL_DEPTH_ATTACHMENT, GL.GL_COLOR_ATTACHMENT0])
@pytest.mark.parametrize("samples", [1, 4])
def test_deleting_an_attachment_fails_only_that_call(attachment, samples):
    made = []

    def draw():
        name = GL.glGetFramebufferAttachmentParameteriv(
            GL.GL_FRAMEBUFFER, attachment, GL.GL_FRAMEBUFFER_ATTACHMENT_OBJECT_NAME
        )
        GL.glDeleteTextures([name])
        GL.glBindTexture(GL.GL_TEXTURE_2D, name)  # A new texture of its own, by the same name.
        made.append(name)

    with pytest.raises(tf.errors.InvalidArgumentError, match="draw deleted an attachment"):
        glr.gl_function(draw, (4, 4), samples=samples)()
    np.testing.assert_array_equal(glr.gl_function(fill, (4, 4), samples=samples)(np.ones(4)), 1)
    assert_it_works()
    assert glr.interop.run(lambda: GL.glIsTexture(made[0]))


@pytest.mark.parametrize("way", ["function", "nested", "keras"])
def test_a_saved_model_is_refused_when_it_is_saved(tmp_path, way):
    render = glr.gl_function(fill, (1, 1))
    inner = tf.function(render)
    inner(tf.ones(4))
    if way == "keras":
        inputs = keras.Input([4])
        saved = keras.Model(inputs, glr.layers.GLFunction(fill, (1, 1))(inputs))
    else:
        saved = tf.Module()
        body = (
            render
            if way == "function"
            else lambda x: tf.cond(x[0] > 0, lambda: inner(x), lambda: x[None, None])
        )
        saved.render = tf.function(body, input_signature=[tf.TensorSpec([4])], autograph=False)
    with pytest.raises(ValueError, match="a SavedModel cannot hold Python code"):
        tf.saved_model.save(saved, tmp_path)
    assert not (tmp_path / "saved_model.pb").exists()


def check_interrupts_and_exit():
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.

    def spin():
        os.kill(os.getpid(), signal.SIGINT)
        while True:
            time.sleep(0.01)

    render = glr.gl_function(spin, (1, 1))
    for call in (render, tf.function(render)):
        with pytest.raises(KeyboardInterrupt):
            call()
        assert_it_works()
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler

    def block():
        has_started.set()
        threading.Event().wait()

    has_started = threading.Event()
    threading.Thread(target=tf.function(glr.gl_function(block, (1, 1))), daemon=True).start()
    has_started.wait()


def test_ctrl_c_and_exit_end_the_wait_for_a_draw_that_never_returns():
    in_new_process(check_interrupts_and_exit)
