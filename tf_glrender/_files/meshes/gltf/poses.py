"""Moves a mesh by matrices, and keeps its normals and its outside."""

import numpy as np

from tf_glrender._files.meshes import parts
from tf_glrender._mesh.records import Mesh

_AROUND = [1, 2, 0, 1]


def place(mesh: Mesh, by_vertex: np.ndarray | None, copies: np.ndarray) -> Mesh:
    """Return one mesh that holds a copy for each of `copies` [I,4,4].

    A skinned mesh has `by_vertex` [V,4,4], and its nodes' own transforms then do not count.
    """
    if by_vertex is None and len(copies) == 1 and np.array_equal(copies[0], np.eye(4)):
        return mesh
    count = len(copies) if by_vertex is None else 1
    matrices = copies[:, None] if by_vertex is None else by_vertex[None]
    linear = matrices[..., :3, :3]
    # The cofactors are the inverse transpose times the determinant, and exist for a flat scale too.
    wide = linear[..., _AROUND, :][..., _AROUND]
    cofactors = wide[..., :3, :3] * wide[..., 1:, 1:] - wide[..., :3, 1:] * wide[..., 1:, :3]
    is_mirrored = np.sum(linear[..., 0, :] * cofactors[..., 0, :], axis=-1) < 0
    cofactors[is_mirrored] *= -1

    is_reversed = np.broadcast_to(is_mirrored, (count, len(mesh.vertices)))[:, mesh.triangles[:, 0]]
    triangles = np.where(is_reversed[..., None], mesh.triangles[:, ::-1], mesh.triangles)
    triangles += np.arange(count, dtype=np.int32)[:, None, None] * np.int32(len(mesh.vertices))
    return mesh._replace(
        vertices=(_multiply(linear, mesh.vertices) + matrices[..., :3, 3]).reshape(-1, 3),
        triangles=triangles.reshape(-1, 3),
        normals=parts.unit(_multiply(cofactors, mesh.normals)).reshape(-1, 3).astype(np.float32),
        colors=None if mesh.colors is None else np.tile(mesh.colors, (count, 1)),
        uv=None if mesh.uv is None else np.tile(mesh.uv, (count, 1)),
    )


def _multiply(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """[I,1,3,3] or [1,V,3,3], and [V,3] -> [I,V,3]."""
    if matrices.shape[1] == 1:
        return vectors @ matrices[:, 0].transpose(0, 2, 1)
    return np.einsum("ivjk,vk->ivj", matrices, vectors)
