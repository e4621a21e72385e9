"""Writes binary STL."""

import numpy as np

from tf_glrender._files.meshes import parts
from tf_glrender._files.meshes.writers import flat
from tf_glrender._files.meshes.writers.job import Job
from tf_glrender._files.meshes.writers.pieces import Contents

_FACE = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("unused", "<u2")])


def write(contents: Contents, job: Job) -> bytes:
    meshes = [flat.placed(copy) for copy in contents.copies]
    if parts.needs_doubles(meshes):
        raise ValueError(
            "save_mesh: the mesh lies so far from the origin that STL's float32 would lose its "
            "shape; move it there, or save GLB, OBJ or PLY"
        )
    corners = np.concatenate([mesh.vertices[mesh.triangles] for mesh in meshes])
    faces = np.zeros(len(corners), _FACE)
    faces["corners"] = corners
    faces["normal"] = flat.face_normals(corners)
    return bytes(80) + len(faces).to_bytes(4, "little") + faces.tobytes()
