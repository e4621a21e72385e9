"""Picks the reader for a mesh file, and words its errors and warnings."""

import os
import warnings
from pathlib import Path

import numpy as np

from tf_glrender._files.meshes import RefusalError, gltf, obj, parts, ply, stl
from tf_glrender._files.meshes.bounds import Budget
from tf_glrender._files.meshes.links import Links
from tf_glrender._mesh.records import Mesh

_READERS = {"obj": obj.read, "ply": ply.read, "stl": stl.read, "glb": gltf.read, "gltf": gltf.read}
FILE_TYPES = tuple(_READERS)


def read_meshes(
    function: str, path: str | os.PathLike[str], root: str | os.PathLike[str] | None
) -> list[Mesh]:
    """Return a mesh for each material, placed as the file's scene says. There is at least one."""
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
            meshes = parts.narrow(_READERS[file_type](data, links))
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
    if not meshes:
        raise ValueError(
            f"{function}: '{path}' holds no triangles; it is cut off, or has only points "
            "and curves; export it as a polygon mesh"
        )
    for loss in dict.fromkeys(losses):
        warnings.warn(f"{function}: '{path}': {loss}", stacklevel=3)
    return meshes


def _cause(error: Exception) -> str:
    """In glTF's JSON, any value may be missing or of another type."""
    if isinstance(error, ValueError):
        return str(error)
    return f"{error} is missing" if isinstance(error, KeyError) else f"a value is unfit ({error})"
