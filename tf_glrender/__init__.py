"""Differentiable OpenGL rendering inside TensorFlow. Usually: `import tf_glrender as glr`."""

from tf_glrender import cameras, io, layers
from tf_glrender._draw import draw
from tf_glrender._housekeeping import release, set_cache_budget, stats
from tf_glrender._mesh import Mesh
from tf_glrender._primitives import Fragments, interpolate, rasterize
from tf_glrender._render_mesh import render_mesh
from tf_glrender._shapes import Boxes, Paths, Polygons, Polylines
from tf_glrender.cameras import Camera

__version__ = "0.1.0"

__all__ = [
    "Boxes",
    "Camera",
    "Fragments",
    "Mesh",
    "Paths",
    "Polygons",
    "Polylines",
    "cameras",
    "draw",
    "interpolate",
    "io",
    "layers",
    "rasterize",
    "release",
    "render_mesh",
    "set_cache_budget",
    "stats",
]
