"""The mesh scenes with what the training steps need, and two more like those that users bring."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

import tf_glrender as glr
from benchmarks.workloads import mesh_scene, torus_knot

TEXTURE_SIDE = 1024


class Scene(NamedTuple):
    positions: np.ndarray  # [B,V,4]
    triangles: np.ndarray
    side: int
    uv: np.ndarray

    def noise(self, name: str) -> np.ndarray:
        """Return seeded "colors", a "texture", or the "upstream" gradient of the images."""
        batch, vertices = self.positions.shape[:2]
        shapes = {
            "colors": (vertices, 3),
            "texture": (TEXTURE_SIDE, TEXTURE_SIDE, 3),
            "upstream": (batch, self.side, self.side, 3),
        }
        return np.random.default_rng(0).random(shapes[name], np.float32)


def synthetic(rings: int, segments: int, batch: int, side: int) -> Scene:
    positions, triangles = mesh_scene(rings, segments, batch)
    if not segments:
        return Scene(
            positions, triangles, side, np.tile(np.eye(3, 2, dtype=np.float32), (rings, 1))
        )
    # The texture runs out and back, so that it has no seam.
    uv = np.abs(2 * np.indices((rings, segments)).reshape(2, -1).T / (rings, segments) - 1) * (
        4,
        0.5,
    )
    return Scene(positions, triangles, side, uv.astype(np.float32))


def _seen(vertices: np.ndarray, view: np.ndarray, fov: float, near: float) -> np.ndarray:
    to_clip = np.array(glr.cameras.perspective(math.radians(fov), 1, near, 20)) @ np.array(view)
    return (np.insert(vertices, 3, 1, -1) @ to_clip.swapaxes(1, 2)).astype(np.float32)


def from_file(path: Path, batch: int, side: int = 512) -> Scene:
    """A mesh with texture coordinates, from all around."""
    mesh = glr.io.load_mesh(path)
    vertices = mesh.vertices - mesh.vertices.mean(0)
    eyes = np.random.default_rng(0).normal(size=(batch, 3))
    view = glr.cameras.look_at(3 * eyes / np.linalg.norm(eyes, axis=-1, keepdims=True), (0, 0, 0))
    positions = _seen(vertices / np.linalg.norm(vertices, axis=-1).max(), view, 40, 1)
    return Scene(positions, mesh.triangles, side, mesh.uv)


def room(batch: int, side: int = 1024) -> Scene:
    """From inside: walls, which cross the near plane, 150 boxes and 4 fine knots."""
    rng = np.random.default_rng(0)
    cube = np.array([[x, y, z] for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)], float)
    quads = np.array(
        [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]
    )
    faces = np.vstack([quads[:, :3], quads[:, [0, 2, 3]]])
    knot, knot_faces = torus_knot(300, 20)
    parts = [(cube * (5, 1.5, 4), faces)]
    for index in range(154):
        place = rng.uniform((-4.5, -1.3, -3.5), (4.5, -0.5, 3.5))
        box = (cube * rng.uniform(0.05, 0.4, 3) + place, faces)
        parts.append(box if index < 150 else (0.6 * knot + place + (0, 1, 0), knot_faces))
    starts = np.cumsum([0] + [len(vertices) for vertices, _ in parts])
    vertices = np.vstack([vertices for vertices, _ in parts])
    triangles = np.vstack([own + start for (_, own), start in zip(parts, starts, strict=False)])
    eyes = rng.uniform((-3, 0.2, -2), (3, 0.8, 2), (batch, 3))
    view = glr.cameras.look_at(eyes, rng.uniform((-5, -1, -4), (5, -0.5, 4), (batch, 3)))
    uv = (vertices @ [[0.4, 0.1], [0.1, 0.5], [-0.3, 0.3]]).astype(np.float32)
    return Scene(_seen(vertices, view, 70, 0.1), triangles.astype(np.int32), side, uv)
