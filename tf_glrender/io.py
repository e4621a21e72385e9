"""Reads files."""

import os

from tf_glrender import _mesh_files
from tf_glrender._mesh import Mesh

__all__ = ["load_mesh"]


def load_mesh(path: str | os.PathLike[str]) -> Mesh:
    """Read an OBJ, PLY, STL, GLB or glTF file as one mesh of NumPy arrays.

    Vertices keep the file's units, with its node transforms applied, and polygons become triangles.
    A vertex is repeated where the file gives it several normals, texture coordinates or colours.
    `colors` are RGB from 0 to 1, `texture` is uint8 RGB, and a field that the file lacks is None.
    Where the parts of a file do not share one texture, their materials become vertex colours.

    Raises:
        OSError: the file cannot be opened.
        ValueError: it is of another type, is damaged, or holds no triangles.
    """
    return _mesh_files.merge(_mesh_files.read_parts(path))
