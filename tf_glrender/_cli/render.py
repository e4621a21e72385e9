"""`render`: a mesh file as a lit picture that it fills, or an SVG file."""

import math
import sys
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np
from PIL import Image

import tf_glrender as glr
from tf_glrender._cli.pictures import lights_for, to_picture
from tf_glrender._files.meshes import formats
from tf_glrender._files.meshes.parts import unit

_FIELD_OF_VIEW = math.radians(30)
_TOWARD_CAMERA = (0.64, 0.42, 0.64)
_FILLED_SHARE = 0.9
_MOST_SUPERSAMPLED_PIXELS = 2**21
_PLAIN_COLOR = (0.80, 0.82, 0.86)
_BACKGROUND = (0.11, 0.12, 0.15)
_SVG_TYPES = ("svg", "svgz")

_Contents = TypeVar("_Contents")


def _frame(meshes: list[glr.Mesh], size: Sequence[int]) -> tuple[list[glr.Mesh], glr.Camera]:
    """Move the meshes into the unit ball, and return them with a camera whose image they fill."""
    vertices = np.concatenate([mesh.vertices for mesh in meshes]).astype(np.float64)
    finite = np.isfinite(vertices).all(axis=-1)
    if not finite.any() or not np.ptp(vertices[finite], axis=0).any():
        raise ValueError("the mesh has no extent, so there is nothing to draw")
    vertices -= (vertices[finite].min(axis=0) + vertices[finite].max(axis=0)) / 2
    vertices /= np.linalg.norm(vertices[finite], axis=-1).max()

    distance = 1 / math.sin(_FIELD_OF_VIEW / 2)
    view = glr.cameras.look_at(distance * unit(np.array(_TOWARD_CAMERA)), (0, 0, 0)).numpy()
    projection = glr.cameras.perspective(
        _FIELD_OF_VIEW, size[1] / size[0], distance - 1.1, distance + 1.1
    ).numpy()
    clip = np.insert(vertices[finite], 3, 1, axis=-1) @ (projection @ view).T
    seen = clip[:, :2] / clip[:, 3:]
    zoom = 2 * _FILLED_SHARE / max(np.ptp(seen, axis=0).max(), 1e-6)
    crop = np.diag([zoom, zoom, 1, 1])
    crop[:2, 3] = -zoom * (seen.min(axis=0) + seen.max(axis=0)) / 2
    parts = np.split(vertices, np.cumsum([len(mesh.vertices) for mesh in meshes[:-1]], dtype=int))
    moved = [mesh._replace(vertices=part) for mesh, part in zip(meshes, parts, strict=True)]
    return moved, glr.Camera(view, crop @ projection)


def run(file: Path, output: Path, size: Sequence[int], engine: str, root: Path | None) -> int:
    """Write the picture."""
    types = (*formats.FILE_TYPES, *_SVG_TYPES)
    if file.suffix[1:].lower() not in types:
        raise ValueError(f"the file must end in one of {types}, got '{file}'; convert it")
    if file.suffix[1:].lower() in _SVG_TYPES:
        picture, contents = _render_svg(_load(lambda: glr.io.load_svg(file)), size, engine)
    else:
        meshes = _load(lambda: glr.io.load_meshes(file, root=root))
        picture, contents = _render_meshes(meshes, size, engine)
    picture.save(output)
    print(f"Wrote {output}: {contents} at {size[0]} x {size[1]}.")
    return 0


def _load(reader: Callable[[], _Contents]) -> _Contents:
    """Print each of the reader's warnings as one line."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        contents = reader()
    for warning in caught:
        print(f"warning: {warning.message}", file=sys.stderr)
    return contents


def _render_svg(
    drawing: glr.io.Drawing, size: Sequence[int], engine: str
) -> tuple[Image.Image, str]:
    image = glr.draw(drawing.shapes, size, transform=drawing.fit(size), channels=4, engine=engine)
    color, alpha = np.split(image.numpy().reshape(*size, 4), [3], axis=-1)
    picture = to_picture(np.concatenate([color / np.maximum(alpha, 1e-6), alpha], axis=-1))
    return picture, f"{sum(len(group.points) for group in drawing.shapes):,} shapes"


def _render_meshes(
    meshes: list[glr.Mesh], size: Sequence[int], engine: str
) -> tuple[Image.Image, str]:
    meshes, camera = _frame(meshes, size)
    is_small = math.prod(size) <= _MOST_SUPERSAMPLED_PIXELS and max(size) <= 4096
    images = glr.render_mesh(
        meshes,
        camera,
        size,
        lights=lights_for(camera),
        materials=[
            glr.Material(
                _PLAIN_COLOR if mesh.colors is None and mesh.texture is None else 1.0,
                0.03,
                two_sided=True,
            )
            for mesh in meshes
        ],
        background=_BACKGROUND,
        samples=4 if is_small else 1,
        shading="auto" if all(mesh.normals is not None for mesh in meshes) else "creased",
        engine=engine,
    )
    return to_picture(images["color"]), f"{sum(len(mesh.triangles) for mesh in meshes):,} triangles"
