"""Times a 1920 x 1080 shader pass beside plain PyOpenGL, and runs each example of your own OpenGL
for many cycles.
"""

import argparse
import ctypes
import runpy
import statistics
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import tensorflow as tf
from OpenGL import GL
from OpenGL.GL import shaders

import tf_glrender as glr
from benchmarks import timing

HEIGHT, WIDTH = 1080, 1920
EXAMPLES = ("stencil_paths", "textured_quad", "kernel_into_buffer", "edge_pyramids", "video_frames")

VERTEX = """#version 450
out vec2 uv;
void main() {
  uv = 2 * vec2(gl_VertexID & 1, gl_VertexID >> 1);
  gl_Position = vec4(2 * uv - 1, 0, 1);
}"""
FRAGMENT = """#version 450
uniform sampler2D image;
uniform float gain;
in vec2 uv;
out vec4 color;
void main() { color = sqrt(gain * texture(image, uv)); }"""


def make_peer(result: np.ndarray) -> Callable[[np.ndarray], None]:
    """Return a pass in plain PyOpenGL, from an array into `result`. It makes nothing for a call."""
    program = shaders.compileProgram(
        shaders.compileShader(VERTEX, GL.GL_VERTEX_SHADER),
        shaders.compileShader(FRAGMENT, GL.GL_FRAGMENT_SHADER),
    )
    gain = GL.glGetUniformLocation(program, "gain")
    source, target = GL.glGenTextures(2)
    for texture in (source, target):
        GL.glBindTexture(GL.GL_TEXTURE_2D, texture)
        GL.glTexStorage2D(GL.GL_TEXTURE_2D, 1, GL.GL_RGBA32F, WIDTH, HEIGHT)
        GL.glTexParameteri(GL.GL_TEXTURE_2D, GL.GL_TEXTURE_MIN_FILTER, GL.GL_NEAREST)
        GL.glTexParameteri(GL.GL_TEXTURE_2D, GL.GL_TEXTURE_MAG_FILTER, GL.GL_NEAREST)
    framebuffer = GL.glGenFramebuffers(1)
    GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, framebuffer)
    GL.glFramebufferTexture(GL.GL_FRAMEBUFFER, GL.GL_COLOR_ATTACHMENT0, target, 0)
    pixels = (0, 0, WIDTH, HEIGHT, GL.GL_RGBA, GL.GL_FLOAT)

    def draw(image: np.ndarray) -> None:
        GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, framebuffer)
        GL.glViewport(0, 0, WIDTH, HEIGHT)
        GL.glBindTexture(GL.GL_TEXTURE_2D, source)
        GL.glTexSubImage2D(GL.GL_TEXTURE_2D, 0, *pixels, image.ctypes.data_as(ctypes.c_void_p))
        GL.glUseProgram(program)
        GL.glUniform1f(gain, 2)
        GL.glDrawArrays(GL.GL_TRIANGLES, 0, 3)
        GL.glReadPixels(*pixels, result.ctypes.data_as(ctypes.c_void_p))

    return draw


def compare_with_pyopengl() -> None:
    array = np.random.default_rng(0).uniform(size=(HEIGHT, WIDTH, 4)).astype(np.float32)
    image, gain, result = tf.identity(array), tf.identity(2.0), np.empty_like(array)
    peer = glr.interop.run(lambda: make_peer(result))

    def shade(image: tf.Tensor, gain: tf.Tensor) -> tf.Tensor:
        inputs = {"gain": gain}, {"image": image}
        return glr.shade(FRAGMENT, (HEIGHT, WIDTH), *inputs, filter="nearest")["color"]

    def between_tensors() -> tf.Tensor:
        peer(image.numpy())
        return tf.identity(result)

    # Both are timed on the GL thread, so that neither pays for reaching it.
    rows = {
        "PyOpenGL, array to array": glr.interop.run(
            lambda: timing.milliseconds(lambda: peer(array))
        ),
        "PyOpenGL, tensor to tensor": glr.interop.run(lambda: timing.milliseconds(between_tensors)),
    }
    routes = {
        "eager": shade,
        "tf.function": tf.function(shade),
        "XLA": tf.function(shade, jit_compile=True),
    }
    for name, route in routes.items():
        np.testing.assert_allclose(route(image, gain), result, atol=1e-6)
        rows[f"shade, {name}"] = timing.milliseconds(lambda route=route: route(image, gain))  # type: ignore[misc]
    fastest_peer = rows["PyOpenGL, array to array"]
    table = {name: {"ms": ms, "times as fast": fastest_peer / ms} for name, ms in rows.items()}
    timing.print_table(table, "1920 x 1080, RGBA32F")


def run_cycles(name: str, cycles: int) -> None:
    cycle = runpy.run_path(str(Path(__file__).parents[1] / f"examples/{name}.py"))["make_cycle"]()

    def window(count: int) -> tuple[str, int, int]:
        times = []
        for _ in range(count):
            begin = time.perf_counter()
            cycle()
            timing.wait()
            times.append(1000 * (time.perf_counter() - begin))
        return (
            f"{statistics.median(times):.2f}",
            timing.free_gpu_mebibytes(),
            timing.host_mebibytes(),
        )

    window(1)
    before = glr.stats()
    first, *_, last = [window(max(cycles // 5, 1)) for _ in range(5)]
    counts = [glr.stats()[key] - before[key] for key in ("registrations", "host_copy_bytes")]
    cells = [name, *(f"{a} / {b}" for a, b in zip(first, last, strict=True)), *counts]
    print("|", " | ".join(map(str, cells)), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cycles", type=int, default=5000)
    cycles = parser.parse_args().cycles
    timing.start()
    compare_with_pyopengl()
    print(
        "| first / last fifth | median ms | free GPU MiB | host MiB "
        "| new registrations | host_copy_bytes |"
    )
    print("|---" + "|--:" * 5 + "|")
    for name in EXAMPLES:
        run_cycles(name, cycles)


if __name__ == "__main__":
    main()
