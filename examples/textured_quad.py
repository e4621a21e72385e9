"""A GPU image as a texture: a grey image of odd width, on a quad that is turned in perspective.

usage: python examples/textured_quad.py OUT.png
"""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf
from PIL import Image

import tf_glrender as glr

QUAD = glr.Program(
    """
    uniform mat4 transform;
    in vec2 corner;
    out vec2 uv;

    void main() {
      uv = vec2(1 + corner.x, 1 - corner.y) / 2;
      gl_Position = transform * vec4(corner, 0, 1);
    }
    """,
    """
    uniform sampler2D grey;
    in vec2 uv;
    out vec3 color;

    void main() { color = texture(grey, uv).rrr; }
    """,
)
CORNERS = np.array([[-1, -1], [1, -1], [-1, 1], [1, 1]], np.float32)


def show(grey: tf.Tensor, transform: Any, size: tuple[int, int]) -> tf.Tensor:
    """Draw uint8 [H,W,1] on the square from -1 to 1, as uint8 RGB."""
    images = QUAD(
        size,
        attributes={"corner": CORNERS},
        uniforms={"transform": transform},
        textures={"grey": grey},
        primitive="triangle_strip",
        dtype=tf.uint8,
    )
    return images["color"]


def rings() -> tf.Tensor:
    rows, columns = tf.range(-187.0, 188)[:, None, None], tf.range(-250.0, 251)[:, None]
    return tf.cast(128 + 100 * tf.cos(tf.sqrt(rows**2 + columns**2) / 8), tf.uint8)


def turned() -> tf.Tensor:
    view = glr.cameras.look_at((1.5, 0.5, 2.8), (0, 0, 0))
    return glr.cameras.perspective(0.8, 4 / 3, 1, 10) @ view


def make_cycle() -> Callable[[], tf.Tensor]:
    step, grey, transform = tf.function(show), rings(), turned()
    return lambda: step(grey, transform, (480, 640))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    Image.fromarray(make_cycle()().numpy()).save(sys.argv[1])
