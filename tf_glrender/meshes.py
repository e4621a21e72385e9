"""What fitting a mesh needs: a start, normals and a measure of roughness."""

from tf_glrender._mesh.geometry import laplacian, normals, sphere

__all__ = ["laplacian", "normals", "sphere"]
