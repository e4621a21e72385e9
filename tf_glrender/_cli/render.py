"""`render`: a mesh file as a lit picture that it fills, or an SVG file."""

import math
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

import tf_glrender as glr
from tf_glrender import _mesh_files
from tf_glrender._cli.pictures import brightness, to_picture

_FIELD_OF_VIEW = math.radians(30)
_TOWARD_CAMERA = (0.64, 0.42, 0.64)
_FILLED_SHARE = 0.9
_CREASE_COSINE = math.cos(math.radians(25))
_MOST_SUPERSAMPLED_PIXELS = 2**21
_PLAIN_COLOR = (0.80, 0.82, 0.86)
_BACKGROUND = (0.11, 0.12, 0.15)


def _creased_normals(corners: np.ndarray) -> np.ndarray:
    """[T,3,3] -> [3T,3]: smooth where faces meet gently, also across seams; else flat."""
    faces = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    flat = np.repeat(_mesh_files.unit(np.nan_to_num(faces)), 3, axis=0)
    welded = np.unique(corners.reshape(-1, 3), axis=0, return_inverse=True)[1].reshape(-1)
    sums = np.zeros_like(flat)
    np.add.at(sums, welded, flat)
    smooth = _mesh_files.unit(sums)[welded]
    least_cosine = np.ones(len(flat))
    np.minimum.at(least_cosine, welded, np.sum(smooth * flat, axis=-1))
    return np.where(least_cosine[welded, None] > _CREASE_COSINE, smooth, flat)


def _prepare(part: glr.Mesh) -> glr.Mesh:
    """Return the part with normals, and with its colours and uv side by side in `colors`."""
    part = _mesh_files.split_vertices(part)
    normals = part.normals
    if normals is None:
        normals = _creased_normals(part.vertices.reshape(-1, 3, 3).astype(np.float64))
    colors = _mesh_files.colors_or_white(part)
    if part.colors is None and part.texture is None:
        colors = colors * _PLAIN_COLOR
    uv = np.zeros_like(colors[:, :2]) if part.uv is None else part.uv
    return glr.Mesh(part.vertices, part.triangles, np.concatenate([colors, uv], -1), normals)


def _frame(mesh: glr.Mesh, size: Sequence[int]) -> tuple[glr.Mesh, glr.Camera]:
    """Move the mesh into the unit ball, and return it with a camera whose image it fills."""
    vertices = mesh.vertices.astype(np.float64)
    finite = np.isfinite(vertices).all(axis=-1)
    if not finite.any() or not np.ptp(vertices[finite], axis=0).any():
        raise ValueError("the mesh has no extent, so there is nothing to draw")
    vertices -= (vertices[finite].min(axis=0) + vertices[finite].max(axis=0)) / 2
    vertices /= np.linalg.norm(vertices[finite], axis=-1).max()

    distance = 1 / math.sin(_FIELD_OF_VIEW / 2)
    view = glr.cameras.look_at(
        distance * _mesh_files.unit(np.array(_TOWARD_CAMERA)), (0, 0, 0)
    ).numpy()
    projection = glr.cameras.perspective(
        _FIELD_OF_VIEW, size[1] / size[0], distance - 1.1, distance + 1.1
    ).numpy()
    clip = np.insert(vertices[finite], 3, 1, axis=-1) @ (projection @ view).T
    seen = clip[:, :2] / clip[:, 3:]
    zoom = 2 * _FILLED_SHARE / max(np.ptp(seen, axis=0).max(), 1e-6)
    crop = np.diag([zoom, zoom, 1, 1])
    crop[:2, 3] = -zoom * (seen.min(axis=0) + seen.max(axis=0)) / 2
    return mesh._replace(vertices=vertices), glr.Camera(view, crop @ projection)


def run(file: Path, output: Path, size: Sequence[int], engine: str) -> int:
    """Write the picture."""
    types = (*_mesh_files.FILE_TYPES, "svg")
    if file.suffix[1:].lower() not in types:
        raise ValueError(f"the file must end in one of {types}, got '{file}'; convert it")
    render = _render_svg if file.suffix.lower() == ".svg" else _render_mesh
    picture, contents = render(file, size, engine)
    picture.save(output)
    print(f"Wrote {output}: {contents} at {size[0]} x {size[1]}.")
    return 0


def _render_svg(file: Path, size: Sequence[int], engine: str) -> tuple[Image.Image, str]:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        drawing = glr.io.load_svg(file)
    for warning in caught:
        print(f"warning: {warning.message}", file=sys.stderr)
    image = glr.draw(drawing.shapes, size, transform=drawing.fit(size), channels=4, engine=engine)
    color, alpha = np.split(image.numpy().reshape(*size, 4), [3], axis=-1)
    picture = to_picture(np.concatenate([color / np.maximum(alpha, 1e-6), alpha], axis=-1))
    return picture, f"{sum(len(group.points) for group in drawing.shapes):,} shapes"


def _render_mesh(file: Path, size: Sequence[int], engine: str) -> tuple[Image.Image, str]:
    parts = _mesh_files.read_parts(file)
    mesh, camera = _frame(_mesh_files.merge([_prepare(part) for part in parts]), size)
    scale = 2 if math.prod(size) <= _MOST_SUPERSAMPLED_PIXELS and max(size) <= 4096 else 1
    images = glr.render_mesh(
        mesh,
        camera,
        (scale * size[0], scale * size[1]),
        outputs=("color", "normal", "triangle_id"),
        engine=engine,
    )
    color, uv = np.split(np.array(images["color"]), [3], axis=-1)
    triangle_id = images["triangle_id"].numpy()
    first = 0
    for part in parts:
        if part.texture is not None:
            shown = (triangle_id >= first) & (triangle_id < first + len(part.triangles))
            color[shown] *= _mesh_files.look_up(part.texture, uv[shown])
        first += len(part.triangles)
    lit = color * brightness(images["normal"]).numpy()
    picture = to_picture(np.where(triangle_id[..., None] >= 0, lit, _BACKGROUND))
    return picture.reduce(scale), f"{first:,} triangles"
