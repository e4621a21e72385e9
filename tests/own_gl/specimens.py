"""Shaders of the kinds that people write, each with inputs in which its picture is continuous.

No hard edge moves with an input, and every mesh covers the image, so central differences of the GL
picture measure the gradient.
"""

import dataclasses
import functools
import pathlib
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np
import tensorflow as tf

import tf_glrender as glr

FOLDER = pathlib.Path(__file__).parent / "shaders"
SIDE = 5


@dataclasses.dataclass(frozen=True)
class Specimen:
    """A shader in `shaders/`, and what to draw it with.

    Attributes:
        inputs: the float32 uniforms, textures and attributes to differentiate, by GLSL name.
        constants: the other inputs.
        textures, attributes: which names are of those kinds. The rest are uniforms.
        step: for central differences, along a direction whose entries are about 1. GPUs weigh
            texels and place vertices in 256ths, so it is large where a lookup or a vertex moves.
            It is small where the picture has many creases.
        options: further arguments of the call.
    """

    name: str
    size: tuple[int, int]
    inputs: Mapping[str, np.ndarray]
    constants: Mapping[str, Any]
    textures: tuple[str, ...]
    attributes: tuple[str, ...]
    step: float
    options: Mapping[str, Any]

    def source(self, stage):
        return (FOLDER / f"{self.name}.{stage}").read_text()

    @functools.cached_property
    def program(self):
        return glr.Program(self.source("vert"), self.source("frag"))

    def draw(self, inputs, **options):
        """[H,W,C] or [B,H,W,C]: the outputs joined on the last axis, in order of their names."""
        uniforms = {**self.constants, **inputs}
        textures = {name: uniforms.pop(name) for name in self.textures}
        attributes = {name: uniforms.pop(name) for name in self.attributes}
        arguments = {"uniforms": uniforms, "textures": textures, **self.options, **options}
        if attributes:
            images = self.program(self.size, attributes, _grid_triangles(), **arguments)
        else:
            images = glr.shade(self.source("frag"), self.size, **arguments)
        return tf.concat([images[name] for name in sorted(images)], -1)


SPECIMENS: dict[str, Specimen] = {}


def _add(
    name, uniforms, textures=(), attributes=(), *, fixed=(), size=(24, 32), step=0.004, **options
):
    """Integers, and the floats named in `fixed`, become constants."""
    given = {
        key: np.asarray(x) for key, x in (uniforms | dict(textures) | dict(attributes)).items()
    }
    floats = {key: x.astype(np.float32) for key, x in given.items() if x.dtype.kind == "f"}
    inputs = {key: x for key, x in floats.items() if key not in fixed}
    constants = {key: floats.get(key, x) for key, x in given.items() if key not in inputs}
    SPECIMENS[name] = Specimen(
        name, size, inputs, constants, tuple(textures), tuple(attributes), step, options
    )


def _waves(seed, *shape, low=0.1, high=0.9):
    """[...,H,W,C], smooth and periodic, from `low` to `high`."""
    *batch, height, width, channels = shape
    random = np.random.default_rng(zlib.crc32(seed.encode()))
    y, x = np.mgrid[:height, :width][..., None]
    total = 0.0
    for across, down in [(1, 0), (0, 1), (1, 1), (1, -1)]:
        phase = random.random([*batch, 1, 1, channels])
        total += np.sin(2 * np.pi * (across * x / width + down * y / height + phase))
    return low + (high - low) * (total - total.min()) / np.ptp(total)


def _per_vertex(seed, channels, low, high):
    """A corner of longer waves, so that the creases between triangles are slight."""
    waves = _waves(seed, 3 * SIDE, 3 * SIDE, channels, low=low, high=high)
    return waves[:SIDE, :SIDE].reshape(-1, channels)


def _grid_triangles():
    """Counter-clockwise, over SIDE x SIDE vertices that run left to right and then upwards."""
    corners = np.arange(SIDE * SIDE, dtype=np.int32).reshape(SIDE, SIDE)[:-1, :-1].reshape(-1, 1, 1)
    return (corners + np.int32([[0, 1, SIDE + 1], [0, SIDE + 1, SIDE]])).reshape(-1, 3)


def _near_identity(seed, *shape, spread):
    return np.eye(shape[-1]) + np.random.default_rng(seed).uniform(-spread, spread, shape)


def _color_cube(side):
    green, blue, red = np.mgrid[:side, :side, :side] / (side - 1)
    cube = np.stack([red, green, blue], -1).reshape(side, side * side, 3)
    return 0.8 * cube + 0.15 * cube[..., [1, 2, 0]] + 0.05 * cube**2


_add("march_terrain", {"eye": [0.3, 3.5, 0.4], "sun": [0.8, 0.3, 0.2], "hills": [0.2, 1.7]})
_add(
    "march_room",
    {"room": [1.0, 0.6, 1.4], "rounding": 0.8, "yaw": [0.4, -0.7], "lamp": [0.3, 0.6, 0.5]},
    size=(21, 27),
)
_add("march_glow", {"radii": [0.9, 0.12], "box": [0.2, 0.5, 0.25], "time": 0.9})
_add(
    "ray_tracer",
    {
        "balls": [[-0.7, 0.3, 0.0, 0.9], [0.8, -0.2, 0.8, 1.1], [-0.3, -0.9, 2.0, 1.2]],
        "tint": [0.2, 0.4, 0.9],
        "refraction": 1.4,
    },
    size=(25, 33),
)
_add(
    "volume",
    {
        "puffs": [[-0.5, 0.2, 0.0, 1.1], [0.6, -0.1, 0.3, 1.2], [0.0, -0.5, -0.4, 0.8]],
        "absorption": [2.0, 1.5, 1.0],
        "anisotropy": 0.3,
    },
    size=(18, 22),
)
_add("value_noise", {"offset": [[-1.3, 0.4], [5.2, -3.1]], "gain": 0.5, "warp": 0.8, "octaves": 3})
_add(
    "gradient_noise",
    {"origin": [-0.7, 2.2, 0.4], "turbulence": 2.5, "veins": [[0.9, 0.9, 0.8], [0.1, 0.3, 0.4]]},
    size=(23, 31),
)
_add("cellular_noise", {"time": 0.7, "jitter": 0.3, "scale": [3.7, 2.9]}, step=0.0002)
_add(
    "gaussian_blur",
    {"sigma": [1.2, 2.0]},
    {"image": _waves("gaussian", 2, 12, 16, 4)},
    step=0.01,
    wrap="mirror",
)
_add(
    "unsharp_mask",
    {"amount": 1.5},
    {"image": _waves("unsharp", 13, 17, 3)},
    size=(13, 17),
    step=0.01,
)
_add(
    "bilateral_blur",
    {"spatial_sigma": 1.5, "range_sigma": 0.25},
    {"image": _waves("bilateral", 12, 16, 3), "guide": _waves("guide", 6, 8, 1)},
)
_add("sobel", {"luma": [0.3, 0.6, 0.1]}, {"image": _waves("sobel", 12, 16, 3)}, step=0.002)
_add(
    "bicubic",
    {"transform": [[0.8, 0.2, 0.02], [-0.15, 0.9, 0.1]], "tension": 0.5},
    {"image": _waves("bicubic", 2, 6, 7, 3)},
    size=(23, 29),
)
_add(
    "tone_mapping",
    {"exposure": [-0.5, 0.4], "balance": [1.1, 1.0, 0.8], "white": 3.0},
    {"radiance": _waves("radiance", 8, 8, 3, high=2.5)},
    size=(21, 35),
)
_add(
    "color_grading",
    {
        "grade.wheels.lift": [0.1, 0.05, 0.12],
        "grade.wheels.gamma": [1.1, 0.9, 1.2],
        "grade.wheels.gain": [0.9, 0.95, 0.85],
        "grade.saturation": 0.8,
    },
    {"image": _waves("grading", 8, 8, 3, low=0.2, high=0.8), "cube": _color_cube(8)},
    step=0.02,
)
_add(
    "hsv", {"hue_shift": 0.21, "gains": [1.1, 0.8]}, {"image": _waves("hsv", 8, 8, 3)}, step=0.0002
)
_add(
    "lens_distortion",
    {"center": [0.48, 0.53], "radial": [0.3, 0.1], "tangential": [0.03, -0.02], "fringe": 0.05},
    {"image": _waves("lens", 32, 32, 3)},
    size=(25, 31),
    step=0.004,
    wrap="repeat",
)
_add(
    "sdf_shapes",
    {
        "disc": [0.33, 0.36, 0.23],
        "box": [0.64, 0.61, 0.22, 0.19],
        "stroke": [0.17, 0.81, 0.79, 0.22],
        "paints": [[0.9, 0.2, 0.1, 0.9], [0.1, 0.4, 0.8, 0.8], [0.1, 0.6, 0.2, 0.7]],
    },
    step=0.0004,
)
_add(
    "mipmapped_plane",
    {"scroll": [0.13, 0.27], "level": 1.4, "haze": 0.2},
    {"ground": _waves("ground", 64, 64, 3)},
    step=0.008,
    filter="mipmap",
    wrap="repeat",
)
_add("julia", {"c": [-0.4, 0.3], "zoom": 1.9, "phases": [0.0, 1.0, 2.0]}, size=(27, 33))
_add(
    "gaussian_splats",
    {
        "Scene.shapes": _near_identity(1, 3, 3, 3, spread=0.6),
        "Scene.centers": [[0.3, 0.35], [0.7, 0.45], [0.45, 0.7]],
        "Scene.colors": [[1.0, 0.3, 0.2], [0.2, 0.9, 0.3], [0.3, 0.4, 1.0]],
        "projection": [[0.14, 0.02, 0.05], [-0.03, 0.12, 0.04]],
    },
    step=0.002,
)
_add("fisheye_sky", {"sun_angles": [0.8, 0.7], "turbidity": 2.0, "zenith": [0.2, 0.4, 0.9]})

_ST = np.mgrid[:SIDE, :SIDE][::-1].reshape(2, -1).T / (SIDE - 1)
# It reaches well beyond the image, and is shifted so that no edge runs through pixel centres.
_SHEET = np.c_[3.2 * _ST - [1.57, 1.62], _per_vertex("sheet", 1, -0.1, 0.1)]
_NORMALS = np.c_[0.9 * (_ST - 0.5) + _per_vertex("normals", 2, -0.1, 0.1), np.ones(SIDE * SIDE)]

_add(
    "skinning",
    {"bones": _near_identity(2, 2, 4, 4, 4, spread=0.06), "light": [0.5, 0.4, 0.7]},
    attributes={
        "position": _SHEET,
        "normal": _NORMALS,
        "joints": np.int32(_ST > 0.5) + np.int32([0, 2]),
        "weights": _per_vertex("weights", 2, 0.2, 0.8),
    },
    step=0.04,
)
_add(
    "morph_targets",
    {"blend": [0.7, 0.4], "palette": [[0.9, 0.2, 0.2], [1.0, 0.9, 0.7], [0.2, 0.2, 0.9]]},
    attributes={
        "position": _SHEET,
        "smile": _per_vertex("smile", 3, -0.2, 0.2),
        "frown": _per_vertex("frown", 3, -0.2, 0.2),
        "tint": _per_vertex("tint", 3, 0.1, 1.0),
        # One material for all: the edges between several would move with the vertices.
        "material": np.ones([SIDE * SIDE, 1], np.int32),
    },
    size=(23, 31),
    step=0.005,
)
_add(
    "normal_mapping",
    {"lamp": [0.6, 0.8, 1.5]},
    {"albedo": _waves("albedo", 32, 32, 3), "normal_map": _waves("bumps", 32, 32, 2)},
    {
        "position": _SHEET,
        "normal": _NORMALS,
        "tangent": _per_vertex("tangent", 4, -0.2, 0.2) + np.array([1, 0, 0, 1]),
        "coordinates": _ST,
    },
    fixed=["position"],
    step=0.008,
)
_add(
    "blinn_phong",
    {
        "model": _near_identity(3, 4, 4, spread=0.05),
        "view": [[1.0, 0, 0, 0.05], [0, 0.96, 0.28, 0], [0, -0.28, 0.96, -2.5], [0, 0, 0, 1]],
        "projection": [[2.4, 0, 0, 0], [0, 3.0, 0, 0], [0, 0, -1.2, -1.1], [0, 0, -1, 0]],
        "shininess": 12.0,
        "lights[0].position": [1.0, 1.0, -0.5],
        "lights[0].color": [0.9, 0.7, 0.4],
        "lights[0].is_on": 1,
        "lights[1].position": [0.0, 0.0, 0.0],
        "lights[1].color": [9.0, 9.0, 9.0],
        "lights[1].is_on": 0,
        "lights[2].position": [-1.5, -0.3, -1.2],
        "lights[2].color": [0.2, 0.4, 0.9],
        "lights[2].is_on": 1,
    },
    attributes={"position": _SHEET, "normal": _NORMALS},
    fixed=["lights[1].position", "lights[1].color"],
    step=0.005,
)
_add(
    "ggx",
    {"roughness": [0.55, 0.8], "sun": [0.4, 0.5, 0.8], "eye": [-0.3, 0.1, 3.0], "focal": 4.5},
    {"base_color": _waves("base", 8, 8, 3)},
    {
        "position": _SHEET,
        "screen": _SHEET[:, :2],
        "normal": _NORMALS,
        "coordinates": _ST,
        "metalness": _per_vertex("metalness", 1, 0.1, 0.9),
    },
    fixed=["screen", "coordinates"],
    size=(85, 117),  # Along short edges, the gradient of a jump is noisy.
    step=0.01,
)
_add(
    "displacement",
    {"relief": 0.6, "shear": [0.2, 0.35], "side": SIDE},
    {"heights": _waves("heights", 8, 8, 1)},
    {"lift": _per_vertex("lift", 1, -0.05, 0.05)},
    step=0.005,
)
