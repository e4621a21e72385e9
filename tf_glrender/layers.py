"""Keras layers, and the callback that trains Gaussians."""

from tf_glrender._layers import following  # noqa: F401  # It must come before Keras.
from tf_glrender._layers.cameras import CameraFunction  # noqa: F401  # Files hold it.
from tf_glrender._layers.gl_function import GLFunction
from tf_glrender._layers.mesh import MeshRenderer
from tf_glrender._layers.relocation import RelocateSplats
from tf_glrender._layers.shader import ShaderRenderer
from tf_glrender._layers.shapes import ShapeRenderer
from tf_glrender._layers.splats import SplatRenderer

__all__ = [
    "GLFunction",
    "MeshRenderer",
    "RelocateSplats",
    "ShaderRenderer",
    "ShapeRenderer",
    "SplatRenderer",
]

# A .keras file names each layer's module, so that must be the public one.
for _layer in (
    GLFunction,
    MeshRenderer,
    ShaderRenderer,
    ShapeRenderer,
    SplatRenderer,
):
    _layer.__module__ = __name__
