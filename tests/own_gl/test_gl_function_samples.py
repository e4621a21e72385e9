"""`gl_function` with several samples in a pixel."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from OpenGL import GL

import tf_glrender as glr

# Each edge passes through the middle of a column of 4 pixels, and so between its samples.
EDGES = np.float32([-0.25, 0.75])
WANTED = np.broadcast_to(
    np.float32([[1, 0.5, 0, 0], [1, 1, 1, 0.5]])[:, None, :, None], (2, 3, 4, 4)
)


def left_of(edge, feature=GL.GL_STENCIL_TEST):
    """Only the stencil or the depth of each sample tells the second rectangle where to end."""
    GL.glEnable(feature)
    GL.glColorMask(False, False, False, False)
    GL.glStencilOp(GL.GL_KEEP, GL.GL_KEEP, GL.GL_INCR)
    GL.glRectf(edge.numpy(), -1, 1, 1)
    GL.glColorMask(True, True, True, True)
    GL.glStencilFunc(GL.GL_EQUAL, 0, 0xFF)
    GL.glRectf(-1, -1, 1, 1)
    # Neither may reach the resolving.
    GL.glEnable(GL.GL_SCISSOR_TEST)
    GL.glScissor(0, 0, 1, 1)
    GL.glReadBuffer(GL.GL_NONE)


@pytest.mark.parametrize("feature", [GL.GL_STENCIL_TEST, GL.GL_DEPTH_TEST])
def test_each_sample_has_its_own_stencil_and_depth(feature):
    render = glr.gl_function(lambda x: left_of(x, feature), (3, 4), batched=True, samples=4)
    np.testing.assert_array_equal(render(EDGES), WANTED)


def test_the_layer_keeps_its_samples_and_an_older_config_has_one():
    config = glr.layers.GLFunction(left_of, (3, 4), samples=4).get_config()
    older = {name: value for name, value in config.items() if name != "samples"}
    with keras.saving.custom_object_scope({"left_of": left_of}):
        smooth, hard = map(glr.layers.GLFunction.from_config, (config, older))
    np.testing.assert_array_equal(smooth(EDGES), WANTED)
    assert set(np.unique(hard(EDGES))) == {0, 1}


def test_samples_are_refused_as_for_a_program(on_gpu):
    with pytest.raises(ValueError, match=r"gl_function: samples must be in \(1, 2, 4, 8, 16\)"):
        glr.gl_function(left_of, (3, 4), samples=3)
    if not on_gpu:
        with pytest.raises(tf.errors.InvalidArgumentError, match="samples must be at most"):
            glr.gl_function(left_of, (3, 4), samples=16)(0.0)
