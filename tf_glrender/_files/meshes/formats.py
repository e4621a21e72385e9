"""Picks the reader for a mesh file, and words its errors and warnings."""

import os
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import numpy as np

from tf_glrender._files.meshes import RefusalError, gltf, obj, parts, ply, scenes, stl
from tf_glrender._files.meshes.bounds import Budget
from tf_glrender._files.meshes.links import Links
from tf_glrender._mesh.records import Mesh, Scene

_READERS = {"obj": obj.read, "ply": ply.read, "stl": stl.read, "glb": gltf.read, "gltf": gltf.read}
_SCENE_READERS = {"obj": obj.read_scene, "glb": gltf.read_scene, "gltf": gltf.read_scene}
FILE_TYPES = tuple(_READERS)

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
    file_type = path.suffix[1:].lower()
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
    try:
        with np.errstate(all="ignore"):  # A vertex that is not finite only loses its triangles.
            contents = read(file_type, data, links)
    except RefusalError as error:
        raise ValueError(f"{function}: '{path}' cannot be read: {error}") from None
    except (
        ArithmeticError,
        AttributeError,
        LookupError,
        RecursionError,
        TypeError,
        ValueError,
    ) as error:
        raise ValueError(
            f"{function}: '{path}' is not a valid {file_type.upper()} file: {_cause(error)}; "
            "copy or export it again"
        ) from error
    if not contents:
        raise ValueError(
            f"{function}: '{path}' holds no triangles; it is cut off, or has only points "
            "and curves; export it as a polygon mesh"
        )
    for loss in dict.fromkeys(losses):
        warnings.warn(f"{function}: '{path}': {loss}", stacklevel=4)
    return contents


def _cause(error: Exception) -> str:
    """In glTF's JSON, any value may be missing or of another type."""
    if isinstance(error, ValueError):
        return str(error)
    return f"{error} is missing" if isinstance(error, KeyError) else f"a value is unfit ({error})"
