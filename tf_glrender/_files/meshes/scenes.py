"""Makes a Scene of meshes whose colours are encoded, as the readers give them."""

import numpy as np

from tf_glrender._files.meshes import images
from tf_glrender._mesh.records import Mesh, PbrMaterial, Scene
from tf_glrender._textures import srgb
from tf_glrender._textures.records import Texture

# Formats without materials do not say which side of a face is its front.
PLAIN = PbrMaterial(two_sided=True)


def of_plain_meshes(meshes: list[Mesh]) -> Scene:
    """Return them with linear colours, and a matte material."""
    return Scene([_decoded(mesh) for mesh in meshes], [PLAIN] * len(meshes))


def _decoded(mesh: Mesh) -> Mesh:
    return mesh._replace(
        colors=None if mesh.colors is None else srgb.decode(np.float64(mesh.colors)),
        texture=None if mesh.texture is None else Texture(images.frozen(mesh.texture), srgb=True),
    )
