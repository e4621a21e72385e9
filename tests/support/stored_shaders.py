"""A SavedModel that holds every instruction of compiled shaders, and a Keras model with the options
of their layers.

`python -m support.stored_shaders FOLDER` writes both there, with what they give.
"""

import sys
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

import tf_glrender as glr
from support import every_op

SIZE = (5, 6)
SOURCE = """
    uniform float k; uniform int n; uniform sampler2D t;
    out vec4 c;
    const float table[5] = float[](1.0, 2.0, 4.0, 8.0, 16.0);
    void main() {
      int i = int(gl_FragCoord.x) + n;
      uint u = uint(gl_FragCoord.y) * 977u + 5u;
      float x = k * uv.x;
      for (int turn = 0; turn < 70; ++turn) x += 0.02 * sin(x + k);
      c.x = tanh(x) + tan(uv.y) + asin(k * uv.y) + acos(uv.x) + atan(x, k) + pow(x, k);
      c.y = exp(k) * log(x) * inversesqrt(x) + sqrt(abs(x)) + round(9.1 * uv.x) + dFdx(x);
      c.z = float(i / 3 + (i >> 1 | i << 2) + bitCount(u) + findMSB(u)) + table[i % 5];
      c.z += float(u / 7u ^ u >> 3) / 64.0 + float(packHalf2x16(uv) & 7u) + float(uv.x <= 0.5);
      c.w = clamp(texelFetch(t, ivec2(i, u) & 3, 0).r, 0.1, 0.9) * floor(4.1 * uv.y);
    }"""
INPUTS = {"k": np.float32([0.3, 0.7]), "t": every_op.TEXELS[:2]}


def step(k, t):
    """With GL, the gradient also holds the check of its picture."""
    results = {}
    for engine in ("gl", "compute"):
        with tf.GradientTape() as tape:
            tape.watch([k, t])
            image = glr.shade(SOURCE, SIZE, {"k": k, "n": 2}, {"t": t}, engine=engine)["c"]
        gradients = tape.gradient(image, {f"k on {engine}": k, f"t on {engine}": t})
        results |= gradients | ({"image": image} if engine == "compute" else {})
    return results


def make_model():
    inputs = {name: keras.Input(x.shape[1:], name=name) for name, x in INPUTS.items()}
    options = {"gradient": glr.finite_differences({"k": 0.1, "t": None}), "engine": "compute"}
    outputs = {
        "shaded": glr.layers.ShaderRenderer(SOURCE, SIZE, uniforms={"n": 2}, **options)(inputs),
        "drawn": glr.layers.GLFunction(
            every_op.clear, SIZE, samples=4, gradient=glr.finite_differences()
        )(inputs["k"]),
    }
    return keras.Model(inputs, outputs)


def write(folder):
    module, model = tf.Module(), make_model()
    specs = [tf.TensorSpec([None, *x.shape[1:]], name=name) for name, x in INPUTS.items()]
    module.step = tf.function(step, specs, autograph=False)
    every_op.save(folder, module, model, INPUTS)


if __name__ == "__main__":
    write(Path(sys.argv[1]))
