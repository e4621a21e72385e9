"""Your own GL objects, CUDA kernels and video frames, beside TensorFlow and without a host copy."""

from tf_glrender._own_gl.interop.buffer import Buffer
from tf_glrender._own_gl.interop.frames import from_egl_frame, from_egl_image
from tf_glrender._own_gl.interop.user_thread import run

__all__ = ["Buffer", "from_egl_frame", "from_egl_image", "run"]
