"""Differentiable OpenGL rendering inside TensorFlow. Usually: `import tf_glrender as glr`."""

from tf_glrender import cameras, image, interop, io, layers, lights, meshes
from tf_glrender._core.housekeeping import release, set_cache_budget, stats
from tf_glrender._mesh.cameras import Camera
from tf_glrender._mesh.edges import antialias, composite, edge_gradients
from tf_glrender._mesh.primitives import Fragments, interpolate, pixel_derivatives, rasterize
from tf_glrender._mesh.records import Instances, Material, Mesh, PbrMaterial, Scene
from tf_glrender._mesh.render import render_mesh
from tf_glrender._own_gl.finite_differences import finite_differences
from tf_glrender._own_gl.gl_function import gl_function
from tf_glrender._own_gl.program import Program, shade
from tf_glrender._own_gl.shadertoy import shadertoy
from tf_glrender._shapes.distance import distance_to_shapes
from tf_glrender._shapes.draw import draw
from tf_glrender._shapes.groups import Boxes, Paths, Polygons, Polylines, Sheet
from tf_glrender._shapes.paints import LinearGradient, RadialGradient
from tf_glrender._splats.records import Splats
from tf_glrender._splats.render import render_splats
from tf_glrender._textures.lookups import texture, texture_cube
from tf_glrender._textures.records import Texture

__version__ = "0.1.0"

__all__ = [
    "Boxes",
    "Camera",
    "Fragments",
    "Instances",
    "LinearGradient",
    "Material",
    "Mesh",
    "Paths",
    "PbrMaterial",
    "Polygons",
    "Polylines",
    "Program",
    "RadialGradient",
    "Scene",
    "Sheet",
    "Splats",
    "Texture",
    "antialias",
    "cameras",
    "composite",
    "distance_to_shapes",
    "draw",
    "edge_gradients",
    "finite_differences",
    "gl_function",
    "image",
    "interop",
    "interpolate",
    "io",
    "layers",
    "lights",
    "meshes",
    "pixel_derivatives",
    "rasterize",
    "release",
    "render_mesh",
    "render_splats",
    "set_cache_budget",
    "shade",
    "shadertoy",
    "stats",
    "texture",
    "texture_cube",
]
