"""Shows a loaded scene in a studio's light, from where it fills the picture."""

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np

import tf_glrender as glr
from tf_glrender._cli.pictures import studio
from tf_glrender._files.meshes import scenes
from tf_glrender._files.meshes.parts import is_finite, unit

_FIELD_OF_VIEW = math.radians(30)
_TOWARD_CAMERA = (0.5, 0.42, 0.76)
_FILLED_SHARE = 0.9
_MOST_SUPERSAMPLED_PIXELS = 2**21
_MOST_FRAMED_POINTS = 2**22  # Of one mesh's copies. Beyond that, its box stands in.
_CLAY = glr.PbrMaterial((0.55, 0.58, 0.64), roughness=0.5, two_sided=True)
_BACKGROUND = (0.0116, 0.0134, 0.0196)


def show(
    scene: glr.Scene, size: Sequence[int], camera: glr.Camera | None = None, engine: str = "auto"
) -> np.ndarray:
    """Return sRGB [H,W,3]. A camera of the file's keeps its height of view."""
    camera = frame(_points(scene), size) if camera is None else _widened(camera, size)
    materials = [
        _CLAY if material is scenes.PLAIN and mesh.colors is mesh.texture is None else material
        for mesh, material in zip(scene.meshes, scene.materials, strict=True)
    ]
    is_small = math.prod(size) <= _MOST_SUPERSAMPLED_PIXELS and max(size) <= 4096
    color = glr.render_mesh(
        scene._replace(materials=materials),
        camera,
        size,
        lights=[studio(), *scene.lights],
        background=_BACKGROUND,
        samples=4 if is_small else 1,
        shading="auto" if all(mesh.normals is not None for mesh in scene.meshes) else "creased",
        engine=engine,
    )["color"]
    if scene.lights:  # They are in physical units, and may be of any strength.
        color = color / max(float(np.quantile(np.asarray(color), 0.98)), 1)
    return np.asarray(glr.image.to_srgb(color))


def count_triangles(scene: glr.Scene) -> int:
    return sum(len(mesh.triangles) * len(matrices) for mesh, matrices in _copies(scene))


def _copies(scene: glr.Scene) -> Iterator[tuple[glr.Mesh, np.ndarray]]:
    """A file's instances are in the order of their meshes."""
    if scene.instances is None:
        return zip(scene.meshes, itertools.repeat(np.eye(4)[None]))
    ends = np.cumsum(np.bincount(scene.instances.index))[:-1]
    return zip(scene.meshes, np.split(np.float64(scene.instances.transforms), ends), strict=True)


def _points(scene: glr.Scene) -> np.ndarray:
    found = []
    for mesh, matrices in _copies(scene):
        own = mesh.vertices[is_finite(mesh.vertices).all(axis=-1)]
        if len(matrices) > 1 and len(own) * len(matrices) > _MOST_FRAMED_POINTS:
            own = np.array(list(itertools.product(*zip(own.min(0), own.max(0), strict=True))))
        placed = own @ matrices[:, :3, :3].swapaxes(1, 2) + matrices[:, None, :3, 3]
        found.append(placed.reshape(-1, 3))
    return np.concatenate(found)


def frame(points: np.ndarray, size: Sequence[int], depth: float = 1.1) -> glr.Camera:
    """Return a camera that sees them all, and `depth` of their radii beyond their middle."""
    if not len(points) or not np.ptp(points, axis=0).any():
        raise ValueError("the scene has no extent, so there is nothing to draw")
    centre = (points.min(axis=0) + points.max(axis=0)) / 2
    radius = np.linalg.norm(points - centre, axis=-1).max()
    distance = 1 / math.sin(_FIELD_OF_VIEW / 2)
    eye = distance * unit(np.array(_TOWARD_CAMERA))
    into_unit_ball = np.vstack([np.column_stack([np.eye(3), -centre]) / radius, [0, 0, 0, 1]])
    view = np.asarray(glr.cameras.look_at(eye, (0, 0, 0), dtype="float64")) @ into_unit_ball
    planes = distance - 1.1, distance + depth
    projection = np.asarray(glr.cameras.perspective(_FIELD_OF_VIEW, size[1] / size[0], *planes))
    clip = np.insert(points, 3, 1, axis=-1) @ (projection @ view).T
    seen = clip[:, :2] / clip[:, 3:]
    zoom = 2 * _FILLED_SHARE / max(np.ptp(seen, axis=0).max(), 1e-6)
    crop = np.diag([zoom, zoom, 1, 1])
    crop[:2, 3] = -zoom * (seen.min(axis=0) + seen.max(axis=0)) / 2
    return glr.Camera(view, crop @ projection)


def _widened(camera: glr.Camera, size: Sequence[int]) -> glr.Camera:
    projection = np.array(camera.projection)
    projection[0, 0] = projection[1, 1] * size[0] / size[1]
    return camera._replace(projection=projection)
