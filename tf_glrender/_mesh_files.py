"""Picks the reader for a mesh file, and words its errors and warnings."""

import os
import warnings
from pathlib import Path

from tf_glrender._mesh import Mesh
from tf_glrender._readers import gltf, obj, ply, stl
from tf_glrender._readers.links import Links

_READERS = {"obj": obj.read, "ply": ply.read, "stl": stl.read, "glb": gltf.read, "gltf": gltf.read}
FILE_TYPES = tuple(_READERS)


def read_meshes(function: str, path: str | os.PathLike[str]) -> list[Mesh]:
    """Return a mesh for each material, placed as the file's scene says. There is at least one."""
    path = Path(path)
    file_type = path.suffix[1:].lower()
    if file_type not in FILE_TYPES:
        raise ValueError(
            f"{function}: path must end in one of {FILE_TYPES}, got '{path}'; convert the file"
        )
    data = path.read_bytes()
    if not data:
        raise ValueError(
            f"{function}: '{path}' holds no triangles, as it is empty; export it again"
        )
    losses: list[str] = []
    try:
        meshes = _READERS[file_type](data, Links(path.parent, losses.append))
    except FileNotFoundError as error:
        raise ValueError(f"{function}: '{path}' cannot be read: {error}") from None
    except Exception as error:  # trimesh reports damage with whatever its parser ran into.
        cause = error if type(error) is ValueError else f"{type(error).__name__}: {error}"
        raise ValueError(
            f"{function}: '{path}' is not a valid {file_type.upper()} file: {cause}; "
            "copy or export it again"
        ) from error
    if not meshes:
        raise ValueError(
            f"{function}: '{path}' holds no triangles; it is cut off, or has only points "
            "and curves; export it as a polygon mesh"
        )
    for loss in dict.fromkeys(losses):
        warnings.warn(f"{function}: '{path}': {loss}", stacklevel=3)
    return meshes
