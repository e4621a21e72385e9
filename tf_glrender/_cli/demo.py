"""`demo`: a Keras model learns the shape and colours of a pumpkin from pictures of it."""

import math
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from PIL import Image, ImageDraw, ImageFont

import tf_glrender as glr
from tf_glrender._cli.doctor import cause_of, draw_a_triangle
from tf_glrender._cli.pictures import lights_for, to_picture

_RINGS = 48
_VIEWS, _BATCH = 64, 8
_TRAINING_SIZE = (96, 96)
_PANEL_SIDE = 300


def _pumpkin(sphere: np.ndarray, triangles: np.ndarray) -> glr.Mesh:
    x, y, z = sphere.T[..., None]
    groove = (0.5 + 0.5 * np.cos(8 * np.arctan2(x, z))) ** 2 * np.hypot(x, z)
    stalk = np.exp(-(x**2 + z**2) / 0.05) * (y > 0)
    vertices = sphere * (1 - 0.12 * groove - 0.3 * y**4 + 0.3 * stalk)
    skin = (1 - groove) * [1.0, 0.55, 0.1] + groove * [0.7, 0.2, 0.05]
    return glr.Mesh(vertices, triangles, (1 - stalk) * skin + stalk * [0.2, 0.55, 0.15])


class _Sculptor(keras.layers.Layer):
    """Predicts a radius and a colour for each direction, and draws the result."""

    def __init__(self, sphere: np.ndarray, renderer: glr.layers.MeshRenderer) -> None:
        super().__init__()
        self.sphere = sphere
        self.renderer = renderer
        waves = sphere @ np.random.default_rng(0).normal(0, 3.5, (3, 128))
        self.features = np.concatenate([np.sin(waves), np.cos(waves)], -1).astype(np.float32)
        self.network = keras.Sequential(
            [
                keras.Input([self.features.shape[-1]]),
                keras.layers.Dense(64, "gelu"),
                keras.layers.Dense(4, kernel_initializer="zeros"),
            ]
        )

    def predict_fields(self) -> dict[str, tf.Tensor]:
        radius, color = tf.split(self.network(self.features), [1, 3], axis=-1)
        return {"vertices": self.sphere * (1 + 0.1 * radius), "colors": tf.sigmoid(color)}

    def call(self, view: tf.Tensor) -> dict[str, tf.Tensor]:
        return self.renderer(self.predict_fields() | {"view": view})


def _choose_engine() -> str:
    try:
        draw_a_triangle("gl")
    except tf.errors.FailedPreconditionError as error:
        print(f"Using the compute engine, because OpenGL cannot start: {cause_of(error)}")
        return "compute"
    return "gl"


def _compare(meshes: dict[str, glr.Mesh], projection: tf.Tensor, engine: str) -> Image.Image:
    camera = glr.Camera(glr.cameras.look_at((0.6, 1.8, 3.5), (0, 0, 0)), projection)
    size = (_PANEL_SIDE, _PANEL_SIDE)
    picture = Image.new("RGB", (len(meshes) * _PANEL_SIDE, _PANEL_SIDE + 36))
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(20)
    for index, (label, mesh) in enumerate(meshes.items()):
        images = glr.render_mesh(
            mesh, camera, size, lights=lights_for(camera), samples=4, engine=engine
        )
        picture.paste(to_picture(images["color"]), (index * _PANEL_SIDE, 0))
        pen.text(((index + 0.5) * _PANEL_SIDE, _PANEL_SIDE), label, font=font, anchor="ma")
    return picture


def run(output: Path, steps: int) -> int:
    """Train, and write the picture."""
    engine = _choose_engine()
    keras.utils.set_random_seed(0)
    sphere, triangles, *_ = glr.meshes.sphere(_RINGS, uv=False)
    target = _pumpkin(sphere, triangles)
    eyes = np.random.default_rng(0).normal(size=(_VIEWS, 3))
    views = glr.cameras.look_at(4 * eyes / np.linalg.norm(eyes, axis=-1, keepdims=True), (0, 0, 0))
    projection = glr.cameras.perspective(math.radians(32), 1, 2, 6)
    outputs = ("color", "normal", "mask")
    pictures = glr.render_mesh(
        target, glr.Camera(views, projection), _TRAINING_SIZE, outputs=outputs, engine=engine
    )

    renderer = glr.layers.MeshRenderer(
        glr.Mesh(None, triangles),
        glr.Camera(None, projection),
        _TRAINING_SIZE,
        outputs,
        engine=engine,
    )
    sculptor = _Sculptor(sphere, renderer)
    view = keras.Input([4, 4])
    model = keras.Model(view, sculptor(view))
    model.compile(
        keras.optimizers.Adam(keras.optimizers.schedules.CosineDecay(0.01, steps)),
        loss=dict.fromkeys(outputs, "mse"),
        loss_weights={"color": 3.0, "normal": 1.0, "mask": 1.0},
    )

    before = glr.Mesh(triangles=triangles, **sculptor.predict_fields())
    loss_before = model.evaluate(views, pictures, _BATCH, verbose=0, return_dict=True)["loss"]
    device = "GPU" if tf.config.list_logical_devices("GPU") else "CPU"
    means = "OpenGL" if engine == "gl" else "the compute engine"
    print(f"Fitting a mesh to {_VIEWS} pictures, with {means} on the {device}.")
    batches = tf.data.Dataset.from_tensor_slices((views, pictures)).repeat().batch(_BATCH)
    model.fit(batches, steps_per_epoch=steps, shuffle=False)
    after = glr.Mesh(triangles=triangles, **sculptor.predict_fields())
    loss_after = model.evaluate(views, pictures, _BATCH, verbose=0, return_dict=True)["loss"]

    _compare({"before": before, "after": after, "target": target}, projection, engine).save(output)
    print(f"The loss fell from {loss_before:.5f} to {loss_after:.5f}. Wrote {output}.")
    return 0
