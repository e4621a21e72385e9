"""For formats with no instances: each copy of a piece becomes a mesh of its own."""

import numpy as np

from tf_glrender._files.meshes import images, parts
from tf_glrender._files.meshes.gltf import poses
from tf_glrender._files.meshes.writers.job import Job
from tf_glrender._files.meshes.writers.pieces import Contents, Copy
from tf_glrender._mesh.records import Mesh
from tf_glrender._textures import srgb


def placed(copy: Copy) -> Mesh:
    """Return its mesh where it stands, with the coordinates of its first texture."""
    mesh, maps = copy.piece.mesh, list(copy.piece.maps.values())
    normals = np.zeros_like(mesh.vertices) if mesh.normals is None else mesh.normals
    moved = poses.place(mesh._replace(normals=normals), None, copy.matrix[None])
    return moved._replace(
        normals=moved.normals if normals.any() else None, uv=maps[0].uv if maps else mesh.uv
    )


def with_faces_normals(mesh: Mesh, copy: Copy) -> Mesh:
    """Give a placed mesh that is drawn flat the normals that say so, on vertices of its own."""
    if copy.piece.mesh.normals is None or mesh.normals is not None:
        return mesh
    rows = mesh.triangles.reshape(-1)
    own = {k: x[rows] for k in ("vertices", "colors", "uv") if (x := getattr(mesh, k)) is not None}
    normals = face_normals(mesh.vertices[mesh.triangles]).repeat(3, axis=0)
    return Mesh(triangles=np.arange(len(rows)).reshape(-1, 3), normals=normals, **own)


def face_normals(corners: np.ndarray) -> np.ndarray:
    """[T,3,3] -> [T,3]."""
    return parts.unit(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))


def encoded(colors: np.ndarray) -> np.ndarray:
    return srgb.encode(np.clip(colors[..., :3], 0, 1))


def tinted(image: np.ndarray, color: np.ndarray) -> np.ndarray:
    """Return the RGB of an sRGB image, times a linear colour."""
    if (color[:3] == 1).all():
        return image[..., :3]
    return images.as_bytes(encoded(srgb.decode(images.as_floats(image[..., :3])) * color[:3]))


def note_the_stage(contents: Contents, job: Job) -> None:
    job.losses += ["cameras"] * bool(contents.cameras) + ["lights"] * bool(contents.lights)
