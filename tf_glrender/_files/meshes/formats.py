"""Picks the reader for a mesh file, and words its errors and warnings."""

import os
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import numpy as np

from tf_glrender._files.bounds import Budget
from tf_glrender._files.errors import explained
from tf_glrender._files.file_types import MESH_TYPES, holds_splats, type_of
from tf_glrender._files.links import Links
from tf_glrender._files.meshes import gltf, obj, parts, ply, scenes, stl
from tf_glrender._mesh.records import Mesh, Scene

_READERS = {"obj": obj.read, "ply": ply.read, "stl": stl.read, "glb": gltf.read, "gltf": gltf.read}
_SCENE_READERS = {"obj": obj.read_scene, "glb": gltf.read_scene, "gltf": gltf.read_scene}
FILE_TYPES = MESH_TYPES

_Contents = TypeVar("_Contents")
_Path = str | os.PathLike[str]


def read_meshes(function: str, path: _Path, root: _Path | None) -> list[Mesh]:
    """Return a mesh for each material, placed as the file's scene says. There is at least one."""
    return _read(function, path, root, lambda kind, *file: parts.narrow(_READERS[kind](*file)))


def read_scene(function: str, path: _Path, root: _Path | None) -> Scene:
    """It has at least one mesh."""

    def read(kind: str, data: bytes, links: Links) -> Scene | None:
        if kind in _SCENE_READERS:
            scene = _SCENE_READERS[kind](data, links)
        else:
            scene = scenes.of_plain_meshes(_READERS[kind](data, links))
        return scene._replace(meshes=parts.narrow(scene.meshes)) if scene.meshes else None

    return _read(function, path, root, read)


def _read(
    function: str,
    path: _Path,
    root: _Path | None,
    read: Callable[[str, bytes, Links], _Contents | None],
) -> _Contents:
    path = Path(path)
    file_type = type_of(path)
    if holds_splats(path):
        raise ValueError(
            f"{function}: '{path}' holds Gaussian splats, not triangles; use glr.io.load_splats"
        )
    if file_type not in FILE_TYPES:
        raise ValueError(
            f"{function}: path must end in one of {FILE_TYPES}, got '{path}'; convert the file"
        )
    if root is not None and not os.path.isdir(root):
        raise NotADirectoryError(f"{function}: root must be a folder, got '{root}'")
    data = path.read_bytes()
    if not data:
        raise ValueError(
            f"{function}: '{path}' holds no triangles, as it is empty; export it again"
        )
    losses: list[str] = []
    links = Links(
        path.parent, None if root is None else Path(root), Budget(len(data)), losses.append
    )
    # A vertex that is not finite only loses its triangles.
    with explained(function, path, file_type), np.errstate(all="ignore"):
        contents = read(file_type, data, links)
    if not contents:
        raise ValueError(
            f"{function}: '{path}' holds no triangles; it is cut off, or has only points "
            "and curves; export it as a polygon mesh"
        )
    for loss in dict.fromkeys(losses):
        warnings.warn(f"{function}: '{path}': {loss}", stacklevel=4)
    return contents
