"""Differentiable OpenGL rendering inside TensorFlow. Usually: `import tf_glrender as glr`."""

from tf_glrender import cameras, image, interop, io, layers, lights
from tf_glrender._draw import draw
from tf_glrender._edges import antialias, composite, edge_gradients
from tf_glrender._gl_function import gl_function
from tf_glrender._housekeeping import release, set_cache_budget, stats
from tf_glrender._mesh import Material, Mesh
from tf_glrender._primitives import Fragments, interpolate, pixel_derivatives, rasterize
from tf_glrender._program import Program, shade
from tf_glrender._render_mesh import render_mesh
from tf_glrender._shapes import Boxes, Paths, Polygons, Polylines
from tf_glrender._textures import texture, texture_cube
from tf_glrender.cameras import Camera

__version__ = "0.1.0"

__all__ = [
    "Boxes",
    "Camera",
    "Fragments",
    "Material",
    "Mesh",
    "Paths",
    "Polygons",
    "Polylines",
    "Program",
    "antialias",
    "cameras",
    "composite",
    "draw",
    "edge_gradients",
    "gl_function",
    "image",
    "interop",
    "interpolate",
    "io",
    "layers",
    "lights",
    "pixel_derivatives",
    "rasterize",
    "release",
    "render_mesh",
    "set_cache_budget",
    "shade",
    "stats",
    "texture",
    "texture_cube",
]
