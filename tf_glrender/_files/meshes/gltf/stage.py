"""The cameras and the lights of a glTF file. Both look down their node's -z."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from tf_glrender._files.meshes import parts
from tf_glrender._files.meshes.gltf.document import Document, Entry, extension, floats, number
from tf_glrender._files.meshes.gltf.nodes import Hierarchy
from tf_glrender._mesh import origin
from tf_glrender._mesh.cameras import Camera
from tf_glrender._mesh.lights import Directional, Point, Spot

PUNCTUAL = "KHR_lights_punctual"


def cameras(document: Document, hierarchy: Hierarchy) -> list[Camera]:
    """One that gives no aspect ratio is square."""
    found = []
    for node, world in _shown(document, hierarchy):
        if "camera" not in node:
            continue
        back = parts.unit(world[:3, 2])
        right = parts.unit(np.cross(world[:3, 1], back))
        view = np.eye(4)
        view[:3, :3] = right, np.cross(back, right), back
        view[:3, 3] = -view[:3, :3] @ world[:3, 3]
        try:
            projection = _projection(document.entry("cameras", node["camera"]))
        except (ArithmeticError, KeyError, ValueError):
            document.links.warn("a camera's values are unfit, so it is left out; export it again")
            continue
        found.append(Camera(_narrowed(view), projection.astype(np.float32)))
    return found


def lights(document: Document, hierarchy: Hierarchy, box: tuple[np.ndarray, ...]) -> list[Any]:
    """`box` holds the scene's meshes."""
    entries, found = extension(document.tree, PUNCTUAL).get("lights", ()), []
    for node, world in _shown(document, hierarchy):
        if (index := extension(node, PUNCTUAL).get("light")) is None:
            continue
        entry, place, back = entries[index], world[:3, 3], parts.unit(world[:3, 2])
        # A white surface that faces a light shows its colour, which is its irradiance over pi.
        color = floats(entry, "color", (1, 1, 1)) * number(entry, "intensity", 1) / math.pi
        color = color.astype(np.float32)
        light: Any
        if entry["type"] == "directional":
            light = Directional(back.astype(np.float32), color)
        elif entry["type"] == "point":
            light = Point(_narrowed(place), color)
        else:
            outer = np.clip(
                number(entry.get("spot", {}), "outerConeAngle", math.pi / 4), 0, math.pi
            )
            inner = np.clip(number(entry.get("spot", {}), "innerConeAngle", 0), 0, outer)
            target = place - back * max(1, np.abs(place).max() / 16)  # Rounding must not turn it.
            angles = {"inner_angle": float(inner), "outer_angle": float(outer)}
            light = Spot(_narrowed(place), _narrowed(target), color, **angles)
        farthest = np.linalg.norm(np.abs(np.subtract(box, place)).max(axis=0))
        if entry["type"] != "directional" and 0 < number(entry, "range", 0) < farthest:
            document.links.warn(f"the range of a light of {PUNCTUAL} is left out, so it shines on")
        found.append(light)
    return found


def _shown(document: Document, hierarchy: Hierarchy) -> Iterator[tuple[Entry, np.ndarray]]:
    return ((document.entry("nodes", n), hierarchy.world[n]) for n in hierarchy.shown())


def _narrowed(values: np.ndarray) -> np.ndarray:
    return values if origin.needs_doubles([("position", values)]) else values.astype(np.float32)


def _projection(camera: Entry) -> np.ndarray:
    lens = camera[camera["type"]]
    near = number(lens, "znear", 0)
    if camera["type"] == "orthographic":
        far = number(lens, "zfar", 0)
        matrix = np.diag(
            [1 / number(lens, "xmag", 0), 1 / number(lens, "ymag", 0), 2 / (near - far), 1]
        )
        matrix[2, 3] = (far + near) / (near - far)
        return matrix
    focal = 1 / math.tan(number(lens, "yfov", 0) / 2)
    ratio = near / number(lens, "zfar", 0) if "zfar" in lens else 0
    if not (near > 0 and 0 <= ratio < 1):
        raise ValueError("its planes are out of order")
    excess = 2 * ratio / (1 - ratio)  # Rounded down, or the far plane could come halfway in.
    matrix = np.diag(
        [focal / (number(lens, "aspectRatio", 1) or 1), focal, -1 - excess + excess % 2**-23, 0]
    )
    matrix[2, 3], matrix[3, 2] = -2 * near / (1 - ratio), -1
    return matrix
