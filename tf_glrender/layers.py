"""Keras layers."""

from tf_glrender._layers.cameras import CameraFunction
from tf_glrender._layers.gl_function import GLFunction
from tf_glrender._layers.mesh import MeshRenderer
from tf_glrender._layers.shader import ShaderRenderer
from tf_glrender._layers.shapes import ShapeRenderer

__all__ = ["GLFunction", "MeshRenderer", "ShaderRenderer", "ShapeRenderer"]

# A .keras file names each layer's module, so that must be the public one.
for _layer in (CameraFunction, GLFunction, MeshRenderer, ShaderRenderer, ShapeRenderer):
    _layer.__module__ = __name__
