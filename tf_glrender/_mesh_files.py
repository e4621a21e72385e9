"""Reads mesh files with trimesh, as meshes of NumPy arrays."""

import codecs
import io
import os
from pathlib import Path
from typing import Any

import numpy as np

from tf_glrender._mesh import Mesh

FILE_TYPES = ("obj", "ply", "stl", "glb", "gltf")


def read_meshes(function: str, path: str | os.PathLike[str]) -> list[Mesh]:
    """Return a mesh for each material, placed as the file's scene says. There is at least one."""
    import trimesh  # Slow to import, and most programs never need it.

    path = Path(path)
    file_type = path.suffix[1:].lower()
    if file_type not in FILE_TYPES:
        raise ValueError(
            f"{function}: path must end in one of {FILE_TYPES}, got '{path}'; convert the file"
        )
    data = io.BytesIO(path.read_bytes().removeprefix(codecs.BOM_UTF8))
    resolver = trimesh.resolvers.FilePathResolver(str(path))
    try:
        scene = trimesh.load_scene(data, file_type=file_type, resolver=resolver, process=False)
        placed = [scene.graph[node] for node in scene.graph.nodes_geometry]
        parts: dict[Any, list[Mesh]] = {}
        for matrix, name in placed:
            if len(getattr(geometry := scene.geometry[name], "faces", ())):
                parts.setdefault(_material_of(geometry), []).append(_convert(geometry, matrix))
    except Exception as error:  # trimesh reports damage with whatever its parser ran into.
        raise ValueError(
            f"{function}: '{path}' is not a valid {file_type.upper()} file "
            f"({type(error).__name__}: {error}); export it again"
        ) from error
    if not parts:
        raise ValueError(
            f"{function}: '{path}' holds no triangles; it is empty, damaged or a point cloud"
        )
    return [merge(group) for group in parts.values()]


def _material_of(geometry: Any) -> Any:
    """trimesh copies materials, and hashes them by what they hold."""
    material = getattr(geometry.visual, "material", None)
    return None if material is None else (getattr(material, "name", None), hash(material))


def _convert(geometry: Any, matrix: np.ndarray) -> Mesh:
    linear = matrix[:3, :3]
    vertices = (geometry.vertices @ linear.T + matrix[:3, 3]).astype(np.float32)
    triangles = np.asarray(geometry.faces)
    if triangles.min() < 0 or triangles.max() >= len(vertices):
        raise IndexError(f"a face names a vertex beyond the {len(vertices)} that there are")
    if np.linalg.det(linear) < 0:  # A mirrored part keeps its front.
        triangles = triangles[:, ::-1]

    # Asking trimesh for normals would compute them. Its cache holds only those of the file.
    normals = geometry._cache["vertex_normals"]
    if normals is not None:
        normals = unit(normals @ np.linalg.pinv(linear)).astype(np.float32)

    mesh = Mesh(vertices, triangles.astype(np.int32), normals=normals)
    visual = geometry.visual
    if visual.kind == "texture":
        return _with_material(mesh, visual)
    if visual.kind == "vertex":
        return mesh._replace(colors=_rgb(visual.vertex_colors))
    if visual.kind == "face":
        return split_vertices(mesh)._replace(colors=np.repeat(_rgb(visual.face_colors), 3, axis=0))
    return mesh


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scale to length 1. A zero vector stays zero."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / np.where(lengths > 0, lengths, 1)


def _rgb(rgba: np.ndarray) -> np.ndarray:
    largest = np.iinfo(rgba.dtype).max if rgba.dtype.kind == "u" else 1
    return (np.asarray(rgba)[..., :3] / largest).astype(np.float32)


def _with_material(mesh: Mesh, visual: Any) -> Mesh:
    material = visual.material
    if hasattr(material, "baseColorFactor"):
        image, color = material.baseColorTexture, material.baseColorFactor
    elif material.image is None:
        image, color = None, material.diffuse
    else:
        # For a file with no material, trimesh makes up an image. That one has no file format.
        image, color = material.image if material.image.format else None, None

    colors = visual.vertex_attributes.get("color")
    colors = None if colors is None else _rgb(np.asarray(colors))
    if color is not None:
        colors = _rgb(color) * (np.ones_like(mesh.vertices) if colors is None else colors)
    if visual.uv is None:
        return mesh._replace(colors=colors)
    uv = (np.asarray(visual.uv) * [1, -1] + [0, 1]).astype(np.float32)  # trimesh counts v upward.
    texture = None if image is None else np.array(image.convert("RGB"))
    return mesh._replace(colors=colors, uv=uv, texture=texture)


def split_vertices(mesh: Mesh) -> Mesh:
    """Give each triangle three vertices of its own."""
    order = mesh.triangles.reshape(-1)
    fields = {name: getattr(mesh, name) for name in ("vertices", "colors", "normals", "uv")}
    return mesh._replace(
        triangles=np.arange(len(order), dtype=np.int32).reshape(-1, 3),
        **{name: values[order] for name, values in fields.items() if values is not None},
    )


def look_up(texture: np.ndarray, uv: np.ndarray) -> np.ndarray:
    """Return the nearest texels of a repeating uint8 texture, from 0 to 1."""
    height, width = texture.shape[:2]
    column, row = np.moveaxis(np.floor(np.nan_to_num(uv) % 1 * [width, height]).astype(int), -1, 0)
    return _rgb(texture[row % height, column % width])


def merge(parts: list[Mesh]) -> Mesh:
    """Join parts into one mesh. Textures that differ become vertex colours."""
    texture = parts[0].texture
    if not all(np.array_equal(part.texture, texture) for part in parts):
        parts, texture = [_bake_texture(part) for part in parts], None
    if any(part.colors is not None for part in parts):
        parts = [part._replace(colors=colors_or_white(part)) for part in parts]

    def join(name: str) -> np.ndarray | None:
        values = [getattr(part, name) for part in parts]
        return None if any(value is None for value in values) else np.concatenate(values)

    starts = np.cumsum([0] + [len(part.vertices) for part in parts], dtype=np.int32)
    triangles = np.concatenate([p.triangles + n for p, n in zip(parts, starts, strict=False)])
    return Mesh(join("vertices"), triangles, join("colors"), join("normals"), join("uv"), texture)


def colors_or_white(mesh: Mesh) -> np.ndarray:
    return np.ones_like(mesh.vertices) if mesh.colors is None else mesh.colors


def _bake_texture(mesh: Mesh) -> Mesh:
    if mesh.texture is None:
        return mesh
    colors = colors_or_white(mesh) * look_up(mesh.texture, mesh.uv)
    return mesh._replace(colors=colors, texture=None)
