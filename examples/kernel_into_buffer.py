"""A CuPy kernel writes the vertices of a wave into a GL buffer, on a stream of its own, and GL
draws them. Without a GPU, NumPy writes them.

usage: python examples/kernel_into_buffer.py OUT.png
"""

import itertools
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf
from OpenGL import GL
from PIL import Image

import tf_glrender as glr

SIZE, POINTS = (256, 512), 1024

KERNEL = """
extern "C" __global__ void wave(float4* strip, float phase) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float x = 2.0f * i / (gridDim.x * blockDim.x - 1) - 1;
  strip[i] = make_float4(x, -1, x, 0.7f * sinf(6 * x + phase));
}
"""


def writer_for(strip: glr.interop.Buffer) -> Callable[[float], None]:
    """Return write(phase), which puts a point on the floor and one on the wave at each x."""

    def write_on_cpu(phase: float) -> None:
        x = np.linspace(-1, 1, POINTS)
        with strip.map() as array:
            array[:] = np.stack([x, -np.ones(POINTS), x, 0.7 * np.sin(6 * x + phase)], -1)

    if "GPU" not in strip.device:
        return write_on_cpu
    import cupy

    kernel, stream = cupy.RawKernel(KERNEL, "wave"), cupy.cuda.Stream(non_blocking=True)

    def write_on_gpu(phase: float) -> None:
        with stream, strip.map(stream) as array:
            kernel((POINTS // 256,), (256,), (cupy.asarray(array), np.float32(phase)))

    return write_on_gpu


def make_cycle() -> Callable[[], tf.Tensor]:
    """Return a function that draws the wave at phase 0, 0.1, 0.2 and so on."""
    strip = glr.interop.Buffer((POINTS, 4), np.float32)
    write, steps = writer_for(strip), itertools.count()

    def draw() -> None:
        GL.glBindBuffer(GL.GL_ARRAY_BUFFER, strip.name)
        GL.glEnableClientState(GL.GL_VERTEX_ARRAY)
        GL.glVertexPointer(2, GL.GL_FLOAT, 0, None)
        GL.glColor4f(0.2, 0.6, 1, 1)
        GL.glDrawArrays(GL.GL_TRIANGLE_STRIP, 0, 2 * POINTS)

    render = glr.gl_function(draw, SIZE, dtype=tf.uint8)

    def cycle() -> Any:
        write(0.1 * next(steps))
        return render()

    return cycle


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    for gpu in tf.config.list_physical_devices("GPU"):
        tf.config.experimental.set_memory_growth(gpu, True)  # Leaves memory for CuPy.
    Image.fromarray(make_cycle()().numpy()).save(sys.argv[1])
