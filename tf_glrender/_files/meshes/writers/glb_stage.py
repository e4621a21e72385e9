"""Adds a scene's cameras and lights to a glTF file's JSON."""

import math
from typing import Any

import numpy as np

from tf_glrender._core.records import fields_of
from tf_glrender._files.meshes import parts
from tf_glrender._files.meshes.gltf.stage import PUNCTUAL
from tf_glrender._files.meshes.writers.job import Job
from tf_glrender._files.meshes.writers.pieces import Contents, as_array
from tf_glrender._mesh.cameras import Camera
from tf_glrender._mesh.lights import LIGHTS, Directional, Point, Spot
from tf_glrender._mesh.naming import as_kind

_TYPES = {Directional: "directional", Point: "point", Spot: "spot"}


def add_to(tree: dict[str, Any], contents: Contents, job: Job) -> None:
    def add_node(matrix: np.ndarray, **fields: Any) -> None:
        tree["nodes"].append({"matrix": matrix.T.reshape(-1).tolist(), **fields})

    for place, given in enumerate(contents.cameras):
        camera = _arrays(f"cameras[{place}]", as_kind("save_mesh: a camera", given, Camera))
        if (lens := _lens(camera["projection"])) is None:
            job.losses.append("a camera that is off centre")
            continue
        add_node(np.linalg.inv(camera["view"]), camera=len(tree.setdefault("cameras", [])))
        tree["cameras"].append(lens)

    lights: list[dict[str, Any]] = []
    for place, given in enumerate(contents.lights):
        light = as_kind("save_mesh: a light", given, *LIGHTS.values())
        own = _arrays(f"lights[{place}]", light) if type(light) in _TYPES else None
        if own is None or own.get("falloff", 2) != 2:
            job.losses.append(f"its {type(light).__name__} light")
            continue
        color = np.maximum(own["color"][:3].astype(np.float64), 0)
        peak = float(color.max()) or 1
        entry = {
            "type": _TYPES[type(light)],
            "color": (color / peak).tolist(),
            "intensity": math.pi * peak,
        }
        if "target" in own:
            entry["spot"] = {f"{x}ConeAngle": float(own[f"{x}_angle"]) for x in ("inner", "outer")}
        position = own.get("position", np.zeros(3))
        back = own.get("direction", position - own.get("target", position))
        add_node(_facing(back, position), extensions={PUNCTUAL: {"light": len(lights)}})
        lights.append(entry)
    if lights:
        tree["extensions"] = {PUNCTUAL: {"lights": lights}}


def _arrays(label: str, record: Any) -> dict[str, np.ndarray]:
    return {name: as_array(f"{label}.{name}", name, x) for name, x in fields_of(record).items()}


def _facing(back: np.ndarray, position: np.ndarray) -> np.ndarray:
    """Return a rigid transform whose z is `back`."""
    back = parts.unit(back) if back.any() else np.array([0.0, 0, 1])
    right = parts.unit(np.cross(np.eye(3)[np.abs(back).argmin()], back))
    return np.vstack(
        [np.column_stack([right, np.cross(back, right), back, position]), [0, 0, 0, 1]]
    )


def _lens(projection: np.ndarray) -> dict[str, Any] | None:
    """Return None for a projection that glTF has no words for."""
    (x, *beside_x), (skew, y, *beside_y), (_, _, slope, offset), last = projection.tolist()
    if np.abs([*beside_x, skew, *beside_y]).max() > 1e-6 or min(x, y) <= 0:
        return None
    if last == [0, 0, 0, 1]:
        near, far = (offset + 1) / slope, (offset - 1) / slope
        lens = {"xmag": 1 / x, "ymag": 1 / y, "znear": max(near, 0), "zfar": far}
        return {"type": "orthographic", "orthographic": lens}
    lens = {"yfov": 2 * math.atan(1 / y), "aspectRatio": y / x, "znear": offset / (slope - 1)}
    lens |= {"zfar": offset / (slope + 1)} if slope < -1 else {}
    return {"type": "perspective", "perspective": lens} if last == [0, 0, -1, 0] else None
