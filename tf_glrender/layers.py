"""Keras layers."""

from tf_glrender._layers.mesh import MeshRenderer
from tf_glrender._layers.shapes import ShapeRenderer

__all__ = ["MeshRenderer", "ShapeRenderer"]

# A .keras file names each layer's module, so that must be the public one.
MeshRenderer.__module__ = ShapeRenderer.__module__ = __name__
