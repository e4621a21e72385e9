"""Reads glTF 2.0, as JSON or binary, by its specification.

`nodes` and `materials` say what the file holds, with its instances and its linear colours. This
module flattens that into one mesh for each material.
"""

import numpy as np

from tf_glrender._files.meshes import images, parts
from tf_glrender._files.meshes.gltf import materials, nodes, poses
from tf_glrender._files.meshes.gltf.document import Document
from tf_glrender._files.meshes.gltf.primitives import Primitive, primitives_of
from tf_glrender._files.meshes.links import Links
from tf_glrender._mesh.records import Mesh


def read(data: bytes, links: Links) -> list[Mesh]:
    document = Document(data, links)
    placed = [
        (primitive, placement)
        for placement in nodes.placements(document)
        for primitive in primitives_of(document, placement)
    ]
    used = {primitive.material_index: primitive.material for primitive, _ in placed}
    materials.warn_of_losses(list(used.values()), links.warn)
    pictures = dict.fromkeys(
        primitive.texture.image for primitive, _ in placed if primitive.texture
    )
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
    if mesh.colors is not None:
        mesh = mesh._replace(colors=_to_srgb(mesh.colors))
    if (use := primitive.texture) is None or use.image not in textures:
        return mesh
    uv = mesh.uv @ use.transform[:, :2].T + use.transform[:, 2]
    return mesh._replace(uv=uv.astype(np.float32), texture=textures[use.image])


def _to_srgb(linear: np.ndarray) -> np.ndarray:
    """glTF's factors and vertex colours are linear, and its textures sRGB."""
    curve = 1.055 * np.maximum(linear, 0, dtype=np.float64) ** (1 / 2.4) - 0.055
    return np.where(linear <= 0.0031308, 12.92 * linear, curve).astype(np.float32)
