"""Times a 1920 x 1080 shader pass beside plain PyOpenGL and a ray marcher on both of `shade`'s
routes, and runs each example of your own OpenGL for many cycles.
"""

import argparse
import ctypes
import functools
import os
import runpy
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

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
MARCHER = """
uniform vec4 ball;  // Its centre and radius.
uniform vec3 light;
out vec4 color;

float scene(vec3 p) {
  float to_ball = length(p - ball.xyz) - ball.w;
  float to_ring = length(vec2(length(p.xz) - 1.2, p.y + 0.3)) - 0.2;
  float share = clamp(0.5 + (to_ring - to_ball) / 0.6, 0.0, 1.0);
  return min(mix(to_ring, to_ball, share) - 0.3 * share * (1.0 - share), p.y + 1.0);
}

void main() {
  vec3 eye = vec3(0, 0.5, 4), ray = normalize(vec3((uv - 0.5) * vec2(16.0 / 9.0, -1), -1));
  float depth = 0.0;
  for (int i = 0; i < 64; ++i) depth = min(depth + scene(eye + depth * ray), 20.0);
  vec3 p = eye + depth * ray;
  vec2 e = vec2(0.01, 0);
  vec3 normal = normalize(vec3(scene(p + e.xyy), scene(p + e.yxy), scene(p + e.yyx)) - scene(p));
  color = vec4(vec3(max(dot(normal, normalize(light)), 0.0) * exp(-0.1 * depth)), 1);
}"""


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


def march(ball: tf.Tensor, light: tf.Tensor, engine: str = "gl") -> tf.Tensor:
    uniforms = {"ball": ball, "light": light}
    return glr.shade(MARCHER, (HEIGHT, WIDTH), uniforms, engine=engine)["color"]


def march_gradients(*inputs: tf.Tensor, engine: str) -> list[tf.Tensor]:
    with tf.GradientTape() as tape:
        tape.watch(inputs)
        loss = tf.reduce_sum(march(inputs[0], inputs[1], engine) ** 2)
    return tape.gradient(loss, inputs)


def compare_routes() -> None:
    inputs = tf.identity([0.3, 0.1, 0.0, 0.8]), tf.identity([1.0, 2.0, 1.5])
    table: dict[str, dict[str, float]] = {}

    def measure(name: str, function: Callable[..., Any], engine: str) -> Any:
        compiled = tf.function(functools.partial(function, engine=engine), jit_compile=True)
        table[name] = {"ms": timing.milliseconds(lambda: compiled(*inputs))}
        return compiled(*inputs)

    images = []
    for route in ("fragment", "compute"):
        with mock.patch.dict(os.environ, TF_GLRENDER_SHADE_ROUTE=route):
            images.append(measure(f"`gl`, as a {route} shader", march, "gl"))
    images.append(measure("`compute`", march, "compute"))
    # Rounding can decide whether a ray that grazes an outline arrives.
    assert all(np.mean(np.abs(images[0] - each) > 1e-2) < 1e-3 for each in images[1:])
    for engine in ("gl", "compute"):
        measure(f"`{engine}`, with gradients", march_gradients, engine)
    timing.print_table(table, "64 steps of a ray march, 1920 x 1080, XLA")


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
    compare_routes()
    print(
        "| first / last fifth | median ms | free GPU MiB | host MiB "
        "| new registrations | host_copy_bytes |"
    )
    print("|---" + "|--:" * 5 + "|")
    for name in EXAMPLES:
        run_cycles(name, cycles)


if __name__ == "__main__":
    main()
