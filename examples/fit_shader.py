"""Fits the shapes, colours and light of a ray-marched scene to a picture. The gradient is the
shader's own.

Writes the start, the result and the picture side by side.
"""

import argparse

import keras
import numpy as np
import tensorflow as tf
from PIL import Image

import tf_glrender as glr

# A test such as `if (distance < 0.001)` would draw outlines that have no derivative. So surfaces
# are a thin fog here, which a ray gathers on its way.
SCENE = """
uniform vec4 ball, ring;  // Each has a centre and a radius.
uniform vec3 ball_color, ring_color, light;
uniform float softness;
out vec3 color;

// The distance to the nearest surface in w, and its colour.
vec4 scene(vec3 p) {
  vec3 q = p - ring.xyz;
  float to_ball = length(p - ball.xyz) - ball.w;
  float to_ring = length(vec2(length(q.xz) - ring.w, q.y)) - 0.2;
  float share = smoothstep(-0.25, 0.25, to_ring - to_ball);
  vec4 both = mix(vec4(ring_color, to_ring), vec4(ball_color, to_ball), share);
  both.w -= 0.2 * share * (1.0 - share);
  return both;
}

void main() {
  vec3 eye = vec3(0, 1.8, 3.6);
  vec3 ray = normalize(vec3(uv.x - 0.5, 0.05 - uv.y, -0.9));
  float depth = 2.0, clear = 1.0;
  color = vec3(0);
  for (int i = 0; i < 64 && depth < 6.5 && clear > 0.002; ++i) {
    vec3 p = eye + depth * ray;
    vec4 near = scene(p);
    float opacity = 1.0 - smoothstep(-softness, 2.0 * softness, near.w);
    if (opacity > 0.0) {
      float facing = (scene(p + 0.02 * light).w - near.w) / 0.02;
      color += clear * opacity * near.rgb * (0.25 + max(facing, 0.0));
      clear *= 1.0 - opacity;
    }
    depth += max(0.9 * near.w - softness, softness);
  }
  color += clear * mix(vec3(0.75, 0.85, 1), vec3(1), uv.y);
}"""

TRUTH = {
    "ball": [0.35, 0.45, 0.1, 0.6],
    "ring": [-0.15, -0.1, 0.0, 1.0],
    "ball_color": [0.9, 0.3, 0.15],
    "ring_color": [0.15, 0.5, 0.8],
    "light": [0.5, 0.6, 0.3],
}
START = {
    "ball": [-0.1, 0.2, 0.0, 0.4],
    "ring": [0.1, 0.1, 0.0, 0.75],
    "ball_color": [0.5, 0.5, 0.5],
    "ring_color": [0.5, 0.5, 0.5],
    "light": [0.0, 0.8, 0.0],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", help="the PNG to write")
    parser.add_argument("--picture", help="to fit; by default the scene with other parameters")
    parser.add_argument("--steps", type=int, default=300)
    parser.add_argument("--side", type=int, default=192, help="of the images, in pixels")
    options = parser.parse_args()
    size = options.side, options.side

    def render(parameters: dict) -> tf.Tensor:
        return glr.shade(SCENE, size, parameters | {"softness": 0.02})["color"]

    if options.picture:
        target = (
            np.asarray(Image.open(options.picture).convert("RGB").resize(size), np.float32) / 255
        )
    else:
        target = render(TRUTH)
    parameters = {name: tf.Variable(value) for name, value in START.items()}
    variables = list(parameters.values())
    optimizer = keras.optimizers.Adam(keras.optimizers.schedules.CosineDecay(0.04, options.steps))

    @tf.function(autograph=False)
    def step() -> tf.Tensor:
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(tf.square(render(parameters) - target))
        optimizer.apply(tape.gradient(loss, variables), variables)
        return loss

    losses = [float(step()) for _ in range(options.steps)]
    sheet = np.hstack([render(START), render(parameters), target])
    Image.fromarray(np.round(255 * np.clip(sheet, 0, 1)).astype(np.uint8)).save(options.output)
    for name, variable in parameters.items():
        print(f"{name}: {np.round(variable.numpy(), 2)}")
    print(
        f"PSNR: {-10 * np.log10(losses[0]):.1f} dB at first, {-10 * np.log10(losses[-1]):.1f} now"
    )


if __name__ == "__main__":
    main()
