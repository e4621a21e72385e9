"""Reads glTF 2.0, as JSON or binary, by its specification.

`scene` gives what the file holds, with its instances and its linear colours. This module flattens
that into one mesh for each material.
"""

import numpy as np

from tf_glrender._files.links import Links
from tf_glrender._files.meshes import images, parts
from tf_glrender._files.meshes.gltf import materials, poses
from tf_glrender._files.meshes.gltf.document import Document
from tf_glrender._files.meshes.gltf.nodes import Hierarchy
from tf_glrender._files.meshes.gltf.primitives import Primitive, placed_primitives
from tf_glrender._files.meshes.gltf.scene import read_scene
from tf_glrender._mesh.records import Mesh
from tf_glrender._textures import srgb

__all__ = ["read", "read_scene"]


def read(data: bytes, links: Links) -> list[Mesh]:
    document = Document(data, links)
    placed = placed_primitives(document, Hierarchy(document), is_whole=False)
    used = {primitive.material_index: primitive.material for primitive, _ in placed}
    materials.warn_of_losses(list(used.values()), links.warn)
    uses = [primitive.texture("texture") for primitive, _ in placed]
    pictures = dict.fromkeys(use.image for use in uses if use)
    textures = images.decode({n: materials.find_image(document, n) for n in pictures}, links)

    groups: dict[tuple[int | None, bool], list[Mesh]] = {}
    for primitive, placement in placed:
        mesh = _paint(primitive.read(), primitive, textures)
        groups.setdefault((primitive.material_index, mesh.texture is None), []).append(
            poses.place(mesh, primitive.joint_matrices(), placement.matrices)
        )
    return [parts.merge(group) for group in groups.values()]


def _paint(mesh: Mesh, primitive: Primitive, textures: dict[int, np.ndarray]) -> Mesh:
    if primitive.material.color is not None:
        mesh = parts.tint(mesh, primitive.material.color[:3])
    if mesh.colors is not None:  # Factors and vertex colours are linear, and textures sRGB.
        mesh = mesh._replace(colors=srgb.encode(np.float64(mesh.colors)).astype(np.float32))
    if (use := primitive.texture("texture")) is None or use.image not in textures:
        return mesh
    uv = mesh.uv @ use.transform[:, :2].T + use.transform[:, 2]
    return mesh._replace(uv=uv.astype(np.float32), texture=textures[use.image])
