"""`demo`: a Keras model learns the shape and colours of a pumpkin from pictures of it."""

import itertools
import math
from pathlib import Path

import keras
import numpy as np
from keras import ops
from PIL import Image, ImageDraw, ImageFont

import tf_glrender as glr
from tf_glrender._cli import probes
from tf_glrender._cli.pictures import lights_for, to_picture
from tf_glrender._core.backend import Tensor, backend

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

    def predict_fields(self) -> dict[str, Tensor]:
        radius, color = ops.split(self.network(self.features), [1], axis=-1)
        vertices = ops.multiply(self.sphere, 1 + 0.1 * radius)
        return {"vertices": vertices, "colors": ops.sigmoid(color)}

    def call(self, view: Tensor) -> dict[str, Tensor]:
        return self.renderer(self.predict_fields() | {"view": view})


def _choose_engine(device: probes.Device) -> str:
    try:
        probes.draw_a_triangle(device, "gl")
    except Exception as error:
        if backend.fault_of(error) != "precondition":
            raise
        print(f"Using the compute engine, because OpenGL cannot start: {probes.cause_of(error)}")
        return "compute"
    return "gl"


def _compare(meshes: dict[str, glr.Mesh], projection: Tensor, engine: str) -> Image.Image:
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
    device = max(probes.find_devices(), key=lambda each: each.is_gpu)
    engine = _choose_engine(device)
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
    views, pictures = keras.tree.map_structure(ops.convert_to_numpy, (views, pictures))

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
    chip = "GPU" if device.is_gpu else "CPU"
    means = "OpenGL" if engine == "gl" else "the compute engine"
    print(f"Fitting a mesh to {_VIEWS} pictures, with {means} on the {chip}.")
    parts = [slice(first, first + _BATCH) for first in range(0, _VIEWS, _BATCH)]
    batches = [(views[at], {name: x[at] for name, x in pictures.items()}) for at in parts]
    model.fit((batch for batch in itertools.cycle(batches)), steps_per_epoch=steps, shuffle=False)
    after = glr.Mesh(triangles=triangles, **sculptor.predict_fields())
    loss_after = model.evaluate(views, pictures, _BATCH, verbose=0, return_dict=True)["loss"]

    _compare({"before": before, "after": after, "target": target}, projection, engine).save(output)
    print(f"The loss fell from {loss_before:.5f} to {loss_after:.5f}. Wrote {output}.")
    return 0
