"""A few objects and a sky that need no files: what the examples with scenes share."""

from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf

import tf_glrender as glr

_TOWARD_SUN = np.array([-0.48, 0.6, 0.64])


def _revolve(profile: Callable[[Any], tuple[Any, Any]], sides: int, rings: int) -> glr.Mesh:
    """Turn a profile, which gives radius and height from the top (0) to the bottom (1), about y."""
    u, v = np.meshgrid(np.linspace(0, 1, sides + 1), np.linspace(0, 1, rings + 1))
    (radius, height), angle = profile(v), 2 * np.pi * (u % 1)
    vertices = np.stack([radius * np.sin(angle), height, radius * np.cos(angle)], -1)
    at = np.arange(u.size).reshape(u.shape)
    a, b, c, d = at[:-1, :-1], at[1:, :-1], at[1:, 1:], at[:-1, 1:]
    triangles = np.stack([a, b, c, a, c, d], -1).reshape(-1, 3)
    return glr.Mesh(
        vertices.reshape(-1, 3).round(6), triangles, uv=np.stack([u, v], -1).reshape(-1, 2)
    )


def _pattern(first: Any, second: Any, columns: int, rows: int) -> glr.Texture:
    """Checks between two colours, which fade around the object so that no turn looks the same."""
    u, v = np.meshgrid(np.arange(128) / 128, np.arange(128) / 128)
    checks = (np.floor(columns * u) + np.floor(rows * v))[..., None] % 2
    image = (checks * first + (1 - checks) * second) * (0.75 + 0.25 * np.cos(2 * np.pi * u))[
        ..., None
    ]
    return glr.Texture(image.astype(np.uint8), filter="anisotropic")


def _through(*points: tuple[float, float]) -> Callable[[Any], tuple[Any, Any]]:
    steps, (radii, heights) = np.linspace(0, 1, len(points)), zip(*points, strict=True)
    return lambda v: (np.interp(v, steps, radii), np.interp(v, steps, heights))


def make_objects() -> dict[str, glr.Mesh]:
    """Each fits the unit ball."""

    def ring(v: Any) -> tuple[Any, Any]:
        return 0.7 + 0.3 * np.sin(2 * np.pi * v), 0.3 * np.cos(2 * np.pi * v)

    shapes = {
        "ball": _revolve(lambda v: (0.8 * np.sin(np.pi * v), 0.8 * np.cos(np.pi * v)), 32, 16),
        "ring": _revolve(ring, 32, 16),
        "cone": _revolve(_through((0, 1), (0.7, -0.6), (0, -0.6)), 32, 8),
        "box": _revolve(_through((0, 0.6), (0.8, 0.6), (0.8, -0.6), (0, -0.6)), 4, 3),
    }
    textures = [
        _pattern((250, 90, 60), (255, 240, 220), 6, 3),
        _pattern((60, 140, 250), (230, 245, 255), 8, 1),
        _pattern((250, 190, 40), (110, 70, 30), 1, 6),
        _pattern((60, 190, 110), (235, 255, 235), 8, 6),
    ]
    pairs = zip(shapes.items(), textures, strict=True)
    return {name: mesh._replace(texture=texture) for (name, mesh), texture in pairs}


def gourd() -> tuple[glr.Mesh, glr.PbrMaterial]:
    """Its ribs are glazed, and its grooves and its stalk are matte. It fits the unit ball."""

    def features(directions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        x, y, z = np.split(directions, 3, -1)
        groove = (0.5 + 0.5 * np.cos(7 * np.arctan2(x, z) + 2 * y)) ** 2 * np.hypot(x, z)
        return groove, np.exp(-(x**2 + z**2) / 0.06) * (y > 0)

    mesh = glr.meshes.sphere(64)
    (groove, stalk), height = features(mesh.vertices), mesh.vertices[:, 1:2]
    vertices = mesh.vertices * (0.92 - 0.1 * groove - 0.18 * height**4 + 0.25 * stalk)
    groove, stalk = features(_directions(128) * [1, 1, -1])
    skin = (1 - groove) * [0.8, 0.25, 0.02] + groove * [0.06, 0.16, 0.02]
    color = np.float32((1 - stalk) * skin + stalk * [0.15, 0.1, 0.03])
    roughness = np.float32((0.25 + 0.5 * np.maximum(groove, stalk)) * np.ones(3))
    return mesh._replace(vertices=vertices, texture=color), glr.PbrMaterial(
        metallic_roughness_texture=roughness
    )


def _directions(rows: int) -> np.ndarray:
    """Those of an environment's texels."""
    polar, around = (np.indices((rows, 2 * rows)) + 0.5) * np.pi / rows
    return np.dstack(
        [-np.sin(polar) * np.sin(around), np.cos(polar), np.sin(polar) * np.cos(around)]
    )


def outdoors(sun: float = 25) -> np.ndarray:
    """An environment: a blue sky with clouds and a hazy sun, over dry ground."""
    toward = _directions(128)
    x, y, z = np.split(toward, 3, -1)
    clouds = np.clip(np.sin(5 * x + 9 * y) * np.sin(4 * z - 7 * y), 0, 1) ** 2
    sky = (1 - y) ** 3 * [0.7, 0.6, 0.4] + [0.25, 0.4, 0.75] + 0.8 * clouds
    image = np.where(y > 0, sky, np.array([0.4, 0.36, 0.3]) * (1 + 0.4 * y))
    return (
        image + sun * np.exp(80 * (toward @ _TOWARD_SUN - 1))[..., None] * [1, 0.9, 0.7]
    ).astype(np.float32)


def poses(quaternions: tf.Tensor, places: tf.Tensor) -> tf.Tensor:
    """[...,4] as wxyz, of any length, and [...,3] -> [...,4,4]."""
    w, x, y, z = tf.unstack(2**0.5 * tf.math.l2_normalize(quaternions, -1), 4, -1)
    right, up, back = tf.unstack(places, 3, -1)
    rows = [
        [1 - y * y - z * z, x * y - w * z, x * z + w * y, right],
        [x * y + w * z, 1 - x * x - z * z, y * z - w * x, up],
        [x * z - w * y, y * z + w * x, 1 - x * x - y * y, back],
        [0 * w, 0 * w, 0 * w, 0 * w + 1],
    ]
    return tf.stack([tf.stack(row, -1) for row in rows], -2)
